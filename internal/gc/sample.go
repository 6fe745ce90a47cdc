package gc

import (
	"math/rand/v2"

	"github.com/tenure-gc/tenure/internal/mem"
)

// A Sampler is told of the objects that hold one in about every Interval bytes. The
// fast path knows nothing of it: a thread's Limit just ends at the next such byte.
type Sampler struct {
	Interval mem.Bytes
	Sampled  func(t *Thread, l *Layout, obj mem.Range)
}

type sampling struct {
	of *Sampler
	at mem.Bytes // the count of allocated bytes at which the next sample is due
}

// dueSampler returns the sampler if the next size bytes are to be sampled.
func (t *Thread) dueSampler(size mem.Bytes) *Sampler {
	sampler, s := t.Core.Sampler.Load(), &t.sampling
	if sampler == nil {
		return nil
	}
	// Exponential gaps give every byte the same chance, whatever the program's rhythm.
	gap := func() mem.Bytes { return mem.Bytes(min(rand.ExpFloat64()*float64(sampler.Interval), 1<<46)) }
	before := t.buffer.allocated(t.Top)
	if s.of != sampler {
		*s = sampling{sampler, before + gap()}
	}
	if before+size <= s.at {
		return nil
	}
	s.at = before + size + gap()
	return sampler
}
