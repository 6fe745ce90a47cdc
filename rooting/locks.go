package rooting

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A lock that is marked //tenure:leaf may be taken inside Do, because its holder
// never waits for a collection. These rules hold it to that.

// leafAt returns the declaration of the leaf lock that v points at, or nil.
func (p *program) leafAt(v ssa.Value) types.Object {
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		v = boxed.X
	}
	if at, ok := p.variableAt(v); ok && at.object != nil && p.report.leaves[at.object.Pos()] {
		return at.object
	}
	return nil
}

// useLeaf applies a call that takes or releases a leaf lock, and reports whether
// it was one.
func (w *walker) useLeaf(call ssa.CallInstruction, fn *types.Func, args []ssa.Value) bool {
	lock := w.leafAt(args[len(args)-1])
	switch {
	case lock == nil:
		return false
	case inAPI(fn):
		w.fail(call, blockingCall, "%s may hold the leaf lock %s across a safepoint; call the lock's own method", w.calleeOf(call), lock.Name())
		return false
	case lockNames.MatchString(fullName(fn)):
		w.state.locks, _ = withLocks(w.state.locks, lock)
	case strings.HasSuffix(fn.Name(), "Unlock"):
		w.state.locks = slices.DeleteFunc(slices.Clone(w.state.locks), func(held types.Object) bool { return held == lock })
	default:
		return false
	}
	return true
}

// withLocks adds to a set of locks, which other states may share.
func withLocks(locks []types.Object, more ...types.Object) (_ []types.Object, changed bool) {
	for _, lock := range more {
		if !slices.Contains(locks, lock) {
			locks, changed = append(slices.Clip(locks), lock), true
		}
	}
	return locks, changed
}

// checkUnlocked checks something that a holder of a leaf lock must not do.
func (w *walker) checkUnlocked(at ssa.Instruction, what, does string) {
	if len(w.state.locks) > 0 {
		w.fail(at, blockingCall, "%s may %s while the leaf lock %s is held; unlock first", what, does, w.state.locks[0].Name())
	}
}
