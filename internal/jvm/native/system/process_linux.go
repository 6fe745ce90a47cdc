package system

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	sys "syscall"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addProcesses(all vm.Natives) {
	all["java/lang/ProcessImpl.init"] = vm.Do(raiseFileLimit)
	all["java/lang/ProcessImpl.forkAndExec"] = startProcess
	all["java/lang/ProcessHandleImpl.waitForProcessExit0"] = waitForProcess
	addProcessHandles(all)
}

// textsIn returns the first strings of an array in which a zero byte ends each.
func textsIn(block vm.Ref, count int32) []string {
	return strings.Split(string(vm.Elements[byte](block)), "\x00")[:count]
}

// startProcess gets a file for each standard stream, or -1 to ask for a pipe. It
// leaves this process's ends of the pipes there, and -1 for the others.
func startProcess(t *vm.Thread, a vm.Args) vm.Value {
	const program, arguments, environment, directory, streams, mergeErrors = 3, 4, 6, 8, 9, 10
	argv := slices.Concat(textsIn(a.Ref(program), 1), textsIn(a.Ref(arguments), a.Int(arguments+1)))
	attr := sys.ProcAttr{Env: os.Environ()}
	if a.Ref(environment) != nil {
		attr.Env = textsIn(a.Ref(environment), a.Int(environment+1))
	}
	if a.Ref(directory) != nil {
		attr.Dir = textsIn(a.Ref(directory), 1)[0]
	}
	fds, merge := [3]int32(vm.Elements[int32](a.Ref(streams))), a.Bool(mergeErrors)
	pid, err := syscall(t, func() (int, error) { return spawn(argv, attr, &fds, merge) })
	if err != nil {
		t.Throwf(ioException, "error=%d, %s", errnoOf(err), reason(err))
	}
	copy(vm.Elements[int32](a.Ref(streams)), fds[:])
	return vm.Int(int32(pid))
}

// findProgram searches as execvp would in the child, which starts in dir.
func findProgram(name, dir string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	search, set := os.LookupEnv("PATH")
	if !set {
		search = "/bin:/usr/bin"
	}
	failure := unix.ENOENT
	for folder := range strings.SplitSeq(search, ":") {
		path := cmp.Or(folder, ".") + "/" + name
		fromHere := path
		if !filepath.IsAbs(path) {
			fromHere = cmp.Or(dir, ".") + "/" + path
		}
		if st, err := stat(fromHere); err != nil || name == "" {
			continue
		} else if isType(&st, unix.S_IFREG) && unix.Access(fromHere, unix.X_OK) == nil {
			return path, nil
		}
		failure = unix.EACCES
	}
	return "", failure
}

// sealDescriptors keeps from every child what this process has inherited. What it opens itself
// is sealed from the start.
func sealDescriptors() error {
	if unix.CloseRange(uint(unix.Stderr)+1, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) == nil {
		return nil
	}
	open, err := list("/proc/self/fd") // before Linux 5.11
	for _, name := range open {
		if fd := int(number(name)); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// raiseFileLimit does as HotSpot does. Go has raised its own, but would lower that of a child.
func raiseFileLimit(*vm.Thread, vm.Args) {
	var limit sys.Rlimit
	if sys.Getrlimit(sys.RLIMIT_NOFILE, &limit) == nil {
		limit.Cur = limit.Max
		_ = sys.Setrlimit(sys.RLIMIT_NOFILE, &limit) // the limit then stays as it is
	}
}

func spawn(argv []string, attr sys.ProcAttr, fds *[3]int32, mergeErrors bool) (pid int, err error) {
	path, err := findProgram(argv[0], attr.Dir)
	if err == nil {
		err = sealDescriptors()
	}
	if err != nil {
		return 0, err
	}
	ours, unwanted := [3]int32{-1, -1, -1}, []int32(nil)
	defer func() {
		if err != nil {
			unwanted = append(unwanted, ours[:]...)
		}
		for _, fd := range unwanted {
			_ = unix.Close(int(fd)) // nothing was written, and some are -1
		}
	}()
	for stream, fd := range fds {
		if fd < 0 {
			var ends [2]int // for reading, and for writing
			if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
				return 0, err
			}
			theirs := min(stream, 1)
			fd, ours[stream] = int32(ends[theirs]), int32(ends[1-theirs])
			unwanted = append(unwanted, fd)
		}
		attr.Files = append(attr.Files, uintptr(fd))
	}
	if mergeErrors {
		attr.Files[unix.Stderr] = attr.Files[unix.Stdout]
	}
	if pid, err = sys.ForkExec(path, argv, &attr); errors.Is(err, unix.ENOEXEC) { // a script that names no interpreter
		pid, err = sys.ForkExec("/bin/sh", slices.Concat([]string{"/bin/sh", path}, argv[1:]), &attr)
	}
	if err == nil {
		*fds = ours
	}
	return pid, err
}

func waitForProcess(t *vm.Thread, a vm.Args) vm.Value {
	const notAChild, bySignal = -2, 0x80
	// Every child is waited for, from its start, by a call that reaps it. Any
	// other process is one that the library has to poll.
	if reap := a.Bool(1); !reap {
		return vm.Int(notAChild)
	}
	pid := int(a.Long(0))
	var how unix.WaitStatus
	switch _, err := syscall(t, func() (int, error) { return unix.Wait4(pid, &how, 0, nil) }); {
	case err != nil:
		return vm.Int(notAChild)
	case how.Signaled():
		return vm.Int(bySignal + int32(how.Signal()))
	}
	return vm.Int(int32(how.ExitStatus()))
}
