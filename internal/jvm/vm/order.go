package vm

import "runtime"

// ordered says that the processor keeps loads in order, and stores too. Every load is
// then as good as a volatile one.
const ordered = runtime.GOARCH == "amd64"

// Fence orders all the thread's earlier accesses before all its later ones. Go has no
// fence, but nothing passes an atomic store that an atomic load follows.
func (t *Thread) Fence() {
	t.fence.Store(0)
	t.fence.Load()
}

// Publish comes before each plain store of a reference. A thread that reads that in a
// data race must see the object's header and its final fields.
func (t *Thread) Publish() {
	if !ordered {
		t.Fence()
	}
}
