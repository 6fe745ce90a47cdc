package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A program makes random changes to a graph of objects, and the same ones to their twins.
type program struct {
	m       *tenure.Mutator
	rand    *rand.Rand
	stepper *heaptest.Stepper // or nil, if cycles run freely
	// alone says that the heap has no other mutator, and so can be audited.
	alone bool
	// scarce says that others may fill the heap, so any allocation may fail.
	scarce bool

	species, owned, references []*species
	registers                  []register
	weakRoots                  []weakRoot
	queue                      tenure.Global[tenure.Queue]
	queued                     map[int64]*twin // by serial
	ballast                    ballast

	// immortal has the twins of a mapped image, and strangers counts its objects that have none.
	immortal  []*twin
	strangers int

	serials, checks int
	largeBytes      tenure.Bytes // that it may still spend on large objects
}

// A register is a strong root of any kind.
type register struct {
	twin *twin
	get  func() tenure.Ref
	set  func(tenure.Ref)
}

type weakRoot struct {
	weakness
	get func() tenure.Ref
	set func(tenure.Ref)
}

func speciesOf(h *heaptest.Heap) []*species {
	if h.Config().Memory.WideReferences {
		return typedSpecies[uint64](h)
	}
	return typedSpecies[uint32](h)
}

const rootsOfEachKind = 4

// start makes the program's roots and layouts. The roots last as long as the heap.
func (p *program) start(m *tenure.Mutator, ballastSize tenure.Bytes) {
	p.m, p.queue, p.queued = m, tenure.NewGlobal(m, tenure.NewQueue(m)), map[int64]*twin{}
	p.ballast.init(m, ballastSize)
	for kind := tenure.Scalar8; kind <= tenure.ValueKind; kind++ {
		p.species = append(p.species, dynamicSpecies(m, tenure.Spec{Name: fmt.Sprintf("[]kind%d", kind), Element: kind}))
	}
	for strength := tenure.Soft; strength <= tenure.Phantom; strength++ {
		fields := []tenure.FieldSpec{{Name: "ref", Kind: tenure.RefKind}, {Name: "value", Kind: tenure.ValueKind}}
		p.references = append(p.references, dynamicSpecies(m, tenure.Spec{Name: "dynamic reference", Strength: strength, Fields: fields}))
	}

	values, pointers, weak := make([]tenure.Value, rootsOfEachKind), make([]tenure.Ref, rootsOfEachKind), make([]tenure.Ref, rootsOfEachKind)
	m.Heap().AddRoots("values", func(v tenure.RootVisitor) { v.Values(values) })
	m.Heap().AddRoots("pointers", func(v tenure.RootVisitor) { tenure.VisitPointers(v, pointers) })
	m.Heap().AddWeakRoots("weak", func(v tenure.RootVisitor) { tenure.VisitPointers(v, weak) })
	for i := range rootsOfEachKind {
		global := tenure.NewGlobal[tenure.Object](m, nil)
		var weakGlobal tenure.WeakGlobal[tenure.Object]
		p.registers = append(p.registers,
			register{get: func() tenure.Ref { return global.Get(p.m) }, set: func(r tenure.Ref) { global.Set(p.m, r) }},
			register{get: func() tenure.Ref { return values[i].Ref() }, set: func(r tenure.Ref) { values[i] = tenure.ValueOf(r) }},
			register{get: func() tenure.Ref { return pointers[i] }, set: func(r tenure.Ref) { pointers[i] = r }})
		p.weakRoots = append(p.weakRoots,
			weakRoot{get: func() tenure.Ref { p.m.KeepAlive(weak[i]); return weak[i] }, set: func(r tenure.Ref) { weak[i] = r }},
			weakRoot{
				get: func() tenure.Ref { return weakGlobal.Get(p.m) },
				set: func(r tenure.Ref) { weakGlobal.Release(); weakGlobal = tenure.NewWeakGlobal(p.m, r) },
			})
	}
}

// addHandles gives the program scoped handles too, which ties it to the present Do.
func (p *program) addHandles() {
	for range rootsOfEachKind {
		//tenure:ignore the handles are the registers
		handle, value := tenure.Keep[tenure.Object](p.m, nil), tenure.KeepValue(p.m, tenure.Value{})
		p.registers = append(p.registers,
			register{get: handle.Get, set: handle.Set},
			register{get: func() tenure.Ref { return value.Get().Ref() }, set: func(r tenure.Ref) { value.Set(tenure.ValueOf(r)) }})
	}
}

