package tenure_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	. "github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/monitor"
)

func collect(h *tenure.Heap) { _ = h.Do(func(m *tenure.Mutator) error { m.Collect(); return nil }) }

func overflow8MB(h *tenure.Heap) {
	_ = h.Do(func(m *tenure.Mutator) error { tenure.NewArray[byte](m, 8<<20); return nil })
}

// heapCalls is all that can be asked of a heap from outside Do.
var heapCalls = map[string]func(h *tenure.Heap){
	"Close": func(h *tenure.Heap) { _ = h.Close() }, "Flush": (*tenure.Heap).Flush, "a collection": collect, "a failure": overflow8MB,
	"Usage": func(h *tenure.Heap) { h.Usage() }, "Totals": func(h *tenure.Heap) { h.Totals() },
	"Trim": func(h *tenure.Heap) { _ = h.Trim() }, "SetLimit": func(h *tenure.Heap) { _ = h.SetLimit(2 * MB) },
	"Tune":     func(h *tenure.Heap) { _ = h.Tune(func(*tenure.Config) error { return nil }) },
	"LayoutOf": func(h *tenure.Heap) { _, _ = tenure.LayoutOf[Link](h) },
	"AddRoots": func(h *tenure.Heap) { h.AddRoots("", func(tenure.RootVisitor) {})() },
	"Watch":    func(h *tenure.Heap) { h.Watch(func(*event.Totals) {})() },
	"hooks": func(h *tenure.Heap) {
		h.OnClose(func() {})()
		h.OnOutOfMemory(func(error) {})()
		h.Subscribe(func(event.Event) {})()
	},
}

func TestEveryCallbackMayMakeEveryCall(t *testing.T) {
	for callback, bringAbout := range map[string]func(h *tenure.Heap, f func()){
		"OnClose":       func(h *tenure.Heap, f func()) { h.OnClose(f); _ = h.Close() },
		"OnOutOfMemory": func(h *tenure.Heap, f func()) { h.OnOutOfMemory(func(error) { f() }); overflow8MB(h) },
		"Tune":          func(h *tenure.Heap, f func()) { _ = h.Tune(func(*tenure.Config) error { f(); return nil }) },
		"a listener": func(h *tenure.Heap, f func()) {
			f = sync.OnceFunc(f)
			h.Subscribe(func(event.Event) { f() })
			collect(h)
		},
		"OnCollection": func(h *tenure.Heap, f func()) {
			f = sync.OnceFunc(f)
			monitor.OnCollection(h, func(monitor.Collector) { f() })
			collect(h)
		},
		"a cleanup": func(h *tenure.Heap, f func()) {
			_ = h.Do(func(m *tenure.Mutator) error { tenure.AddCleanup(m, NewVertex(m, 0), f); m.Collect(); return nil })
		},
		"a cleanup at Close": func(h *tenure.Heap, f func()) {
			_ = h.Do(func(m *tenure.Mutator) error { tenure.AddCleanup(m, NewVertex(m, 0), f); return nil })
			_ = h.Close()
		},
	} {
		for name, call := range heapCalls {
			h := Must(tenure.New(tenure.Config{MaxHeap: 4 * MB}))
			var returns atomic.Int32
			go func() {
				bringAbout(h, func() { call(h); returns.Add(1) })
				returns.Add(1)
			}()
			Eventually(t, name+" to return once in "+callback, func() bool { return returns.Load() == 2 })
			if !t.Failed() {
				WantError(t, h.Close(), nil)
			}
		}
	}
}

func TestCallsInsideAPausePanicInsteadOfWaiting(t *testing.T) {
	for _, name := range []string{"Close", "a collection", "Usage", "Totals", "Trim", "LayoutOf", "AddRoots", "Watch"} {
		h := heaptest.Open(t, tenure.Config{})
		h.Run(func(m *tenure.Mutator) {
			NewVertex(m, 0)
			WantPanic(t, name+" in Walk", "would wait for ever", func() {
				m.Walk(false, func(tenure.ObjectInfo) bool { heapCalls[name](h.Heap); return false })
			})
		})
		broken := Must(tenure.New(tenure.Config{MaxHeap: 4 * MB}))
		broken.AddRoots("calls", func(tenure.RootVisitor) { heapCalls[name](broken) })
		collect(broken)
		WantRefusal(t, broken.Close(), "would wait for ever")
	}
	h := heaptest.Open(t, tenure.Config{})
	WantPanic(t, "Totals in Watch", "would wait for ever", func() { h.Watch(func(*event.Totals) { h.Totals() }) })
}
