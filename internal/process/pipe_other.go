//go:build !unix

package process

import "io"

// SurvivePipe returns w: without SIGPIPE, a closed pipe is only an error.
func SurvivePipe(w io.Writer) io.Writer { return w }
