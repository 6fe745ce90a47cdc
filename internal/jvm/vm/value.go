package vm

import (
	"math"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// A Ref is a Java object, or nil for null. It is good until the next safepoint.
type Ref = tenure.Ref

// A Value is an argument, a result or a register. Nothing in it tells its type. One
// that holds a [Ref] is good until the next safepoint, as that is.
type Value int64

// The results of natives that have nothing to say.
const (
	Void Value = 0
	Null Value = 0
)

func Int(i int32) Value      { return Value(i) }
func Long(i int64) Value     { return Value(i) }
func Float(f float32) Value  { return Value(int32(math.Float32bits(f))) }
func Double(f float64) Value { return Value(math.Float64bits(f)) }
func Object(obj Ref) Value   { return Value(uintptr(unsafe.Pointer(obj))) }

func Bool(b bool) Value {
	if b {
		return 1
	}
	return 0
}

func (v Value) Int() int32      { return int32(v) }
func (v Value) Long() int64     { return int64(v) }
func (v Value) Bool() bool      { return v != 0 }
func (v Value) Float() float32  { return math.Float32frombits(uint32(v)) }
func (v Value) Double() float64 { return math.Float64frombits(uint64(v)) }
func (v Value) Ref() Ref        { return *(*Ref)(unsafe.Pointer(&v)) }

// Memory returns bytes outside the heap, at an address that Java code holds.
func Memory(address int64, n int) []byte { return unsafe.Slice((*byte)(unsafe.Add(nil, address)), n) }

// A bare is a pointer that Go's collector does not see, so that it can lie in a
// stack, an instruction or an object, and costs no write barrier. Something else
// must keep its target alive. It is read by a cast, since the compiler takes the result
// of unsafe.Add never to be nil.
type bare[T any] uintptr

func (b bare[T]) get() *T   { return *(**T)(unsafe.Pointer(&b)) }
func (b *bare[T]) set(p *T) { *b = bare[T](unsafe.Pointer(p)) }

// operand returns the wide operand of an instruction as a pointer.
func operand[T any](in *code.Instr) *bare[T] { return (*bare[T])(unsafe.Pointer(&in.K)) }

// regs is the address of a frame's first register.
type regs uintptr

const regSize = 8

func (r regs) from(i int) regs          { return r + regs(i)*regSize }
func (r regs) get(i code.Reg) Value     { return *(*Value)(unsafe.Add(nil, r+regs(i)*regSize)) }
func (r regs) set(i code.Reg, v Value)  { *(*Value)(unsafe.Add(nil, r+regs(i)*regSize)) = v }
func (r regs) int(i code.Reg) int32     { return *(*int32)(unsafe.Add(nil, r+regs(i)*regSize)) }
func (r regs) ref(i code.Reg) Ref       { return *(*Ref)(unsafe.Add(nil, r+regs(i)*regSize)) }
func (r regs) float(i code.Reg) float32 { return *(*float32)(unsafe.Add(nil, r+regs(i)*regSize)) }
func (r regs) double(i code.Reg) *float64 {
	return (*float64)(unsafe.Add(nil, r+regs(i)*regSize))
}
