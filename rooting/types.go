package rooting

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

const apiPath = "github.com/tenure-gc/tenure"

// isAPI reports whether t is one of the named types of Tenure's package.
func isAPI(t types.Type, names ...string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && inAPI(named.Obj()) && slices.Contains(names, named.Obj().Name())
}

func inAPI(obj types.Object) bool { return obj.Pkg() != nil && obj.Pkg().Path() == apiPath }

// has reports whether t, or something that it holds by value, matches.
func has(t types.Type, match func(types.Type) bool) bool {
	if match(t) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if has(field.Type(), match) {
				return true
			}
		}
	case *types.Array:
		return has(t.Elem(), match)
	}
	return false
}

// pointee returns what a pointer points at or a slice is made of, and otherwise nil.
func pointee(t types.Type) types.Type {
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return t.Elem()
	case *types.Slice:
		return t.Elem()
	}
	return nil
}

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

// isGeneric reports whether t is written in terms of a type parameter.
func isGeneric(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), isGeneric)
	case *types.Signature:
		return takes(t, isGeneric) || t.Results().Len() > 0 && isGeneric(t.Results().At(0).Type())
	case interface{ Elem() types.Type }:
		return isGeneric(t.Elem())
	}
	return isTypeParam(t)
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// The API marks its types for reflection with empty fields, which serve here too.

func isValue(t types.Type) bool { return isAPI(t, "Value") }

// livesInHeap reports whether a t works only inside the heap.
func livesInHeap(t types.Type) bool {
	return has(t, func(t types.Type) bool { return isAPI(t, "refersTo", "traced", "whole", "Standalone") })
}

func holdsHandle(t types.Type) bool {
	return has(t, func(t types.Type) bool { return isAPI(t, "local") })
}

// fitsHeap reports whether a t could lie in the heap.
func fitsHeap(t types.Type) bool {
	return !has(t, func(t types.Type) bool {
		switch u := t.Underlying().(type) {
		case *types.Basic:
			return u.Info()&(types.IsNumeric|types.IsBoolean) == 0
		case *types.Struct, *types.Array:
			return isValue(t)
		}
		return !isTypeParam(t)
	})
}

// mayPointIn reports whether a t could point into the heap. Whether a *int or a
// []byte does depends on where it came from.
func mayPointIn(t types.Type) bool {
	if elem := pointee(t); elem != nil {
		return fitsHeap(elem)
	}
	return isValue(t) || t.Underlying() == types.Typ[types.UnsafePointer]
}

// isReference reports whether the type alone says that a t points into the heap.
func isReference(t types.Type) bool {
	elem := pointee(t)
	return isValue(t) || elem != nil && livesInHeap(elem) && fitsHeap(elem)
}

// pointsIn reports whether a t is such a reference, or holds one by value.
func pointsIn(t types.Type) bool { return has(t, isReference) }

// pointsToGo reports whether a t stands for Go memory, which may in turn hold
// pointers into the heap.
func pointsToGo(t types.Type) bool {
	_, isMap := t.Underlying().(*types.Map)
	return isMap || pointee(t) != nil && !mayPointIn(t)
}

// contents returns the type of the memory that a pointer, slice or map stands for.
func contents(t types.Type) types.Type {
	if m, ok := t.Underlying().(*types.Map); ok {
		return types.NewStruct([]*types.Var{types.NewField(0, nil, "key", m.Key(), false), types.NewField(0, nil, "value", m.Elem(), false)}, nil)
	}
	return pointee(t)
}

// leadsTo reports whether something that matches lies so many pointers from a t.
func leadsTo(t types.Type, hops int, match func(types.Type) bool) bool {
	if hops == 0 {
		return has(t, match)
	}
	return has(t, func(t types.Type) bool { return pointsToGo(t) && leadsTo(contents(t), hops-1, match) })
}

func isMutator(t types.Type) bool {
	p, ok := t.Underlying().(*types.Pointer)
	return ok && isAPI(p.Elem(), "Mutator")
}

// takes reports whether the receiver or some parameter matches.
func takes(sig *types.Signature, match func(types.Type) bool) bool {
	return slices.ContainsFunc(paramsOf(sig), func(p *types.Var) bool { return match(p.Type()) })
}

// givesMutator reports whether a function that gets a t can get at a mutator.
func givesMutator(t types.Type) bool { return has(t, isMutator) || leadsTo(t, 1, isMutator) }

// funcName returns a name such as "Layout.New", without the package.
func funcName(fn *types.Func) string {
	recv := fn.Signature().Recv()
	if recv == nil {
		return fn.Name()
	}
	t := recv.Type()
	if p, ok := t.(*types.Pointer); ok {
		t = p.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Name() + "." + fn.Name()
	}
	return fn.Name()
}

// shortName is funcName with the name of the package before it.
func shortName(fn *types.Func) string { return fn.Pkg().Name() + "." + funcName(fn) }

// fullName is funcName with the path of the package before it.
func fullName(fn *types.Func) string {
	if fn.Pkg() == nil {
		return funcName(fn)
	}
	return fn.Pkg().Path() + "." + funcName(fn)
}

// startsObject reports whether a field is a struct at the very start of another. Its
// address is then that of the whole, and serves as well.
func startsObject(addr *ssa.FieldAddr) bool {
	field := fieldOf(addr)
	if field == nil || isAPI(field.Type(), "Slot", "ValueField") {
		return false
	}
	for i := range addr.Field {
		before, ok := pointee(addr.X.Type()).Underlying().(*types.Struct).Field(i).Type().Underlying().(*types.Struct)
		if !ok || has(before, func(t types.Type) bool { return !isStruct(t) }) {
			return false
		}
	}
	return isStruct(field.Type())
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

func isInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}

// A string points into the heap only if package unsafe made it of a view.
func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}
