package model

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A holds says what a cell, which is a field or part of an element, can hold.
type holds int

const (
	holdsRef holds = iota
	holdsValue
	holdsByte // as an integer Value, in a scalar of any size
)

// A species is a layout, with one way to reach all its cells. An array repeats the
// pattern for each element.
type species struct {
	name    string
	id      tenure.LayoutID
	pattern []holds
	element tenure.Bytes // the size of one, or zero
	create  func(m *tenure.Mutator, length int) tenure.Ref
	cell    func(m *tenure.Mutator, obj tenure.Ref, i int) accessor
	swap    func(m *tenure.Mutator, obj tenure.Ref, i, j int) // typed arrays only
	owner   *twin
	layout  *tenure.DynamicLayout // if it is one
	fields  []tenure.FieldSpec
	kind    tenure.Kind // of its elements
}

// An accessor reads and writes a cell, in one of the three ways there are.
type accessor interface {
	get(m *tenure.Mutator) tenure.Value
	set(m *tenure.Mutator, v tenure.Value, how storeKind)
}

type storeKind int

const (
	plainStore storeKind = iota
	atomicStore
	swapStore
)

type slotCell[W tenure.Width] struct{ *tenure.Slot[tenure.Object, W] }

func (c slotCell[W]) get(m *tenure.Mutator) tenure.Value { return tenure.ValueOf(c.Get(m)) }

func (c slotCell[W]) set(m *tenure.Mutator, v tenure.Value, how storeKind) {
	switch how {
	case plainStore:
		c.Set(m, v.Ref())
	case atomicStore:
		c.Store(m, v.Ref())
	case swapStore:
		c.CompareAndSwap(m, c.Load(m), v.Ref())
	}
}

type valueCell struct{ *tenure.ValueField }

func (c valueCell) get(*tenure.Mutator) tenure.Value { return c.Get() }

func (c valueCell) set(m *tenure.Mutator, v tenure.Value, how storeKind) {
	switch how {
	case plainStore:
		c.Set(m, v)
	case atomicStore:
		c.Store(m, v)
	case swapStore:
		c.CompareAndSwap(m, c.Load(), v)
	}
}

type offsetCell struct {
	obj tenure.Ref
	at  tenure.Offset
}

func (c offsetCell) get(m *tenure.Mutator) tenure.Value { return tenure.ValueOf(m.GetRef(c.obj, c.at)) }

func (c offsetCell) set(m *tenure.Mutator, v tenure.Value, how storeKind) {
	switch how {
	case plainStore:
		m.SetRef(c.obj, c.at, v.Ref())
	case atomicStore:
		m.StoreRef(c.obj, c.at, v.Ref())
	case swapStore:
		m.CompareAndSwapRef(c.obj, c.at, m.LoadRef(c.obj, c.at), v.Ref())
	}
}

type scalarCell[T uint8 | uint16 | uint32 | uint64] struct{ p *T }

// A scalar holds its byte in every position, and zero reads as nil, like any new cell.
const everyByte uint64 = 0x0101010101010101

func (c scalarCell[T]) get(*tenure.Mutator) tenure.Value {
	switch low := uint8(*c.p); {
	case *c.p != T(uint64(low)*everyByte):
		return tenure.Int(-1)
	case low != 0:
		return tenure.Int(int64(low))
	}
	return tenure.Value{}
}

func (c scalarCell[T]) set(_ *tenure.Mutator, v tenure.Value, how storeKind) {
	i, _ := v.Int()
	if bits := T(uint64(i) * everyByte); how == plainStore {
		*c.p = bits
	} else {
		tenure.StoreScalar(c.p, bits)
	}
}

type (
	// A pair is small and of one width, so the collectors' fast loops take it.
	pair[W tenure.Width] struct {
		Left, Right tenure.Slot[tenure.Object, W]
		Key         uint32
	}
	// A medley has every kind of cell.
	medley[W tenure.Width] struct {
		Tag   uint8
		Slot  tenure.Slot[tenure.Object, W]
		Value tenure.ValueField
		Wide  tenure.WideField[tenure.Object]
	}
	// A sprawl has slots beyond the first window of its shape, and spans cards.
	sprawl[W tenure.Width] struct {
		First tenure.Slot[tenure.Object, W]
		Gap   [150]uint64
		Rest  [3]tenure.Slot[tenure.Object, W]
	}
)

func (p *pair[W]) cell(i int) accessor {
	return [...]accessor{slotCell[W]{&p.Left}, slotCell[W]{&p.Right}, scalarCell[uint32]{&p.Key}}[i]
}

func (p *medley[W]) cell(i int) accessor {
	return [...]accessor{scalarCell[uint8]{&p.Tag}, slotCell[W]{&p.Slot}, valueCell{&p.Value}, slotCell[uint64]{&p.Wide}}[i]
}

