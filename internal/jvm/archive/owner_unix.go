//go:build unix

package archive

import (
	"io/fs"
	"os"
	"syscall"
)

// isTrusted reports whether a file is the user's or root's.
func isTrusted(info fs.FileInfo) bool {
	owner := info.Sys().(*syscall.Stat_t).Uid
	return owner == 0 || int(owner) == os.Geteuid()
}
