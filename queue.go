package tenure

import (
	"context"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Queue is an object on which collections put the references whose referents
// have died, in no particular order. Any number of mutators may take from it.
type Queue struct {
	_    whole
	head mem.Addr
}

// NewQueue returns an empty queue. It may reach a safepoint.
func NewQueue(m *Mutator) *Queue {
	l := builtin[Queue](m, "tenure.Queue", func() object.Spec {
		return object.Spec{Base: object.MinSize, Wide: []Bytes{object.HeaderSize}}
	})
	return (*Queue)(gc.Instance(&m.t, l, gc.InstanceSlow))
}

// Poll removes a reference, or returns nil if there is none. It is not a safepoint.
func (q *Queue) Poll(m *Mutator) *Reference[Object] {
	head := object.WideSlot(objectOf(m, q) + object.HeaderSize)
	for {
		first := m.t.Core.Load(head)
		if first == 0 {
			return nil
		}
		// References are pushed only in pauses, so an unchanged head is the same list.
		link := &mem.At[object.Reference](first).Next
		next := m.t.Core.Load(object.WideSlot(mem.AddrOf(link)))
		if next == first {
			next = 0
		}
		if m.t.CompareAndSwap(head, first, next) {
			m.write(link, first)
			return bodyOf[Reference[Object]](first)
		}
	}
}

// Await removes a reference from a queue, and waits outside the heap until there
// is one. It fails if ctx is done or the heap is closing. It is a safepoint.
func Await(ctx context.Context, m *Mutator, queue Handle[Queue]) (*Reference[Object], error) {
	c := m.t.Core
	for {
		if ref := queue.Get().Poll(m); ref != nil {
			return ref, nil
		}
		var err error
		queued := c.Queued
		m.Blocking(func() {
			select {
			case <-queued:
			case <-ctx.Done():
				err = context.Cause(ctx)
			case <-c.Closing:
				err = ErrClosed
			}
		})
		if err != nil {
			return nil, err
		}
	}
}
