//go:build !unix

package archive

import "io/fs"

func isTrusted(fs.FileInfo) bool { return false }
