package vm

import (
	"encoding/binary"
	"slices"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/jit"
)

type layoutID = tenure.LayoutID

// A constant is the contents of a field or an element that will not change. An object gets a root of its
// own, so that what the compiler has concluded stays true of it even if Unsafe changes the field.
type constant struct {
	bits   int64
	object *jit.Object
}

type constantKey struct {
	holder *Ref
	offset int64
}

func (r *runtimeView) Constant(obj *jit.Object, offset int64, kind byte) (bits int64, ref *jit.Object, ok bool) {
	owner, key := classOf(obj.Owner), constantKey{obj.Root, offset}
	found, ok := r.constants[owner][key]
	if ok {
		return found.bits, found.object, true
	}
	r.look(obj, func(t *Thread, holder Ref) {
		err := t.M.Try(func() error {
			found, ok = t.findConstant(obj, holder, tenure.Offset(offset), kind)
			return nil
		})
		ok = ok && err == nil
	})
	if ok {
		if r.constants[owner] == nil {
			r.constants[owner] = map[constantKey]constant{}
		}
		r.constants[owner][key] = found
	}
	return found.bits, found.object, ok
}

func (t *Thread) findConstant(obj *jit.Object, holder Ref, offset tenure.Offset, kind byte) (found constant, ok bool) {
	class, owner := t.ClassOf(holder), classOf(obj.Owner)
	var final, stable bool
	if class.IsArray() {
		// Code that no run reaches may ask about any offset, with any kind.
		final = offset == headerSize && kind == 'I'
		stable = obj.Stable && class.ElementOffset(0) <= offset && offset < class.ElementOffset(Length(holder)) &&
			fieldKinds[kind] == fieldKinds[class.Component.Kind()]
	} else {
		if obj.Statics {
			class = owner
		}
		f := class.fieldAt(offset, obj.Statics)
		if f == nil || fieldKinds[kind] != fieldKinds[f.Kind()] {
			return found, false
		}
		final = f.isTrulyFinal()
		stable = f.Class.privileged && f.Class.File.Annotated(f.Attributes, "Ljdk/internal/vm/annotation/Stable;") ||
			f.Name == "vmentry" && f.Class.Name == "java/lang/invoke/LambdaForm" // an earlier one stays right
	}
	if !final && !stable {
		return found, false
	}
	v := t.Load(holder, offset, kind)
	if v == 0 || kind != 'L' {
		return constant{bits: int64(v)}, v != 0 || final
	}
	if owner.own != nil {
		t.Keep(owner)
	}
	return constant{object: &jit.Object{Root: t.constant(owner, v.Ref()), Owner: obj.Owner, Stable: stable && !class.IsArray()}}, true
}

func (c *Class) fieldAt(offset tenure.Offset, static bool) *Field {
	for ; c != nil; c = c.Super {
		for i := range c.Fields {
			if f := &c.Fields[i]; f.Offset == offset && f.IsStatic() == static {
				return f
			}
		}
	}
	return nil
}

// isTrulyFinal leaves out the final fields that reflection or the VM may write.
func (f *Field) isTrulyFinal() bool {
	c := f.Class
	switch name := viewOfClass(c).BootName(); {
	case !f.Flags.Has(classfile.Final) || name == "java/lang/System" || name == "java/lang/invoke/CallSite":
		return false
	case f.IsStatic():
		return c.IsInitialized() && (c.File.Major >= classfile.Java9 || !f.mayBeAssigned())
	default:
		return c.Hidden || c.Super != nil && c.Super.Name == "java/lang/Record" && c.File.Attribute(c.File.Attributes, "Record") != nil ||
			packageOf(name) == "java/lang/invoke" || name == "java/lang/String" || boxes[f.Kind()] == c.Name
	}
}

// mayBeAssigned is for an old class, any method of which may write its final fields. It may take an operand
// for an instruction, which only costs a constant.
func (f *Field) mayBeAssigned() bool {
	file := f.Class.File
	return slices.ContainsFunc(file.Methods, func(m classfile.Member) bool {
		if m.Name == classfile.Initializer || m.Flags.Has(classfile.Native|classfile.Abstract) {
			return false
		}
		for body := file.Code(&m).Bytes; len(body) > 2; body = body[1:] {
			i := classfile.Index(binary.BigEndian.Uint16(body[1:]))
			if bytecode.Op(body[0]) == bytecode.Putstatic && file.Pool.Tag(i) == classfile.TagFieldref && file.Pool.Ref(i).Name == f.Name {
				return true
			}
		}
		return false
	})
}
