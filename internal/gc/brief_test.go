package gc_test

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/event"
	. "github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestABriefPauseIsGivenUpUntilTheReserveIsGone(t *testing.T) {
	h := heaptest.Open(t, Fixed(tenure.Config{Collector: config.G1}, 128*MB))
	inside, leave := make(chan bool), make(chan bool)
	var laggard sync.WaitGroup
	laggard.Go(func() {
		h.Run(func(*tenure.Mutator) { inside <- true; <-leave }) //tenure:ignore as if Go had descheduled it
	})
	<-inside
	h.Run(func(m *tenure.Mutator) {
		chain := NewChain(m).Grow(m, 3*MB)
		pauses := h.Totals().Pauses
		Equal(t, "pauses while a mutator does not stop", pauses.Count, 0)
		Between(t, "attempts", pauses.GivenUp, 1, 200)
		time.AfterFunc(50*time.Millisecond, func() { close(leave) })
		chain.Grow(m, 20*MB).Check(t, m)
	})
	laggard.Wait()
	h.Flush()
	Equal(t, "attempts among the events", len(heaptest.Events[event.GivenUp](h)), h.Totals().Pauses.GivenUp)
	Between(t, "pauses", h.Totals().Pauses.Count, 1, 100)
}

func TestTheLargestReservationsShareBuffers(t *testing.T) {
	cfg := Fixed(tenure.Config{Collector: config.G1, Sizing: config.Sizing{PauseGoal: time.Millisecond}}, 128*MB)
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		for range 2000 {
			m.Reserve(tenure.MaxReserve)
			NewVertex(m, 0)
		}
	})
	Between(t, "pauses", h.Totals().Pauses.Count, 0, 3)
}

func TestArrivalsDuringAPauseTakeNoMutator(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	var arrived atomic.Int32
	var herd sync.WaitGroup
	h.Run(func(m *tenure.Mutator) {
		NewVertex(m, 0)
		m.Walk(false, func(tenure.ObjectInfo) bool {
			for range 500 {
				herd.Go(func() { arrived.Add(1); h.Run(func(*tenure.Mutator) {}) })
			}
			Eventually(t, "the arrivals", func() bool { return arrived.Load() == 500 })
			time.Sleep(5 * time.Millisecond) //tenure:ignore a long pause
			Equal(t, "mutators", len(heaptest.CoreOf(h.Heap).World.Threads()), 1)
			return false
		})
	})
	herd.Wait()
}

func TestACrowdWastesLittleOfEden(t *testing.T) {
	h := heaptest.OpenUnverified(t, Fixed(tenure.Config{Collector: config.Serial}, 64*MB))
	h.Run(func(m *tenure.Mutator) { Litter(m, 40*MB) }) // one mutator has had all of eden
	h.Run((*tenure.Mutator).CollectYoung)
	var gate sync.RWMutex
	var crowd, inside sync.WaitGroup
	gate.Lock()
	for range 1000 {
		inside.Add(1)
		crowd.Go(func() {
			h.Run(func(m *tenure.Mutator) {
				inside.Done()
				m.RLock(&gate)
				defer gate.RUnlock()
				NewVertex(m, 0)
			})
		})
	}
	inside.Wait()
	before := h.Totals().Young.Count
	gate.Unlock()
	crowd.Wait()
	Equal(t, "collections", h.Totals().Young.Count, before)
	Between(t, "eden", h.Usage().Eden.Used, 0, 3*MB)
}

// The clocks here only bound what is reported from below, by a wait that the test makes itself.
func TestAPauseIncludesAllThatItMadeTheProgramWaitFor(t *testing.T) {
	const wait = 20 * time.Millisecond
	check := func(h *heaptest.Heap, what string) {
		h.Flush()
		totals, logged := h.Totals(), heaptest.Events[event.Pause](h)[0]
		if logged.Duration < wait || totals.Pauses.Time != logged.Duration || totals.Pauses.Longest != logged.Duration || totals.Young.Time != logged.Duration {
			t.Errorf("%s: the event says %v, and the totals %+v and %v", what, logged.Duration, totals.Pauses, totals.Young.Time)
		}
	}

	watched := heaptest.Open(t, tenure.Config{})
	slow := sync.OnceFunc(func() { time.Sleep(wait) })
	watched.Watch(func(now *event.Totals) {
		if now.Young.Count > 0 {
			slow()
		}
	})
	watched.Run((*tenure.Mutator).CollectYoung)
	check(watched, "a watcher")

	locked := heaptest.Open(t, tenure.Config{})
	var collector sync.WaitGroup
	locked.Run(func(m *tenure.Mutator) {
		tenure.Critical(m, tenure.NewArray[byte](m, 1), func([]byte) {
			collector.Go(func() { locked.Run((*tenure.Mutator).CollectYoung) })
			awaitQueued(t, 1)
			time.Sleep(wait)
		})
	})
	collector.Wait()
	check(locked, "a critical section")
}

var garbage []byte

func TestTheBallast(t *testing.T) {
	weighs := func(cfg tenure.Config) (during, after tenure.Bytes) {
		cfg.MaxHeap = 128 * MB
		before, h := goMemory(), Must(tenure.New(cfg))
		for start := time.Now(); time.Since(start) < 600*time.Millisecond; time.Sleep(5 * time.Millisecond) {
			garbage = make([]byte, 2<<20)
		}
		garbage = nil
		goMemory() // the ballast is trimmed after a cycle
		time.Sleep(10 * time.Millisecond)
		during = goMemory()
		WantError(t, h.Close(), nil)
		return max(during, before) - before, max(goMemory(), before) - before
	}
	during, after := weighs(tenure.Config{})
	Between(t, "ballast", during, 63*MB, 66*MB)
	Between(t, "after Close", after, 0, 2*MB)
	during, _ = weighs(tenure.Config{Memory: config.Memory{NoBallast: true}})
	Between(t, "when it is off", during, 0, 2*MB)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(128 << 20))
	during, _ = weighs(tenure.Config{})
	Between(t, "under a memory limit", during, 7*MB, 10*MB)
}

func TestLoopsReuseTheirHandlesWhileStoresAreFiltered(t *testing.T) {
	h := heaptest.Open(t, FixedG1(16*MB))
	h.Run(func(m *tenure.Mutator) {
		core, list := heaptest.CoreOf(h.Heap), tenure.Keep(m, container.NewList[int](m))
		m.Walk(false, func(tenure.ObjectInfo) bool { core.FilterStores(true); return false })
		before := goMemory()
		for range 20_000 {
			for range list.Get().All(m) {
				t.Fatal("the list is not empty")
			}
		}
		Between(t, "growth of Go's heap", max(goMemory(), before)-before, 0, 256*KB)
	})
}
