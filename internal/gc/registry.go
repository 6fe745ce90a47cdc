package gc

import (
	"maps"
	"slices"
	"sync"

	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Registry finds a heap's layouts by the ids in headers.
type Registry struct {
	mu   sync.RWMutex
	byID map[object.ID]*Layout
}

// WithID returns nil for a filler, or an array that is still being cleared.
func (r *Registry) WithID(id object.ID) *Layout {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byID[id]
}

// All returns the layouts in the order of their ids.
func (r *Registry) All() []*Layout {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(r.byID), func(a, b *Layout) int { return int(a.Header.ID()) - int(b.Header.ID()) })
}

func (r *Registry) add(l *Layout) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[object.ID]*Layout{}
	}
	r.byID[l.Header.ID()] = l
}

func (r *Registry) remove(l *Layout) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, l.Header.ID())
}
