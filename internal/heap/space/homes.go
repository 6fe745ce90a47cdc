package space

import (
	"math/bits"
	"sync/atomic"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Homes divides a heap among NUMA nodes. The heap is cut into stripes, which belong to the
// nodes in turn and for good, so no page has to move when a space does. The node that a
// stripe belongs to is its home. Nodes are numbered from zero.
type Homes struct {
	*mem.Nodes
	start mem.Addr
	shift int
	asked []struct{ all, met atomic.Int64 }
}

// mostStripes bounds the mappings that a heap takes, of the 65,530 that Linux allows.
const mostStripes = 2048

// spread gives the reservation its policies, before any of it is touched.
func (m *Map) spread(cfg *config.Config) {
	if !cfg.Memory.Interleave {
		return
	}
	nodes := mem.FindNodes()
	if nodes == nil {
		return
	}
	m.Reservation.Interleave(nodes)
	if m.Init.Nodes = len(nodes.IDs); !cfg.Memory.NUMA || cfg.Collector != config.G1 && !cfg.Collector.IsParallel() {
		return
	}
	stripe := max(256*mem.KB, m.Heap.Size()/mostStripes)
	if cfg.Collector == config.G1 {
		stripe = max(stripe, cfg.G1.RegionSize)
	}
	if !m.Huge.IsEmpty() {
		stripe = max(stripe, mem.HugePage())
	}
	m.Homes = &Homes{nodes, m.Heap.Start, bits.Len64(uint64(stripe - 1)), make([]struct{ all, met atomic.Int64 }, len(nodes.IDs))}
	m.Reservation.Stripe(m.Heap, m.Homes.Stripe(), nodes)
}

// Count returns the number of nodes.
func (h *Homes) Count() int { return len(h.IDs) }

// Stripe returns the size of each.
func (h *Homes) Stripe() mem.Bytes { return 1 << h.shift }

// Of returns the home of an address in the heap.
func (h *Homes) Of(a mem.Addr) int {
	return int(uint32(a.Minus(h.start)>>h.shift) % uint32(len(h.IDs)))
}

// RestOfStripe returns how much of its stripe lies from a on.
func (h *Homes) RestOfStripe(a mem.Addr) mem.Bytes { return h.Stripe() - a.Minus(h.start)%h.Stripe() }

// Served notes what a mutator on the given node was given.
func (h *Homes) Served(node int, r mem.Range) {
	if r.IsEmpty() {
		return
	}
	if h.asked[node].all.Add(1); h.Of(r.Start) == node {
		h.asked[node].met.Add(1)
	}
}

// Report returns what has been served since the last report, or nil for no Homes.
func (h *Homes) Report() (report []event.Node) {
	if h == nil {
		return nil
	}
	for i, id := range h.IDs {
		report = append(report, event.Node{ID: id, Requests: int(h.asked[i].all.Swap(0)), Local: int(h.asked[i].met.Swap(0))})
	}
	return report
}
