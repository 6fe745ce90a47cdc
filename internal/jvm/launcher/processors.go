package launcher

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// Java's threads are goroutines, and Go runs only as many at once as it has processors. One that
// wakes while all of those are busy waits for a time slice, of 10 ms or more, where the kernel
// would run it at once. So while threads hog the processors, Go gets more than there are cores.
// That is not done all the time, since Go switches between threads far faster than the kernel.

const (
	busyTick = 10 * time.Millisecond
	idleTick = 100 * time.Millisecond
	// starved is how late a timer is when no goroutine gives way to it.
	starved = 2 * time.Millisecond
	// starvedTicks is how many must be late in a row. Another process can make one late.
	starvedTicks = 3
	// The extra processors are taken back after a while, which doubles if they are missed at once.
	shortestLoan, longestLoan = time.Second, time.Minute
	mostProcessors            = 256
)

// shareProcessors never returns.
func shareProcessors(machine *vm.VM) {
	debug.SetMaxThreads(math.MaxInt32) // each that blocks in the kernel needs one, and Go's limit is fatal
	samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	cores := runtime.GOMAXPROCS(0)
	processors, loan, tick := cores, shortestLoan, idleTick
	var changed time.Time
	lateTicks := 0
	for {
		due := time.Now().Add(tick)
		time.Sleep(tick)
		late := time.Since(due)
		metrics.Read(samples)
		demand := int(samples[0].Value.Uint64() + samples[1].Value.Uint64()) // with this goroutine, which stands for the one that wakes
		if tick = busyTick; demand <= 1 && late < starved {
			tick = idleTick
		}
		if lateTicks++; late < starved || demand <= processors {
			lateTicks = 0
		}
		wanted := processors
		if lateTicks >= starvedTicks {
			// Virtual threads do not count: they are promised no turn.
			wanted = max(processors, min(demand+1, cores+int(machine.PlatformThreads()), mostProcessors))
		} else if time.Since(changed) > loan {
			wanted = cores
		}
		if wanted == processors {
			continue
		}
		if processors == cores && time.Since(changed) < shortestLoan {
			loan = min(2*loan, longestLoan)
		} else if processors == cores {
			loan = shortestLoan
		}
		processors, changed = wanted, time.Now()
		runtime.GOMAXPROCS(processors)
		machine.Crowded.Store(processors > cores)
	}
}
