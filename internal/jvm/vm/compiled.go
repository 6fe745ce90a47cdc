package vm

import (
	"iter"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit"
)

// Compiled frames lie among the interpreter's, on the same stack. A run of them starts with a word
// that has the kind of its result. When it stops, a frame without a method goes below it, which is
// called its lid. The lid's registers start where the run's arguments did, since compiled code needs
// none. Neither side calls the other, so Go's stack does not grow.

// lids has what a lid is running: a call, and then the way back. The second is for a call that
// returns a reference.
var lids = [2][2]code.Instr{{{Op: code.CallStatic}, {Op: code.Resume}}, {{Op: code.CallStatic}, {Op: code.Resume}}}

func (f *frame) isLid() bool {
	return uintptr(f.pc)-uintptr(unsafe.Pointer(&lids)) < unsafe.Sizeof(lids)
}

func (t *Thread) pushLid(sp uintptr, base regs, result byte) {
	t.top = bare[frame](sp)
	t.push(nil, &lids[Bool(result == 'L')][0], base)
}

// runHeader is the size of the kind of a run's result, and of the address that it returns to.
const runHeader = 16

func (t *Thread) limitRun(base regs) {
	t.runBase, t.compiled.StackLimit = base, uintptr(base)+stackReserve+jit.StackSlack
}

// startRun prepares to call code beneath the frame at top.
func (t *Thread) startRun(c *jit.Code, p *prepared, top bare[frame], base regs) {
	sp := regs(top).from(-1)
	sp.set(0, Value(p.result))
	t.limitRun(base)
	t.VM.compiler.cache.Enter(&t.compiled, c, uintptr(sp))
}

func (t *Thread) passToCompiled(p *prepared, args regs) {
	for i, param := range p.params {
		t.compiled.Args[i] = t.VM.compiler.cache.FromGo(int64(args.get(param.slot)), param.isRef)
	}
}

// resumeRun prepares to take the lid off, and to give the frame under it a result.
func (t *Thread) resumeRun(result Value, isRef bool) {
	cache := t.VM.compiler.cache
	t.limitRun(t.top.get().fp)
	cache.Resume(&t.compiled, t.M, uintptr(t.top+frameSize), cache.FromGo(int64(result), isRef))
}

// resumeIfReturned is resumeRun if the top frame is a lid whose call has returned.
func (t *Thread) resumeIfReturned() bool {
	top := t.top.get()
	isRef := top.pc.get() == &lids[1][1]
	if !isRef && top.pc.get() != &lids[0][1] {
		return false
	}
	t.resumeRun(top.fp.get(0), isRef)
	return true
}

// runCompiled does what has been prepared, and goes on until the interpreter has something to do.
func (t *Thread) runCompiled() {
	cache, x := t.VM.compiler.cache, &t.compiled
	for more := true; more; {
		switch cache.Run(x, t.M); x.Exit {
		case jit.Returned:
			result := byte(regs(x.SP).get(0))
			t.top = bare[frame](x.SP + regSize)
			t.returned(result != 'V', Value(cache.ToGo(x.Value, result)))
			more = t.resumeIfReturned()
		case jit.Stopped:
			more = t.stopped()
		default:
			more = t.calledOut(bare[Method](x.Value).get()) || t.resumeIfReturned()
		}
	}
}

// calledOut makes a call for compiled code, and reports what [Thread.begin] does.
func (t *Thread) calledOut(m *Method) bool {
	cache, x, args := t.VM.compiler.cache, &t.compiled, t.runBase
	p := m.prepared.Load()
	if p != nil && x.Exit != jit.Selecting {
		t.pushLid(x.SP, args, p.result)
	} else { // these reach no safepoint unless they throw
		if t.pushLid(x.SP, args, kindOf(classfile.Result(m.Descriptor))); x.Exit == jit.Selecting {
			m = t.Select(t.ClassOf(Value(cache.ToGo(x.Args[0], 'L')).Ref()), m)
		}
		p = t.prepare(m)
	}
	for i, param := range p.params {
		args.set(param.slot, Value(cache.ToGo(x.Args[i], param.kind)))
	}
	switch x.Exit {
	case jit.Overflowed:
		t.need(args, m.room)
		t.push(m, &p.body.Instrs[0], args)
		return false
	case jit.Polled:
		t.need(args, m.room)
		t.asFrame(m, args, t.poll)
	}
	return t.begin(m, args)
}

// asFrame runs f while a method that is about to begin holds its arguments.
func (t *Thread) asFrame(m *Method, args regs, f func()) {
	t.push(m, &m.prepared.Load().body.Instrs[0], args)
	f()
	t.top += frameSize
}

// stopped is for a trap, or an instruction that Go is to do. It reports whether the code goes on.
func (t *Thread) stopped() bool {
	cache, x := t.VM.compiler.cache, &t.compiled
	f, _ := cache.FrameAt(x.SP)
	scope, at := f.Innermost()
	m := methodOf(f.Code.Scopes[scope].Method)
	if why := f.Reason(); why != jit.Assisted {
		t.deoptimize(&f, t.runBase)
		t.VM.compiler.trapped(f.Code, m, why)
		return false
	}
	t.pushLid(x.SP, t.runBase, 'V')
	arg := func(i int, kind byte) Value { return Value(cache.ToGo(x.Args[i], kind)) }
	var made Ref
	switch pc := &m.prepared.Load().body.Instrs[at]; pc.Load() {
	case code.Allocate, code.CallStatic, code.CallDirect, code.CallVirtual, code.CallInterface, code.CallLinked: // of Unsafe.allocateInstance
		made = t.New(bare[Class](x.Args[1]).get())
	case code.AllocateArray:
		made = t.NewArray(operand[Class](pc).get(), int(arg(0, 'I')))
	case code.NewMultiArray:
		lengths := make([]int32, pc.C)
		for i := range lengths {
			lengths[i] = arg(i, 'I').Int()
		}
		made = t.NewMultiArray(m.resolution(at).class, lengths)
	case code.ReadField:
		made = t.Referent(arg(0, 'L').Ref())
	case code.WriteField:
		t.SetReferent(arg(0, 'L').Ref(), arg(1, 'L').Ref())
	case code.MonitorEnter:
		t.Lock(arg(0, 'L').Ref())
		t.entries[len(t.entries)-1].frame = bare[frame](f.Key(scope))
	case code.MonitorExit:
		t.Unlock(arg(0, 'L').Ref())
	default:
		t.poll()
	}
	t.resumeRun(Object(made), true)
	return true
}

