package tenure_test

import (
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

func TestHostHoldsAGoValueUntilItDies(t *testing.T) {
	eachTracing(t, steppedSetups(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator, by tracing) {
		value := &[100]int{7}
		watch, host := weak.Make(value), tenure.Keep(m, tenure.NewHost(m, value, 100*kb))
		by.prepare(m)
		by.collect(m)
		runtime.GC()
		equal(t, "the value", host.Get().Get(m)[0], 7)
		equal(t, "as its own type", tenure.AsHost[*[100]int](m, tenure.RefOf(host.Get())), host.Get())
		between(t, "external bytes", h.Usage().External, 100*kb, 102*kb)

		host.Set(nil)
		by.collect(m)
		runtime.GC()
		equal(t, "the value of a dead host", watch.Value(), nil)
		between(t, "external bytes", h.Usage().External, 0, 2*kb)
	})
}

func TestHostsOfDifferentTypesAreToldApart(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		text, none := tenure.Keep(m, tenure.NewHost(m, "text", 0)), tenure.Keep(m, tenure.NewHost[io.Reader](m, nil, 0))
		equal(t, "a nil interface", none.Get().Get(m), nil)
		equal(t, "as another host", tenure.AsHost[io.Reader](m, tenure.RefOf(text.Get())), nil)
		equal(t, "as an unknown host", tenure.AsHost[int](m, tenure.RefOf(text.Get())), nil)
		equal(t, "nil", tenure.AsHost[string](m, nil), nil)
	})
}

func TestFailedHostIsNotCharged(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) {
		for n := 1; n <= 2; n++ {
			m.FailAllocation(n)
			wantOutOfMemory(t, try(m, func() { tenure.NewExternal(m, mb) }), heapSpace)
			equal(t, "external bytes", h.Usage().External, 0)
		}
	})
}

func TestExternalMemorySharesTheLimit(t *testing.T) {
	inEach(t, heaptest.Combinations(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
		for range 200 { // five heaps' worth, held by a few kilobytes
			tenure.NewExternal(m, 200*kb)
			between(t, "external bytes", h.Usage().External, 200*kb, heaptest.DefaultSize*3/4)
		}

		buffer := tenure.Keep(m, tenure.NewExternal(m, 5*mb))
		bytes := buffer.Get().Get(m)
		equal(t, "the buffer", len(bytes) == int(5*mb) && slices.Max(bytes) == 0, true)
		c := newChain(m)
		wantOutOfMemory(t, c.exhaust(m), heapSpace)
		between(t, "live bytes", c.size(), 2900*kb, 3*mb)
		wantOutOfMemory(t, try(m, func() { tenure.NewExternal(m, 100*kb) }), heapSpace)
		equal(t, "where the buffer is", &buffer.Get().Get(m)[0], &bytes[0])

		buffer.Set(nil)
		c.grow(m, 3*mb).check(t, m)
	})
}

func TestCleanupRunsOnceAfterItsObjectDies(t *testing.T) {
	eachTracing(t, ageing(heaptest.All()), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator, by tracing) {
		var runs atomic.Int32
		obj := tenure.Keep(m, newNode(m, 1))
		cleanup := tenure.AddCleanup(m, obj.Get(), func() {
			wantError(t, do(h, (*tenure.Mutator).CollectYoung), nil)
			runs.Add(1)
		})
		stopped := tenure.AddCleanup(m, obj.Get(), func() { t.Error("a stopped cleanup ran") })
		collect := func() int32 {
			by.collect(m)
			m.Blocking(h.Flush)
			return runs.Load()
		}
		by.prepare(m)
		equal(t, "runs while it lives", collect(), 0)
		equal(t, "stopped in time", stopped.Stop(), true)
		equal(t, "stopped again", stopped.Stop(), false)
		obj.Set(nil)
		equal(t, "runs once it is dead", collect(), 1)
		equal(t, "runs later", collect(), 1)
		equal(t, "stopped too late", cleanup.Stop(), false)
	})
}

func TestCloseRunsTheRemainingCleanups(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	runs := 0
	h.Run(func(m *tenure.Mutator) {
		for range 200 {
			tenure.AddCleanup(m, tenure.NewGlobal(m, newNode(m, 0)).Get(m), func() {
				wantError(t, do(h, func(*tenure.Mutator) {}), tenure.ErrClosed)
				runs++
			})
		}
		m.Collect()
		m.CollectYoung()
	})
	wantError(t, h.Close(), nil)
	equal(t, "cleanups", runs, 200)
}
