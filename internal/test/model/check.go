package model

import (
	"fmt"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A twin is the plain Go counterpart of an object.
type twin struct {
	serial  int
	species *species
	length  int
	cells   []content
	hash    uint32 // zero until it is asked for
	lock    uint8
	weak    *weakness // if it is a reference

	// The object was strongly reachable at every check from the first to the last.
	firstHeld, lastHeld int
}

// content is what a cell holds: an object, or else a Value that is not one.
type content struct {
	obj   *twin
	plain tenure.Value
}

// A weakness is the state of a reference, or of a weak root.
type weakness struct {
	strength  tenure.Strength // zero for an ephemeron
	referent  *twin           // kept after it is cleared
	value     content         // of an ephemeron
	born      int             // the last check before it was made
	seenSet   int             // the last check that found it uncleared
	cleared   bool
	cancelled bool // by the program, before the referent died
	hasQueue  bool
	polled    bool
}

func (o *twin) String() string {
	if o == nil {
		return "nil"
	}
	return fmt.Sprintf("%s #%d", o.species.name, o.serial)
}

func mismatch(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}

// reach returns what the roots lead to. Besides the strong edges it follows those of
// the references that keeps accepts: to the referent or, from an ephemeron whose key
// has been reached, to the value.
func (p *program) reach(arrive func(*twin), keeps func(*weakness) bool, more ...*twin) map[*twin]bool {
	reached, waiting := map[*twin]bool{}, map[*twin][]*weakness{}
	var grey []*twin
	visit := func(o *twin) {
		if o != nil && !reached[o] {
			reached[o], grey = true, append(grey, o)
			arrive(o)
		}
	}
	for _, r := range p.registers {
		visit(r.twin)
	}
	for _, o := range more {
		visit(o)
	}
	for len(grey) > 0 {
		o := grey[len(grey)-1]
		grey = grey[:len(grey)-1]
		visit(o.species.owner)
		for i := range o.cells {
			if target := o.cells[i].obj; target != nil {
				visit(target)
			}
		}
		ready := waiting[o]
		switch w := o.weak; {
		case w == nil || w.cleared:
		case w.strength != 0 && keeps(w):
			visit(w.referent)
		case w.strength == 0 && reached[w.referent]:
			ready = append(ready, w)
		case w.strength == 0:
			waiting[w.referent] = append(waiting[w.referent], w)
		}
		for _, w := range ready {
			if keeps(w) {
				visit(w.value.obj)
			}
		}
	}
	return reached
}

// heldSince reports whether o has been strongly reachable from a check to the last one.
// An object that is not can become so again only when the program reads something
// weak, and it checks before it does that, so no moment is missed.
func (p *program) heldSince(o *twin, check int) bool {
	return o.lastHeld == p.checks && o.firstHeld <= check
}

// inspect is check, and now and then a look at the dead objects too.
func (p *program) inspect() {
	if p.check(false); p.checks%4 == 0 {
		must(0, heaptest.CheckSnapshot(p.m))
	}
}

// check compares all that is strongly reachable with its twin, and returns the twins
// that must be alive. It has no safepoint, and keeps no referent alive.
func (p *program) check(thorough bool) (held map[*twin]bool) {
	p.checks++
	held = p.reach(func(o *twin) {
		if o.lastHeld != p.checks-1 {
			o.firstHeld = p.checks
		}
		o.lastHeld = p.checks
	}, func(w *weakness) bool { return w.strength == 0 && p.heldSince(w.referent, w.seenSet) })

	c := comparison{program: p, thorough: thorough, twins: map[tenure.Ref]*twin{}, refs: map[*twin]tenure.Ref{}}
	for i, r := range p.registers {
		if !c.match(tenure.ValueOf(r.get()), content{obj: r.twin}) {
			mismatch("register %d does not hold %v", i, r.twin)
		}
	}
	for done := 0; done != len(c.order); done++ { // comparing adds to the list
		c.compare(c.order[done])
	}
	for _, o := range c.order {
		if w := o.weak; w != nil && !w.cleared && c.refs[w.referent] != nil && !p.m.AsReference(c.refs[o]).RefersTo(p.m, c.refs[w.referent]) {
			mismatch("%v does not refer to %v", o, w.referent)
		}
	}
	return held
}

// A comparison pairs objects with twins, one to one.
type comparison struct {
	*program
	thorough bool // even the empty cells of large arrays are read
	twins    map[tenure.Ref]*twin
	refs     map[*twin]tenure.Ref
	order    []*twin
}

func (c *comparison) match(got tenure.Value, want content) bool {
	ref := got.Ref()
	if ref == nil || want.obj == nil {
		return want.obj == nil && got == want.plain
	}
	if c.twins[ref] == nil && c.refs[want.obj] == nil {
		//tenure:ignore a comparison has no safepoint
		c.twins[ref], c.refs[want.obj], c.order = want.obj, ref, append(c.order, want.obj)
	}
	return c.twins[ref] == want.obj
}

func (c *comparison) compare(o *twin) {
	m, ref := c.m, c.refs[o]
	switch {
	case m.LayoutID(ref) != o.species.id:
		mismatch("%v has layout %d, not %d", o, m.LayoutID(ref), o.species.id)
	case o.species.element != 0 && m.Length(ref) != o.length:
		mismatch("%v has length %d, not %d", o, m.Length(ref), o.length)
	case o.hash != 0 && m.IdentityHash(ref) != o.hash:
		mismatch("%v has hash %#x, not %#x", o, m.IdentityHash(ref), o.hash)
	case m.LockBits(ref) != o.lock:
		mismatch("%v has lock bits %d, not %d", o, m.LockBits(ref), o.lock)
	}
	sparse := !c.thorough && len(o.cells) > 256
	for i, want := range o.cells {
		if sparse && want.obj == nil {
			continue
		}
		if got := o.species.cell(m, ref, i).get(m); !c.match(got, want) {
			mismatch("cell %d of %v holds %#x, not %v or %#x", i, o, got, want.obj, want.plain)
		}
	}
	if w := o.weak; w != nil {
		r := m.AsReference(ref)
		c.observe(w, r.RefersTo(m, nil))
		if w.strength == 0 && (w.cleared || w.referent.lastHeld == c.checks) && !c.match(ephemeronOf(r).Value(m), w.value) {
			mismatch("the value of %v is not %v", o, w.value.obj)
		}
	}
}

// observe takes note of whether something weak has been cleared, which must be just
// after a check.
func (p *program) observe(w *weakness, cleared bool) {
	switch {
	case w.cleared && !cleared:
		mismatch("a cleared reference to %v is set again", w.referent)
	case !cleared:
		w.seenSet = p.checks
	case w.cleared:
	case w.strength == tenure.Final || p.heldSince(w.referent, w.seenSet):
		mismatch("a reference of strength %d to %v was cleared too early", w.strength, w.referent)
	default:
		w.cleared, w.value = true, content{}
	}
}

// mayLive returns the twins that a full collection need not have found dead.
func (p *program) mayLive() map[*twin]bool {
	return p.reach(func(*twin) {}, func(w *weakness) bool {
		return w.strength == 0 || w.strength == tenure.Soft || w.strength == tenure.Final && w.polled
	}, p.immortal...)
}

// audit collects until nothing more dies, and then demands that all is gone that should be.
func (p *program) audit() {
	m := p.m
	for again := true; again; {
		m.Collect()
		p.check(false)
		for again = false; p.poll() != nil; {
			again = true
		}
	}
	held, mayLive := p.check(true), p.mayLive()
	for o := range held {
		switch w := o.weak; {
		case w == nil || w.seenSet != p.checks && !w.cleared: // behind an owner, where it cannot be read
		case !w.cleared && !mayLive[w.referent]:
			mismatch("%v outlasts its dead referent %v", o, w.referent)
		case w.cleared && w.hasQueue && !w.cancelled && !w.polled && w.strength != tenure.Final:
			mismatch("%v was cleared, and not enqueued", o)
		}
	}
	for _, root := range p.weakRoots {
		if root.referent != nil && !mayLive[root.referent] && root.get() != nil {
			mismatch("a weak root outlasts %v", root.referent)
		}
	}
	for _, s := range p.owned {
		if !mayLive[s.owner] && !panics(func() { s.create(m, 0) }) {
			mismatch("a layout outlasts its owner %v", s.owner)
		}
	}
	if !p.alone {
		return
	}

	objects := -p.ballast.objects - 1 // and the queue
	m.Walk(false, func(tenure.ObjectInfo) bool { objects++; return true })
	if objects < len(held) || objects > len(mayLive)+p.strangers {
		mismatch("the heap has %d objects, and should have from %d to %d", objects, len(held), len(mayLive))
	}
}
