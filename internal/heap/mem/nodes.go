package mem

import "slices"

// Nodes are the NUMA nodes on which the process may both run and keep memory.
type Nodes struct {
	IDs []int // the system's numbers, in order; everything else here is an index into them
	// bound says that the process was told to keep off the other nodes even when these are full.
	bound bool
	// Pretended, if set, stands in for the system, so that tests need no such machine.
	Pretended func() int
}

// FindNodes returns nil if there are fewer than two nodes, or the system refuses the calls.
// It is a variable for tests.
var FindNodes = findNodes

// Current returns the node on which the calling thread runs at this moment.
func (n *Nodes) Current() int {
	if n.Pretended != nil {
		return n.Pretended()
	}
	return max(0, slices.Index(n.IDs, currentNode()))
}

// Interleave spreads the pages of the whole reservation over the nodes.
func (v *Reservation) Interleave(n *Nodes) {
	v.always(func(part Range) { n.interleave(part) })
}

// Stripe gives the stripes of r to the nodes in turn. A page goes to another node only
// when its own is full.
func (v *Reservation) Stripe(r Range, stripe Bytes, n *Nodes) {
	v.always(func(part Range) {
		for part = part.Clip(r); !part.IsEmpty(); {
			i := part.Start.Minus(r.Start) / stripe
			one := part.Clip(r.Start.Plus(i * stripe).Span(stripe))
			n.prefer(one, int(i)%len(n.IDs))
			part.Start = one.End
		}
	})
}

func (v *Reservation) always(advise func(Range)) {
	advise(v.Range)
	v.advise = append(v.advise, advise)
}
