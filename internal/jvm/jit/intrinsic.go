package jit

import (
	"math"
	"strings"

	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// intrinsic returns the result of a method of the library that the compiler knows, or nil.
func (b *builder) intrinsic(m Method, args []*value) *value {
	name, descriptor := m.Declaration().Name, m.Declaration().Descriptor
	switch class := m.Holder().BootName(); class {
	case "java/lang/Object":
		if name == "getClass" {
			return b.classOf(args[0])
		}
	case "java/lang/Class":
		return b.reflect(name, args)
	case "java/lang/Thread":
		switch name {
		case "currentThread":
			v := b.add(opThread, ref)
			v.flags = nonNull
			return v
		case "onSpinWait":
			return b.fence(2)
		}
	case "java/lang/ref/Reference":
		if name == "reachabilityFence" {
			b.add(opKeep, void, args...)
			return b.constant(0)
		}
	case "java/lang/Float", "java/lang/Double":
		if strings.Contains(name, "ToRaw") || strings.Contains(name, "BitsTo") {
			return args[0]
		}
	case "java/lang/Integer", "java/lang/Long":
		if opcode, ok := bitCounts[name]; ok {
			v := b.add(opCount, narrow, args...)
			v.k, v.cell = int64(opcode), descriptor[1]
			return v
		}
	case "java/lang/Math", "java/lang/StrictMath":
		return b.math(name, descriptor, args)
	case "java/lang/invoke/MethodHandle":
		return b.linkTo(m, args)
	case "java/lang/invoke/MethodHandleImpl":
		if name == "isCompileConstant" {
			return b.constant(0)
		}
	case "jdk/internal/misc/Unsafe":
		return b.unsafe(m, args)
	}
	return nil
}

var bitCounts = map[string]amd64.Opcode{
	"bitCount": amd64.OnesCount, "numberOfLeadingZeros": amd64.LeadingZeros, "numberOfTrailingZeros": amd64.TrailingZeros,
}

func (b *builder) fence(k int64) *value {
	b.add(opFence, void).k = k
	return b.constant(0)
}

func (b *builder) classOf(obj *value) *value {
	if class := obj.exactClass(); class != nil {
		return b.known(class.MirrorObject())
	}
	v := b.add(opMirror, ref, obj)
	v.flags = nonNull
	return v
}

func (b *builder) reflect(name string, args []*value) *value {
	if name != "isInstance" || args[0].op != opObject {
		return nil
	}
	class := b.runtime.Mirrored(args[0].object)
	if class == nil {
		return nil
	}
	return b.answer(b.ask(instance, amd64.Equal, class, args[1]))
}

func (b *builder) math(name, descriptor string, args []*value) *value {
	switch k := kindOf(descriptor[1]); {
	case name == "sqrt":
		return b.floating(amd64.Sqrt, double, args...)
	case name == "rint" || name == "floor" || name == "ceil":
		v := b.add(opRound, double, args...)
		v.k = int64(strings.IndexByte("rfc", name[0]))
		return v
	case name == "abs" && k == double:
		return b.binary(opAnd, long, args[0], b.constant(math.MaxInt64))
	case name == "min" && !k.isVector():
		return b.binary(opMin, k, args[0], args[1])
	case name == "max" && !k.isVector():
		return b.binary(opMax, k, args[0], args[1])
	}
	return nil
}

// field returns a reference that a method handle or its form holds.
func (b *builder) field(obj *value, offset int32) *value {
	if v := b.constantAt(obj, int64(offset), 'L'); v != nil {
		return v
	}
	return b.access(opLoad, 'L', int64(offset), obj)
}

// linkTo is for the methods that the code of method handles ends in.
func (b *builder) linkTo(m Method, args []*value) *value {
	name := m.Declaration().Name
	var member *value
	switch passed := args; {
	case name == "invokeBasic":
		member = b.field(b.field(args[0], b.machine.HandleForm), b.machine.FormEntry)
	case !strings.HasPrefix(name, "linkTo") || name == "linkToNative":
		return nil
	case name != "linkToStatic" && args[len(args)-1].op != opObject:
		return nil
	default:
		member, args = passed[len(passed)-1], passed[:len(passed)-1]
	}
	var target Method
	if member.op == opObject {
		target = b.runtime.Target(member.object)
	}
	switch {
	case target == nil && (name == "invokeBasic" || name == "linkToStatic"):
		return b.call(m, byAddress, append(b.list(args...), b.access(opLoad, 'J', int64(b.machine.MemberTarget), member)))
	case target == nil || len(paramKinds(nil, target)) != len(args):
		return nil
	case isStatic(target):
		return b.invoke(target, args)
	}
	// The linker has no frame, so it must throw for itself what the caller's instruction would not.
	b.needObject(args[0])
	if index, bucket := target.Dispatch(); name == "linkToSpecial" || index < 0 && bucket < 0 {
		return b.invoke(target, args)
	}
	return b.dispatch(target, args, code.Profile{})
}

var unsafeCells = []struct {
	name string
	cell cell
}{{"Reference", 'L'}, {"Int", 'I'}, {"Long", 'J'}, {"Byte", 'B'}, {"Boolean", 'Z'}, {"Short", 'S'}, {"Char", 'C'}, {"Float", 'F'}, {"Double", 'D'}}

// unsafe is for the accesses whose names are a verb, a type and an ordering.
func (b *builder) unsafe(m Method, args []*value) *value {
	name, descriptor := m.Declaration().Name, m.Declaration().Descriptor
	switch name {
	case "fullFence":
		return b.fence(1)
	case "loadFence", "storeFence", "storeStoreFence":
		return b.fence(0)
	case "allocateInstance":
		if args[1].op == opObject {
			if class := b.runtime.Mirrored(args[1].object); class != nil && class.Facts().Instantiable {
				return b.allocate(class)
			}
		}
	}
	if !strings.HasPrefix(descriptor, "(Ljava/lang/Object;J") {
		return nil
	}
	for _, c := range unsafeCells {
		verb, ordering, found := strings.Cut(name, c.name)
		swaps := (verb == "compareAndSet" || verb == "weakCompareAndSet" || verb == "compareAndExchange") && strings.IndexByte("LIJ", c.cell) >= 0
		switch {
		case !found:
		case verb == "get" && len(args) == 3:
			return b.unsafeAccess(m, opLoad, c.cell, args)
		case verb == "put" && len(args) == 4:
			result := b.unsafeAccess(m, opStore, c.cell, args)
			if ordering == "Volatile" {
				b.fence(1)
			}
			return result
		case swaps && len(args) == 5:
			return b.unsafeAccess(m, opSwap, c.cell, args)
		}
	}
	return nil
}

// unsafeAccess leaves two cases to the method: the referent of a Reference, and a static field.
func (b *builder) unsafeAccess(m Method, o op, c cell, args []*value) *value {
	const usually = 0.999
	obj, offset := args[1], args[2]
	var results, declined []arrival
	access := func(flags uint8, args []*value) {
		result := b.access(o, c, 0, args...)
		if result.flags |= unsafely | flags; flags == outside {
			result.state, result.why = b.stateFor(resuming), Thrown
		}
		switch {
		case o == opStore:
			result = b.constant(0)
		case o == opSwap && !strings.Contains(m.Declaration().Name, "Exchange"):
			result.kind, result.flags = narrow, result.flags|succeeds
		}
		results = b.arrive(results, result)
	}
	need := func(question *value) {
		other := b.branch(question, usually)
		b.block, other = other, b.block
		declined = b.arrive(declined, b.constant(0))
		b.block = other
	}
	inHeap := b.compare(amd64.NotEqual, obj, b.constant(0))
	inInstance := func() *value {
		return b.compare(amd64.Equal, b.binary(opAnd, long, offset, b.constant(b.machine.StaticBit)), b.constant(0))
	}
	if c == 'L' {
		need(inHeap)
		need(inInstance())
		if class := obj.exactClass(); (!offset.isConst() || offset.is(int64(b.machine.Referent))) && (class == nil || class.Facts().Reference) {
			need(b.isPlain(obj, b.machine.Strength))
		}
		access(0, args[1:])
	} else {
		elsewhere := b.branch(inHeap, 0.9)
		need(inInstance())
		access(0, args[1:])
		b.block = elsewhere
		access(outside, args[2:])
	}
	b.join(declined)
	return b.join(b.arrive(results, b.call(m, directly, args)))
}
