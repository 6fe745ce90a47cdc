package system

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const dispatcher = "sun/nio/fs/UnixNativeDispatcher."

// numbers are the leading arguments of a native of java.nio.file, copied so that
// they can be read outside the heap. Nearly all are numbers or addresses.
type numbers [5]vm.Value

func numbersOf(a vm.Args, count int) (n numbers) {
	for i := range count {
		n[i] = a.Value(i)
	}
	return n
}

func (n numbers) int(i int) int      { return int(n[i].Int()) }
func (n numbers) mode(i int) uint32  { return uint32(n[i].Int()) }
func (n numbers) bytes(i int) []byte { return vm.Memory(n[i].Long(), n.int(i+1)) }

// text reads a string that ends with a zero byte.
func (n numbers) text(i int) string {
	return unix.BytePtrToString(unsafe.SliceData(vm.Memory(n[i].Long(), 1)))
}

// times reads an access time and a modification time.
func (n numbers) times(i int, unit time.Duration) []unix.Timespec {
	return []unix.Timespec{timespec(n[i].Long(), unit), timespec(n[i+1].Long(), unit)}
}

// timespec never counts in nanoseconds, which reach only the year 2262.
func timespec(count int64, unit time.Duration) unix.Timespec {
	perSecond := int64(time.Second / unit)
	t := time.Unix(count/perSecond, count%perSecond*int64(unit))
	return unix.Timespec{Sec: t.Unix(), Nsec: int64(t.Nanosecond())}
}

func checkUnix(t *vm.Thread, err error) {
	if err != nil {
		t.ThrowObject(t.Construct("sun/nio/fs/UnixException", "(I)V", vm.Int(int32(errnoOf(err)))))
	}
}

// doUnix runs f on the first arguments, outside the heap, and throws a
// UnixException for an error.
func doUnix[T any](t *vm.Thread, a vm.Args, count int, f func(numbers) (T, error)) T {
	n := numbersOf(a, count)
	result, err := syscall(t, func() (T, error) { return f(n) })
	checkUnix(t, err)
	return result
}

func givesInt(count int, f func(numbers) (int, error)) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value { return vm.Int(int32(doUnix(t, a, count, f))) }
}

func givesVoid(count int, f func(numbers) error) vm.Native {
	return givesInt(count, func(n numbers) (int, error) { return 0, f(n) })
}

func givesText(count int, f func(numbers) (string, error)) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value { return vm.Object(bytesOf(t, doUnix(t, a, count, f))) }
}

// givesStat fills the UnixFileAttributes that follows the numbers.
func givesStat(count int, f func(numbers, *unix.Stat_t) error) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		var st unix.Stat_t
		doUnix(t, a, count, func(n numbers) (int, error) { return 0, f(n, &st) })
		setAttributes(t, a.Ref(count), &st)
		return vm.Void
	}
}

func setAttributes(t *vm.Thread, attributes vm.Ref, st *unix.Stat_t) {
	setFields(t, attributes, map[string]int32{
		"st_mode": int32(st.Mode), "st_nlink": int32(st.Nlink), "st_uid": int32(st.Uid), "st_gid": int32(st.Gid),
	})
	setFields(t, attributes, map[string]int64{
		"st_ino": int64(st.Ino), "st_dev": int64(st.Dev), "st_rdev": int64(st.Rdev), "st_size": st.Size,
		"st_atime_sec": st.Atim.Sec, "st_atime_nsec": st.Atim.Nsec, "st_mtime_sec": st.Mtim.Sec,
		"st_mtime_nsec": st.Mtim.Nsec, "st_ctime_sec": st.Ctim.Sec, "st_ctime_nsec": st.Ctim.Nsec,
	})
}

// statOrErrno and accessOrErrno are the forms that return an error's number, and throw nothing.
func statOrErrno(t *vm.Thread, a vm.Args) vm.Value {
	path := numbersOf(a, 1).text(0)
	st, err := syscall(t, func() (unix.Stat_t, error) { return stat(path) })
	if err == nil {
		setAttributes(t, a.Ref(1), &st)
	}
	return vm.Int(errorNumber(err))
}

func accessOrErrno(t *vm.Thread, a vm.Args) vm.Value {
	n := numbersOf(a, 2)
	return vm.Int(errorNumber(attempt(t, func() error { return unix.Access(n.text(0), n.mode(1)) })))
}

// orZero describes the file at a path, and gives zero if there is none.
func orZero(describe func(*unix.Stat_t) vm.Value) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value { return describePath(t, numbersOf(a, 1).text(0), describe) }
}

