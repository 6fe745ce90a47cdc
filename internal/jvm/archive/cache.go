package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// kept is how many default archives the folder holds, for a user who has several JDKs or builds.
	kept = 8
	// abandoned is the age at which a draft is taken for that of a process that was killed.
	abandoned = 10 * time.Minute
)

// namePattern is strict, since the folder may also hold the user's own archives.
var namePattern = "tenure-" + strings.Repeat("[0-9a-f]", 16) + ".jsa"

// DefaultPath returns where the default archive with a key belongs.
func DefaultPath(key Key) (string, error) {
	folder := os.Getenv("TENURE_CACHE")
	if folder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("There is no folder for the default archive: %w.", err)
		}
		folder = filepath.Join(cache, "tenure")
	}
	return filepath.Join(folder, "tenure-"+digest(fmt.Append(nil, key))+".jsa"), nil
}

// WriteDefault is [Write] for a [DefaultPath]. It makes the folder, and removes old archives.
func WriteDefault(path string, create func() (*Archive, error)) error {
	folder := filepath.Dir(path)
	if err := makeFolder(folder); err != nil {
		return unwritable(path, err)
	}
	defer prune(folder, filepath.Base(path)) // even after a failure, which may be for want of room
	return Write(path, create)
}

// makeFolder never makes a home. Under sudo, it leaves nothing of root's in that of a user.
func makeFolder(folder string) error {
	info, err := os.Stat(folder)
	if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder && folder != filepath.Clean(os.Getenv("HOME")) {
		if err = makeFolder(parent); err == nil {
			err = os.Mkdir(folder, 0o700)
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, err = os.Stat(folder) // another launcher has made it
	}
	if err == nil && !isTrusted(info) {
		return errUntrusted
	}
	return err
}

// prune takes latest for the newest, whatever the clock said of the others. It ignores errors: another
// launcher may be doing the same.
func prune(folder, latest string) {
	entries, _ := os.ReadDir(folder)
	var archives []fs.FileInfo
	room := kept
	for _, entry := range entries {
		isArchive, _ := filepath.Match(namePattern, entry.Name())
		isDraft, _ := filepath.Match(draftPattern, entry.Name())
		switch info, err := entry.Info(); {
		case err != nil, !info.Mode().IsRegular():
		case entry.Name() == latest:
			room--
		case isArchive:
			archives = append(archives, info)
		case isDraft && time.Since(info.ModTime()) > abandoned:
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	slices.SortFunc(archives, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range archives[min(len(archives), room):] {
		_ = os.Remove(filepath.Join(folder, old.Name()))
	}
}
