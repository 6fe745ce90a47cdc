package vm

import (
	"slices"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// The library links method handles and call sites itself, to static methods that it
// generates. The VM asks it to, and supplies the five methods that those end in.

const (
	handleNatives = "java/lang/invoke/MethodHandleNatives"
	objectType    = "Ljava/lang/Object;"
	classType     = "Ljava/lang/Class;"
	stringType    = "Ljava/lang/String;"
	memberType    = "Ljava/lang/invoke/MemberName;"
)

// A callSite is a linked invokedynamic, or a call of a signature polymorphic method.
type callSite struct {
	target   *Method
	appendix *Ref     // one more argument, unless it is null
	slots    code.Reg // of the others
	failure  *Ref     // thrown instead
}

// Target returns the method that a resolved MemberName stands for.
func (vm *VM) Target(member Ref) *Method { return at[bare[Method]](member, vm.memberTarget).get() }

// SetTarget resolves a MemberName, whose clazz must keep the method's class alive.
func (vm *VM) SetTarget(member Ref, m *Method) { at[bare[Method]](member, vm.memberTarget).set(m) }

// polymorphic returns the signature polymorphic method of that name, or nil.
func (c *Class) polymorphic(name string) *Method {
	if c.Name != "java/lang/invoke/MethodHandle" && c.Name != "java/lang/invoke/VarHandle" {
		return nil
	}
	for i := range c.Methods {
		if m := &c.Methods[i]; m.Name == name && m.Flags.Has(classfile.Native) && m.Flags.Has(classfile.Varargs) {
			return m
		}
	}
	return nil
}

// redirects find the target of a call, given its first argument and its last.
var redirects = map[string]func(t *Thread, first, last Value) *Method{
	"invokeBasic": func(t *Thread, handle, _ Value) *Method {
		return t.VM.Target(t.Reach(t.Reach(handle.Ref(), t.VM.handleForm), t.VM.formEntry))
	},
	"linkToStatic": func(t *Thread, _, member Value) *Method { return t.VM.Target(member.Ref()) },
	"linkToSpecial": func(t *Thread, receiver, member Value) *Method {
		if receiver == Null {
			t.ThrowNull()
		}
		return t.VM.Target(member.Ref())
	},
	"linkToVirtual":   linkToVirtual,
	"linkToInterface": linkToVirtual,
}

func linkToVirtual(t *Thread, receiver, member Value) *Method {
	if receiver == Null {
		t.ThrowNull()
	}
	return t.Select(t.ClassOf(receiver.Ref()), t.VM.Target(member.Ref()))
}

// intrinsic returns one of the redirects as a method with a descriptor.
func (vm *VM) intrinsic(declared *Method, descriptor string) *Method {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	m := vm.intrinsics[signature{declared.Name, descriptor}]
	if m == nil {
		member := &classfile.Member{Flags: declared.Flags &^ classfile.Varargs, Name: declared.Name, Descriptor: strings.Clone(descriptor)}
		m = &Method{Member: member, Class: declared.Class, index: -1}
		p, redirect := newPrepared(m), redirects[m.Name]
		p.redirect = func(t *Thread, args regs) *Method { return redirect(t, args.get(0), args.get(code.Reg(p.slots-1))) }
		m.prepared.Store(p)
		vm.compiler.adopt(m)
		vm.intrinsics[signature{m.Name, m.Descriptor}] = m
	}
	return m
}

// MethodType returns the MethodType for a descriptor in the code of c.
func (t *Thread) MethodType(c *Class, descriptor string) Ref {
	result := t.TypeOf(c, classfile.Result(descriptor))
	params := t.Mirrors(t.ParamTypes(c, descriptor))
	return t.CallStatic(handleNatives, "findMethodHandleType", "("+classType+"["+classType+")Ljava/lang/invoke/MethodType;",
		Object(result.Mirror()), Object(params)).Ref()
}

// nameAndType returns handles for a name, and for a MethodType or a Class.
func (t *Thread) nameAndType(c *Class, name, descriptor string) (_, _ tenure.Handle[tenure.Object]) {
	kept := tenure.Keep(t.M, t.Symbol(name))
	if descriptor[0] == '(' {
		return kept, tenure.Keep(t.M, t.MethodType(c, descriptor))
	}
	return kept, tenure.Keep(t.M, t.TypeOf(c, descriptor).Mirror())
}

func (t *Thread) methodHandle(c *Class, index classfile.Index) Ref {
	kind, member := c.File.Pool.MethodHandle(index)
	ref := c.File.Pool.Ref(member)
	class := t.ResolveClass(c, ref.ClassIndex)
	name, typ := t.nameAndType(c, ref.Name, ref.Descriptor)
	return t.CallStatic(handleNatives, "linkMethodHandleConstant",
		"("+classType+"I"+classType+stringType+objectType+")Ljava/lang/invoke/MethodHandle;",
		Object(c.Mirror()), Value(kind), Object(class.Mirror()), Object(name.Get()), Object(typ.Get())).Ref()
}

// bootstrap returns what the library needs to call the bootstrap method of an entry.
func (t *Thread) bootstrap(c *Class, index classfile.Index) []Value {
	pool := &c.File.Pool
	which, entryName, descriptor := pool.Dynamic(index)
	recipe := c.File.Bootstraps[which]
	method := tenure.Keep(t.M, t.Constant(c, recipe.Method).Ref())
	name, typ := t.nameAndType(c, entryName, descriptor)
	args := t.ArrayOf(t.VM.ObjectClass, len(recipe.Arguments), func(i int) Ref {
		return t.Box(t.Constant(c, recipe.Arguments[i]), constantKind(pool, recipe.Arguments[i]))
	})
	all := []Value{Object(c.Mirror()), Object(method.Get()), Object(name.Get()), Object(typ.Get()), Object(args)}
	if t.VM.Release.LinksWithIndex {
		return slices.Insert(all, 1, Value(index))
	}
	return all
}

// bootstrapArgs spells the types of what [Thread.bootstrap] returns.
func (vm *VM) bootstrapArgs() string {
	if vm.Release.LinksWithIndex {
		return objectType + "I" + objectType + objectType + objectType + objectType
	}
	return objectType + objectType + objectType + objectType + objectType
}

func (t *Thread) dynamicConstant(c *Class, index classfile.Index) Ref {
	// A constant that is its own argument must overflow Java's stack before Go's.
	fp := t.free()
	t.need(fp, upcallCost*regSize+stackReserve)
	t.push(nil, nil, fp)
	defer func(top bare[frame]) { t.top = top }(t.top + frameSize)
	return t.CallStatic(handleNatives, "linkDynamicConstant", "("+t.VM.bootstrapArgs()+")"+objectType, t.bootstrap(c, index)...).Ref()
}

// linkSite calls a method of the library that returns a target and an appendix.
func (t *Thread) linkSite(c *Class, name, params string, slots int, args func() []Value) *callSite {
	return tenure.Scope(t.M, func() *callSite {
		appendix := tenure.Keep(t.M, t.NewArray(t.ArrayClass(t.VM.ObjectClass), 1))
		all := args()
		member := t.CallStatic(handleNatives, name, "("+params+"["+objectType+")"+memberType, append(all, Object(appendix.Get()))...)
		site := &callSite{target: t.VM.Target(member.Ref()), slots: code.Reg(slots)}
		t.constant(c, member.Ref())
		site.appendix = t.constant(c, t.Element(appendix.Get(), 0))
		return site
	})
}

func (t *Thread) linkPolymorphic(c, class *Class, ref classfile.Ref) *callSite {
	const params = classType + "I" + classType + stringType + objectType
	return t.linkSite(c, "linkMethod", params, 1+classfile.ParamSlots(ref.Descriptor), func() []Value {
		name, typ := t.nameAndType(c, ref.Name, ref.Descriptor)
		return []Value{Object(c.Mirror()), Value(classfile.RefInvokeVirtual), Object(class.Mirror()), Object(name.Get()), Object(typ.Get())}
	})
}

// linkDynamic returns the first outcome of linking an invokedynamic, or throws it.
func (t *Thread) linkDynamic(c *Class, pc *code.Instr, index classfile.Index) *callSite {
	site := t.VM.settle(c, pc, nil)
	if site == nil {
		failure := t.tryLinking(c, func() {
			slots := classfile.ParamSlots(c.File.Pool.Descriptor(index))
			site = t.linkSite(c, "linkCallSite", t.VM.bootstrapArgs(), slots, func() []Value { return t.bootstrap(c, index) })
		})
		if failure != nil {
			site = &callSite{failure: failure}
		}
		site = t.VM.settle(c, pc, site)
	}
	if site.failure != nil {
		t.ThrowObject(*site.failure)
	}
	return site
}

func (vm *VM) settle(c *Class, pc *code.Instr, site *callSite) *callSite {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if c.sites == nil {
		c.sites = map[*code.Instr]*callSite{}
	}
	if c.sites[pc] == nil {
		c.sites[pc] = site
	}
	return c.sites[pc]
}

// IsPolymorphic reports whether m takes its signature from each call.
func (m *Method) IsPolymorphic() bool { return m.Class.polymorphic(m.Name) == m }
