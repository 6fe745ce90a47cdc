package vm

import (
	"context"
	"sync"
	"unsafe"

	"github.com/tenure-gc/tenure"
)

// A java.lang.ref.Reference is an ordinary object, whose referent field holds a
// [tenure.Reference] to the real referent. That points back through its Data, and is all
// that the collector treats specially.

var strengths = map[string]tenure.Strength{
	"java/lang/ref/SoftReference": tenure.Soft, "java/lang/ref/WeakReference": tenure.Weak,
	"java/lang/ref/FinalReference": tenure.Final, "java/lang/ref/PhantomReference": tenure.Phantom,
}

// The pendingList holds the references that collections have cleared, until the
// library's Reference Handler takes them.
type pendingList struct {
	queue *Ref       // a tenure.Queue
	mu    sync.Mutex //tenure:leaf
	head  *Ref       // those taken from the queue, linked by their discovered fields
	// wake ends the wait of the Reference Handler, when another thread has moved the queue
	// to the list.
	wake context.CancelFunc
}

func (p *pendingList) tenureQueue() *tenure.Queue { return (*tenure.Queue)(unsafe.Pointer(*p.queue)) }

func (t *Thread) inner(reference Ref) *tenure.Reference[tenure.Object] {
	return t.M.AsReference(t.Reach(reference, t.VM.referent.Offset))
}

// Referent is Reference.get. It is not a safepoint.
func (t *Thread) Referent(reference Ref) Ref {
	if inner := t.inner(reference); inner != nil {
		return inner.Get(t.M)
	}
	return nil
}

// RefersTo is Reference.refersTo. It is not a safepoint.
func (t *Thread) RefersTo(reference, obj Ref) bool {
	if inner := t.inner(reference); inner != nil {
		return inner.RefersTo(t.M, obj)
	}
	return obj == nil
}

// ClearReferent is Reference.clear. It is not a safepoint.
func (t *Thread) ClearReferent(reference Ref) {
	if inner := t.inner(reference); inner != nil {
		inner.Clear(t.M)
	}
}

// IsReferent reports whether an offset is that of the referent of a Reference. It is not a
// safepoint.
func (t *Thread) IsReferent(obj Ref, offset tenure.Offset) bool {
	return offset == t.VM.referent.Offset && t.ClassOf(obj).strength != 0
}

// SetReferent is for the constructor of a Reference.
func (t *Thread) SetReferent(reference, referent Ref) {
	if referent == nil {
		t.ClearReferent(reference)
		return
	}
	t.M.Scope(func() {
		kept := tenure.Keep(t.M, reference)
		inner := tenure.NewReference(t.M, t.ClassOf(reference).strength, referent, t.VM.pending.tenureQueue())
		inner.Data.Set(t.M, tenure.ValueOf(kept.Get()))
		t.Publish()
		t.M.SetRef(kept.Get(), t.VM.referent.Offset, tenure.RefOf(inner))
	})
}

// PendingReferences returns the head of the pending list, and empties that if take is
// set. It is not a safepoint.
func (t *Thread) PendingReferences(take bool) Ref {
	p := &t.VM.pending
	p.mu.Lock()
	defer p.mu.Unlock()
	for inner := p.tenureQueue().Poll(t.M); inner != nil; inner = p.tenureQueue().Poll(t.M) {
		t.addPending(inner)
	}
	head := *p.head
	if take {
		*p.head = nil
	}
	return head
}

func (t *Thread) addPending(inner *tenure.Reference[tenure.Object]) {
	p, reference := &t.VM.pending, inner.Data.Get().Ref()
	t.M.SetRef(reference, t.VM.discovered, *p.head)
	*p.head = reference
	if p.wake != nil {
		p.wake()
	}
}

// AwaitPendingReferences waits until the pending list is not empty.
func (t *Thread) AwaitPendingReferences() {
	p := &t.VM.pending
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	p.mu.Lock()
	p.wake = cancel
	p.mu.Unlock()
	if t.PendingReferences(false) != nil {
		return
	}
	if inner, err := tenure.Await(ctx, t.M, tenure.Keep(t.M, p.tenureQueue())); err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		t.addPending(inner)
	}
}
