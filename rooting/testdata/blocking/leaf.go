package blocking

import (
	"sync"
	"time"

	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type registry struct {
	mu    sync.RWMutex //tenure:leaf
	other sync.Mutex
	names map[string]int //tenure:leaf // want directive: belongs on a field or global that is a sync.Mutex
}

//tenure:leaf
var counting sync.Mutex

func (r *registry) find(name string) int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.names[name]
}

func (r *registry) with(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *registry) leaves(m M) {
	r.find("a")
	r.mu.Lock()
	counting.Lock()
	counting.Unlock()
	lib.New(m) // want blocking: lib.New may reach a safepoint while the leaf lock mu is held
	r.mu.Unlock()
	lib.New(m)
	r.with(func() { r.names["a"]++ })
	r.with(func() { m.Poll() }) // want stale: r.with holds the leaf lock mu
	r.other.Lock()              // want blocking: use m.Lock
	m.Lock(&r.mu)               // want blocking: call the lock's own method
}

func (r *registry) sleeps() {
	counting.Lock()
	defer counting.Unlock()
	time.Sleep(1) // want blocking: time.Sleep may wait while the leaf lock counting is held
}
