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
	if external := mem.Bytes(c.external.Load()); external > 0 {
		room := mem.RoundDown(mem.Less(c.Config.MaxHeap, c.Policy.Used()+external), c.Config.Memory.Alignment)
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
			return
		}
		// What was refused while this thread waited would have been refused to it.
		if r := c.refusal; r.at > seen && d.Need >= r.need && (d.kind == r.kind || d.kind == forBuffer && r.kind == forObject) {
			t.Fail(r.err)
		}
		exclusive = exclusive || pinned
		t.check(t.interrupted())
	}
}

// makeRoom collects harder and harder until a demand is met, or returns why it is not.
func (c *Core) makeRoom(p *Pause, d demand) error {
	settled := func() bool { return p.OverLimit || d.try(p) }
	c.Policy.Relieve(p, d.Request)
	done := settled()
	if !done && !p.ranFull {
		c.Policy.Full(p, FullRequest{})
		done = settled()
	}
	if !done && (p.keptSoft || p.CanDoMore) {
		c.Policy.Full(p, FullRequest{LastDitch: true})
		done = settled()
	}
	switch {
	case p.OverLimit:
		return OverheadLimit
	case done:
		return nil
	}
	return HeapSpace
}

// ChargeExternal counts memory outside the heap against its limit, collecting if
// need be, or unwinds.
func (t *Thread) ChargeExternal(size mem.Bytes) {
	c := t.Core
	if size > c.Config.MaxHeap {
		t.Fail(HeapSpace)
	}
	t.request(size)
	// A small holder would otherwise keep a large buffer until eden fills.
	if eden, _ := c.Policy.Limits(); mem.Bytes(c.newExternal.Load()) > eden {
		c.CollectYoung(t, "")
	}
	try := func(*Pause) bool {
		for {
			before := c.external.Load()
			if c.Policy.Used()+mem.Bytes(before)+size > c.Config.MaxHeap {
				return false
			}
			if c.external.CompareAndSwap(before, before+int64(size)) {
				return true
			}
		}
	}
	if !try(nil) {
		t.satisfy(demand{Request: Request{Need: size, Want: size}, kind: forExternal, try: try})
	}
	c.newExternal.Add(int64(size))
	t.buffer.before += size
	t.Limit = 0 // the budget has less left
}

// Refund undoes a charge.
func (c *Core) Refund(size mem.Bytes) { c.external.Add(-int64(size)) }
