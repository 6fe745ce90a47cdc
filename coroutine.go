package tenure

import (
	"cmp"
	"errors"
	"iter"
	"reflect"
	"runtime"
	"strings"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

var (
	errLateResume = errors.New("tenure: a coroutine or a loop was resumed after its Do returned")
	errCursorUsed = errors.New("tenure: a sequence serves for one loop, which must start before the scope that it was made in ends; call All again")
)

// Pull is [iter.Pull] for a coroutine that uses m. The coroutine has scopes of its own,
// so its handles last across a yield whatever the scopes of its resumer do, and the
// other way round. A failure inside it unwinds through next.
//
// Call stop before Do returns. Pull is not a safepoint, but next and stop reach those
// that seq does.
func Pull[V any](m *Mutator, seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	own := m.t.OpenLocals()
	resume, end := iter.Pull(func(yield func(V) bool) { runCoroutine(m, seq, yield) })
	running, finished := false, false
	// switchTo runs the coroutine until it yields or ends.
	switchTo := func(step func() (more bool)) {
		t := own.Thread
		if finished || running || t == nil {
			step() // which does nothing, panics or only unwinds
			return
		}
		resumer, failure, more := t.Locals, t.Failure, false
		t.Locals, t.Failure, running = own, nil, true
		defer func() {
			t.Locals, t.Failure, running = resumer, cmp.Or(t.Failure, failure), false
			if finished = !more; finished {
				own.Close()
			}
		}()
		more = step()
	}
	next = func() (v V, ok bool) {
		if !finished && own.Thread == nil {
			panic(errLateResume)
		}
		switchTo(func() bool { v, ok = resume(); return ok })
		return v, ok
	}
	return next, func() { switchTo(func() bool { end(); return false }) }
}

// runCoroutine is also a frame for ownsScopes to find.
func runCoroutine[V any](m *Mutator, seq iter.Seq[V], yield func(V) bool) {
	if m.t.Core.Config.Checks.MoveEvery > 0 {
		m.t.CatchingStale(func() { seq(yield) })
	} else {
		seq(yield)
	}
}

// A Cursor holds an object for one loop, and once that has started, whatever scopes end
// before it does. It is what an iterator needs to work under [iter.Pull]. None of its
// methods is a safepoint.
type Cursor[T any] struct{ held local }

// NewCursor returns a cursor for a whole object. Its loop must start before the present
// scope ends, which is as long as it lasts otherwise. It is not a safepoint.
func NewCursor[T any](m *Mutator, obj *T) Cursor[T] {
	return Cursor[T]{hold(m, unsafe.Pointer(obj), holdAside)}
}

// hold has its work for a parameter so that a method which returns an iterator inlines.
func hold(m *Mutator, obj unsafe.Pointer, work func(*Mutator, unsafe.Pointer) local) local {
	return work(m, obj)
}

func holdAside(m *Mutator, obj unsafe.Pointer) local {
	at, s := objectOf(m, Ref(obj)), m.t.OpenLocals()
	s.Turn = gc.Turn{}
	s.Await()
	return push(s, at)
}

// Loop calls loop with the object, and then releases the cursor. After each yield, loop
// calls [Cursor.Next].
func (c Cursor[T]) Loop(loop func(obj *T)) {
	own := c.held.stack
	if !own.Holds(c.held.index, c.held.stamp) || own.Turn.Stack != nil || !own.Start() {
		panic(errCursorUsed)
	}
	own.Turn.Begin(own.Thread.Locals)
	defer func() {
		if own.Thread != nil {
			endTurn(own)
			own.Close()
		}
	}()
	loop(bodyOf[T](own.Cells[0].Ref))
}

// Next ends a turn of the loop, and returns the object where it is now. Each turn is a
// scope of its own, except under [iter.Pull], where the handles that appear during a turn
// are those of the code that pulls.
func (c Cursor[T]) Next() *T { return (*T)(nextTurn(c.held.stack, endTurn)) }

func nextTurn(own *gc.Locals, slow func(*gc.Locals)) unsafe.Pointer {
	if len(own.Turn.Stack.Cells) != own.Turn.Start {
		slow(own)
	}
	return unsafe.Add(nil, own.Cells[0].Ref+object.HeaderSize)
}

// Set makes the cursor hold another whole object.
func (c Cursor[T]) Set(obj *T) {
	cell := c.held.cell()
	cell.Ref = c.held.stack.Thread.Object(mem.AddrOf(obj))
}

func endTurn(own *gc.Locals) {
	turn := &own.Turn
	if own.Thread == nil {
		panic(errLateResume)
	}
	if len(turn.Stack.Cells) > turn.Start {
		if !turn.Asked {
			turn.Asked, turn.Scoped = true, ownsScopes()
		}
		if turn.Scoped {
			turn.Stack.Cut(turn.Start)
		}
	}
	turn.Begin(own.Thread.Locals)
}

// ownsScopes reports whether this goroutine is that of a Do or a [Pull], and so not a
// coroutine that borrows its resumer's scopes. Go tells goroutines apart only by their
// stacks. One too deep to read quickly is taken for an owner, which at worst releases a
// handle early, and that is caught.
func ownsScopes() bool {
	var callers [64]uintptr
	n := runtime.Callers(1, callers[:])
	if n == len(callers) || runtime.FuncForPC(callers[n-2]-1).Name() != "runtime.corostart" {
		return true
	}
	path := reflect.TypeFor[Mutator]().PkgPath()
	for _, pc := range callers[:n] {
		name := strings.TrimPrefix(runtime.FuncForPC(pc-1).Name(), path)
		if name == ".(*Mutator).run" || strings.HasPrefix(name, ".runCoroutine[") {
			return true
		}
	}
	return false
}