// takeOver has compiled code go on with the top frame, which is at the start of its loop.
func (t *Thread) takeOver(c *jit.Code) {
	top := t.top.get()
	fp, p, caller := top.fp, top.method.get().prepared.Load(), t.top+frameSize
	if fp+regs(c.Room)+stackReserve+jit.StackSlack > regs(t.top) {
		return
	}
	for i := range t.entries {
		if e := &t.entries[i]; e.frame == t.top {
			e.frame = bare[frame](c.Key(uintptr(caller) - runHeader))
		}
	}
	t.compiled.Args[0] = uintptr(fp)
	t.startRun(c, p, caller, fp)
	t.runCompiled()
}

// deoptimize replaces the innermost frame of a run with frames of the interpreter's. It is not a
// safepoint.
func (t *Thread) deoptimize(f *jit.Frame, base regs) {
	type call struct {
		frame
		key bare[frame]
	}
	var room [jit.MostDepth]call
	first := len(room)
	for scope, at := f.Innermost(); scope >= 0; scope, at = f.Code.Scopes[scope].Caller, f.Code.Scopes[scope].At {
		first--
		m := methodOf(f.Code.Scopes[scope].Method)
		room[first].method.set(m)
		room[first].pc.set(&m.prepared.Load().body.Instrs[at])
		room[first].key = bare[frame](f.Key(scope))
	}
	calls, fp := room[first:], base
	for i := range calls {
		c := &calls[i]
		clear(unsafe.Slice((*Value)(unsafe.Add(nil, fp)), c.method.get().prepared.Load().body.Registers))
		c.fp, fp = fp, fp.from(int(c.pc.get().C))
	}
	f.EachVariable(func(depth int, reg code.Reg, bits int64) { calls[depth].fp.set(reg, Value(bits)) })

	// From here on, the compiled frame is overwritten.
	if sp := f.Caller(); t.VM.compiler.cache.EndsRun(sp) {
		t.top = bare[frame](sp + runHeader)
	} else {
		t.pushLid(sp, base, calls[0].method.get().prepared.Load().result)
	}
	for i := len(t.entries) - 1; i >= 0 && t.entries[i].frame < bare[frame](f.Caller()); i-- {
		for depth, c := range calls {
			if t.entries[i].frame == c.key {
				t.entries[i].frame = t.top - bare[frame](depth+1)*frameSize
				break
			}
		}
	}
	for _, c := range calls {
		t.push(c.method.get(), c.pc.get(), c.fp)
	}
}

// unwindRun drops the lid that is on top, and the compiled frames up to one that has something to do
// about an exception. That one is left to the interpreter.
func (t *Thread) unwindRun() {
	for sp, base := uintptr(t.top+frameSize), t.top.get().fp; ; {
		f, ok := t.VM.compiler.cache.FrameAt(sp)
		switch {
		case !ok:
			t.top = bare[frame](sp + runHeader)
			return
		case f.Catches():
			t.deoptimize(&f, base)
			return
		}
		sp = f.Caller()
	}
}

// walk yields the frames, the innermost first. Each is the interpreter's or compiled, and the other
// is then zero. A lid comes before its run.
func (t *Thread) walk() iter.Seq2[bare[frame], jit.Frame] {
	return func(yield func(bare[frame], jit.Frame) bool) {
		for at := t.top; at < t.bottom; {
			if !yield(at, jit.Frame{}) {
				return
			}
			isLid := at.get().isLid()
			for at += frameSize; isLid; {
				f, ok := t.VM.compiler.cache.FrameAt(uintptr(at))
				if !ok {
					at += runHeader
					break
				}
				if !yield(0, f) {
					return
				}
				at = bare[frame](f.Caller())
			}
		}
	}
}

// calls yields the calls of methods, the innermost first, with what stands for each in an [entry].
func (t *Thread) calls() iter.Seq2[Frame, bare[frame]] {
	return func(yield func(Frame, bare[frame]) bool) {
		for at, compiled := range t.walk() {
			if at != 0 {
				if m := at.get().method.get(); m != nil && !yield(Frame{m, m.bytecodeAt(at.get().pc.get())}, at) {
					return
				}
				continue
			}
			scopes := compiled.Code.Scopes
			for scope, i := compiled.Innermost(); scope >= 0; scope, i = scopes[scope].Caller, scopes[scope].At {
				m := methodOf(scopes[scope].Method)
				if !yield(Frame{m, int(m.prepared.Load().body.Sites[i].PC)}, bare[frame](compiled.Key(scope))) {
					return
				}
			}
		}
	}
}

func (m *Method) bytecodeAt(pc *code.Instr) int {
	if body := m.prepared.Load().body; body != nil {
		return int(body.Site(pc).PC)
	}
	return 0
}
