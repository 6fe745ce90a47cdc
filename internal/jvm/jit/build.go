package jit

import (
	"slices"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A builder makes a graph by running through the instructions with values in the registers.
// It takes each block after those that lead to it, so only loops need phis in advance.
type builder struct {
	*graph
	*frame
	request Request
	runtime Runtime
	cache   *Cache
	block   *block // after a trap, a dead one
	objects map[*tenure.Ref]*value
	inlined int // instructions, so far
}

// A frame is a call that is being built.
type frame struct {
	caller *frame
	scope  int
	method Method
	body   *code.Body
	flow   *code.Flow
	regs   []*value
	at     int
	in     code.Instr
	states [3]*state // of the present instruction, by purpose

	arrivals map[int][]arrival // at each instruction that has yet to be built
	passed   code.Set          // the instructions that start a block and have had their turn
	heads    map[int]arrival   // of loops, with their phis among the registers
	returns  []arrival
}

// An arrival is a block that has no end yet, and what it brings to the place where it goes.
type arrival struct {
	block  *block
	values []*value
}

func build(c *Compiler, r Request) *graph {
	g := &graph{arenas: &c.memory, machine: &c.cache.machine, code: &Code{Method: r.Method, Loop: r.Loop}, consts: map[int64]*value{}}
	b := &builder{graph: g, request: r, runtime: c.runtime, cache: c.cache, objects: map[*tenure.Ref]*value{}}
	b.block = b.newBlock(1)
	g.entry = b.block
	b.enter(r.Method)
	if r.Loop == 0 {
		var params []*value
		for i, k := range paramKinds(nil, r.Method) {
			params = append(params, b.param(k, i))
		}
		b.pass(params)
	} else {
		for reg := range b.flow.Live(r.Loop - 1).All() {
			k := ref
			if reg < len(r.Kinds) {
				k = kindOf(r.Kinds[reg])
			}
			b.regs[reg] = b.param(k, reg)
		}
	}
	b.run(max(r.Loop-1, 0))
	return g
}

func (b *builder) param(k kind, number int) *value {
	v := b.add(opParam, k)
	v.k = int64(number)
	if number == 0 && b.request.Loop == 0 && !isStatic(b.method) {
		v.flags, v.class = nonNull, b.method.Holder()
	}
	return v
}

// enter starts a frame.
func (b *builder) enter(m Method) {
	body, caller := m.Body(), b.frame
	scope := Scope{Method: m, Caller: -1, room: body.Registers*8 + interpretedFrame}
	if caller != nil {
		outer := b.code.Scopes[caller.scope]
		scope.Caller, scope.At, scope.depth, scope.room = caller.scope, caller.at, outer.depth+1, scope.room+outer.room
	}
	b.frame = &frame{caller: caller, scope: len(b.code.Scopes), method: m, body: body, flow: body.Flow(), regs: b.listArena.take(body.Registers)}
	b.code.Scopes = append(b.code.Scopes, scope)
	b.uses(m.Holder())
}

// uses notes that the code has the address of a class, or of something that it keeps alive.
func (b *builder) uses(c Class) {
	if c.Facts().Mortal && !slices.Contains(b.code.Mortals, c) {
		b.code.Mortals = append(b.code.Mortals, c)
	}
}

// pass puts arguments in the registers of a new frame.
func (b *builder) pass(args []*value) {
	slot := 0
	for i, k := range paramKinds(make([]kind, 0, MaxArgs), b.method) {
		b.regs[slot] = args[i]
		slot += k.slots()
	}
}

func (k kind) slots() int {
	if k == long || k == double {
		return 2
	}
	return 1
}

// run builds the frame's code from an instruction on.
func (b *builder) run(start int) {
	f := b.frame
	order, loops := f.blockOrder(start)
	if len(order) == 1 && len(loops) == 0 {
		b.straight(start)
		return
	}
	f.arrivals, f.passed = map[int][]arrival{}, b.wordArena.take(code.SetWords(len(f.body.Instrs)))
	b.goTo(start)
	for _, at := range order {
		f.passed.Add(at)
		if len(f.arrivals[at]) == 0 {
			continue
		}
		f.regs = b.merge(f.arrivals[at], f.flow.Live(at))
		if slices.Contains(loops, at) {
			b.startLoop(at)
		}
		b.straight(at)
	}
}

// blockOrder returns the starts of blocks in reverse postorder, and those that head loops.
func (f *frame) blockOrder(start int) (order, loops []int) {
	const unseen, open, closed = 0, 1, 2
	marks := make([]uint8, len(f.body.Instrs))
	var visit func(at int)
	visit = func(at int) {
		marks[at] = open
		end := at
		for !f.body.Instrs[end].Load().Ends() && !f.flow.Starts.Has(end+1) {
			end++
		}
		for _, next := range f.body.Successors(make([]int, 0, 2), end) {
			switch marks[next] {
			case unseen:
				visit(next)
			case open:
				loops = append(loops, next)
			}
		}
		marks[at], order = closed, append(order, at)
	}
	visit(start)
	slices.Reverse(order)
	return order, loops
}

func (b *builder) straight(at int) {
	for f := b.frame; !b.block.dead; at++ {
		b.moveTo(at)
		if b.request.Stress && at%3 == 0 {
			b.guard(b.ask(lucky, amd64.Equal, nil), Thrown)
		}
		if b.translate(&f.in); f.in.Op.Ends() {
			return
		}
		if f.flow.Starts.Has(at + 1) {
			b.goTo(at + 1)
			return
		}
	}
}

func (f *frame) moveTo(at int) { f.at, f.in, f.states = at, f.body.Read(at), [3]*state{} }

func (b *builder) newBlock(frequency float32) *block {
	made := &b.blockArena.take(1)[0]
	made.frequency, made.index, made.dead = frequency, -1, b.block != nil && b.block.dead
	made.values, made.preds, made.succs = b.listArena.take(4)[:0], b.edgeArena.take(2)[:0], b.edgeArena.take(2)[:0]
	return made
}

func (b *builder) add(o op, k kind, args ...*value) *value { return b.place(b.newValue(o, k, args...)) }

func (b *builder) place(v *value) *value {
	v.block = b.block
	b.block.values = append(b.block.values, v)
	return v
}

func connect(from, to *block) { from.succs, to.preds = append(from.succs, to), append(to.preds, from) }

func (b *builder) jump(from, to *block) {
	b.block = from
	b.add(opJump, void)
	connect(from, to)
}

// stop follows the end of a block.
func (b *builder) stop() {
	b.block = b.newBlock(0)
	b.block.dead = true
}

// arrive ends the present block for now.
func (b *builder) arrive(at []arrival, values ...*value) []arrival {
	if !b.block.dead {
		at = append(at, arrival{b.block, b.list(values...)})
		b.stop()
	}
	return at
}

// goTo goes on at an instruction of the same frame.
func (b *builder) goTo(at int) {
	head, isLoop := b.heads[at]
	switch {
	case b.block.dead:
	case isLoop:
		for reg, phi := range head.values {
			if phi != nil && phi.op == opPhi && phi.block == head.block {
				phi.args = append(phi.args, b.get(code.Reg(reg)))
			}
		}
		b.jump(b.block, head.block)
		b.stop()
	case b.passed.Has(at): // a loop with two ways in, of which only the other has been used
		b.moveTo(at)
		b.trap(Unreached)
	default:
		b.arrivals[at] = b.arrive(b.arrivals[at], b.regs...)
	}
}

// merge goes on where some blocks meet, and returns the values there that are live.
func (b *builder) merge(all []arrival, live code.Set) []*value {
	values := all[0].values
	if b.block = all[0].block; len(all) == 1 {
		return values
	}
	met := b.newBlock(0)
	for _, a := range all {
		met.frequency += a.block.frequency
		b.jump(a.block, met)
	}
	b.block = met
	for i, first := range values {
		switch {
		case !live.Has(i):
			values[i] = nil
		case slices.ContainsFunc(all, func(a arrival) bool { return a.values[i] != first }):
			phi := b.newPhi(len(all))
			phi.flags = nonNull
			for _, a := range all {
				phi.args, phi.flags = append(phi.args, a.values[i]), phi.flags&a.values[i].flags
			}
			values[i] = phi
		}
	}
	return values
}

// join is merge for blocks that each bring one result.
func (b *builder) join(all []arrival) *value {
	if len(all) == 0 {
		b.stop()
		return b.constant(0)
	}
	return b.merge(all, code.Set{1})[0]
}

func (b *builder) newPhi(room int) *value {
	phi := b.newValue(opPhi, narrow)
	phi.block, phi.args = b.block, b.listArena.take(room)[:0]
	b.block.phis = append(b.block.phis, phi)
	return phi
}

func (b *builder) startLoop(at int) {
	b.moveTo(at)
	head := b.newBlock(b.block.frequency * b.turns(at))
	head.repeats = true
	if !b.request.Wary && !b.method.IsDoubted() {
		head.entry = b.stateFor(resuming)
	}
	b.jump(b.block, head)
	b.block = head
	for reg := range b.flow.Live(at).All() {
		if b.flow.Written.Has(reg) {
			phi := b.newPhi(2)
			phi.args, b.regs[reg] = append(phi.args, b.get(code.Reg(reg))), phi
		}
	}
	if b.heads == nil {
		b.heads = map[int]arrival{}
	}
	b.heads[at] = arrival{head, b.list(b.regs...)}
}

// turns estimates how often a loop goes round each time that it is entered.
func (f *frame) turns(head int) float32 {
	const usual, most = 8, 1000
	end := head
	for !f.body.Instrs[end].Load().Ends() {
		end++
	}
	first := f.body.Read(end)
	if !first.Op.Branches() {
		return usual
	}
	all := float32(first.Counts[code.Taken]) + float32(first.Counts[code.NotTaken])
	entries := all
	for i := end; i < len(f.body.Instrs); i++ {
		if op := f.body.Instrs[i].Load(); (op == code.Loop || op == code.AddLoop) && f.body.Target(i) == head {
			entries -= float32(f.body.Read(i).Counts[code.Taken])
		}
	}
	return min(max(all/max(entries, 1), 1), most)
}

// get returns zero for a register that holds nothing, which by code.live is then never used.
func (b *builder) get(r code.Reg) *value {
	if b.regs[r] == nil {
		return b.constant(0)
	}
	return b.regs[r]
}

// A purpose says which registers a state has.
type purpose int

const (
	resuming  purpose = iota // all that the instruction needs to run again
	returning                // those that are needed once the call has returned or thrown
	throwing                 // those that are needed if it throws
)

func (b *builder) stateFor(p purpose) *state { return b.stateOf(b.frame, p) }

func (b *builder) stateOf(f *frame, p purpose) *state {
	if f == nil {
		return nil
	}
	if f.states[p] != nil {
		return f.states[p]
	}
	s := &b.stateArena.take(1)[0]
	live := code.Set(b.wordArena.take(code.SetWords(f.body.Registers)))
	switch p {
	case resuming:
		live.Include(f.flow.Live(f.at))
	case returning:
		live.Include(f.flow.Live(f.at + 1))
		if f.body.Returns(f.at) {
			live.Remove(int(f.in.A))
		}
	}
	covered := p != resuming && f.flow.Caught(live, f.at)
	callers := returning // a handler's frame goes on to return to them
	if p == throwing && !covered {
		callers = throwing
	}
	s.scope, s.at, s.caller = f.scope, f.at, b.stateOf(f.caller, callers)
	s.catches = covered || f.body.Synchronized || s.caller != nil && s.caller.catches
	n := live.Len()
	s.regs, s.values = b.regArena.take(n)[:0], b.listArena.take(n)[:0]
	for reg := range live.All() {
		if v := f.regs[reg]; v != nil && !v.is(0) {
			s.regs, s.values = append(s.regs, code.Reg(reg)), append(s.values, v)
		}
	}
	f.states[p] = s
	return s
}

// trap leaves the present instruction to the interpreter.
func (b *builder) trap(why Reason) {
	v := b.add(opTrap, void)
	v.state, v.why = b.stateFor(resuming), why
	b.stop()
}

// safepoint adds a value during which objects may move, and an exception may come.
func (b *builder) safepoint(o op, k kind, args ...*value) *value {
	v := b.add(o, k, args...)
	v.state = b.stateFor(throwing)
	return v
}

// ask returns a question, for a guard or a branch to put in a block.
func (b *builder) ask(t test, cond amd64.Cond, class Class, args ...*value) *value {
	v := b.newValue(opTest, narrow, args...)
	if v.test, v.cond, v.class = t, cond, class; class != nil {
		b.uses(class)
	}
	b.simplifyTest(v)
	return v
}

func (b *builder) compare(cond amd64.Cond, x, y *value) *value {
	return b.ask(integers, cond, nil, x, y)
}

func (b *builder) guard(question *value, why Reason) {
	switch answer, known := decide(question); {
	case !known:
		question.op, question.kind, question.state, question.why = opGuard, void, b.stateFor(resuming), why
		b.place(question)
	case !answer:
		b.trap(why)
	}
}

// branch goes on where the answer is yes, and returns the block where it is no.
func (b *builder) branch(question *value, likelihood float32) (no *block) {
	from := b.block
	if answer, known := decide(question); known {
		if b.stop(); answer {
			from, b.block = b.block, from
		}
		return from
	}
	question.op, question.kind = opIf, void
	b.place(question)
	b.block, no = b.newBlock(from.frequency*likelihood), b.newBlock(from.frequency*(1-likelihood))
	connect(from, b.block)
	connect(from, no)
	return no
}

// needObject returns a register's value after a guard against null.
func (b *builder) needObject(v *value) *value {
	const reach = 4 // number finds the rest
	for at, i := b.block, 0; i < reach; at, i = at.preds[0], i+1 {
		if v.nonNullIn == at || v.has(nonNull) {
			return v
		}
		if len(at.preds) != 1 || at.repeats {
			break
		}
	}
	b.guard(b.compare(amd64.NotEqual, v, b.constant(0)), Thrown)
	if !v.isConst() {
		v.nonNullIn = b.block
	}
	return v
}

// known returns an object, or null, as a value.
func (b *builder) known(obj *Object) *value {
	if obj == nil {
		return b.constant(0)
	}
	v := b.objects[obj.Root]
	if v == nil {
		v = b.newValue(opObject, ref)
		if v.object, v.class, v.flags = obj, b.runtime.ClassOf(obj), nonNull; v.class != nil {
			v.flags |= exact
		}
		b.objects[obj.Root] = v
		b.uses(obj.Owner)
	}
	return v
}
