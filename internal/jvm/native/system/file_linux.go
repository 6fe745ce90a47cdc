package system

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// pathOf returns the path in a java.io.File argument.
func pathOf(t *vm.Thread, a vm.Args, i int) string { return t.GoString(t.Get(a.NonNull(i), "path")) }

func stat(path string) (st unix.Stat_t, err error) {
	err = unix.Stat(path, &st)
	return st, err
}

// The methods of java.io.File answer a failure with false or zero.

func succeeds(t *vm.Thread, a vm.Args, f func(path string) error) vm.Value {
	path := pathOf(t, a, 1)
	return vm.Bool(attempt(t, func() error { return f(path) }) == nil)
}

func describePath(t *vm.Thread, path string, describe func(*unix.Stat_t) vm.Value) vm.Value {
	if st, err := syscall(t, func() (unix.Stat_t, error) { return stat(path) }); err == nil {
		return describe(&st)
	}
	return vm.Long(0)
}

func fromStat(describe func(*unix.Stat_t) vm.Value) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value { return describePath(t, pathOf(t, a, 1), describe) }
}

func addFileSystem(all vm.Natives) {
	const class = "java/io/UnixFileSystem."
	all[class+"initIDs"] = vm.Nothing
	all[class+"getBooleanAttributes0"] = fromStat(kindOfFile)
	all[class+"getLength"] = fromStat(func(st *unix.Stat_t) vm.Value { return vm.Long(st.Size) })
	all[class+"getLastModifiedTime"] = fromStat(func(st *unix.Stat_t) vm.Value {
		return vm.Long(time.Unix(st.Mtim.Unix()).UnixMilli())
	})
	for name, f := range map[string]func(path string) error{
		"delete0":         os.Remove,
		"createDirectory": func(path string) error { return unix.Mkdir(path, 0o777) },
		"setReadOnly":     func(path string) error { return permit(path, 0o222, false) },
	} {
		all[class+name] = func(t *vm.Thread, a vm.Args) vm.Value { return succeeds(t, a, f) }
	}
	all[class+"checkAccess"] = func(t *vm.Thread, a vm.Args) vm.Value {
		mode := uint32(a.Int(2))
		return succeeds(t, a, func(path string) error { return unix.Access(path, mode) })
	}
	all[class+"setPermission"] = func(t *vm.Thread, a vm.Args) vm.Value {
		bits, enable := uint32(a.Int(2))*0o111, a.Bool(3)
		if ownerOnly := a.Bool(4); ownerOnly {
			bits &= 0o700
		}
		return succeeds(t, a, func(path string) error { return permit(path, bits, enable) })
	}
	all[class+"rename0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		to := pathOf(t, a, 2)
		return succeeds(t, a, func(path string) error { return unix.Rename(path, to) })
	}
	all[class+"setLastModifiedTime"] = func(t *vm.Thread, a vm.Args) vm.Value {
		times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, timespec(a.Long(2), time.Millisecond)}
		return succeeds(t, a, func(path string) error { return unix.UtimesNano(path, times) })
	}
	all[class+"canonicalize0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		path := a.String(1)
		return vm.Object(t.NewString(doIO(t, func() (string, error) { return canonical(path) })))
	}
	all[class+"createFileExclusively"] = createExclusively
	all[class+"list"] = func(t *vm.Thread, a vm.Args) vm.Value {
		path := pathOf(t, a, 1)
		if names, err := syscall(t, func() ([]string, error) { return list(path) }); err == nil {
			return vm.Object(t.NewStrings(names))
		}
		return vm.Null
	}
	all[class+"getSpace"] = func(t *vm.Thread, a vm.Args) vm.Value {
		fs, _ := statfs(t, pathOf(t, a, 1))
		return vm.Long(fs.Frsize * int64([]uint64{fs.Blocks, fs.Bfree, fs.Bavail}[a.Int(2)]))
	}
	all[class+"getNameMax0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if a.Ref(1) != nil {
			if fs, err := statfs(t, a.String(1)); err == nil {
				return vm.Long(fs.Namelen)
			}
		}
		return vm.Long(unix.NAME_MAX)
	}
}

func kindOfFile(st *unix.Stat_t) vm.Value {
	const exists, regular, directory = 1, 2, 4
	switch {
	case isType(st, unix.S_IFREG):
		return vm.Int(exists | regular)
	case isType(st, unix.S_IFDIR):
		return vm.Int(exists | directory)
	}
	return vm.Int(exists)
}

func statfs(t *vm.Thread, path string) (fs unix.Statfs_t, err error) {
	err = attempt(t, func() error { return unix.Statfs(path, &fs) })
	return fs, err
}

func permit(path string, bits uint32, enable bool) error {
	st, err := stat(path)
	if err != nil {
		return err
	}
	if enable {
		return unix.Chmod(path, st.Mode|bits)
	}
	return unix.Chmod(path, st.Mode&^bits)
}

func createExclusively(t *vm.Thread, a vm.Args) vm.Value {
	path := a.String(1)
	fd, err := syscall(t, func() (int, error) {
		return unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o666)
	})
	if errors.Is(err, unix.EEXIST) {
		return vm.Bool(false)
	}
	checkIO(t, err)
	checkIO(t, closeFD(t, fd))
	return vm.Bool(true)
}

func openDirectory(path string) (*os.File, error) {
	return os.OpenFile(path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
}

// list keeps the order in which the system gives the names, as the JDK does.
func list(path string) ([]string, error) {
	dir, err := openDirectory(path)
	if err != nil {
		return nil, err
	}
	names, err := dir.Readdirnames(0)
	return names, errors.Join(err, dir.Close())
}

func realPath(path string) (string, error) {
	if _, err := stat(path); err != nil {
		return "", err // the kernel's account of a loop, which EvalSymlinks gives no number
	}
	if !filepath.IsAbs(path) {
		dir, err := unix.Getwd()
		if err != nil {
			return "", err
		}
		path = dir + "/" + path // Join would drop a link that ".." follows
	}
	return filepath.EvalSymlinks(path)
}

// canonical resolves the links in as much of an absolute path as exists.
func canonical(path string) (string, error) {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		resolved, err := realPath(path[:end])
		if err == nil {
			return filepath.Join(resolved, path[end:]), nil
		}
		if errno := errnoOf(err); end < len(path) && errno != unix.ENOENT && errno != unix.ENOTDIR && errno != unix.EACCES {
			return "", err
		}
	}
	return filepath.Clean(path), nil
}
