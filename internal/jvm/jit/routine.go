package jit

import (
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A routine is the common case of a native method, which compiled code calls as it does any other.
// For the rest, it goes on to Go with its arguments as they were.

// Routine returns the address of the routine for a native method of a boot class, or zero.
func (c *Cache) Routine(class, name string) uintptr {
	if address := c.stubs.routines[class+"."+name]; address != nil {
		return *address
	}
	return 0
}

func (w *stubWriter) routine(body func(decline amd64.Label), names ...string) {
	w.attempt(body, names)
	w.Jump(w.label(&w.interpret))
}

// attempt keeps the method in BP, and goes on with it back in AX if the body declines.
func (w *stubWriter) attempt(body func(decline amd64.Label), names []string) {
	address, decline := new(uintptr), w.Label()
	for _, name := range names {
		w.routines[name] = address
	}
	w.begin(address)
	w.Move(amd64.BP, amd64.AX)
	body(decline)
	w.Bind(decline)
	w.Move(amd64.AX, amd64.BP)
}

func (w *stubWriter) addRoutines() {
	w.routine(w.hashCode, "java/lang/Object.hashCode", "java/lang/System.identityHashCode")
	w.routine(w.arraycopy, "java/lang/System.arraycopy")
	w.routine(w.clone, "java/lang/Object.clone")
	w.routine(w.newArray, "java/lang/reflect/Array.newArray")
	w.routine(w.isInterface, "java/lang/Class.isInterface")
	w.routine(w.refersTo, "java/lang/ref/Reference.refersTo0")
	w.routine(w.isInstance, "java/lang/Class.isInstance")
	w.routine(w.isAssignableFrom, "java/lang/Class.isAssignableFrom")
	w.routine(func(amd64.Label) { w.classHas(8, w.Element) }, "java/lang/Class.isArray")
	w.routine(func(amd64.Label) { w.classHas(1, w.Primitive) }, "java/lang/Class.isPrimitive")
}

func (w *stubWriter) answer(c amd64.Cond) {
	w.Set(c, amd64.AX)
	w.Return()
}

func (w *stubWriter) hashCode(decline amd64.Label) {
	w.branchIfZero(amd64.SI, decline)
	w.load(amd64.AX, w.inObject(amd64.SI, 0))
	w.Shift(amd64.ShiftUnsigned, 8, amd64.AX, w.Heap.HashShift)
	w.Imm(amd64.And, 4, amd64.R(amd64.AX), 1<<31-1)
	w.Branch(amd64.Equal, decline)
	w.Return()
}

func (w *stubWriter) refersTo(amd64.Label) {
	compare := w.Label()
	w.loadRef(amd64.AX, w.inObject(amd64.SI, w.Referent))
	w.branchIfZero(amd64.AX, compare)
	w.load(amd64.AX, w.inObject(amd64.AX, int32(w.Heap.Referent)))
	w.branchIfZero(amd64.AX, compare)
	w.fromAddress()
	w.Bind(compare)
	w.Op(amd64.Cmp, 8, amd64.AX, amd64.R(amd64.DI))
	w.answer(amd64.Equal)
}

func (w *stubWriter) classHas(size amd64.Size, field int32) {
	w.load(amd64.AX, w.inObject(amd64.SI, w.MirrorClass))
	w.Imm(amd64.Cmp, size, amd64.At(amd64.AX, field), 0)
	w.answer(amd64.NotEqual)
}

func (w *stubWriter) isInstance(amd64.Label) {
	null := w.Label()
	w.branchIfZero(amd64.DI, null)
	w.loadClass(amd64.DI)
	w.isSubtypeOfReceiver()
	w.Bind(null)
	w.answer(amd64.NotEqual)
}

func (w *stubWriter) isAssignableFrom(decline amd64.Label) {
	w.branchIfZero(amd64.DI, decline)
	w.load(amd64.AX, w.inObject(amd64.DI, w.MirrorClass))
	w.isSubtypeOfReceiver()
}

func (w *stubWriter) isSubtypeOfReceiver() {
	w.load(amd64.DX, w.inObject(amd64.SI, w.MirrorClass))
	w.CallLabel(w.label(&w.subtype))
	w.answer(amd64.Equal)
}

func (w *stubWriter) isInterface(amd64.Label) {
	w.load(amd64.AX, w.inObject(amd64.SI, w.MirrorClass))
	w.Imm(amd64.Test, 2, amd64.At(amd64.AX, w.Flags), int32(classfile.Interface))
	w.answer(amd64.NotEqual)
}

// referents writes the stub for Reference.get, which leaves it to Go while a marker runs.
func (w *stubWriter) referents() {
	yes, no := w.borrow(&w.referent)
	read, none := w.Label(), w.Label()
	w.Imm(amd64.Cmp, 1, inContext(markingAt), 0)
	w.Branch(amd64.NotEqual, no)
	w.loadRef(amd64.BX, w.inObject(amd64.AX, w.Referent))
	w.branchIfZero(amd64.BX, none)
	w.loadClass(amd64.AX)
	w.Imm(amd64.Cmp, 1, amd64.At(amd64.AX, w.Strength), int32(tenure.Weak))
	w.Branch(amd64.Equal, read)
	w.Imm(amd64.Cmp, 1, amd64.At(amd64.AX, w.Strength), int32(tenure.Soft))
	w.Branch(amd64.NotEqual, no)
	w.LoadAbsolute(amd64.AX, uintptr(unsafe.Pointer(w.Heap.Clock)))
	w.store(w.inObject(amd64.BX, int32(w.Heap.Stamp)), amd64.AX)
	w.Bind(read)
	w.load(amd64.AX, w.inObject(amd64.BX, int32(w.Heap.Referent)))
	w.branchIfZero(amd64.AX, yes)
	w.fromAddress()
	w.Jump(yes)
	w.Bind(none)
	w.Const(amd64.AX, 0)
	w.Jump(yes)
	w.finish(yes, no)
}
