package object_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/test/memtest"
)

// A sample is an object of a random shape, with a plain list of its slots.
type sample struct {
	spec  object.Spec
	shape *object.Shape
	body  mem.Range // the part that is the client's
	obj   mem.Addr
	slots []object.Slot
}

func eachSample(t *testing.T, f func(r *rand.Rand, s sample)) {
	t.Helper()
	r, shapes, obj := memtest.Rand(), memtest.Zeroed(t, 4*mem.KB), memtest.Zeroed(t, 64*mem.KB).Start
	for range 500 {
		s := sample{obj: obj}
		first, size, length, density := mem.Bytes(object.HeaderSize), 8*mem.Bytes(1+r.IntN(1<<r.IntN(8))), 1, r.IntN(4)
		isArray, hasWide := r.IntN(2) == 0, r.IntN(2) == 0
		if s.spec.Base = first + size; isArray {
			if first = 16; !hasWide {
				first, size = 12, size-4*mem.Bytes(r.IntN(2))
			}
			length, s.spec.Base, s.spec.Element = r.IntN(int(2*mem.KB/size)+1), first, size
		}
		origin := first // of the spec's offsets
		if isArray {
			origin = 0
		}
		for at := mem.Bytes(0); at < size; at += 4 {
			switch {
			case r.IntN(3) >= density:
			case hasWide && at%8 == 0 && r.IntN(2) == 0:
				s.spec.Wide = append(s.spec.Wide, origin+at)
				at += 4
			default:
				s.spec.Narrow = append(s.spec.Narrow, origin+at)
			}
		}
		for i := range mem.Bytes(length) {
			for _, at := range s.spec.Narrow {
				s.slots = append(s.slots, object.Slot(obj.Plus(first+i*size+at-origin)))
			}
			for _, at := range s.spec.Wide {
				s.slots = append(s.slots, object.WideSlot(obj.Plus(first+i*size+at-origin)))
			}
		}
		slices.Sort(s.slots)
		shapes.Zero()
		s.shape, s.body, *object.Length(obj) = s.spec.WriteTo(shapes.Start), obj.Plus(first).Span(mem.Bytes(length)*size), uint32(length)
		if beyond := (mem.Range{Start: shapes.Start.Plus(s.spec.Size()), End: shapes.End}); slices.Max(mem.Slice[byte](beyond)) != 0 {
			t.Fatalf("the shape of %+v overruns its size", s.spec)
		}
		f(r, s)
	}
}

func TestSlotsAreThoseOfTheSpec(t *testing.T) {
	eachSample(t, func(r *rand.Rand, s sample) {
		ranges := []mem.Range{object.Everywhere}
		for range 20 {
			ranges = append(ranges, (s.obj - 16 + mem.Addr(r.Uint64N(uint64(s.body.Size())+64))).Span(mem.Bytes(r.IntN(1<<r.IntN(11)))))
		}
		for _, within := range ranges {
			var got []object.Slot
			s.shape.EachSlot(s.obj, within, func(slot object.Slot) { got = append(got, slot) })
			want := slices.DeleteFunc(slices.Clone(s.slots), func(slot object.Slot) bool { return !within.Contains(slot.Addr()) })
			if !slices.Equal(got, want) {
				t.Fatalf("%+v within %#x: got %#x, want %#x", s.spec, within, got, want)
			}
		}
	})
}

func TestPlainShapeHasAllItsSlotsInItsOwnWindow(t *testing.T) {
	plain := 0
	eachSample(t, func(_ *rand.Rand, s sample) {
		var got []object.Slot
		for w := s.shape.Window; !w.IsEmpty(); {
			got = append(got, w.Next(s.obj))
		}
		if s.shape.Plain {
			if plain++; !slices.Equal(got, s.slots) {
				t.Fatalf("%+v: got %#x, want %#x", s.spec, got, s.slots)
			}
		}
	})
	if plain < 100 {
		t.Errorf("only %d shapes are plain", plain)
	}
}

func TestProbeLetsNoScalarOverlapASlot(t *testing.T) {
	eachSample(t, func(r *rand.Rand, s sample) {
		for range 200 {
			offset, size := mem.Addr(r.Uint64N(uint64(s.body.Size())+32)), mem.Addr(1)<<r.IntN(4)
			access := (s.obj + offset).Span(mem.Bytes(size))
			inBody := access.Clip(s.body) == access && offset%size == 0
			touched := slices.IndexFunc(s.slots, func(slot object.Slot) bool { return access.Overlaps(slot.Addr().Span(4 << (slot & 1))) })

			found, ok := s.shape.Probe(s.obj, offset, size)
			mayRefuse := s.body.Start%size != 0 // no field of such an element is that large
			if isScalar := ok && found.IsEmpty(); isScalar != (inBody && touched < 0) && (isScalar || !mayRefuse) {
				t.Fatalf("%+v: %d bytes at %d are a scalar: %v", s.spec, size, offset, isScalar)
			}
			isSlot := inBody && touched >= 0 && s.slots[touched].Addr() == access.Start
			if size == 4 && (isSlot != (ok && !found.IsEmpty()) || isSlot && found.Next(access.Start) != s.slots[touched]) {
				t.Fatalf("%+v: the slot at %d is wrong", s.spec, offset)
			}
		}
	})
}
