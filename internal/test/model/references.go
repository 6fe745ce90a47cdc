package model

import (
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure"
)

func ephemeronOf(r *tenure.Reference[tenure.Object]) *tenure.Ephemeron[tenure.Object] {
	return (*tenure.Ephemeron[tenure.Object])(unsafe.Pointer(r))
}

func (p *program) allocateReference() {
	target, ok := p.pickWhere(anything)
	if !ok || p.chance(3) { // one that nothing else will hold
		target = p.create(*oneOf(p, p.species), 3)
	}
	p.place(p.refer(tenure.Strength(p.rand.IntN(5)), target, p.pick()))
}

// allocateEphemerons makes each key the value of the next, which takes the reference
// processor more than its plain rounds.
func (p *program) allocateEphemerons() {
	const links = 8
	slots := p.species[slices.IndexFunc(p.species, func(s *species) bool { return s.name == "[]slot" })]
	table, key := tenure.Keep(p.m, slots.create(p.m, links)), tenure.Keep[tenure.Object](p.m, nil)
	tableTwin, keyTwin := p.newTwin(slots, links), (*twin)(nil)
	for _, i := range p.rand.Perm(links) {
		next := p.create(*oneOf(p, p.species), 3)
		value := found{key.Get(), keyTwin}
		key.Set(next.ref)
		keyTwin = next.twin
		e := p.refer(0, next, value)
		p.write(found{table.Get(), tableTwin}, i, e)
	}
	p.place(found{table.Get(), tableTwin})
	if p.chance(2) {
		p.place(found{key.Get(), keyTwin})
	}
}

// refer makes a reference, or for a strength of zero an ephemeron with the given value.
func (p *program) refer(strength tenure.Strength, target, value found) found {
	m := p.m
	w := &weakness{strength: strength, referent: target.twin, born: p.checks, seenSet: p.checks}
	var queue *tenure.Queue
	if w.hasQueue = w.strength == tenure.Final || p.chance(2); w.hasQueue {
		queue = p.queue.Get(p.m)
	}

	var ref tenure.Ref
	s := &species{name: "reference"}
	switch {
	case w.strength == 0:
		w.value.obj = value.twin
		ref = tenure.RefOf(tenure.NewEphemeron(m, target.ref, tenure.ValueOf(value.ref), queue))
	case p.chance(2):
		ref = tenure.RefOf(tenure.NewReference(m, w.strength, target.ref, queue))
	default:
		s = p.references[w.strength-tenure.Soft]
		ref = s.layout.NewReference(m, target.ref, queue)
	}
	s.id = m.LayoutID(ref)
	f := found{ref, p.newTwin(s, 0)}
	f.weak, p.queued[int64(f.serial)] = w, f.twin
	m.AsReference(ref).Data.Set(m, tenure.Int(int64(f.serial)))
	return f
}

func (p *program) useReference() {
	f, ok := p.pickWhere(isReference)
	if !ok {
		return
	}
	p.check(false)
	m, r, w := p.m, p.m.AsReference(f.ref), f.weak
	switch {
	case p.chance(6):
		r.Clear(m)
		w.cancelled, w.cleared, w.value = w.cancelled || !w.cleared && w.strength != tenure.Final, true, content{}
	case w.cleared || w.strength == tenure.Phantom:
		if r.Get(m) != nil {
			mismatch("%v gave a referent", f.twin)
		}
	case w.strength == 0 && p.chance(3):
		value := p.pick()
		ephemeronOf(r).SetValue(m, tenure.ValueOf(value.ref))
		w.value = content{obj: value.twin}
	case w.strength == 0 && w.value.obj != nil && p.chance(2):
		p.place(found{ephemeronOf(r).Value(m).Ref(), w.value.obj})
	default:
		p.place(found{r.Get(m), w.referent})
	}
}

func (p *program) useWeakRoot() {
	root := oneOf(p, p.weakRoots)
	if root.referent == nil || root.cleared || p.chance(2) {
		f := p.pick()
		root.set(f.ref)
		root.weakness = weakness{strength: tenure.Phantom, referent: f.twin, seenSet: p.checks}
		return
	}
	p.check(false)
	ref := root.get()
	if p.observe(&root.weakness, ref == nil); ref != nil {
		p.place(found{ref, root.referent})
	}
}

func (p *program) useQueue() {
	p.check(false)
	if f := p.poll(); f != nil && p.chance(2) {
		p.place(*f)
	}
}

// poll takes a reference from the queue, which must be just after a check.
func (p *program) poll() *found {
	r := p.queue.Get(p.m).Poll(p.m)
	if r == nil {
		return nil
	}
	serial, _ := r.Data.Get().Int()
	o := p.queued[serial]
	if w := o.weak; !w.hasQueue || w.polled || w.cancelled || p.heldSince(w.referent, w.born) {
		mismatch("%v should not have been enqueued: %+v", o, *w)
	}
	o.weak.polled = true
	return &found{tenure.RefOf(r), o}
}
