package tenure

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Value is nil, a reference, a small integer, a float or a constant, in 64 bits.
// The zero Value is nil. Two Values are == if they are the same object, or of one
// kind with the same bits.
//
// One that holds a reference is good until the next safepoint. In the heap it is
// stored in a [ValueField], and outside in a [ValueHandle] or a root provider.
type Value struct {
	_ untraced
	// The top 16 bits are zero for a reference, 1 for a constant and all ones for
	// an integer. A float has 2 added to them, for which there is room because
	// every NaN is made the same one.
	bits mem.Addr
}

// Markers for reflection.
type (
	untraced struct{}
	traced   struct{}
)

const (
	constantTag = 1 << object.TagShift
	floatOffset = 2 << object.TagShift
	intTag      = 0xFFFF << object.TagShift
)

// The range of the integers that a [Value] holds.
const (
	MinInt = -1 << (object.TagShift - 1)
	MaxInt = 1<<(object.TagShift-1) - 1
)

// ValueOf returns a reference to a whole object, or nil.
func ValueOf[T any](obj *T) Value {
	if obj == nil {
		return Value{}
	}
	return Value{bits: mem.AddrOf(obj) - object.HeaderSize}
}

type intRangeError int64

func (e intRangeError) Error() string {
	return fmt.Sprintf("tenure: %d does not fit in the 48 bits of a Value", int64(e))
}

// Int returns an integer, and panics unless it is from [MinInt] to [MaxInt].
func Int(i int64) Value {
	if i < MinInt || i > MaxInt {
		panic(intRangeError(i))
	}
	return Value{bits: mem.Addr(i) | intTag}
}

// Float returns a float. Every NaN becomes the same one.
func Float(f float64) Value {
	if f >= f { // not a NaN, in one branch where IsNaN takes two
		return Value{bits: mem.Addr(math.Float64bits(f)) + floatOffset}
	}
	return Value{bits: 0x7FF8<<object.TagShift + floatOffset}
}

// Constant returns a value whose meaning is the client's, such as true or undefined.
func Constant(c uint32) Value { return Value{bits: mem.Addr(c) | constantTag} }

// IsNil reports whether v is the zero Value.
func (v Value) IsNil() bool { return v.bits == 0 }

// Ref returns the object that v refers to, or nil if it is anything else.
func (v Value) Ref() Ref {
	if object.IsTagged(v.bits) {
		return nil
	}
	return bodyOf[Object](v.bits)
}

// Int returns the integer that v holds, if it holds one.
func (v Value) Int() (i int64, ok bool) { return int64(v.bits) << 16 >> 16, v.bits >= intTag }

// Float returns the float that v holds, if it holds one.
func (v Value) Float() (f float64, ok bool) {
	return math.Float64frombits(uint64(v.bits - floatOffset)), v.bits-floatOffset < intTag-floatOffset
}

// Constant returns the constant that v holds, if it holds one.
func (v Value) Constant() (c uint32, ok bool) { return uint32(v.bits), v.bits>>object.TagShift == 1 }

// A ValueField is a [Slot] that holds a [Value], and has the same rules. It is 8
// bytes in every heap.
type ValueField struct {
	_    traced
	bits mem.Addr
}

// Get returns the value.
func (f *ValueField) Get() Value {
	// This is [object.Read], in the form that costs its callers the least of their budget for inlining.
	bits := f.bits
	if bits>>object.TagShift == object.RelativeTag {
		bits += mem.Addr(unsafe.Pointer(f)) - object.RelativeZero
	}
	return Value{bits: bits}
}

// Set stores a value. It panics if the field, or an object that v refers to, lies
// outside m's heap.
func (f *ValueField) Set(m *Mutator, v Value) {
	gc.StoreTagged(&m.t, mem.Addr(unsafe.Pointer(f)), v.bits, gc.StoreTaggedSlow)
}

func (f *ValueField) slot() object.Slot { return object.WideSlot(mem.AddrOf(f)) }

// Load is an atomic Get.
func (f *ValueField) Load() Value {
	v := Value{bits: object.Resolve(mem.AddrOf(f), mem.Shared(&f.bits).Load())}
	mem.Acquired()
	return v
}

// Store is an atomic Set.
func (f *ValueField) Store(m *Mutator, v Value) { m.t.WriteAtomic(f.slot(), m.t.Tagged(v.bits)) }

// CompareAndSwap stores v if the field still holds old.
func (f *ValueField) CompareAndSwap(m *Mutator, old, v Value) bool {
	return m.t.CompareAndSwap(f.slot(), old.bits, m.t.Tagged(v.bits))
}
