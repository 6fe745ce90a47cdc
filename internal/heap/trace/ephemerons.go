package trace

import (
	"math/bits"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// traceEphemerons traces the value of each ephemeron whose key is reachable,
// until no more are.
//
// Rounds over all of them settle the usual cases. A chain would take a round for
// each link, so after a few the unreached keys are flagged in their headers and
// the tracer reports those it reaches.
func (p *processor) traceEphemerons() {
	const plainRounds = 3
	pending := &p.references[object.Ephemeron]
	p.finish()
	for range plainRounds {
		var unreached chain
		progress := p.retainLiveEphemerons(unreached.push)
		pending.takeFrom(&unreached)
		if !progress {
			return
		}
		p.finish()
	}

	var room waitingRoom
	for !pending.isEmpty() {
		p.retainLiveEphemerons(room.add)
		p.finish()
		for _, key := range p.woken {
			room.release(key, pending)
		}
		if p.wokenMore {
			room.releaseAll(pending)
		}
	}
	room.releaseAll(pending)
}

// retainLiveEphemerons empties the list of ephemerons, and reports whether the keys of
// any had been reached. The others go to unreached.
func (p *processor) retainLiveEphemerons(unreached func(*object.Reference)) (progress bool) {
	for list := &p.references[object.Ephemeron]; !list.isEmpty(); {
		if r := list.pop(); p.keepIfReached(r) {
			p.tracer.retain(&r.Extra)
			progress = true
		} else {
			unreached(r)
		}
	}
	return progress
}

// A waitingRoom is a hash table of ephemerons by their unreached keys. It is chained
// through the ephemerons, and takes at most four bytes for each.
type waitingRoom struct {
	heads []mem.Addr
	count int
}

func (w *waitingRoom) bucket(key mem.Addr) *mem.Addr {
	i, _ := bits.Mul64(uint64(key)*0x9E3779B97F4A7C15, uint64(len(w.heads)))
	return &w.heads[i]
}

func (w *waitingRoom) add(r *object.Reference) {
	if w.count >= 8*len(w.heads) {
		var all chain
		w.releaseAll(&all)
		w.heads = make([]mem.Addr, 1+all.length/2)
		for !all.isEmpty() {
			w.link(all.pop())
		}
	}
	*object.HeaderOf(r.Referent) |= object.Watched
	w.link(r)
}

func (w *waitingRoom) link(r *object.Reference) {
	head := w.bucket(r.Referent)
	r.Next, *head = linkTag|*head, mem.AddrOf(r)
	w.count++
}

// release moves the ephemerons that wait for key to a list.
func (w *waitingRoom) release(key mem.Addr, to *chain) {
	if w.count == 0 {
		return
	}
	head := w.bucket(key)
	rest := chain{head: *head}
	for *head = 0; !rest.isEmpty(); w.count-- {
		if r := rest.pop(); r.Referent == key {
			to.push(r)
		} else {
			w.link(r)
		}
	}
}

func (w *waitingRoom) releaseAll(to *chain) {
	for _, head := range w.heads {
		for rest := (chain{head: head}); !rest.isEmpty(); {
			to.push(rest.pop())
		}
	}
	clear(w.heads)
	w.count = 0
}
