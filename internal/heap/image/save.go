package image

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Save replaces the file at path, or the one that it links to. Whenever the process or the
// system stops, the path has either the whole of the old file or the whole of the new.
func (m *Image) Save(path string) error {
	return replace(path, func(f *os.File) error { return writeAll(f, m.Bytes()) })
}

func replace(path string, write func(*os.File) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := os.FileMode(0o600)
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file", path)
		}
		mode = old.Mode().Perm()
	}
	folder := filepath.Dir(path)
	draft := filepath.Join(folder, ".tenure-"+rand.Text())
	f, giveName, err := createDraft(draft)
	if err != nil {
		return err
	}
	_ = f.Chmod(mode) // some file systems have no modes, and the draft's is the safest
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err == nil {
		err = giveName()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // if it ever had that name
		return err
	}
	return syncFolder(folder)
}

func createNamed(path string) (f *os.File, giveName func() error, err error) {
	f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return f, func() error { return nil }, err
}

// syncFolder makes a renaming durable. Windows has no call for that, and logs it by itself.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
