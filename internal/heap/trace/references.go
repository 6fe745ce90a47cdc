package trace

import (
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// A SoftPolicy says which soft references a trace treats as strong.
type SoftPolicy struct {
	// KeepSince is the oldest stamp that is kept.
	KeepSince int64
}

// A tracer is what the reference processor needs of the evacuator or the marker.
type tracer interface {
	// survivor returns where obj will be, or zero if it has not been reached.
	survivor(obj mem.Addr) mem.Addr
	// retain makes a wide slot strong. The tracing may wait for finish.
	retain(slot *mem.Addr)
	// finish traces all that is left, and returns what it found on the way.
	finish() findings
	// write stores in a wide slot, with whatever barriers are due.
	write(slot *mem.Addr, obj mem.Addr)
}

// findings is what a worker sets aside for the reference processor.
type findings struct {
	references []mem.Addr // whose referents were not traced
	woken      []mem.Addr // watched objects that were reached, by their old addresses
	keptSoft   bool       // a soft reference was treated as strong
}

func (f *findings) takeFrom(other *findings) {
	f.references = append(f.references, other.references...)
	f.woken = append(f.woken, other.woken...)
	f.keptSoft = f.keptSoft || other.keptSoft
	*other = findings{}
}

// discover sets ref aside if its referent, which is part of the collection, is
// not to be traced yet. It returns the bits to take out of ref's first window.
func (f *findings) discover(ref mem.Addr, strength object.Strength, soft SoftPolicy) (skip uint64) {
	r := mem.At[object.Reference](ref)
	switch {
	case r.Next != 0:
		return 0
	case strength == object.Soft && *r.Stamp() >= soft.KeepSince:
		f.keptSoft = true
		return 0
	}
	f.references = append(f.references, ref)
	return object.ReferentBit | object.ExtraBit
}

// References is the outcome of processing references.
type References struct {
	Counts   event.References
	Enqueued bool // some queue gained a reference
	KeptSoft bool // clearing soft references might free more
}

type processor struct {
	References
	tracer  tracer
	format  *object.Format
	pending [object.Ephemeron + 1][]mem.Addr // by strength
}

// processReferences runs once everything strongly reachable has been traced.
// The order is Java's: what only finalization keeps alive is already gone for
// soft and weak references, but not yet for phantom ones and weak roots.
func processReferences(t tracer, format *object.Format, weakRoots []roots.Group) References {
	p := processor{tracer: t, format: format}
	for {
		p.traceEphemerons()
		p.clear(object.Soft, &p.Counts.Soft)
		p.clear(object.Weak, &p.Counts.Weak)
		p.clear(object.Ephemeron, &p.Counts.Weak)
		if !p.finalize() {
			break
		}
	}
	p.clear(object.Phantom, &p.Counts.Phantom)

	for i := range weakRoots {
		weakRoots[i].Run(func(refs []mem.Addr) {
			for i, obj := range refs {
				if format.Heap.Contains(obj) {
					refs[i] = t.survivor(obj)
				}
			}
		})
	}
	return p.References
}

// finish completes the trace and sorts the references it found.
func (p *processor) finish() (woken []mem.Addr) {
	found := p.tracer.finish()
	p.KeptSoft = p.KeptSoft || found.keptSoft
	for _, ref := range found.references {
		strength := p.format.ShapeOf(ref).Strength
		p.pending[strength] = append(p.pending[strength], ref)
	}
	return found.woken
}

// traceEphemerons traces the value of each ephemeron whose key is reachable,
// until no more are.
//
// Rounds over all of them settle the usual cases. A chain would take a round for
// each link, so after a few the unreached keys are flagged in their headers and
// the tracer reports those it reaches.
func (p *processor) traceEphemerons() {
	const plainRounds = 3
	p.finish()
	for range plainRounds {
		if !p.retainLiveEphemerons() {
			return
		}
		p.finish()
	}

	// The ephemerons that wait for one key are a list through all. Its links count from one.
	var all []mem.Addr
	var next []int
	pending := &p.pending[object.Ephemeron]
	waiting := make(map[mem.Addr]int, len(*pending))
	for progress := true; progress; {
		progress = p.retainLiveEphemerons()
		for _, ref := range *pending {
			key := mem.At[object.Reference](ref).Referent
			*object.HeaderOf(key) |= object.Watched
			all, next = append(all, ref), append(next, waiting[key])
			waiting[key] = len(all)
		}
		*pending = (*pending)[:0]
		for _, key := range p.finish() {
			for i := waiting[key]; i != 0; i = next[i-1] {
				*pending = append(*pending, all[i-1])
			}
			delete(waiting, key)
		}
		progress = progress || len(*pending) > 0
	}
	*pending = all
}

// retainLiveEphemerons takes the ephemerons whose keys have been reached off the
// list, and reports whether there were any.
func (p *processor) retainLiveEphemerons() bool {
	list := p.pending[object.Ephemeron]
	dead := list[:0]
	for _, ref := range list {
		if r := mem.At[object.Reference](ref); p.keepIfReached(r) {
			p.tracer.retain(&r.Extra)
		} else {
			dead = append(dead, ref)
		}
	}
	p.pending[object.Ephemeron] = dead
	return len(dead) < len(list)
}

// keepIfReached updates the referent of r, unless that is dead. It allows for
// r having been cleared, or found twice.
func (p *processor) keepIfReached(r *object.Reference) bool {
	if r.Referent == 0 {
		return true
	}
	to := p.tracer.survivor(r.Referent)
	if to != 0 {
		p.tracer.write(&r.Referent, to)
	}
	return to != 0
}

func (p *processor) clear(strength object.Strength, count *int) {
	for _, ref := range p.pending[strength] {
		if r := mem.At[object.Reference](ref); !p.keepIfReached(r) {
			r.Referent = 0
			if strength == object.Ephemeron {
				r.Extra = 0
			}
			p.enqueue(r)
			*count++
		}
	}
	p.pending[strength] = nil
}

// finalize enqueues the final references whose referents are dead, brings those
// back to life, and reports whether there were any.
func (p *processor) finalize() bool {
	// All are judged before any is traced: objects that die together are
	// finalized together, even if one refers to another.
	var dying []*object.Reference
	for _, ref := range p.pending[object.Final] {
		if r := mem.At[object.Reference](ref); r.Next == 0 && !p.keepIfReached(r) {
			p.enqueue(r)
			dying = append(dying, r)
		}
	}
	p.pending[object.Final] = nil
	for _, r := range dying {
		p.tracer.retain(&r.Referent)
	}
	p.Counts.Final += len(dying)
	return len(dying) > 0
}

func (p *processor) enqueue(r *object.Reference) {
	ref := mem.AddrOf(r)
	next := ref
	if r.Queue != 0 {
		queue := mem.At[object.Queue](r.Queue)
		if queue.Head != 0 {
			next = queue.Head
		}
		p.tracer.write(&queue.Head, ref)
		p.Enqueued = true
	}
	p.tracer.write(&r.Next, next)
}
