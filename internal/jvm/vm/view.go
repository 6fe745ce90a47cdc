package vm

import (
	"unsafe"

	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit"
)

// These are what the compiler sees of the VM. Their methods are for its goroutine, which is outside the
// heap.
type (
	methodView  Method
	classView   Class
	runtimeView compiler
)

func viewOf(m *Method) jit.Method {
	if m == nil {
		return nil
	}
	return (*methodView)(m)
}

func viewOfClass(c *Class) jit.Class {
	if c == nil {
		return nil
	}
	return (*classView)(c)
}

func methodOf(m jit.Method) *Method { return (*Method)(m.(*methodView)) }
func classOf(c jit.Class) *Class    { return (*Class)(c.(*classView)) }

func (m *methodView) Declaration() *classfile.Member { return m.Member }
func (m *methodView) Holder() jit.Class              { return viewOfClass(m.Class) }
func (m *methodView) Address() uintptr               { return uintptr(unsafe.Pointer(m)) }
func (m *methodView) IsOverridden() bool             { return m.overridden.Load() }
func (m *methodView) IsDoubted() bool                { return m.prepared.Load().history.doubted.Load() }

func (m *methodView) Body() *code.Body {
	if p := m.prepared.Load(); p != nil {
		return p.body
	}
	return nil
}

func (m *methodView) CodeSize() int {
	if code := m.prepared.Load().history.code.Load(); code != nil {
		return code.Size()
	}
	return 0
}

func (m *methodView) Dispatch() (index, bucket int32) {
	if method := (*Method)(m); method.IsVirtual() {
		return m.index, int32(uintptr(unsafe.Pointer(m.Class.bucket(method))) - uintptr(unsafe.Pointer(m.Class)))
	}
	return -1, -1
}

func (m *methodView) Advice() jit.Advice {
	switch method := (*Method)(m); {
	case method.isPrivileged(), method.Annotated("Ljdk/internal/vm/annotation/DontInline;"):
		return jit.Never
	case method.Annotated("Ljdk/internal/vm/annotation/ForceInline;"):
		return jit.Always
	}
	return jit.NoAdvice
}

// resolution returns that of the entry in the constant pool that an instruction names, or nil.
func (m *Method) resolution(at int) *resolution {
	return m.Class.resolved[m.prepared.Load().body.Sites[at].Index].Load()
}

func (m *methodView) Link(at int, in *code.Instr) (link jit.Link) {
	method := (*Method)(m)
	switch op := in.Op; {
	case op == code.LoadRoot:
		link.Object = &jit.Object{Root: operand[Ref](in).get(), Owner: m.Holder()}
		if r := method.resolution(at); r.class != nil {
			link.Object.Owner = viewOfClass(r.class)
		}
	case code.Allocate <= op && op <= code.Is:
		link.Class = viewOfClass(operand[Class](in).get())
	case op == code.NewMultiArray:
		if r := method.resolution(at); r != nil {
			link.Class = viewOfClass(r.class)
		}
	case op == code.CallVirtual:
		link.Method = viewOf(method.resolution(at).method)
	case code.CallStatic <= op && op <= code.CallInterface:
		link.Method = viewOf(operand[Method](in).get())
	case op == code.CallLinked:
		site := operand[callSite](in).get()
		if link.Method = viewOf(site.target); classfile.ParamSlots(site.target.Descriptor) > int(site.slots) {
			link.Object = &jit.Object{Root: site.appendix, Owner: m.Holder()}
		}
	case code.GetByte <= op && op <= code.PutStaticRef, op == code.ReadField, op == code.WriteField:
		return method.linkField(at, in)
	}
	return link
}

func (m *Method) linkField(at int, in *code.Instr) jit.Link {
	f := m.resolution(at).field
	if f == nil { // the instruction stands for a call of a getter
		kind := kindOf(classfile.Result(m.resolution(at).method.Descriptor))
		if in.Op != code.GetRef && in.Op != code.Get64 && kind != 'F' {
			kind = "BCSI"[in.Op-code.GetByte]
		}
		return jit.Link{Offset: in.K + headerSize, Kind: kind}
	}
	link := jit.Link{
		Offset: int32(f.Offset), Kind: f.Kind(), Volatile: f.Flags.Has(classfile.Volatile),
		Referent: f.Name == "referent" && viewOfClass(f.Class).BootName() == "java/lang/ref/Reference",
	}
	if f.IsStatic() {
		link.Object = &jit.Object{Root: f.Class.statics, Owner: viewOfClass(f.Class), Statics: true}
	}
	return link
}

