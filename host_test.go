package tenure_test

import (
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"weak"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestHostHoldsAGoValueUntilItDies(t *testing.T) {
	eachTracing(t, SteppedSetups(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator, by tracing) {
		value := &[100]int{7}
		watch, host := weak.Make(value), tenure.Keep(m, tenure.NewHost(m, value, 100*KB))
		by.prepare(m)
		by.collect(m)
		runtime.GC()
		Equal(t, "the value", host.Get().Get(m)[0], 7)
		Equal(t, "as its own type", tenure.AsHost[*[100]int](m, tenure.RefOf(host.Get())), host.Get())
		Between(t, "external bytes", h.Usage().External, 100*KB, 103*KB)

		host.Set(nil)
		by.collect(m)
		runtime.GC()
		Equal(t, "the value of a dead host", watch.Value(), nil)
		Between(t, "external bytes", h.Usage().External, 0, 3*KB)
	})
}

func TestHostsOfDifferentTypesAreToldApart(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		text, none := tenure.Keep(m, tenure.NewHost(m, "text", 0)), tenure.Keep(m, tenure.NewHost[io.Reader](m, nil, 0))
		Equal(t, "a nil interface", none.Get().Get(m), nil)
		Equal(t, "as another host", tenure.AsHost[io.Reader](m, tenure.RefOf(text.Get())), nil)
		Equal(t, "as an unknown host", tenure.AsHost[int](m, tenure.RefOf(text.Get())), nil)
		Equal(t, "nil", tenure.AsHost[string](m, nil), nil)
	})
}

func TestFailedHostIsNotCharged(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) {
		for n := 1; n <= 2; n++ {
			m.FailAllocation(n)
			WantOutOfMemory(t, Try(m, func() { tenure.NewExternal(m, MB) }), HeapSpace)
			Equal(t, "external bytes", h.Usage().External, 0)
		}
	})
}

func TestExternalMemorySharesTheLimit(t *testing.T) {
	InEach(t, heaptest.Combinations(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
		for range 200 { // five heaps' worth, held by a few kilobytes
			tenure.NewExternal(m, 200*KB)
			Between(t, "external bytes", h.Usage().External, 200*KB, heaptest.DefaultSize*3/4)
		}

		buffer := tenure.Keep(m, tenure.NewExternal(m, 5*MB))
		bytes := buffer.Get().Get(m)
		Equal(t, "the buffer", len(bytes) == int(5*MB) && slices.Max(bytes) == 0, true)
		c := NewChain(m)
		WantOutOfMemory(t, c.Exhaust(m), HeapSpace)
		Between(t, "live bytes", c.Size(), 2900*KB, 3*MB)
		WantOutOfMemory(t, Try(m, func() { tenure.NewExternal(m, 100*KB) }), HeapSpace)
		Equal(t, "where the buffer is", &buffer.Get().Get(m)[0], &bytes[0])

		buffer.Set(nil)
		c.Grow(m, 3*MB).Check(t, m)
	})
}

func TestCleanupRunsOnceAfterItsObjectDies(t *testing.T) {
	eachTracing(t, Ageing(heaptest.All()), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator, by tracing) {
		var runs atomic.Int32
		obj := tenure.Keep(m, NewVertex(m, 1))
		cleanup := tenure.AddCleanup(m, obj.Get(), func() {
			WantError(t, Do(h, (*tenure.Mutator).CollectYoung), nil)
			runs.Add(1)
		})
		stopped := tenure.AddCleanup(m, obj.Get(), func() { t.Error("a stopped cleanup ran") })
		collect := func() int32 {
			by.collect(m)
			m.Blocking(h.Flush)
			return runs.Load()
		}
		by.prepare(m)
		Equal(t, "runs while it lives", collect(), 0)
		Equal(t, "stopped in time", stopped.Stop(), true)
		Equal(t, "stopped again", stopped.Stop(), false)
		obj.Set(nil)
		Equal(t, "runs once it is dead", collect(), 1)
		Equal(t, "runs later", collect(), 1)
		Equal(t, "stopped too late", cleanup.Stop(), false)
	})
}

func TestCloseRunsTheRemainingCleanups(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	runs := 0
	h.Run(func(m *tenure.Mutator) {
		for range 200 {
			tenure.AddCleanup(m, tenure.NewGlobal(m, NewVertex(m, 0)).Get(m), func() {
				WantError(t, Do(h, func(*tenure.Mutator) {}), tenure.ErrClosed)
				runs++
			})
		}
		m.Collect()
		m.CollectYoung()
	})
	WantError(t, h.Close(), nil)
	Equal(t, "cleanups", runs, 200)
}

func TestACycleThroughAHostIsCollected(t *testing.T) {
	type closure struct{ scope, spare tenure.Owned[ObjectArray] }
	eachTracing(t, heaptest.Collectors(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator, way tracing) {
		value := new(closure)
		host := tenure.Keep(m, tenure.NewHost(m, value, 0))
		watch := func(owned *tenure.Owned[ObjectArray]) tenure.WeakGlobal[ObjectArray] {
			scope := tenure.NewArray[tenure.WideField[tenure.Object]](m, 1)
			scope.At(0).Set(m, tenure.RefOf(host.Get()))
			*owned = tenure.NewOwned(m, host.Get(), scope)
			return tenure.NewWeakGlobal(m, owned.Get(m))
		}
		spare, scope := watch(&value.spare), watch(&value.scope)
		value.spare.Release(m)
		value.spare.Release(m)
		way.prepare(m)
		way.collect(m)
		Equal(t, "the released object is dead", spare.Get(m) == nil, true)
		Equal(t, "the owned one leads to its host", value.scope.Get(m).At(0).Get(m), tenure.RefOf(host.Get()))
		host.Set(nil)
		heaptest.CollectConcurrently(m)
		m.Collect()
		Equal(t, "the cycle is dead", scope.Get(m) == nil, true)
		WantPanic(t, "an Owned of a dead Host", "Host has died", func() { value.scope.Get(m) })
	})
}
