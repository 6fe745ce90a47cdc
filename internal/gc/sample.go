package gc

import (
	"math"
	"math/rand/v2"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Sampler is told of the objects that hold one in about every Interval bytes. The
// fast path knows nothing of it: a thread's Limit just ends at the next such byte.
type Sampler struct {
	Interval mem.Bytes
	Sampled  func(t *Thread, l *Layout, obj mem.Range)
}

// gap is exponential, which gives every byte the same chance, whatever the
// program's rhythm and whatever other samplers pick.
func (s *Sampler) gap() mem.Bytes {
	return mem.Bytes(min(rand.ExpFloat64()*float64(s.Interval), 1<<46))
}

// AddSampler adds s, and returns the function that removes it.
func (c *Core) AddSampler(s Sampler) (remove func()) { return c.samplers.add(s) }

// sampling is one thread's progress toward the next sample of each sampler.
type sampling struct {
	of *[]*Sampler
	// next holds, for each, the count of allocated bytes at which a sample is due.
	next []mem.Bytes
	at   mem.Bytes  // the least of next
	due  []*Sampler // those that want the object being allocated
}

// dueSampler returns nil unless the next size bytes are to be sampled.
func (t *Thread) dueSampler(size mem.Bytes) *sampling {
	all, s := t.Core.samplers.items.Load(), &t.sampling
	if all == nil {
		if s.of != nil {
			*s = sampling{} // or the last samplers, and their profiles, would live as long as t
		}
		return nil
	}
	before := t.buffer.allocated(t.Top)
	changed := s.of != all
	if changed {
		*s = sampling{of: all, next: make([]mem.Bytes, len(*all))}
	} else if before+size <= s.at {
		return nil
	}
	s.at, s.due = math.MaxUint64, s.due[:0]
	for i, sampler := range *all {
		// A byte that fell to external or permanent memory must not be passed on to the
		// next object, which would then be sampled too often.
		if changed || s.next[i] < before {
			s.next[i] = before + sampler.gap()
		}
		if s.next[i] < before+size {
			s.next[i], s.due = before+size+sampler.gap(), append(s.due, sampler)
		}
		s.at = min(s.at, s.next[i])
	}
	return s
}

// Sampled tells the samplers that wanted an object.
func (s *sampling) Sampled(t *Thread, l *Layout, obj mem.Range) {
	for _, sampler := range s.due {
		sampler.Sampled(t, l, obj)
	}
}
