package jit

import "github.com/tenure-gc/tenure/internal/jvm/jit/amd64"

// An address outside the heap may be in a mapped file that has shrunk, and the access then raises SIGBUS.
// Go's handler would end the process, since it knows nothing of this code. So a stub comes first. Each such
// access follows a signpost to a trap, and the stub sends the thread there.

// touch emits the one instruction of an access that goes to memory.
func (e *emitter) touch(v *value, instruction func()) {
	if !v.has(outside) {
		instruction()
		return
	}
	faulted := e.Label()
	e.Signpost(faulted)
	instruction()
	e.Aside(faulted, func() { e.trap(v) })
}

// faults writes the signal handler. It passes its arguments on to the earlier one, unless the fault is at a signpost.
func (w *stubWriter) faults(c *Cache, earlier uintptr) {
	const instructionPointer = 168 // in a ucontext_t
	pc, other := amd64.At(amd64.DX, instructionPointer), w.Label()
	w.begin(&w.fault)
	w.load(amd64.AX, pc)
	w.Const(amd64.CX, -int64(c.start+amd64.SignpostSize))
	w.Op(amd64.Add, 8, amd64.CX, amd64.R(amd64.AX))
	w.Imm(amd64.Cmp, 8, amd64.R(amd64.CX), int32(c.usage.Reserved-amd64.SignpostSize))
	w.Branch(amd64.AboveEqual, other)
	w.FollowSignpost(other)
	w.store(pc, amd64.AX)
	w.Return()
	w.Bind(other)
	w.Const(amd64.AX, int64(earlier))
	w.Unary(amd64.JumpIndirect, 4, amd64.R(amd64.AX))
	w.End()
}

// A signalAction is the kernel's struct sigaction.
type signalAction struct {
	handler uintptr
	_       [3]uintptr
}
