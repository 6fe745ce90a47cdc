package perfdata

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// A File is this process's counter file.
type File struct {
	folder *os.File // every name is looked up in it, so a link that replaces it is not followed
	file   *os.File
	name   string
	buffer []byte

	mu     sync.Mutex // keeps the folder's descriptor open while it is in use
	closed bool
}

// Create makes tmp/hsperfdata_<user>/<pid>. It refuses a folder that is a link or that
// another user could write to, and replaces nothing but the file of a process that has ended.
func Create(tmp string, counters []Counter) (*File, error) {
	folder, err := openFolder(filepath.Join(tmp, "hsperfdata_"+userName()))
	if err != nil {
		return nil, err
	}
	f := &File{folder: folder, name: strconv.Itoa(os.Getpid())}
	f.removeIfStale(f.name)
	if f.file, err = f.open(f.name, unix.O_CREAT|unix.O_EXCL); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	// The lock tells a JVM in another container, which cannot see this process, that
	// the file is in use. Where there are no locks, the file is still of use.
	_ = unix.Flock(int(f.file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	// Readers insist on whole pages. One write, so that they find nothing or everything.
	content := encode(nil, counters)
	content = append(content, make([]byte, roundUp(len(content), os.Getpagesize())-len(content))...)
	if _, err := f.file.Write(content); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// userName may be anything, since the tools look in every such folder.
func userName() string {
	id := strconv.Itoa(os.Geteuid())
	if u, err := user.LookupId(id); err == nil {
		return u.Username
	}
	return id
}

func openFolder(path string) (*os.File, error) {
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return nil, fmt.Errorf("%s is a link or a file, not a folder", path)
	} else if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	switch err = unix.Fstat(int(folder.Fd()), &stat); {
	case err != nil:
	case int(stat.Uid) != os.Geteuid():
		err = fmt.Errorf("%s belongs to another user", path)
	case stat.Mode&0o022 != 0:
		err = fmt.Errorf("other users can write to %s", path)
	default:
		return folder, nil
	}
	return nil, errors.Join(err, folder.Close())
}

func (f *File) open(name string, flags int) (*os.File, error) {
	path := filepath.Join(f.folder.Name(), name)
	fd, err := unix.Openat(int(f.folder.Fd()), name, flags|unix.O_RDWR|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// removeIfStale removes a plain file that nobody has locked.
func (f *File) removeIfStale(name string) {
	old, err := f.open(name, 0)
	if err != nil {
		return
	}
	defer old.Close() //nolint:errcheck // nothing was written
	if info, err := old.Stat(); err == nil && info.Mode().IsRegular() && unix.Flock(int(old.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_ = unix.Unlinkat(int(f.folder.Fd()), name, 0) // another sweep may have come first
	}
}

// Sweep removes the files that killed processes have left in the folder, as every JVM does.
func (f *File) Sweep() {
	f.mu.Lock()
	defer f.mu.Unlock()
	names, _ := f.folder.Readdirnames(0) // what was read is enough
	for _, name := range names {
		if pid, err := strconv.ParseInt(name, 10, 32); err == nil && pid > 0 && errors.Is(unix.Kill(int(pid), 0), unix.ESRCH) {
			f.removeIfStale(name)
		}
	}
}

// Path returns where the file is.
func (f *File) Path() string { return f.file.Name() }

// Update writes new values of the counters that Create was given.
func (f *File) Update(counters []Counter) error {
	f.buffer = encode(f.buffer, counters)
	_, err := f.file.WriteAt(f.buffer, 0)
	return err
}

// Close removes the file. It may be called during an Update, and more than once.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		// The content is of no more use, so nothing can be lost here.
		_ = unix.Unlinkat(int(f.folder.Fd()), f.name, 0)
		_, _, f.closed = f.file.Close(), f.folder.Close(), true
	}
}
