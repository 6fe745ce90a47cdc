package jit

import (
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// How an opCall finds its target.
const (
	directly = iota
	byReceiver
	byShortcut
	byAddress // the last argument is the method
)

func isStatic(m Method) bool { return m.Declaration().Flags.Has(classfile.Static) }

func (b *builder) translateCall(in *code.Instr, link Link) {
	kinds := paramKinds(make([]kind, 0, MaxArgs), link.Method)
	if len(kinds) >= MaxArgs {
		b.trap(Thrown)
		return
	}
	args, slot := b.listArena.take(len(kinds)), 0
	for i, k := range kinds {
		args[i] = b.get(in.Argument(slot))
		slot += k.slots()
	}
	if link.Object != nil {
		args[len(args)-1] = b.known(link.Object)
	}
	var result *value
	switch in.Op {
	case code.CallStatic, code.CallLinked:
		result = b.invoke(link.Method, args)
	case code.CallDirect:
		args[0] = b.refine(b.needObject(args[0]), nil)
		result = b.invoke(link.Method, args)
	default:
		result = b.dispatch(link.Method, args, in.Profile)
	}
	if b.body.Returns(b.at) {
		b.regs[in.A] = result
	}
}

// refine returns an object with what is now known of it: that it is not null, and has a class
// unless that is nil.
func (b *builder) refine(obj *value, class Class) *value {
	if obj.isConst() || obj.has(exact) || class == nil && obj.has(nonNull) {
		return obj
	}
	v := b.newValue(opPhi, ref)
	if v.same, v.flags = obj, nonNull; class != nil {
		v.class, v.flags = class, nonNull|exact
	}
	return v
}

// dispatch calls whichever method the receiver has for a declared one.
func (b *builder) dispatch(declared Method, args []*value, profile code.Profile) *value {
	receiver := b.needObject(args[0])
	with := func(class Class) []*value {
		refined := b.list(args...)
		refined[0] = b.refine(receiver, class)
		return refined
	}
	if class := receiver.exactClass(); class != nil {
		if m := class.Choose(declared); m != nil {
			return b.invoke(m, args)
		}
	}
	if index, _ := declared.Dispatch(); index >= 0 && !declared.IsOverridden() && !declared.Declaration().Flags.Has(classfile.Abstract) {
		b.code.Assumes = append(b.code.Assumes, declared)
		b.guard(b.ask(assumed, amd64.Equal, nil, receiver), Unreached)
		return b.invoke(declared, with(nil))
	}

	calls, misses := float32(profile.Counts[code.Calls]), float32(profile.Counts[code.Misses])
	var classes []Class
	complete := misses == 0 && !b.request.Wary
	for _, layout := range profile.Receivers {
		if layout == 0 || misses > calls/3 {
			continue
		}
		if class := b.runtime.ClassWith(uint32(layout)); class != nil && class.Choose(declared) != nil {
			classes = append(classes, class)
		} else {
			complete = false
		}
	}
	var results []arrival
	for i, class := range classes {
		question, last := b.ask(exactly, amd64.Equal, class, receiver), i == len(classes)-1
		if last && complete {
			b.guard(question, Unreached)
			return b.join(b.arrive(results, b.invoke(class.Choose(declared), with(class))))
		}
		likelihood := float32(0.5)
		if last {
			likelihood = 1 - (misses+0.5)/(calls+1)
		}
		other := b.branch(question, likelihood)
		results = b.arrive(results, b.invoke(class.Choose(declared), with(class)))
		b.block = other
	}
	return b.join(b.arrive(results, b.call(declared, byReceiver, args)))
}

// call returns zero for the result of a method that has none.
func (b *builder) call(m Method, how int64, args []*value) *value {
	v := b.safepoint(opCall, resultKind(m), args...)
	v.method, v.k = m, how
	b.uses(m.Holder())
	if v.kind == void {
		return b.constant(0)
	}
	return v
}

// invoke calls exactly one method.
func (b *builder) invoke(m Method, args []*value) *value {
	if b.block.dead {
		return b.constant(0)
	}
	if v := b.intrinsic(m, args); v != nil {
		return v
	}
	if b.cache.shortcutFor(m) != 0 {
		return b.call(m, byShortcut, args)
	}
	if !b.shouldInline(m, args) {
		return b.call(m, directly, args)
	}
	b.inlined += len(m.Body().Instrs)
	frequency := b.block.frequency
	b.enter(m)
	b.pass(args)
	b.run(0)
	returns := b.returns
	b.frame = b.caller
	result := b.join(returns)
	b.block.frequency = frequency // estimates drift, most of all in loops
	return result
}

// Limits on inlining. Sizes are in the interpreter's instructions.
const (
	tinySize     = 8   // about as much as the call itself
	smallSize    = 30  // unless the call is rare
	hotSize      = 110 // if it is made at most calls of the method
	inlineBudget = 700
	forcedBudget = 2500
	bigCode      = 1800 // bytes, of a method that has been compiled with its own callees
	usualDepth   = 9
	// MostDepth bounds the scopes in a frame. It is also the least size of one that locks: see [Frame.Key].
	MostDepth = 32
)

func (b *builder) shouldInline(m Method, args []*value) bool {
	if m.Body() == nil || m.Advice() == Never || !fits(m) {
		return false
	}
	size, depth, recursions := len(m.Body().Instrs), b.code.Scopes[b.scope].depth+1, 0
	for f := b.frame; f != nil; f = f.caller {
		if f.method == m {
			recursions++
		}
	}
	switch frequency := b.block.frequency; {
	case depth >= MostDepth || b.inlined > forcedBudget:
		return false
	case m.Advice() == Always:
		// A method handle's code is worth nothing without the handle.
		return !m.Holder().Facts().Mortal || len(args) > 0 && (args[0].op == opObject || args[len(args)-1].op == opObject)
	case recursions > 1 || m.Holder().IsThrowable():
		return false
	case size <= tinySize:
		return frequency > 0.002 && recursions == 0
	case b.inlined+size > inlineBudget || depth > usualDepth || m.CodeSize() > bigCode:
		return false
	case size <= smallSize:
		return frequency > 0.05
	default:
		return size <= hotSize && frequency > 0.4
	}
}
