package management

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// tick is the unit of /proc/stat.
const tick = 10 * time.Millisecond

func readProc(t *vm.Thread, path string) string {
	var text []byte
	var err error
	t.M.Blocking(func() { text, err = os.ReadFile(path) })
	check(t, err)
	return string(text)
}

func processTime(t *vm.Thread) time.Duration {
	var used unix.Timespec
	check(t, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used))
	return time.Duration(used.Nano())
}

// A share is how much processor time there has been, and how much of it was used.
type share struct{ used, all time.Duration }

// processors returns the shares since boot of "cpu", which is all of them, and of "cpu0" on.
func processors(t *vm.Thread) map[string]share {
	shares := map[string]share{}
	for line := range strings.Lines(readProc(t, "/proc/stat")) {
		var name string
		var user, nice, system, idle, waiting, hard, soft, stolen int64
		if _, err := fmt.Sscan(line, &name, &user, &nice, &system, &idle, &waiting, &hard, &soft, &stolen); err == nil && strings.HasPrefix(name, "cpu") {
			used := user + nice + system + hard + soft
			shares[name] = share{time.Duration(used) * tick, time.Duration(used+idle+waiting+stolen) * tick}
		}
	}
	return shares
}

// loads answers each question for the time since it was last asked.
type loads struct {
	mu   sync.Mutex //tenure:leaf
	last map[string]share
}

func (l *loads) since(question string, now share) vm.Value {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.last[question]
	if now.all <= last.all {
		return vm.Double(0)
	}
	l.last[question] = now
	return vm.Double(min(max(float64(now.used-last.used)/float64(now.all-last.all), 0), 1))
}

func addLoad(all vm.Natives) {
	l := &loads{last: map[string]share{}}
	of := func(t *vm.Thread, name string) vm.Value {
		if now, online := processors(t)[name]; online {
			return l.since(name, now)
		}
		return vm.Double(undefined)
	}
	all[systemBean+"getCpuLoad0"] = func(t *vm.Thread, _ vm.Args) vm.Value { return of(t, "cpu") }
	all[systemBean+"getSingleCpuLoad0"] = func(t *vm.Thread, a vm.Args) vm.Value { return of(t, fmt.Sprint("cpu", a.Int(1))) }
	all[systemBean+"getProcessCpuLoad0"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		return l.since("process", share{processTime(t), processors(t)["cpu"].all})
	}
	all[systemBean+"getHostTotalCpuTicks0"] = figure(func(t *vm.Thread) int64 { return processors(t)["cpu"].all.Nanoseconds() })
	all[systemBean+"getHostOnlineCpuCount0"] = figure(func(t *vm.Thread) int64 { return int64(len(processors(t)) - 1) })
	all[systemBean+"getHostConfiguredCpuCount0"] = all[systemBean+"getHostOnlineCpuCount0"]
}
