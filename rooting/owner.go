package rooting

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An owner says whose a piece of Go memory is. The later ones prevail.
type owner uint8

const (
	local    owner = iota // made by this function, which sees what becomes of it
	borrowed              // a slice or pointer from elsewhere, which may be a root
	shared                // a global, or a field of something from elsewhere
	visited               // by a root provider
)

// ownerOf returns the owner of the memory that a pointer, slice or map stands for.
func (p *program) ownerOf(v ssa.Value) owner { return p.ownerAmong(v, map[ssa.Value]bool{}) }

func (p *program) ownerAmong(v ssa.Value, seen map[ssa.Value]bool) (o owner) {
	if seen[v] {
		return local
	}
	seen[v] = true
	if addr := loadedFrom(v); addr != nil {
		if at, ok := p.variableAt(addr); ok && p.isRooted(at) {
			return visited
		}
	}
	for _, source := range p.sources(v, false) {
		if at, ok := p.variableAt(source); ok && p.isRooted(at) {
			return visited
		}
		switch source := source.(type) {
		case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.Const:
			o = max(o, p.ownerOfNew(source))
		case *ssa.Global:
			o = max(o, shared)
		case *ssa.FieldAddr:
			if whole := p.ownerAmong(source.X, seen); whole != local {
				o = max(o, shared)
			}
		case *ssa.IndexAddr:
			o = max(o, p.ownerAmong(source.X, seen))
		case *ssa.UnOp:
			from := p.ownerAmong(source.X, seen)
			if elem := pointee(source.Type()); from == shared && elem != nil && !isSlice(source.Type()) && mayPointIn(elem) {
				from = borrowed // the address of a lone reference is likely that of a root
			}
			if from == local && isSlice(source.Type()) && p.isArgumentField(source.X) {
				from = borrowed
			}
			o = max(o, from)
		default:
			o = max(o, borrowed)
		}
	}
	return o
}

// ownerOfNew allows for memory that is filled first, and then made a root.
func (p *program) ownerOfNew(v ssa.Value) owner {
	if v.Referrers() == nil {
		return local
	}
	for _, user := range *v.Referrers() {
		switch user := user.(type) {
		case *ssa.Store:
			if at, ok := p.variableAt(user.Addr); ok && user.Val == v && p.isRooted(at) {
				return visited
			}
		case *ssa.Slice:
			if p.ownerOfNew(user) == visited {
				return visited
			}
		}
	}
	return local
}

func (p *program) isRooted(v variable) bool {
	return p.rooted[v] || v.object != nil && v.object.Pkg() != p.pass.Pkg && p.pass.ImportObjectFact(v.object, new(rootedFact))
}

// holdsRoot reports whether a t has a field that a root provider visits.
func (p *program) holdsRoot(t types.Type) bool {
	return has(t, func(t types.Type) bool {
		s, ok := t.Underlying().(*types.Struct)
		return ok && slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool {
			return pointsIn(f.Type()) && p.isRooted(variable{object: f.Origin()})
		})
	})
}

// findRoots takes every variable that a function with a RootVisitor mentions to be
// visited, since a provider may copy a reference out, visit it and put it back.
func (p *program) findRoots() {
	isVisitor := func(t types.Type) bool { return isAPI(t, "RootVisitor") }
	providers := slices.DeleteFunc(slices.Clone(p.funcs), func(fn *ssa.Function) bool {
		for fn != nil && !takes(fn.Signature, isVisitor) {
			fn = fn.Parent()
		}
		return fn == nil
	})
	for instr := range instructions(providers...) {
		if field, ok := instr.(*ssa.Field); ok {
			if s, ok := field.X.Type().Underlying().(*types.Struct); ok {
				p.markRooted(variable{object: s.Field(field.Field).Origin()})
			}
		}
		for _, operand := range instr.Operands(nil) {
			if v, ok := p.variableAt(*operand); ok {
				p.markRooted(v)
			}
		}
	}
}

func (p *program) markRooted(v variable) {
	p.rooted[v] = true
	if v.object != nil && v.object.Pkg() == p.pass.Pkg {
		p.pass.ExportObjectFact(v.object, new(rootedFact))
	}
}