func (c *classView) Facts() jit.ClassFacts {
	class := (*Class)(c)
	element := class.element()
	facts := jit.ClassFacts{
		Address: uintptr(unsafe.Pointer(c)), Place: int32(c.place), Primary: c.place < primaries, Mortal: c.own != nil,
		Leaf:        c.layout != nil && (element.Primitive != 0 || element.Flags.Has(classfile.Final)),
		Root:        c.Super == nil && c.Primitive == 0,
		Finalizable: c.finalizable, Reference: c.strength != 0,
	}
	if c.layout != nil {
		facts.Instantiable = class.IsInitialized() && !c.Flags.Has(classfile.Abstract) && c.Name != "java/lang/Class"
		facts.Layout = uint32(c.layout.ID())
	}
	return facts
}

func (c *classView) IsThrowable() bool {
	for class := (*Class)(c); class != nil; class = class.Super {
		if class.Name == "java/lang/Throwable" {
			return true
		}
	}
	return false
}

func (c *classView) BootName() string {
	if c.trusted && c.Module.Name == "java.base" {
		return c.Name
	}
	return ""
}

func (c *classView) Allocation() inspect.Allocation { return inspect.AllocationOf(c.layout) }
func (c *classView) IsSubtype(of jit.Class) bool    { return (*Class)(c).Is(classOf(of)) }
func (c *classView) Element() jit.Class             { return viewOfClass(c.Component) }
func (c *classView) MirrorObject() *jit.Object      { return &jit.Object{Root: c.mirror, Owner: c} }

func (c *classView) Choose(declared jit.Method) jit.Method {
	class, m := (*Class)(c), methodOf(declared)
	switch {
	case !class.Is(m.Class):
		return nil
	case !m.IsVirtual():
		return declared
	case m.index >= 0:
		return viewOf(class.vtable[m.index])
	}
	chosen, rival := class.implementation(m)
	if rival != nil || chosen.Flags.Has(classfile.Abstract) || !chosen.Flags.Has(classfile.Public) {
		return nil
	}
	return viewOf(chosen)
}

func (r *runtimeView) observe(f func(*Thread)) { (*compiler)(r).observe(f) }

func (r *runtimeView) ClassWith(layout uint32) (found jit.Class) {
	r.observe(func(*Thread) {
		r.vm.mu.Lock()
		defer r.vm.mu.Unlock()
		// The id may be of a class's statics, or by now that of a class which is still being defined.
		if c := r.vm.classWith(layoutID(layout)); c != nil && c.linked.Load() && c.layout != nil && c.layout.ID() == layoutID(layout) {
			found = viewOfClass(c)
		}
	})
	return found
}

// look passes f an object, unless that has died with its owner.
func (r *runtimeView) look(obj *jit.Object, f func(*Thread, Ref)) {
	r.observe(func(t *Thread) {
		if *obj.Root != nil {
			f(t, *obj.Root)
		}
	})
}

func (r *runtimeView) ClassOf(obj *jit.Object) (class jit.Class) {
	r.look(obj, func(t *Thread, ref Ref) { class = viewOfClass(t.ClassOf(ref)) })
	return class
}

func (r *runtimeView) Target(member *jit.Object) (m jit.Method) {
	r.look(member, func(t *Thread, ref Ref) {
		if t.ClassOf(ref).Name == "java/lang/invoke/MemberName" {
			m = viewOf(r.vm.Target(ref))
		}
	})
	return m
}

func (r *runtimeView) Mirrored(mirror *jit.Object) (class jit.Class) {
	r.look(mirror, func(t *Thread, ref Ref) {
		if t.ClassOf(ref) == r.vm.ClassClass {
			class = viewOfClass(r.vm.Mirrored(ref))
		}
	})
	return class
}
