package archive

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tenure-gc/tenure/internal/process"
)

// Open reads an archive that has the key. Whoever can write one can run code in the VM, so the
// file must be the user's or root's, and writable by its owner alone.
func Open(path string, key Key) (*Archive, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a named pipe would hang
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("Specified shared archive not found (%s).", path)
	} else if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close() //nolint:errcheck // nothing was written
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case !info.Mode().IsRegular():
		return nil, unreadable(path, errIrregular)
	case !isTrusted(info):
		return nil, unreadable(path, errUntrusted)
	case info.Mode().Perm()&0o022 != 0:
		return nil, unreadable(path, errors.New("Other users may write to it"))
	case info.Size() > largest:
		return nil, errForeign
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, unreadable(path, err)
	}
	return decode(data, key)
}

// largest keeps a file that is named by mistake from being read whole.
const largest = 256 << 20

var (
	errIrregular = errors.New("Not a regular file")
	errUntrusted = errors.New("It belongs to another user")
)

func unreadable(path string, err error) error {
	return fmt.Errorf("Failed to open shared archive file %s: (%s).", path, process.Reason(err))
}

func unwritable(path string, err error) error {
	return fmt.Errorf("Unable to create shared archive file %s: (%s).", path, process.Reason(err))
}

// Write replaces a file by the archive that create returns, and calls that only if the folder
// takes a new file. Readers and other writers see a whole file or none. It does not wait for the
// disk: what a power cut leaves fails its checksum.
func Write(path string, create func() (*Archive, error)) error {
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return unwritable(path, errIrregular)
	}
	// The umask counts, since the file may hold a program's classes.
	name := strings.Replace(draftPattern, "*", rand.Text(), 1)
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return unwritable(path, err)
	}
	if err = errors.Join(fill(draft, create), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // the first error says more
		return unwritable(path, err)
	}
	return nil
}

const draftPattern = ".tenure-*.tmp"

func fill(draft *os.File, create func() (*Archive, error)) error {
	// Without this, every run would make an archive before it found that the disk is full.
	if _, err := draft.Write(make([]byte, usualSize)); err != nil {
		return err
	}
	a, err := create()
	if err != nil {
		return err
	}
	data := a.encode()
	if _, err := draft.WriteAt(data, 0); err != nil {
		return err
	}
	return draft.Truncate(int64(len(data)))
}

// usualSize is a little more than the archive of a whole JDK takes.
const usualSize = 320 << 10
