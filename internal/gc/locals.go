package gc

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// Locals is a stack of scoped handles. A thread has a main one, and a side stack for
// each coroutine or loop whose handles do not nest with those of its caller.
type Locals struct {
	roots.Stack
	// Thread is nil once the call that opened a side stack has ended without closing it.
	Thread *Thread
	Turn   Turn // if this is the stack of a loop
	// waiting is a handle in the scope that made the stack, until its loop starts.
	waiting struct {
		stack *Locals
		index int
		stamp mem.Addr
	}
	place int // among the open side stacks
}

// A Turn is the scope of one pass through the body of a loop.
type Turn struct {
	Stack *Locals
	Start int
	// Scoped says that the handles which a turn leaves are the body's. It is Asked once.
	Asked, Scoped bool
}

// Begin opens the scope on a stack.
func (t *Turn) Begin(s *Locals) { t.Stack, t.Start = s, len(s.Cells) }

// handleStacks is all the stacks of one thread.
type handleStacks struct {
	main        Locals
	open, spare []*Locals
}

const (
	// mainCells is how many handles the main stack has without being charged for them.
	mainCells = 64
	// freeStacks is how many side stacks are free of charge. They are kept for reuse, so
	// that a loop over a container allocates nothing.
	freeStacks = 4
)

func (t *Thread) initLocals() {
	t.Locals = &t.stacks.main
	t.Locals.Thread, t.Locals.Free = t, mainCells
}

// OpenLocals returns an empty side stack, with room for a handle. It is not a safepoint.
func (t *Thread) OpenLocals() *Locals {
	all := &t.stacks
	var s *Locals
	if last := len(all.spare) - 1; last >= 0 && (t.Span != 0 || t.IsRunning()) {
		s, all.spare = all.spare[last], all.spare[:last]
	} else {
		s = &Locals{Thread: t}
		if len(all.open) < freeStacks {
			s.Free = roots.FewestCells
		}
		t.using(s, (*Thread).growLocals)
	}
	s.waiting.stack = nil
	s.place, all.open = len(all.open), append(all.open, s)
	return s
}

// Close releases a side stack and its handles, unless the end of its call has.
func (s *Locals) Close() {
	t := s.Thread
	if t == nil {
		return
	}
	all := &t.stacks
	last := len(all.open) - 1
	moved := all.open[last]
	all.open[s.place], moved.place = moved, s.place
	all.open[last], all.open = nil, all.open[:last]
	if s.Cut(0); cap(s.Cells) > s.Free {
		t.using(s, (*Thread).TrimHandles)
	}
	if s.Free > 0 {
		all.spare = append(all.spare, s)
	}
}

// Await ties a side stack to the present scope until [Locals.Start]. Nothing else would close
// that of a loop which never runs.
func (s *Locals) Await() {
	w := &s.waiting
	w.stack = s.Thread.Locals
	w.index, w.stamp = s.Thread.Keep(0)
}

// Start unties the stack, and reports whether that was in time.
func (s *Locals) Start() bool {
	w := &s.waiting
	if !w.stack.Holds(w.index, w.stamp) {
		return false
	}
	if w.index == len(w.stack.Cells)-1 {
		w.stack.Cut(w.index)
	}
	w.stack = nil
	return true
}

// closeAbandoned closes the side stacks whose loops can no longer start, before a collection.
func (t *Thread) closeAbandoned() {
	for _, s := range slices.Backward(t.stacks.open) {
		if w := &s.waiting; w.stack != nil && !w.stack.Holds(w.index, w.stamp) {
			w.stack = nil
			s.Close()
		}
	}
}

// using calls f with s as the stack that takes new handles.
func (t *Thread) using(s *Locals, f func(*Thread)) {
	defer func(present *Locals) { t.Locals = present }(t.Locals)
	t.Locals = s
	f(t)
}

// releaseLocals ends every scope. Side stacks that are still open belong to coroutines
// that may yet run, so they are cut off from the thread and never reused.
func (t *Thread) releaseLocals() {
	all := &t.stacks
	if len(all.open) > 0 {
		for _, s := range all.open {
			s.Cut(0)
			t.using(s, (*Thread).TrimHandles)
			s.Thread, s.Turn = nil, Turn{Stack: s, Start: -1} // which no length equals
		}
		all.open, t.Locals = nil, &all.main
	}
	all.main.Cut(0)
}

func (t *Thread) visitLocals(v roots.Visitor) {
	t.stacks.main.Visit(v)
	for _, s := range t.stacks.open {
		s.Visit(v)
	}
}
