package vm

import (
	"time"

	"github.com/tenure-gc/tenure"
)

// ThreadCounts are the most threads that were alive at once, and how many have started.
type ThreadCounts struct{ Peak, Started int64 }

// ThreadCounts can first lower the peak to the number of threads that are alive.
func (vm *VM) ThreadCounts(resetPeak bool) ThreadCounts {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if resetPeak {
		vm.threadCounts.Peak = vm.platformThreads()
	}
	return vm.threadCounts
}

// HasStartedThreads reports whether there may be any beside those of the boot.
func (vm *VM) HasStartedThreads() bool {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	return vm.threadCounts.Started > vm.bootThreads.Load() || vm.virtuals > 0
}

// PlatformThreads returns how many are alive.
func (vm *VM) PlatformThreads() int64 {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	return vm.platformThreads()
}

func (vm *VM) platformThreads() int64 { return int64(len(vm.threads) - vm.virtuals) }

// A Delay is how often a thread has been held up in one way, and for how long while
// [VM.TimesContention] was set.
type Delay struct {
	Count int64
	Time  time.Duration
	since time.Time // of one that is being timed
}

func (d Delay) upToNow() Delay {
	if !d.since.IsZero() {
		d.Time, d.since = d.Time+time.Since(d.since), time.Time{}
	}
	return d
}

// ResetDelays forgets how long some threads were held up. Any of them may be nil.
func (t *Thread) ResetDelays(threads []*Thread) {
	t.inPause(func() {
		for _, other := range threads {
			if other.isAlive() {
				other.blocked, other.waited = Delay{Count: other.blocked.Count}, Delay{Count: other.waited.Count}
			}
		}
	})
}

// TotalAllocated returns what all threads have allocated, those that have ended too.
func (t *Thread) TotalAllocated() (total tenure.Bytes) {
	t.inPause(func() {
		total = t.VM.allocatedByEnded
		for _, other := range t.VM.threads {
			total += other.allocated()
		}
	})
	return total
}

func (t *Thread) inPause(f func()) {
	t.M.Walk(false, func(tenure.ObjectInfo) bool {
		f()
		return false
	})
}

// isAlive needs VM.mu, or a pause.
func (t *Thread) isAlive() bool { return t != nil && t.place >= 0 }

func (t *Thread) allocated() tenure.Bytes {
	if t.M == nil { // it has not begun to run
		return 0
	}
	return t.M.Allocated()
}
