//go:build !unix

package pipe

import "io"

// Survive returns w: without SIGPIPE, a closed pipe is only an error.
func Survive(w io.Writer) io.Writer { return w }
