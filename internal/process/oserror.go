package process

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
)

// Reason returns the cause of err without its operation and path. One that comes from the
// system has a capital, as from C's strerror: "File exists".
func Reason(err error) string {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	text := err.Error()
	if _, system := errors.AsType[syscall.Errno](err); system {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