func addPaths(all vm.Natives) {
	for name, native := range (vm.Natives{
		// Without birth times, a file's creation time is its modification time.
		"init":   func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Int(t.VM.Release.FileCalls) },
		"getcwd": givesText(0, func(numbers) (string, error) { return unix.Getwd() }),
		"open0":  givesInt(3, func(n numbers) (int, error) { return unix.Open(n.text(0), n.int(1)|unix.O_CLOEXEC, n.mode(2)) }),
		"openat0": givesInt(4, func(n numbers) (int, error) {
			return unix.Openat(n.int(0), n.text(1), n.int(2)|unix.O_CLOEXEC, n.mode(3))
		}),
		"dup":   givesInt(1, func(n numbers) (int, error) { return unix.FcntlInt(uintptr(n.int(0)), unix.F_DUPFD_CLOEXEC, 0) }),
		"read":  givesInt(3, func(n numbers) (int, error) { return unix.Read(n.int(0), n.bytes(1)) }),
		"write": givesInt(3, func(n numbers) (int, error) { return unix.Write(n.int(0), n.bytes(1)) }),
		"close0": func(t *vm.Thread, a vm.Args) vm.Value {
			checkUnix(t, closeFD(t, int(a.Int(0))))
			return vm.Void
		},

		"link0":     givesVoid(2, func(n numbers) error { return unix.Link(n.text(0), n.text(1)) }),
		"symlink0":  givesVoid(2, func(n numbers) error { return unix.Symlink(n.text(0), n.text(1)) }),
		"unlink0":   givesVoid(1, func(n numbers) error { return unix.Unlink(n.text(0)) }),
		"unlinkat0": givesVoid(3, func(n numbers) error { return unix.Unlinkat(n.int(0), n.text(1), n.int(2)) }),
		"mknod0":    givesVoid(3, func(n numbers) error { return unix.Mknod(n.text(0), n.mode(1), int(n[2].Long())) }),
		"rename0":   givesVoid(2, func(n numbers) error { return unix.Rename(n.text(0), n.text(1)) }),
		"renameat0": givesVoid(4, func(n numbers) error { return unix.Renameat(n.int(0), n.text(1), n.int(2), n.text(3)) }),
		"mkdir0":    givesVoid(2, func(n numbers) error { return unix.Mkdir(n.text(0), n.mode(1)) }),
		"rmdir0":    givesVoid(1, func(n numbers) error { return unix.Rmdir(n.text(0)) }),
		"readlink0": givesText(1, func(n numbers) (string, error) { return os.Readlink(n.text(0)) }),
		"realpath0": givesText(1, func(n numbers) (string, error) { return realPath(n.text(0)) }),

		"stat0":    givesStat(1, func(n numbers, st *unix.Stat_t) error { return unix.Stat(n.text(0), st) }),
		"lstat0":   givesStat(1, func(n numbers, st *unix.Stat_t) error { return unix.Lstat(n.text(0), st) }),
		"fstat":    givesStat(1, func(n numbers, st *unix.Stat_t) error { return unix.Fstat(n.int(0), st) }),
		"fstatat0": givesStat(3, func(n numbers, st *unix.Stat_t) error { return unix.Fstatat(n.int(0), n.text(1), st, n.int(2)) }),
		"stat1":    orZero(func(st *unix.Stat_t) vm.Value { return vm.Int(int32(st.Mode)) }),
		"exists0":  orZero(func(*unix.Stat_t) vm.Value { return vm.Bool(true) }),
		"access0":  givesVoid(2, func(n numbers) error { return unix.Access(n.text(0), n.mode(1)) }),
		"statvfs0": storeAttributes,

		"stat0(JLsun/nio/fs/UnixFileAttributes;)I": statOrErrno,
		"access0(JI)I": accessOrErrno,

		"chown0":   givesVoid(3, func(n numbers) error { return unix.Chown(n.text(0), n.int(1), n.int(2)) }),
		"lchown0":  givesVoid(3, func(n numbers) error { return unix.Lchown(n.text(0), n.int(1), n.int(2)) }),
		"fchown":   givesVoid(3, func(n numbers) error { return unix.Fchown(n.int(0), n.int(1), n.int(2)) }),
		"chmod0":   givesVoid(2, func(n numbers) error { return unix.Chmod(n.text(0), n.mode(1)) }),
		"fchmod":   givesVoid(2, func(n numbers) error { return unix.Fchmod(n.int(0), n.mode(1)) }),
		"utimes0":  givesVoid(3, func(n numbers) error { return unix.UtimesNano(n.text(0), n.times(1, time.Microsecond)) }),
		"futimes":  givesVoid(3, func(n numbers) error { return setTimes(n.int(0), n.times(1, time.Microsecond)) }),
		"futimens": givesVoid(3, func(n numbers) error { return setTimes(n.int(0), n.times(1, time.Nanosecond)) }),
		"lutimes0": givesVoid(3, func(n numbers) error {
			return unix.UtimesNanoAt(unix.AT_FDCWD, n.text(0), n.times(1, time.Microsecond), unix.AT_SYMLINK_NOFOLLOW)
		}),
		"utimensat0": givesVoid(5, func(n numbers) error {
			return unix.UtimesNanoAt(n.int(0), n.text(1), n.times(2, time.Nanosecond), n.int(4))
		}),
		"fchmodat0":                  givesVoid(4, func(n numbers) error { return unix.Fchmodat(n.int(0), n.text(1), n.mode(2), n.int(3)) }),
		"fchmodatNoFollowSupported0": vm.Nothing,

		"fgetxattr0":    givesInt(4, func(n numbers) (int, error) { return unix.Fgetxattr(n.int(0), n.text(1), n.bytes(2)) }),
		"fsetxattr0":    givesVoid(4, func(n numbers) error { return unix.Fsetxattr(n.int(0), n.text(1), n.bytes(2), 0) }),
		"fremovexattr0": givesVoid(2, func(n numbers) error { return unix.Fremovexattr(n.int(0), n.text(1)) }),
		"flistxattr":    givesInt(3, func(n numbers) (int, error) { return unix.Flistxattr(n.int(0), n.bytes(1)) }),

		"strerror":  givesText(1, func(n numbers) (string, error) { return reason(unix.Errno(n.int(0))), nil }),
		"getpwuid":  givesText(1, userName),
		"getgrgid":  givesText(1, groupName),
		"getpwnam0": givesInt(1, userID),
		"getgrnam0": givesInt(1, groupID),
	}) {
		all[dispatcher+name] = native
	}
	all["sun/nio/fs/UnixCopyFile.transfer"] = givesVoid(3, copyFile)
	all["sun/nio/fs/LinuxNativeDispatcher.directCopy0"] = givesVoid(3, copyFile)
	all["sun/nio/fs/UnixFileSystem.bufferedCopy0"] = givesVoid(5, func(n numbers) error { return copyFile(numbers{n[0], n[1], n[4]}) })
	all["sun/nio/fs/LinuxNativeDispatcher.posix_fadvise"] = func(t *vm.Thread, a vm.Args) vm.Value {
		n := numbersOf(a, 4)
		return vm.Int(errorNumber(attempt(t, func() error { return unix.Fadvise(n.int(0), n[1].Long(), n[2].Long(), n.int(3)) })))
	}
}

