package tenure

import (
	"unsafe"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// An ObjectInfo describes an object that a walk has come to, or that was sampled.
type ObjectInfo struct {
	Ref    Ref
	Layout LayoutID
	Name   string // of the layout
	Size   Bytes
}

// Walk stops the world and passes visit every object, until it returns false. With
// live set, a full collection comes first; otherwise dead objects are among them.
//
// visit runs inside the pause. It may read the fields of the object that hold no
// references, but must not keep it, block, or call into the heap. Walk is a safepoint.
func (m *Mutator) Walk(live bool, visit func(ObjectInfo) bool) {
	m.t.Core.Inspect(&m.t, live, event.HeapInspection, func(v *gc.View) {
		for obj := range v.Objects(v.Parts()) {
			if l := m.layoutOf(obj.Start); l != nil && !visit(infoOf(l, obj)) {
				return
			}
		}
	})
}

func infoOf(l *gc.Layout, obj mem.Range) ObjectInfo {
	return ObjectInfo{bodyOf[Object](obj.Start), LayoutID(l.Header.ID()), l.Name, obj.Size()}
}

// SampleAllocations has sampled called for one new object in about every interval
// bytes that a mutator allocates, or for every object if interval is zero, until stop
// is called. Samplers are independent of each other, and with none, allocation pays
// nothing for them. A Do that is running follows within 16 KB.
//
// sampled runs on the allocating goroutine, before the object is returned. It may make
// handles and cleanups, but must not allocate, block or reach any other safepoint.
func (h *Heap) SampleAllocations(interval Bytes, sampled func(m *Mutator, obj ObjectInfo)) (stop func()) {
	return h.core.AddSampler(gc.Sampler{Interval: interval, Sampled: func(t *gc.Thread, l *gc.Layout, obj mem.Range) {
		sampled((*Mutator)(unsafe.Pointer(t)), infoOf(l, obj))
	}})
}
