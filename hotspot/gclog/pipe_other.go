//go:build !unix

package gclog

import "io"

// survivePipe returns w: without SIGPIPE, a closed pipe is only an error.
func survivePipe(w io.Writer) io.Writer { return w }
