package rooting

import (
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A place is some Go memory: a value, and the way from it. In the path, "*" follows
// a pointer, ".2" is a field and "[]" is any element.
type place struct {
	root ssa.Value
	path string
}

// within reports whether p is q, or is reached from it.
func (p place) within(q place) bool {
	rest, ok := strings.CutPrefix(p.path, q.path)
	return p.root == q.root && ok && (rest == "" || rest[0] < '0' || rest[0] > '9')
}

func (p place) then(step string) place { return place{p.root, p.path + step} }

// A variable is a local, a global, or one field of every struct of its type.
type variable struct {
	local  *ssa.Alloc
	object types.Object
}

func fieldOf(addr *ssa.FieldAddr) *types.Var {
	if elem := pointee(addr.X.Type()); elem != nil {
		if s, ok := elem.Underlying().(*types.Struct); ok {
			return s.Field(addr.Field).Origin()
		}
	}
	return nil
}

// captured returns the variable that v stands for in a closure, or else v.
func (p *program) captured(v ssa.Value) ssa.Value {
	for {
		free, ok := v.(*ssa.FreeVar)
		if !ok || p.bindings[free] == nil {
			return v
		}
		v = p.bindings[free]
	}
}

// variableAt returns the variable that addr is the address of.
func (p *program) variableAt(addr ssa.Value) (variable, bool) {
	switch addr := p.captured(addr).(type) {
	case *ssa.Alloc:
		return variable{local: addr}, true
	case *ssa.Global:
		return variable{object: addr.Object()}, addr.Object() != nil
	case *ssa.FieldAddr:
		field := fieldOf(addr)
		return variable{object: field}, field != nil
	}
	return variable{}, false
}

func (p *program) indexAssignments() {
	for instr := range instructions(p.funcs...) {
		if store, ok := instr.(*ssa.Store); ok {
			if v, ok := p.variableAt(store.Addr); ok {
				p.assigned[v] = append(p.assigned[v], store.Val)
			}
		}
	}
}

// loadedFrom returns the address that v was read from, or nil.
func loadedFrom(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

func isBuiltin(v ssa.Value, name string) bool {
	call, ok := v.(*ssa.Call)
	if !ok {
		return false
	}
	builtin, ok := call.Call.Value.(*ssa.Builtin)
	return ok && builtin.Name() == name
}

func isZero(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && (c.Value == nil || c.Value.Kind() == constant.Int && constant.Sign(c.Value) == 0)
}

// locate returns the memory that a pointer, slice or map stands for.
func (p *program) locate(v ssa.Value) place {
	switch v := p.captured(v).(type) {
	case *ssa.FieldAddr:
		return p.locate(v.X).then("." + strconv.Itoa(v.Field))
	case *ssa.IndexAddr:
		return p.locate(v.X).then("[]")
	case *ssa.ChangeType:
		return p.locate(v.X)
	case *ssa.Slice:
		if !isZero(v.High) {
			return p.locate(v.X)
		}
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return p.locate(v.X).then("*")
		}
	}
	return place{p.captured(v), "*"}
}

// sources returns the values that v may be a copy of, or with fields set, also
// those that are stored anywhere in the field or global that it was read from.
func (p *program) sources(v ssa.Value, fields bool) (found []ssa.Value) {
	seen := map[ssa.Value]bool{}
	var visit func(values ...ssa.Value)
	visit = func(values ...ssa.Value) {
		for _, v := range values {
			if v = p.captured(v); seen[v] {
				continue
			}
			seen[v] = true
			if from := p.copiedFrom(v, fields); len(from) > 0 {
				visit(from...)
			} else {
				found = append(found, v)
			}
		}
	}
	visit(v)
	return found
}

func (p *program) copiedFrom(v ssa.Value, fields bool) []ssa.Value {
	switch v := v.(type) {
	case *ssa.Phi:
		return v.Edges
	case *ssa.ChangeType:
		return []ssa.Value{v.X}
	case *ssa.ChangeInterface:
		return []ssa.Value{v.X}
	case *ssa.Slice:
		return []ssa.Value{v.X}
	case *ssa.Call:
		if isBuiltin(v, "append") {
			return v.Call.Args[:1]
		}
	}
	if addr := loadedFrom(v); addr != nil {
		if at, ok := p.variableAt(addr); ok && (at.local != nil || fields && !at.object.Exported()) {
			return p.assigned[at]
		}
	}
	return nil
}
