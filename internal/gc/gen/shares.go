package gen

import (
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// shares splits eden among NUMA nodes. Eden is still taken from the bottom up, but a stripe at
// a time, and each stripe joins the share of its home. A mutator uses its own node's share, and
// another's once eden has no more stripes. What is in a share is a filler: space.parsable.
type shares struct {
	mu    sync.Mutex
	of    [][]mem.Range // by node
	spare atomic.Uint64 // the bytes in them
}

// takeEden is eden's Take.
func (y *young) takeEden(need, want mem.Bytes) mem.Range {
	homes, s := y.heap.Homes, &y.shares
	if homes == nil || need > homes.Stripe()/16 { // which would leave too much of a stripe unused
		return y.eden.Take(need, want)
	}
	node := homes.Current()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.of == nil {
		s.of = make([][]mem.Range, homes.Count())
	}
	r := s.take(node, need, want)
	for r.IsEmpty() {
		stripe := y.eden.Take(need, max(need, homes.RestOfStripe(y.eden.Used().End)))
		if stripe.IsEmpty() {
			break
		}
		object.Fill(stripe)
		home := homes.Of(stripe.Start)
		s.of[home] = append(s.of[home], stripe)
		s.spare.Add(uint64(stripe.Size()))
		r = s.take(node, need, want)
	}
	for other := 0; r.IsEmpty() && other < len(s.of); other++ {
		r = s.take(other, need, want)
	}
	homes.Served(node, r)
	return r
}

func (s *shares) take(node int, need, want mem.Bytes) mem.Range {
	for ; len(s.of[node]) > 0; s.of[node] = s.of[node][1:] {
		first := &s.of[node][0]
		if first.Size() >= need {
			r := first.Start.Span(min(want, first.Size()))
			first.Start = r.End
			object.Fill(*first)
			s.spare.Add(-uint64(r.Size()))
			return r
		}
		s.spare.Add(-uint64(first.Size()))
	}
	return mem.Range{}
}

// reset is for when eden has been emptied.
func (s *shares) reset() {
	s.of = nil
	s.spare.Store(0)
}

// edenUsed leaves out what waits in the shares.
func (y *young) edenUsed() mem.Bytes {
	return mem.Less(y.eden.Used().Size(), mem.Bytes(y.shares.spare.Load()))
}
