package model

import (
	"runtime"
	"slices"
	"strconv"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

type operation struct {
	name   string
	weight int
	run    func(*program)
}

var operations = []operation{
	{"new", 120, (*program).allocate},
	{"new large", 8, (*program).allocateLarge},
	{"new chain", 10, (*program).allocateChain},
	{"new layout", 8, (*program).defineLayout},
	{"new of the same layout", 10, (*program).allocateAlike},
	{"clone", 15, (*program).clone},
	{"store", 120, (*program).store},
	{"move", 80, (*program).move},
	{"drop", 4, (*program).drop},
	{"copy, clear or swap", 50, (*program).bulk},
	{"hash and lock", 30, (*program).markHeader},
	{"new reference", 50, (*program).allocateReference},
	{"new chain of ephemerons", 6, (*program).allocateEphemerons},
	{"use reference", 25, (*program).useReference},
	{"use weak root", 20, (*program).useWeakRoot},
	{"poll", 10, (*program).useQueue},
	{"garbage", 20, (*program).litter},
	{"fill ballast", 12, (*program).fillBallast},
	{"thin ballast", 8, (*program).thinBallast},
	{"exhaust the heap", 1, (*program).exhaust},
	{"collect around a pin", 4, (*program).pin},
	{"young collection", 15, func(p *program) { p.m.CollectYoung() }},
	{"start cycle", 6, func(p *program) { heaptest.StartCycle(p.m) }},
	{"advance cycle", 50, (*program).advanceCycle},
	{"full collection", 2, (*program).audit},
	{"check", 5, (*program).inspect},
}

// step runs one operation, and tells log its name first.
func (p *program) step(log func(...any)) {
	total := 0
	for _, op := range operations {
		total += op.weight
	}
	n := p.rand.IntN(total)
	for _, op := range operations {
		if n -= op.weight; n < 0 {
			log(op.name)
			attempt(p.m, p.rand, p.scarce, func() { op.run(p) })
			return
		}
	}
}

func (p *program) allocate() { p.place(p.create(*oneOf(p, p.species), p.rand.IntN(1<<p.rand.IntN(8)))) }

// allocateLarge makes an array that is scanned in slices, or is humongous.
func (p *program) allocateLarge() {
	s, size := *oneOf(p, p.species), *oneOf(p, []tenure.Bytes{20 * kb, 70 * kb, 520 * kb, 1100 * kb})
	if s.element == 0 {
		return
	}
	if length := int(size/s.element) + p.rand.IntN(100); length*len(s.pattern) < 150_000 && p.afford(s, length) {
		p.place(p.create(s, length))
	}
}

func (p *program) allocateChain() {
	head, pairs := tenure.Keep[tenure.Object](p.m, nil), p.species[0]
	var last *twin
	for range 1 + p.rand.IntN(100) {
		f := found{pairs.create(p.m, 0), p.newTwin(pairs, 0)}
		p.write(f, p.rand.IntN(2), found{head.Get(), last})
		head.Set(f.ref)
		last = f.twin
	}
	p.place(found{head.Get(), last})
}

func (p *program) defineLayout() {
	owner := p.pick()
	spec := tenure.Spec{Name: "dynamic", Owner: owner.ref}
	kinds := []tenure.Kind{tenure.RefKind, tenure.RefKind, tenure.ValueKind, tenure.Scalar8, tenure.Scalar16, tenure.Scalar32, tenure.Scalar64}
	if p.chance(4) {
		spec.Element = *oneOf(p, kinds)
	} else {
		for i := range p.rand.IntN(1 << p.rand.IntN(8)) {
			spec.Fields = append(spec.Fields, tenure.FieldSpec{Name: strconv.Itoa(i), Kind: *oneOf(p, kinds)})
		}
	}
	tenure.Keep(p.m, owner.ref)
	s := dynamicSpecies(p.m, spec)
	if s.owner = owner.twin; s.owner == nil {
		p.species = append(p.species, s)
	} else {
		p.owned = append(p.owned, s)
	}
	p.place(p.create(s, p.rand.IntN(20)))
}

func (p *program) allocateAlike() {
	if f, ok := p.pickWhere(func(o *twin) bool { return o.species.owner != nil }); ok {
		p.place(p.create(f.species, p.rand.IntN(20)))
	}
}

func (p *program) clone() {
	if f, ok := p.pickWhere(func(o *twin) bool { return o.weak == nil }); ok && p.afford(f.species, f.length) {
		clone := found{tenure.Clone(p.m, f.ref), p.newTwin(f.species, f.length)}
		copy(clone.cells, f.cells)
		p.place(clone)
	}
}

func (p *program) store() {
	if f, ok := p.pickWhere(hasCells); ok {
		p.write(f, p.rand.IntN(len(f.cells)), p.pick())
	}
}

// move takes a reference out of one place and puts it in another, which is how a
// program hides an object from a concurrent marker.
func (p *program) move() {
	f, ok := p.pickWhere(hasCells)
	if !ok {
		return
	}
	if i := p.rand.IntN(len(f.cells)); f.cells[i].obj != nil {
		target := found{f.at(p.m, i).get(p.m).Ref(), f.cells[i].obj}
		p.write(f, i, found{})
		p.place(target)
	}
}

func (p *program) drop() {
	r := oneOf(p, p.registers)
	r.set(nil)
	r.twin = nil
}

func (p *program) bulk() {
	dst, ok := p.pickWhere(isArray)
	if !ok {
		return
	}
	src, ok := p.pickWhere(func(o *twin) bool { return isArray(o) && o.species == dst.species })
	if !ok {
		src = dst
	}
	at, from, width := p.rand.IntN(dst.length), p.rand.IntN(src.length), len(dst.species.pattern)
	count := p.rand.IntN(1 + min(dst.length-at, src.length-from))
	cells := func(f found, at, count int) []content { return f.cells[at*width:][:count*width] }
	switch {
	case p.chance(2):
		p.m.CopyElements(dst.ref, at, src.ref, from, count)
		copy(cells(dst, at, count), cells(src, from, count))
	case p.chance(2) && dst.species.swap != nil:
		other := p.rand.IntN(dst.length)
		dst.species.swap(p.m, dst.ref, at, other)
		first := slices.Clone(cells(dst, at, 1))
		copy(cells(dst, at, 1), cells(dst, other, 1))
		copy(cells(dst, other, 1), first)
	default:
		p.m.ClearElements(dst.ref, at, count)
		clear(cells(dst, at, count))
	}
}

func (p *program) markHeader() {
	f, ok := p.pickWhere(anything)
	switch bits := uint8(p.rand.IntN(4)); {
	case !ok:
	case f.hash == 0 && p.chance(2):
		f.hash = p.m.IdentityHash(f.ref)
	case p.m.CompareAndSwapLockBits(f.ref, f.lock, bits):
		f.lock = bits
	default:
		mismatch("%v does not have the lock bits %d", f.twin, f.lock)
	}
}

func (p *program) litter() {
	for range p.rand.IntN(1000) {
		p.ballast.blocks.New(p.m, blockWords)
	}
}

// fillBallast allocates a run of blocks that all survive.
func (p *program) fillBallast() {
	n := p.ballast.table.Get(p.m).Len()
	for i, end := p.rand.IntN(n), p.rand.IntN(2*n); i < end; i++ {
		p.ballast.replace(p.m, i%n, blockWords/2+p.rand.IntN(blockWords))
	}
}

// thinBallast leaves holes all over the old generation.
func (p *program) thinBallast() {
	for i := range p.ballast.table.Get(p.m).Len() {
		if p.chance(2) {
			p.ballast.replace(p.m, i, 0)
		}
	}
}

// exhaust has the graph go through failed promotions and last-ditch collections.
func (p *program) exhaust() {
	if !p.alone {
		return
	}
	exhaust(p.m, p.chance(2), p.allocateEphemerons)
}

// pin keeps an array, and so whatever shares its region, in place through some pauses.
func (p *program) pin() {
	heap := p.m.Heap()
	f, ok := p.pickWhere(func(o *twin) bool { return o.species.name == "[]byte" })
	if !ok || p.alone && heap.Config().Collector != config.G1 {
		return
	}
	collect := *oneOf(p, []func(*tenure.Mutator){(*tenure.Mutator).CollectYoung, heaptest.StartCycle, (*tenure.Mutator).Collect})
	tenure.Critical(p.m, must(tenure.ArrayLayoutOf[byte](heap)).Cast(f.ref), func([]byte) {
		if p.alone { // another mutator's pause might have to wait for this section
			must(0, heap.Do(func(m *tenure.Mutator) error { collect(m); return nil }))
		} else {
			runtime.Gosched()
		}
	})
}

func (p *program) advanceCycle() {
	if p.stepper != nil {
		p.stepper.Advance(p.m, 1<<p.rand.IntN(8))
	} else if collector := p.m.Heap().Config().Collector; p.chance(10) && (collector.IsCMS() || collector == config.G1) {
		heaptest.CollectConcurrently(p.m)
	}
}