// A found is an object, good until the next safepoint, and its twin. Both may be nil.
type found struct {
	ref tenure.Ref
	*twin
}

func (f found) at(m *tenure.Mutator, i int) accessor { return f.species.cell(m, f.ref, i) }

func oneOf[T any](p *program, choices []T) *T { return &choices[p.rand.IntN(len(choices))] }

func (p *program) chance(oneIn int) bool { return p.rand.IntN(oneIn) == 0 }

// pick walks from a register along strong edges.
func (p *program) pick() found {
	r := oneOf(p, p.registers)
	f := found{r.get(), r.twin}
	for steps := p.rand.IntN(6); f.twin != nil && len(f.cells) > 0 && steps > 0; steps-- {
		from, isSet := p.rand.IntN(len(f.cells)), func(c content) bool { return c.obj != nil }
		i := slices.IndexFunc(f.cells[from:], isSet) + from
		if i < from {
			i = slices.IndexFunc(f.cells, isSet)
		}
		if i >= 0 {
			f = found{f.at(p.m, i).get(p.m).Ref(), f.cells[i].obj}
		}
	}
	return f
}

// pickWhere tries for a while to pick an object of some sort.
func (p *program) pickWhere(wanted func(*twin) bool) (f found, ok bool) {
	for range 20 {
		if f = p.pick(); f.twin != nil && wanted(f.twin) {
			return f, true
		}
	}
	return found{}, false
}

func anything(*twin) bool      { return true }
func isArray(o *twin) bool     { return o.length > 0 }
func hasCells(o *twin) bool    { return len(o.cells) > 0 }
func isReference(o *twin) bool { return o.weak != nil }

// write stores target in a cell if that can hold one, and otherwise a number.
func (p *program) write(f found, i int, target found) (stored bool) {
	value, want := tenure.ValueOf(target.ref), content{obj: target.twin}
	switch holds := f.species.pattern[i%len(f.species.pattern)]; {
	case holds == holdsByte:
		want = content{plain: tenure.Int(1 + p.rand.Int64N(255))}
		value = want.plain
	case holds == holdsValue && p.chance(3):
		// The integer has the bits of an address, which must not be taken for one.
		address := int64(uintptr(unsafe.Pointer(f.ref)) - 8)
		want = content{plain: *oneOf(p, []tenure.Value{tenure.Int(address), tenure.Float(p.rand.NormFloat64()), tenure.Constant(p.rand.Uint32())})}
		value = want.plain
	}
	f.at(p.m, i).set(p.m, value, storeKind(p.rand.IntN(3)))
	f.cells[i] = want //tenure:ignore its Value is never a reference
	return want.obj != nil
}

// place makes an object strongly reachable, in place of some other.
func (p *program) place(f found) {
	if holder, ok := p.pickWhere(hasCells); ok && !p.chance(6) && p.write(holder, p.rand.IntN(len(holder.cells)), f) {
		return
	}
	r := oneOf(p, p.registers)
	if len(f.cells) > 0 && r.twin != nil { // so that the graph grows
		p.write(f, p.rand.IntN(len(f.cells)), found{r.get(), r.twin})
	}
	r.set(f.ref)
	r.twin = f.twin
}

func (p *program) newTwin(s *species, length int) *twin {
	o := &twin{serial: p.serials, species: s, firstHeld: p.checks, lastHeld: p.checks}
	if p.serials++; s.element == 0 {
		o.cells = make([]content, len(s.pattern))
	} else {
		o.length, o.cells = length, make([]content, length*len(s.pattern))
	}
	return o
}

// create allocates an object, and fills some of its cells.
func (p *program) create(s *species, length int) found {
	f := found{s.create(p.m, length), p.newTwin(s, length)}
	for range min(len(f.cells), 40) {
		if p.chance(2) {
			p.write(f, p.rand.IntN(len(f.cells)), p.pick())
		}
	}
	return f
}

// afford reports whether the program may make an array, without filling the heap.
func (p *program) afford(s *species, length int) bool {
	size := s.element * tenure.Bytes(length)
	if size > 8*kb {
		if size > p.largeBytes {
			return false
		}
		p.largeBytes -= size
	}
	return true
}
