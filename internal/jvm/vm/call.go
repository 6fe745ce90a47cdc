package vm

import (
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// A thread's stack has registers growing up from one end and frames growing down from
// the other, so one comparison finds an overflow of either. A callee's registers start
// at its arguments, which from then on are no longer the caller's.
type frame struct {
	method bare[Method]     // nil for a frame of Go's
	pc     bare[code.Instr] // up to date only at a call or a safepoint
	fp     regs
}

const (
	frameSize = bare[frame](unsafe.Sizeof(frame{}))
	// stackReserve is left free for constructing a StackOverflowError.
	stackReserve = 16 << 10
	// upcallCost is the registers charged for a call from Go, to bound Go's own stack,
	// whose overflow would be fatal. The first takes the result.
	upcallCost = 32
)

// exit is what a frame of Go's is running: a call, and then the end of the interpreter.
var exit = [2]code.Instr{{Op: code.CallStatic}, {Op: code.Exit}}

func (t *Thread) push(m *Method, pc *code.Instr, fp regs) {
	t.top -= frameSize
	top := t.top.get()
	top.method.set(m)
	top.pc.set(pc)
	top.fp = fp
}

// need throws unless the stack has that much room from fp on, the reserve included.
func (t *Thread) need(fp, room regs) {
	if fp+room <= regs(t.top) {
		return
	}
	if !t.overflowing {
		t.overflowing = true
		defer func() { t.overflowing = false }()
		t.Throw("java/lang/StackOverflowError", "")
	}
	if fp+room-stackReserve*3/4 > regs(t.top) {
		t.ThrowObject(*t.VM.errors.stackOverflow)
	}
}

// pop returns to the caller's frame, which is at its call.
func (t *Thread) pop() (*code.Instr, regs) {
	t.top += frameSize
	return t.top.get().pc.get(), t.top.get().fp
}

// passFirst completes the arguments of a call, and returns where they start. The first
// may be no root until the callee has a frame.
func passFirst(pc *code.Instr, fp regs) regs {
	fp.set(pc.C, fp.get(pc.B))
	return fp.from(int(pc.C))
}

// call is the slow path of a call instruction.
func (t *Thread) call(m *Method, args regs) {
	if p := m.prepared.Load(); p != nil && p.leaf != nil && !m.skipsLeaf(p) {
		if result, done := p.leaf(t, Args{t, args, p}); done {
			t.returned(p.result != 'V', result)
			return
		}
	}
	if top := t.top.get(); t.M.PollDue() {
		t.poll()
		passFirst(top.pc.get(), top.fp)
	}
	t.enter(m, args)
}

// returned goes on after a call that Go, or compiled code, has answered.
func (t *Thread) returned(hasResult bool, result Value) {
	caller := t.top.get()
	if hasResult {
		caller.fp.set(caller.pc.get().A, result)
	}
	caller.pc.set(caller.pc.get().Next())
}

// enter starts a call, and runs it as far as it can without the interpreter. It reaches no
// safepoint before a frame holds the arguments, unless it throws.
func (t *Thread) enter(m *Method, args regs) {
	if t.begin(m, args) {
		t.runCompiled()
	}
}

// begin pushes a frame for m, or runs it to the end if it is native. If m is compiled, it prepares
// for [Thread.runCompiled] instead, and reports that.
func (t *Thread) begin(m *Method, args regs) bool {
	p := t.prepare(m)
	for p.redirect != nil {
		m = p.redirect(t, args)
		p = t.prepare(m)
	}
	t.need(args, m.room)
	if p.native == nil {
		compiled := t.codeFor(m, p, args)
		if compiled == nil {
			t.push(m, &p.body.Instrs[0], args)
			return false
		}
		t.passToCompiled(p, args)
		t.startRun(compiled, p, t.top, args)
		return true
	}
	t.push(m, nil, args)
	result := tenure.Scope(t.M, func() Value { return p.native(t, Args{t, args, p}) })
	t.top += frameSize
	t.meterIfWanted()
	t.returned(p.result != 'V', result)
	return false
}

// free returns the first register that no frame uses.
func (t *Thread) free() regs {
	top := t.top.get()
	m := top.method.get()
	if m == nil {
		return top.fp.from(upcallCost)
	}
	p := m.prepared.Load()
	if p.body == nil {
		return top.fp.from(p.slots)
	}
	return top.fp.from(p.body.Registers)
}

// Call runs exactly the method m, whose class must be initialized if m is static.
func (t *Thread) Call(m *Method, args ...Value) Value {
	p, fp, caller := t.prepare(m), t.free(), t.top
	callee := fp.from(upcallCost)
	t.need(callee, regs(p.slots*regSize+stackReserve))
	for i, param := range p.params {
		callee.set(param.slot, args[i])
	}
	t.push(nil, &exit[0], fp)
	own := t.top
	t.protect(func() {
		t.enter(m, callee)
		t.interpret(t)
	})
	for t.exception != nil && t.unwind(own) {
		t.protect(func() { t.interpret(t) })
	}
	if t.top = caller; t.exception != nil {
		t.ThrowObject(t.exception)
	}
	return fp.get(0)
}

// holding runs f, and then brings the references among some arguments up to date.
func (t *Thread) holding(descriptor string, args []Value, f func()) {
	t.M.Scope(func() {
		params, _ := paramsOf(descriptor, false)
		receivers := len(args) - len(params)
		kept := make([]tenure.Handle[tenure.Object], len(args))
		isRef := func(i int) bool { return i < receivers || params[i-receivers].isRef }
		for i, arg := range args {
			if isRef(i) {
				kept[i] = tenure.Keep(t.M, arg.Ref())
			}
		}
		f()
		for i := range args {
			if isRef(i) {
				args[i] = Object(kept[i].Get())
			}
		}
	})
}

// method returns a method that the VM counts on.
func (t *Thread) method(c *Class, name, descriptor string) *Method {
	m := c.FindMethod(name, descriptor)
	if m == nil {
		t.Throw(noSuchMethod, describe(c, name, descriptor))
	}
	return m
}

// CallStatic calls a method of a boot class, which it first initializes.
func (t *Thread) CallStatic(class, name, descriptor string, args ...Value) Value {
	var m *Method
	t.holding(descriptor, args, func() { m = t.method(t.Class(class), name, descriptor) })
	return t.Call(m, args...)
}

// CallVirtual calls a method of the first argument, which must not be null.
func (t *Thread) CallVirtual(name, descriptor string, args ...Value) Value {
	return t.Call(t.method(t.ClassOf(args[0].Ref()), name, descriptor), args...)
}

// Construct returns a new instance of a boot class.
func (t *Thread) Construct(class, descriptor string, args ...Value) Ref {
	var m *Method
	t.holding(descriptor, args, func() { m = t.method(t.Class(class), classfile.Constructor, descriptor) })
	return t.Instantiate(m, args...)
}

// Instantiate returns a new instance of an initialized class, given its constructor.
func (t *Thread) Instantiate(constructor *Method, args ...Value) Ref {
	return tenure.Scope(t.M, func() Ref {
		obj := tenure.Keep[tenure.Object](t.M, nil)
		t.holding(constructor.Descriptor, args, func() { obj.Set(t.New(constructor.Class)) })
		t.Call(constructor, append([]Value{Object(obj.Get())}, args...)...)
		return obj.Get()
	})
}