func setTimes(fd int, times []unix.Timespec) error {
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times[0])), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func storeAttributes(t *vm.Thread, a vm.Args) vm.Value {
	fs, err := statfs(t, numbersOf(a, 1).text(0))
	checkUnix(t, err)
	setFields(t, a.Ref(1), map[string]int64{
		"f_frsize": fs.Frsize, "f_blocks": int64(fs.Blocks), "f_bfree": int64(fs.Bfree), "f_bavail": int64(fs.Bavail),
	})
	return vm.Void
}

// copyFile takes the destination, the source, and the address of a flag that
// cancels it. It keeps no state, so it can be called again after a signal.
func copyFile(n numbers) error {
	buffer := make([]byte, len(pooledBuffer{}))
	for n[2].Long() == 0 || [4]byte(vm.Memory(n[2].Long(), 4)) == [4]byte{} {
		size, err := unix.Read(n.int(1), buffer)
		if size <= 0 {
			return err
		}
		for data := buffer[:size]; len(data) > 0; data = data[max(size, 0):] {
			if size, err = unix.Write(n.int(0), data); err != nil && !errors.Is(err, unix.EINTR) {
				return err
			}
		}
	}
	return unix.ECANCELED
}

func userName(n numbers) (string, error) {
	u, err := user.LookupId(strconv.FormatUint(uint64(n.mode(0)), 10))
	if err != nil {
		return "", unix.ENOENT
	}
	return u.Username, nil
}

func groupName(n numbers) (string, error) {
	g, err := user.LookupGroupId(strconv.FormatUint(uint64(n.mode(0)), 10))
	if err != nil {
		return "", unix.ENOENT
	}
	return g.Name, nil
}

// userID and groupID give -1 for an unknown name.
func userID(n numbers) (int, error) {
	if u, err := user.Lookup(n.text(0)); err == nil {
		return strconv.Atoi(u.Uid)
	}
	return -1, nil
}

func groupID(n numbers) (int, error) {
	if g, err := user.LookupGroup(n.text(0)); err == nil {
		return strconv.Atoi(g.Gid)
	}
	return -1, nil
}