func (p *sprawl[W]) cell(i int) accessor {
	return [...]accessor{
		slotCell[W]{&p.First}, scalarCell[uint64]{&p.Gap[149]}, slotCell[W]{&p.Rest[0]}, slotCell[W]{&p.Rest[1]}, slotCell[W]{&p.Rest[2]},
	}[i]
}

func typedInstance[T any](h *heaptest.Heap, name string, cell func(*T, int) accessor, pattern ...holds) *species {
	l := heaptest.Layout[T](h)
	return &species{
		name: name, id: l.ID(), pattern: pattern,
		create: func(m *tenure.Mutator, _ int) tenure.Ref { return tenure.RefOf(l.New(m)) },
		cell:   func(_ *tenure.Mutator, obj tenure.Ref, i int) accessor { return cell(l.Cast(obj), i) },
	}
}

func typedArray[E any](h *heaptest.Heap, name string, cell func(*E, int) accessor, pattern ...holds) *species {
	l := heaptest.ArrayLayout[E](h)
	return &species{
		name: name, id: l.ID(), pattern: pattern, element: (l.Size(256) - l.Size(0)) / 256,
		create: func(m *tenure.Mutator, length int) tenure.Ref { return tenure.RefOf(l.New(m, length)) },
		cell: func(_ *tenure.Mutator, obj tenure.Ref, i int) accessor {
			return cell(l.Cast(obj).At(i/len(pattern)), i%len(pattern))
		},
		swap: func(m *tenure.Mutator, obj tenure.Ref, i, j int) { l.Cast(obj).Swap(m, i, j) },
	}
}

func typedSpecies[W tenure.Width](h *heaptest.Heap) []*species {
	return []*species{
		typedInstance(h, "pair", (*pair[W]).cell, holdsRef, holdsRef, holdsByte),
		typedInstance(h, "medley", (*medley[W]).cell, holdsByte, holdsRef, holdsValue, holdsRef),
		typedInstance(h, "sprawl", (*sprawl[W]).cell, holdsRef, holdsByte, holdsRef, holdsRef, holdsRef),
		typedArray(h, "[]pair", (*pair[W]).cell, holdsRef, holdsRef, holdsByte),
		typedArray(h, "[]medley", (*medley[W]).cell, holdsByte, holdsRef, holdsValue, holdsRef),
		typedArray(h, "[]slot", func(s *tenure.Slot[tenure.Object, W], _ int) accessor { return slotCell[W]{s} }, holdsRef),
		typedArray(h, "[]value", func(f *tenure.ValueField, _ int) accessor { return valueCell{f} }, holdsValue),
		typedArray(h, "[]byte", func(b *byte, _ int) accessor { return scalarCell[byte]{b} }, holdsByte),
	}
}

// dynamicSpecies defines a layout, and may reach a safepoint.
func dynamicSpecies(m *tenure.Mutator, spec tenure.Spec) *species {
	l := must(m.DefineLayout(spec))
	return speciesOfLayout(l, spec.Name, spec.Fields, spec.Element)
}

func speciesOfLayout(l *tenure.DynamicLayout, name string, fields []tenure.FieldSpec, element tenure.Kind) *species {
	s := &species{name: name, id: l.ID(), layout: l, fields: fields, kind: element}
	kinds, offset := []tenure.Kind{element}, l.Index
	if element != 0 {
		s.element, s.create = tenure.Bytes(l.Index(1)-l.Index(0)), l.NewArray
	} else {
		kinds, offset = nil, func(i int) tenure.Offset { return l.Offset(fields[i].Name) }
		for _, f := range fields {
			kinds = append(kinds, f.Kind)
		}
		s.create = func(m *tenure.Mutator, _ int) tenure.Ref { return l.New(m) }
	}
	for _, kind := range kinds {
		switch kind {
		case tenure.RefKind:
			s.pattern = append(s.pattern, holdsRef)
		case tenure.ValueKind:
			s.pattern = append(s.pattern, holdsValue)
		default:
			s.pattern = append(s.pattern, holdsByte)
		}
	}
	s.cell = func(m *tenure.Mutator, obj tenure.Ref, i int) accessor {
		return dynamicCell(m, obj, offset(i), kinds[i%len(kinds)])
	}
	return s
}

func dynamicCell(m *tenure.Mutator, obj tenure.Ref, at tenure.Offset, kind tenure.Kind) accessor {
	switch kind {
	case tenure.RefKind:
		return offsetCell{obj, at}
	case tenure.ValueKind:
		return valueCell{m.ValueAt(obj, at)}
	case tenure.Scalar8:
		return scalarCell[uint8]{tenure.ScalarAt[uint8](m, obj, at)}
	case tenure.Scalar16:
		return scalarCell[uint16]{tenure.ScalarAt[uint16](m, obj, at)}
	case tenure.Scalar32:
		return scalarCell[uint32]{tenure.ScalarAt[uint32](m, obj, at)}
	default:
		return scalarCell[uint64]{tenure.ScalarAt[uint64](m, obj, at)}
	}
}
