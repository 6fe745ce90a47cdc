package g1

import (
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Under NUMA, each node has an eden region and a survivor region of its own in use. A node
// that has no free region takes another's, and one that may take no more shares another's.

// nowhere stands for the node of a request that any will do for.
const nowhere = -1

// A home is the regions in use on one node.
type home struct {
	allocating *atomic.Pointer[region] // for the first node, Heap.allocating
	surviving  *region
}

func (h *Heap) initHomes() {
	if h.Homes == nil {
		return
	}
	h.homes = []home{{allocating: &h.allocating}}
	for len(h.homes) < h.Homes.Count() {
		h.homes = append(h.homes, home{allocating: new(atomic.Pointer[region])})
	}
}

// settleHomes forgets the regions that a step has collected.
func (h *Heap) settleHomes() {
	for i := range h.homes {
		home := &h.homes[i]
		if r := home.allocating.Load(); r != nil && h.regions.kind(r) != eden {
			home.allocating.Store(nil)
		}
		home.surviving = nil
	}
}

func (h *Heap) allocateAtHome(req gc.Request, inPause bool) mem.Range {
	node := h.Homes.Current()
	r := h.allocateInEden(h.homes[node].allocating, node, req, inPause)
	for i := 0; r.IsEmpty() && i < len(h.homes); i++ {
		if other := h.homes[i].allocating.Load(); other != nil {
			r = other.Take(req.Need, req.Want)
		}
	}
	h.Homes.Served(node, r)
	return r
}

func (d *destination) survivorBufferOn(node int, need, want mem.Bytes) mem.Range {
	r := d.buffer(&d.homes[node].surviving, survivor, node, need, want)
	for i := 0; r.IsEmpty() && i < len(d.homes); i++ {
		r = d.buffer(&d.homes[i].surviving, survivor, i, need, want)
	}
	return r
}

// takeOn returns a new region of the given node, or nil. It looks from the given index up first.
func (t *regions) takeOn(node, from int, k kind) *region {
	if node == nowhere {
		return nil
	}
	for _, wanted := range [...]kind{free, fresh} {
		for n := 0; n < len(t.all) && t.count[wanted] > 0; n++ {
			if i := (from + n) % len(t.all); t.kinds[i] == wanted && t.heap.Homes.Of(t.all[i].Bottom) == node {
				return t.take(i, k)
			}
		}
	}
	return nil
}
