package system

import (
	"os"
	"os/user"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// addUser has the natives for a user's preferences, and for JAAS to say who that is.
func addUser(all vm.Natives) {
	all.Add("java/util/prefs/FileSystemPreferences", vm.Natives{
		"chmod": func(t *vm.Thread, a vm.Args) vm.Value {
			path, mode := a.String(0), uint32(a.Int(1))
			return vm.Int(errorNumber(attempt(t, func() error { return unix.Chmod(path, mode) })))
		},
		"lockFile0":   lockPreferences,
		"unlockFile0": func(t *vm.Thread, a vm.Args) vm.Value { return vm.Int(errorNumber(closeFD(t, int(a.Int(0))))) },
	})
	all["com/sun/security/auth/module/UnixSystem.getUnixInfo"] = vm.Do(describeUser)
}

func errorNumber(err error) int32 {
	if err == nil {
		return 0
	}
	return int32(errnoOf(err))
}

// lockPreferences returns the file that holds the lock, or zero, and the error's number.
func lockPreferences(t *vm.Thread, a vm.Args) vm.Value {
	path, mode := a.String(0), uint32(a.Int(1))
	access, kind := unix.O_WRONLY|unix.O_CREAT, int16(unix.F_WRLCK)
	if shared := a.Bool(2); shared {
		access, kind = unix.O_RDONLY, unix.F_RDLCK
	}
	fd, err := syscall(t, func() (int, error) { return unix.Open(path, access|unix.O_CLOEXEC, mode) })
	if err == nil {
		if err = attempt(t, func() error { return setLock(fd, kind, 0, 0) }); err != nil {
			checkIO(t, closeFD(t, fd))
		}
	}
	if err != nil {
		fd = 0
	}
	return vm.Object(vm.NewArrayOf(t, []int32{int32(fd), errorNumber(err)}))
}

func describeUser(t *vm.Thread, a vm.Args) {
	var groups []int64
	for _, id := range doIO(t, os.Getgroups) {
		groups = append(groups, int64(id))
	}
	array := vm.NewArrayOf(t, groups)
	t.Set(a.Ref(0), "groups", array)
	*vm.Scalar[int64](t, a.Ref(0), "uid"), *vm.Scalar[int64](t, a.Ref(0), "gid") = int64(os.Getuid()), int64(os.Getgid())
	if current, err := syscall(t, user.Current); err == nil { // an id need not have a name
		name := t.NewString(current.Username)
		t.Set(a.Ref(0), "username", name)
	}
}
