package gc

import "github.com/tenure-gc/tenure/internal/heap/mem"

// A refusal records that nothing more could be done for a request.
type refusal struct {
	at   int // the count of collections then
	need mem.Bytes
	kind demandKind
	err  error
}

// A demand is anything that needs room under the heap's limit.
type demand struct {
	Request
	kind demandKind
	// try makes one attempt. It is given a pause if one has just collected.
	try func(p *Pause) bool
}

type demandKind int

const (
	forObject demandKind = iota // the easiest to place
	forBuffer
	forExternal
)

// tryAllocate calls allocate, unless external memory has taken the room.
func (c *Core) tryAllocate(req Request, allocate func(Request) mem.Range) mem.Range {
	if external := c.ledger.outside(); external > 0 {
		room := mem.RoundDown(mem.Less(c.Limit(), c.Policy.Used()+external), c.Config.Memory.Alignment)
		if req.Want = min(req.Want, room); room < req.Need {
			return mem.Range{}
		}
	}
	return allocate(req)
}

// obtain returns memory for a request, or unwinds.
func (t *Thread) obtain(req Request) (r mem.Range) {
	c := t.Core
	if r = c.tryAllocate(req, c.Policy.Allocate); !r.IsEmpty() {
		return r
	}
	return t.obtainSlow(req)
}

func (t *Thread) obtainSlow(req Request) (r mem.Range) {
	c := t.Core
	d := demand{Request: req, kind: forBuffer, try: func(p *Pause) bool {
		if p == nil {
			r = c.tryAllocate(req, c.Policy.Allocate)
		} else {
			r = c.tryAllocate(req, func(req Request) mem.Range { return c.Policy.Expand(p, req) })
		}
		return !r.IsEmpty()
	}}
	if req.Object {
		d.kind = forObject
	}
	t.satisfy(d)
	return r
}

// satisfy collects until a demand that has just failed is met, or unwinds.
func (t *Thread) satisfy(d demand) {
	if err := t.seek(d); err != nil {
		t.Fail(err)
	}
}

// seek is satisfy, but returns the error. Cleanups that are waiting hold memory that no
// collection frees, so it gives them time to run.
func (t *Thread) seek(d demand) error {
	if t.pauseEarly(d) {
		return nil
	}
	waiting := &t.Core.cleanups
	if waiting.size() > t.Core.Limit()/8 && t.awaitCleanups() && d.try(nil) {
		return nil
	}
	if t.awaitCycle(d.Request) && d.try(nil) {
		return nil
	}
	err := t.collectFor(d)
	if err != nil && waiting.size() > 0 && t.awaitCleanups() {
		err = t.collectFor(d)
	}
	return err
}

// pauseEarly deals with a demand that failed only because a brief pause is due, and reports
// whether it has been met. The pause is insisted on once the room that is left has gone.
func (t *Thread) pauseEarly(d demand) bool {
	c := t.Core
	if c.Traits.Pacer == nil || d.kind == forExternal || c.ledger.discarded.Load() {
		return false
	}
	if c.Traits.Pacer.IsEarly(d.Request) && !c.tryPause(t, func(p *Pause) { c.Policy.Relieve(p, d.Request) }) {
		c.Traits.Pacer.Postpone()
	}
	return d.try(nil) // even if it was not early: another thread may just have postponed it
}

func (t *Thread) collectFor(d demand) error {
	c := t.Core
	for exclusive := false; ; {
		// When several threads fail together, the first collects and the others
		// try again.
		seen := c.collections
		var met, pinned bool
		ran := c.pause(t, exclusive, func() bool { return c.collections == seen }, func(p *Pause) {
			err := c.makeRoom(p, d)
			if met, pinned = err == nil, p.Pinned; !met && !pinned {
				c.refusal = refusal{c.collections, d.Need, d.kind, err}
			}
		})
		if met || !ran && d.try(nil) {
			return nil
		}
		// What was refused while this thread waited would have been refused to it.
		if r := c.refusal; r.at > seen && d.Need >= r.need && (d.kind == r.kind || d.kind == forBuffer && r.kind == forObject) {
			return r.err
		}
		exclusive = exclusive || pinned
		t.check(t.interrupted())
	}
}

// makeRoom collects harder and harder until a demand is met, or returns why it is not.
func (c *Core) makeRoom(p *Pause, d demand) error {
	if d.kind == forExternal {
		c.ledger.waiting.external = d.Need
	} else {
		c.ledger.waiting.objects = d.Request
	}
	defer func() { c.ledger.waiting = wanted{} }()
	switch {
	case c.ledger.discarded.Load():
		c.Policy.Full(p, FullRequest{}) // copying would touch pages that the limit has no room for
	case d.kind == forExternal:
		c.Policy.Young(p, "")
	default:
		c.Policy.Relieve(p, d.Request)
	}
	done := p.OverLimit || !p.ranFull && d.try(p)
	if !done && !p.ranFull {
		c.Policy.Full(p, FullRequest{})
	}
	hopeless := !done && !c.Config.Sizing.NoOverheadLimit && c.leak.Note(c.freeAfterGC, c.Limit())
	done = done || p.OverLimit || !hopeless && d.try(p)
	if !done && (p.keptSoft || p.CanDoMore) {
		before := c.freeAfterGC
		c.Policy.Full(p, FullRequest{LastDitch: true})
		done = p.OverLimit || (!hopeless || c.freeAfterGC > before) && d.try(p)
	}
	switch {
	case p.OverLimit:
		return OverheadLimit
	case done:
		return nil
	}
	return HeapSpace
}

// refuse fails a request that no collection could make room for. Soft references are
// cleared before any such error, so that a program which catches it can count on that.
func (t *Thread) refuse(err error) {
	c := t.Core
	t.Poll()
	c.Pause(t, func() bool { return true }, func(p *Pause) { c.Policy.Full(p, FullRequest{LastDitch: true}) })
	t.Fail(err)
}
