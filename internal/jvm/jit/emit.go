package jit

import (
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// An emitter writes the instructions for a graph.
type emitter struct {
	writer
	allocator
	held  []*value
	graph *graph
	code  *Code
	cache *Cache
	stubs *stubs

	// dying has the values that are used for the last time in the rest of the block, the
	// soonest last. That many of them are the present instruction's, and of those, the last
	// mortalArgs are not in its state.
	dying              []*value
	mortal, mortalArgs int
	fates              []fate
	moves              []move

	refs       code.Set
	marks      []amd64.Mark // for each site
	frameSizes []amd64.Mark // the constants that are to be the size of the frame
	locks      bool
}

// A fate says how many values die at an instruction, and whether its own is one.
type fate struct {
	held, args int
	unused     bool
}

// unknown is a constant that takes four bytes, for one that is patched later.
const unknown = 1 << 20

func emit(g *graph, a *amd64.Assembler, cache *Cache) {
	e := &emitter{writer: writer{a, g.machine}, held: g.held, graph: g, code: g.code, cache: cache, stubs: &cache.stubs}
	if e.usable = generalRegs; g.machine.Heap.Base != 0 {
		e.usable &^= 1 << baseReg
	}
	e.live, e.refs = make(code.Set, len(g.entry.liveIn)), make(code.Set, len(g.entry.liveIn))
	for id, v := range g.held {
		if v.kind == ref {
			e.refs.Add(id)
		}
	}
	for _, b := range g.blocks {
		b.label, b.edge, b.cold = a.Label(), a.Label(), b.isCold()
	}
	room := int32(slices.MaxFunc(g.code.Scopes, func(x, y Scope) int { return x.room - y.room }).room)
	check, checks := e.prologue(room)
	var rank int32
	for _, cold := range []bool{false, true} {
		for _, b := range g.blocks {
			if b.cold == cold {
				rank++
				b.rank = rank
				e.emitBlock(b)
			}
		}
	}
	size := 8 * int32(len(e.slots))
	if e.locks || e.code.Loop != 0 {
		size = max(size, MostDepth)
	}
	for _, m := range e.frameSizes {
		a.Patch(m, size)
	}
	if checks {
		a.Patch(check, -size-room)
	}
	e.code.frameSize, e.code.Room, e.code.size = uintptr(size), uintptr(size+room), a.Layout()
	e.finishSites()
}

// isCold reports whether a block is better out of the way. One that is not has a predecessor that
// is emitted before it.
func (b *block) isCold() bool {
	const rarely = 0.01
	usual := float32(1)
	if b.loop != nil {
		usual = b.loop.head.frequency
	}
	return b.index > 0 && (b.frequency < rarely*usual || b.last().op == opTrap && len(b.values) == 1 ||
		!slices.ContainsFunc(b.preds, func(pred *block) bool { return pred.index < b.index && !pred.cold }))
}

// prologue returns the constant that is to be minus the stack that the code needs.
func (e *emitter) prologue(room int32) (check amd64.Mark, checks bool) {
	calls := slices.ContainsFunc(e.graph.blocks, func(b *block) bool {
		return slices.ContainsFunc(b.values, func(v *value) bool { return v.op == opCall })
	})
	checks = e.code.Loop == 0 && (calls || int(room)+8*len(e.held) > StackSlack-MostDepth)
	if checks {
		full, due := e.Label(), e.Label()
		e.Op(amd64.Lea, 8, amd64.CX, amd64.At(amd64.SP, unknown))
		check = e.Mark()
		e.Op(amd64.Cmp, 8, amd64.CX, inContext(stackLimitAt))
		e.Branch(amd64.Below, full)
		e.Unary(amd64.Decrement, 4, amd64.R(countdownReg))
		e.Branch(amd64.Negative, due)
		e.Aside(due, func() { e.Call(e.stubs.pollAtEntry) })
		e.Aside(full, func() { e.JumpFar(e.stubs.overflow) })
	}
	e.resize(amd64.Sub)
	if e.code.Loop != 0 {
		e.Move(amd64.CX, argRegs[0])
	}
	return check, checks
}

func (e *emitter) resize(op amd64.Opcode) {
	e.Imm(op, 8, amd64.R(amd64.SP), unknown)
	e.frameSizes = append(e.frameSizes, e.Mark())
}

func (e *emitter) emitBlock(b *block) {
	e.block, e.position = b, b.start
	if b.index > 0 {
		e.arrange(b)
	}
	b.in = e.registers
	for _, pred := range b.preds {
		if pred.emitted && pred.last().op == opJump {
			e.Rank(pred.rank)
			e.Bind(pred.edge)
			e.cross(pred, b)
		}
	}
	e.Rank(b.rank)
	e.Bind(b.label)
	e.foresee(b)
	for i, v := range b.values {
		f := e.fates[i]
		e.position++
		e.locked, e.mortal, e.mortalArgs = 0, f.held+f.args, f.args
		e.emitValue(v)
		if e.release(e.mortal); f.unused {
			e.kill(v)
		}
	}
	b.out, b.emitted = e.registers, true
	switch {
	case b.last().op != opJump:
	case b.succs[0].emitted:
		e.cross(b, b.succs[0])
	default:
		e.Jump(b.edge)
	}
}

// foresee goes backwards through a block to find where values die, and what is live at its start.
func (e *emitter) foresee(b *block) {
	clear(e.live)
	for _, next := range b.succs {
		e.live.Include(next.liveIn)
	}
	b.eachPhiArgument(func(_, arg *value) {
		if !arg.isRemade() {
			e.live.Add(int(arg.id))
		}
	})
	use := func(use **value) {
		if v := *use; !v.isRemade() && !e.live.Has(int(v.id)) {
			e.live.Add(int(v.id))
			e.dying = append(e.dying, v)
		}
	}
	e.graph.visit++
	e.fates = slices.Grow(e.fates[:0], len(b.values))[:len(b.values)]
	for i, v := range slices.Backward(b.values) {
		f, before := fate{}, len(e.dying)
		if v.kind != void && v.op != opReturn {
			f.unused = !e.live.Has(int(v.id))
			e.live.Remove(int(v.id))
		}
		e.graph.eachHeld(v.state, use)
		f.held = len(e.dying) - before
		for n := range v.args {
			use(&v.args[n])
		}
		f.args = len(e.dying) - before - f.held
		e.fates[i] = f
	}
}

func (e *emitter) emitValue(v *value) {
	switch v.op {
	case opParam:
		e.emitParam(v)
	case opPin:
		e.remake(e.define(v, amd64.NoReg), v.args[0], ref)
	case opThread:
		e.Op(amd64.Load, 8, amd64.AX, amd64.At(contextReg, e.Thread))
		e.fromGo(amd64.AX)
		e.result(v, amd64.AX)
	case opLoad, opLength:
		e.emitLoad(v)
	case opStore:
		e.emitStore(v)
	case opSwap:
		e.emitSwap(v)
	case opMirror:
		e.loadClass(e.general(v.args[0], 8, amd64.DX))
		e.Op(amd64.Load, 8, amd64.AX, amd64.At(amd64.AX, e.Mirror))
		e.Op(amd64.Load, 8, amd64.AX, amd64.At(amd64.AX, 0))
		e.Op(amd64.Sub, 8, amd64.AX, inContext(bodyAt))
		e.result(v, amd64.AX)
	case opNew:
		e.emitNew(v)
	case opTest, opGuard, opIf:
		e.emitQuestion(v)
	case opFence:
		switch v.k {
		case 1:
			e.Fence()
		case 2:
			e.Pause()
		}
	case opKeep, opJump:
	case opPoll:
		due := e.Label()
		e.Unary(amd64.Decrement, 4, amd64.R(countdownReg))
		e.Branch(amd64.Negative, due)
		e.Aside(due, func() { e.stopAt(e.stubs.poll, v) })
	case opLock, opUnlock, opReferent:
		e.emitAttempt(v)
	case opAssist:
		if e.assist(v); v.kind != void {
			e.result(v, amd64.AX)
		}
	case opCall:
		e.emitCall(v)
	case opSwitch:
		e.emitSwitch(v)
	case opReturn:
		if v.kind != void {
			e.transfer(place(amd64.AX), v.kind, e.placeOf(v.args[0]), v.args[0])
		}
		e.resize(amd64.Add)
		e.Return()
	case opTrap:
		e.trap(v)
	default:
		e.emitArithmetic(v)
	}
}

func (e *emitter) emitParam(v *value) {
	from := (firstArg + place(v.k)).operand()
	switch {
	case e.code.Loop != 0:
		from = amd64.At(amd64.CX, 8*int32(v.k))
	case v.k < int64(len(argRegs)):
		from, v.feeds = amd64.R(argRegs[v.k]), nil // it must not take the register of the next
	}
	r := e.define(v, from.Base)
	switch {
	case r.IsVector():
		e.Op(amd64.ToVector, v.kind.size(), r, from)
	case from != amd64.R(r) || v.kind == narrow:
		e.Op(amd64.Load, v.kind.size(), r, from)
	}
	if e.code.Loop != 0 && v.kind == ref {
		e.fromGo(r)
	}
}

func argPlace(i int) place {
	if i < len(argRegs) {
		return place(argRegs[i])
	}
	return firstArg + place(i)
}

// emitCall leaves the callee in AX, for the stub that stands in for one without code.
func (e *emitter) emitCall(v *value) {
	kinds := paramKinds(make([]kind, 0, MaxArgs), v.method)
	for i, arg := range v.args {
		if v.k == byAddress && i == len(v.args)-1 {
			e.plan(place(amd64.CX), long, e.placeOf(arg), arg)
		} else {
			e.plan(argPlace(i), kinds[i], e.placeOf(arg), arg)
		}
	}
	e.release(e.mortalArgs)
	e.spill(e.used)
	e.vacate(e.used)
	e.shuffle()
	switch index, bucket := v.method.Dispatch(); {
	case v.k == directly || v.k == byShortcut:
		e.Const(amd64.AX, int64(v.method.Address()))
	case v.k == byAddress:
		e.Move(amd64.AX, amd64.CX)
	case index >= 0:
		e.loadClass(argRegs[0])
		e.Op(amd64.Load, 8, amd64.AX, amd64.At(amd64.AX, e.Vtable))
		e.Op(amd64.Load, 8, amd64.AX, amd64.At(amd64.AX, 8*index))
	default:
		e.choose(v.method, bucket)
	}
	if v.k == byShortcut {
		e.Call(e.cache.shortcutFor(v.method))
	} else {
		e.Unary(amd64.CallIndirect, 4, amd64.At(amd64.AX, e.Entry))
	}
	if e.site(v, Assisted); v.kind != void {
		r := e.define(v, amd64.NoReg)
		e.transfer(place(r), v.kind, place(amd64.AX), v)
	}
}

// choose finds the receiver's method for one of an interface, in a list whose nodes have the declared
// method, the chosen one and the next. If it is not there, it leaves something in AX that is called
// like a method, and asks Go.
func (e *emitter) choose(declared Method, bucket int32) {
	const declaredAt, chosenAt, nextAt = 0, 8, 16
	other, missing := e.Label(), e.Label()
	e.loadClass(argRegs[0])
	e.Const(amd64.DX, int64(declared.Address()))
	e.load(amd64.AX, amd64.At(amd64.AX, bucket))
	try := e.Here()
	e.branchIfZero(amd64.AX, missing)
	e.branchIf(amd64.DX, amd64.NotEqual, amd64.At(amd64.AX, declaredAt), other)
	e.load(amd64.AX, amd64.At(amd64.AX, chosenAt))
	e.Aside(other, func() {
		e.load(amd64.AX, amd64.At(amd64.AX, nextAt))
		e.Jump(try)
		e.Bind(missing)
		e.Const(amd64.AX, int64(uintptr(unsafe.Pointer(&e.stubs.selecting)))-int64(e.Entry))
	})
}

func (e *emitter) emitSwitch(v *value) {
	b := e.block
	key := e.general(v.args[0], 4, amd64.CX)
	target := func(i int) amd64.Label { return b.succs[b.cases[i]].label }
	otherwise := target(len(b.keys))
	var keys []int // those that the default does not do for
	for i := range b.keys {
		if target(i) != otherwise {
			keys = append(keys, i)
		}
	}
	var search func(keys []int)
	search = func(keys []int) {
		const few, sparse = 3, 12
		if len(keys) <= few {
			for _, i := range keys {
				e.Imm(amd64.Cmp, 4, amd64.R(key), b.keys[i])
				e.Branch(amd64.Equal, target(i))
			}
			e.Jump(otherwise)
			return
		}
		low, high := b.keys[keys[0]], b.keys[keys[len(keys)-1]]
		if int64(high)-int64(low) > sparse*int64(len(keys)) {
			above := e.Label()
			e.Imm(amd64.Cmp, 4, amd64.R(key), b.keys[keys[len(keys)/2]])
			e.Branch(amd64.GreaterEqual, above)
			search(keys[:len(keys)/2])
			e.Bind(above)
			search(keys[len(keys)/2:])
			return
		}
		table := slices.Repeat([]amd64.Label{otherwise}, int(high-low)+1)
		for _, i := range keys {
			table[b.keys[i]-low] = target(i)
		}
		e.Op(amd64.Lea, 4, amd64.AX, amd64.At(key, -low))
		e.Imm(amd64.Cmp, 4, amd64.R(amd64.AX), high-low)
		e.Branch(amd64.Above, otherwise)
		e.JumpTable(table)
	}
	search(keys)
}
