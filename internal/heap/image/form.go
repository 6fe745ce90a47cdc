package image

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Form is how the objects of a layout lie, in an image or in one heap. An object is a fixed
// part of Base bytes, which includes the header, and then its elements if it is an array.
type Form struct {
	Base    mem.Bytes `json:"base"`
	Element mem.Bytes `json:"element,omitzero"`
	Fixed   Slots     `json:"fixed,omitzero"`
	Each    Slots     `json:"each,omitzero"`
}

// Slots are the offsets of the slots in a fixed part or an element, in ascending order.
type Slots struct {
	// Refs are compressed, other than in a wide heap.
	Refs []mem.Bytes `json:"refs,omitempty"`
	// Values are 64 bits everywhere.
	Values []mem.Bytes `json:"values,omitempty"`
}

// IsEmpty reports whether there are no slots.
func (s *Slots) IsEmpty() bool { return len(s.Refs)+len(s.Values) == 0 }

func (s *Slots) equal(other *Slots) bool {
	return slices.Equal(s.Refs, other.Refs) && slices.Equal(s.Values, other.Values)
}

// Equal reports whether two forms are the same.
func (f *Form) Equal(other *Form) bool {
	return f.Base == other.Base && f.Element == other.Element && f.Fixed.equal(&other.Fixed) && f.Each.equal(&other.Each)
}

// FormOf returns the form of a shape, given which of its slots have the heap's own width.
func FormOf(spec *object.Spec, refs []mem.Bytes, headRefs ...mem.Bytes) Form {
	slots := Slots{Refs: refs, Values: slices.DeleteFunc(slices.Clone(spec.Wide), func(at mem.Bytes) bool {
		_, isRef := slices.BinarySearch(refs, at)
		return isRef
	})}
	if spec.Element == 0 {
		return Form{Base: spec.Base, Fixed: slots}
	}
	head := Slots{Refs: headRefs}
	for rest := (object.Window{Wide: spec.Head.Wide &^ object.WindowOf(nil, headRefs).Wide}); !rest.IsEmpty(); {
		head.Values = append(head.Values, mem.Bytes(rest.Next(0).Addr()))
	}
	return Form{Base: spec.Base, Element: spec.Element, Fixed: head, Each: slots}
}

// Spec is the reverse of [FormOf].
func (f *Form) Spec(strength object.Strength, wide bool) object.Spec {
	slots := f.Fixed
	if f.Element != 0 {
		slots = f.Each
	}
	spec := object.Spec{Base: f.Base, Element: f.Element, Narrow: slots.Refs, Wide: slots.Values, Strength: strength}
	if wide {
		spec.Narrow, spec.Wide = nil, slices.Concat(slots.Refs, slots.Values)
	}
	if f.Element != 0 {
		spec.Head = object.WindowOf(f.Fixed.Refs, f.Fixed.Values)
		if wide {
			spec.Head = object.Window{Wide: spec.Head.Narrow | spec.Head.Wide}
		}
	}
	return spec
}

// Length returns the number of elements of obj, which is zero for an instance.
func (f *Form) Length(obj mem.Addr) int {
	if f.Element == 0 {
		return 0
	}
	return int(*object.Length(obj))
}

// Size returns the bytes that an object takes in an image.
func (f *Form) Size(length int) mem.Bytes {
	return max(object.MinSize, mem.RoundUp(f.Base+mem.Bytes(length)*f.Element, mem.Word))
}

// An Extent is what it takes to step over an object. A walk waits for each size before it can
// read the next header, so it keeps these in a table of their own, one load away.
type Extent struct {
	base, element uint32
	// IsPlain says that the objects are nothing but scalars.
	IsPlain bool
}

// Extent returns that of the layout's objects in an image.
func (l *Layout) Extent() Extent {
	return Extent{uint32(l.Base), uint32(l.Element), l.Role == "" && l.Fixed.IsEmpty() && l.Each.IsEmpty()}
}

// Of is [Form.Size] for an object in a heap or an image. It has no branch to mispredict.
func (e Extent) Of(obj mem.Addr) mem.Bytes {
	return max(object.MinSize, (mem.Bytes(e.base)+mem.Bytes(*object.Length(obj))*mem.Bytes(e.element)+7)&^7)
}

// At returns where an element of obj lies.
func (f *Form) At(obj mem.Addr, i int) mem.Addr { return obj.Plus(f.Base + mem.Bytes(i)*f.Element) }

// parts passes visit each part of obj that has slots.
func (f *Form) parts(obj mem.Addr, visit func(part mem.Addr, slots *Slots)) {
	visit(obj, &f.Fixed)
	if !f.Each.IsEmpty() {
		for i := range f.Length(obj) {
			visit(f.At(obj, i), &f.Each)
		}
	}
}

// A Conversion relates the objects of a layout in an image to those in one heap. The nth
// slot of a kind in one form is the nth in the other.
type Conversion struct {
	*Layout
	Heap Form
	// The scalars of the fixed part, other than an array's length, and of an element.
	FixedScalars, EachScalars []Run
}

// A Run is some bytes that lie together in both forms.
type Run struct{ Image, Heap, Size mem.Bytes }

// Unmoved returns the conversion for a heap in which every field has the offset that it
// has in the image.
func Unmoved(l *Layout, wide bool) *Conversion {
	first := mem.Bytes(object.HeaderSize)
	if l.Element != 0 {
		first += 4
	}
	return &Conversion{l, l.Form, l.Fixed.gaps(first, l.Base, wide), l.Each.gaps(0, l.Element, wide)}
}

// gaps returns what lies between the slots. The result is nil if they overlap, or do not
// lie between from and to.
func (s *Slots) gaps(from, to mem.Bytes, wide bool) []Run {
	gaps, refs, values := []Run{}, s.Refs, s.Values
	for {
		at, size := to, mem.Bytes(0)
		switch {
		case len(values) > 0 && (len(refs) == 0 || values[0] < refs[0]):
			at, size, values = values[0], mem.Word, values[1:]
		case len(refs) > 0 && wide:
			at, size, refs = refs[0], mem.Word, refs[1:]
		case len(refs) > 0:
			at, size, refs = refs[0], 4, refs[1:]
		}
		if at < from || at > to {
			return nil
		}
		if at > from {
			gaps = append(gaps, Run{from, from, at - from})
		}
		if size == 0 {
			return gaps
		}
		from = at + size
	}
}
