package trace

import (
	"time"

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
	// finish traces all that is left, and adds what it found on the way to found.
	finish(found *findings)
	// write stores in a wide slot, with whatever barriers are due.
	write(slot *mem.Addr, obj mem.Addr)
}

// References is the outcome of processing references.
type References struct {
	Counts   event.References
	Work     event.ReferenceWork
	Enqueued bool // some queue gained a reference
	KeptSoft bool // another collection might free more: soft referents, or entries just removed
}

type processor struct {
	References
	tracer tracer
	format *object.Format
	findings
}

// processReferences runs once everything strongly reachable has been traced.
// The order is Java's: what only finalization keeps alive is already gone for
// soft and weak references, but not yet for phantom ones and weak roots.
func processReferences(t tracer, format *object.Format, weakRoots []roots.Group) References {
	p := processor{tracer: t, format: format}
	last, found := time.Now(), &p.Work.Discovered
	spent := func(on *time.Duration) { *on, last = *on+time.Since(last), time.Now() }
	for tracing := &p.Work.SoftAndWeak; ; tracing = &p.Work.Final {
		p.traceEphemerons()
		spent(tracing)
		found.Soft += p.references[object.Soft].length
		found.Weak += p.references[object.Weak].length + p.references[object.Ephemeron].length
		found.Final += p.references[object.Final].length
		p.clear(object.Soft, &p.Counts.Soft)
		p.clear(object.Weak, &p.Counts.Weak)
		p.clear(object.Ephemeron, &p.Counts.Weak)
		spent(&p.Work.SoftAndWeak)
		if !p.finalize() {
			break
		}
	}
	spent(&p.Work.Final)
	found.Phantom = p.references[object.Phantom].length
	p.clear(object.Phantom, &p.Counts.Phantom)
	spent(&p.Work.Phantom)

	for i := range weakRoots {
		weakRoots[i].Run(func(refs []mem.Addr) {
			for i, obj := range refs {
				if format.Heap.Contains(obj) {
					refs[i] = t.survivor(obj)
				}
			}
		})
	}
	p.KeptSoft = p.keptSoft
	return p.References
}

// finish completes the trace and takes what it found.
func (p *processor) finish() {
	p.woken, p.wokenMore = p.woken[:0], false
	p.tracer.finish(&p.findings)
}

// keepIfReached updates the referent of r, unless that is dead. It allows for
// r having been cleared.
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
	for list := &p.references[strength]; !list.isEmpty(); {
		if r := list.pop(); !p.keepIfReached(r) {
			r.Referent = 0
			if strength == object.Ephemeron {
				r.Extra = 0
			}
			if strength == object.Ephemeron && p.format.ShapeOf(mem.AddrOf(r)).Entry {
				mem.At[object.WeakTable](r.Queue).Remove(mem.At[object.WeakEntry](mem.AddrOf(r)), p.tracer.write)
				p.keptSoft = true
			} else {
				p.enqueue(r)
			}
			*count++
		}
	}
}

// finalize enqueues the final references whose referents are dead, brings those
// back to life, and reports whether there were any.
func (p *processor) finalize() bool {
	// All are judged before any is traced: objects that die together are
	// finalized together, even if one refers to another.
	var dying chain
	for list := &p.references[object.Final]; !list.isEmpty(); {
		if r := list.pop(); !p.keepIfReached(r) {
			dying.push(r)
		}
	}
	count := dying.length
	for !dying.isEmpty() {
		r := dying.pop()
		p.enqueue(r)
		p.tracer.retain(&r.Referent)
	}
	p.Counts.Final += count
	return count > 0
}

func (p *processor) enqueue(r *object.Reference) {
	ref := mem.AddrOf(r)
	next := ref
	if r.Queue != 0 {
		queue := mem.At[object.Queue](r.Queue)
		if queue.Head != 0 {
			next = object.Read(&queue.Head)
		}
		p.tracer.write(&queue.Head, ref)
		p.Enqueued = true
	}
	p.tracer.write(&r.Next, next)
}
