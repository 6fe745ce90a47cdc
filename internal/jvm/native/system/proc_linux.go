package system

import (
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// A procStat is what /proc says of a process. Its times are in milliseconds.
type procStat struct{ pid, parent, started, busy int64 }

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // zero for what is not one
	return n
}

func procFile(pid int64, name string) string {
	return "/proc/" + strconv.FormatInt(pid, 10) + "/" + name
}

var bootMillis = sync.OnceValue(func() int64 {
	text, _ := os.ReadFile("/proc/stat") // if /proc is absent, so is every process
	_, rest, _ := strings.Cut(string(text), "\nbtime ")
	seconds, _, _ := strings.Cut(rest, "\n")
	return 1000 * number(seconds)
})

func readProcess(pid int64) (procStat, error) {
	const parent, userTicks, systemTicks, startTicks, tickMillis = 1, 11, 12, 19, 10
	text, err := os.ReadFile(procFile(pid, "stat"))
	// The program's name comes first, in parentheses, and may hold anything.
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	if err != nil || len(fields) <= startTicks {
		return procStat{}, unix.ESRCH
	}
	millis := func(i int) int64 { return tickMillis * number(fields[i]) }
	return procStat{pid, number(fields[parent]), bootMillis() + millis(startTicks), millis(userTicks) + millis(systemTicks)}, nil
}

// findProcess tells a process from a later one with its number by the start
// time, unless that is given as zero.
func findProcess(t *vm.Thread, pid, started int64) (p procStat, found bool) {
	p, err := syscall(t, func() (procStat, error) { return readProcess(pid) })
	return p, err == nil && (started == 0 || started == p.started)
}

func addProcessHandles(all vm.Natives) {
	const class = "java/lang/ProcessHandleImpl."
	all[class+"isAlive0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if p, found := findProcess(t, a.Long(0), 0); found {
			return vm.Long(p.started)
		}
		return vm.Long(-1)
	}
	all[class+"parent0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if p, found := findProcess(t, a.Long(0), a.Long(1)); found {
			return vm.Long(p.parent)
		}
		return vm.Long(-1)
	}
	all[class+"destroy0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		signal := unix.SIGTERM
		if forcibly := a.Bool(2); forcibly {
			signal = unix.SIGKILL
		}
		p, found := findProcess(t, a.Long(0), a.Long(1))
		return vm.Bool(found && unix.Kill(int(p.pid), signal) == nil)
	}
	all[class+"getProcessPids0"] = listProcesses
	all["java/lang/ProcessHandleImpl$Info.info0"] = describeProcess
}

// listProcesses finds the children of a process, or every process for zero. It
// stores as many as fit, and returns how many there are.
func listProcesses(t *vm.Thread, a vm.Args) vm.Value {
	parent, count := a.Long(0), 0
	for _, name := range doIO(t, func() ([]string, error) { return list("/proc") }) {
		p, found := findProcess(t, number(name), 0)
		if !found || parent != 0 && p.parent != parent {
			continue
		}
		for i, v := range [...]int64{p.pid, p.parent, p.started} {
			if array := a.Ref(1 + i); array != nil && count < vm.Length(array) {
				vm.Elements[int64](array)[count] = v
			}
		}
		count++
	}
	return vm.Int(int32(count))
}

// describeProcess leaves alone the fields that this user may not see.
func describeProcess(t *vm.Thread, a vm.Args) vm.Value {
	p, found := findProcess(t, a.Long(1), 0)
	if !found {
		return vm.Void
	}
	const nanosPerMilli = 1e6
	setFields(t, a.Ref(0), map[string]int64{"startTime": p.started, "totalTime": p.busy * nanosPerMilli})
	var words []string
	texts := map[string]string{}
	t.M.Blocking(func() {
		if st, err := stat(procFile(p.pid, "")); err == nil {
			texts["user"], _ = userName(numbers{vm.Int(int32(st.Uid))})
		}
		if line, _ := os.ReadFile(procFile(p.pid, "cmdline")); len(line) > 0 {
			words = strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
			if program, err := os.Readlink(procFile(p.pid, "exe")); err == nil {
				words[0] = program
			}
			texts["command"], texts["commandLine"] = words[0], strings.Join(words, " ")
		}
	})
	for name, text := range texts {
		if text != "" {
			s := t.NewString(text)
			t.Set(a.Ref(0), name, s)
		}
	}
	if len(words) > 1 {
		arguments := t.NewStrings(words[1:])
		t.Set(a.Ref(0), "arguments", arguments)
	}
	return vm.Void
}
