package vm

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// roots holds references at addresses that never change, so that an instruction can
// point at one.
type roots struct{ chunks [][]Ref }

func (r *roots) add(obj Ref) *Ref {
	n := len(r.chunks)
	if n == 0 || len(r.chunks[n-1]) == cap(r.chunks[n-1]) {
		r.chunks = append(r.chunks, make([]Ref, 0, 4<<min(n, 8)))
		n++
	}
	chunk := append(r.chunks[n-1], obj) //nolint:gocritic // stored below
	r.chunks[n-1] = chunk
	return &chunk[len(chunk)-1]
}

func (r *roots) visit(v tenure.RootVisitor) {
	for _, chunk := range r.chunks {
		tenure.VisitPointers(v, chunk)
	}
}

func (vm *VM) addRootGroups() {
	strong, weak := vm.Heap.AddRoots, vm.Heap.AddWeakRoots
	strong("Universe", vm.universe.visit)
	strong("System dictionary", vm.dictionary.visit)
	strong("Code cache", func(v tenure.RootVisitor) {
		vm.codeCache.visit(v)
		vm.compiler.sweep()
	})
	strong("Monitors", vm.monitors.visit)
	strong("Threads", func(v tenure.RootVisitor) {
		for _, t := range vm.threads {
			t.visit(v)
		}
	})
	weak("String table", func(v tenure.RootVisitor) { tenure.VisitPointers(v, vm.strings.strings) })
	// These are read without KeepAlive, since a thread comes to a class only through an
	// instance, a frame, a mirror or a loader, each of which leads the marker to the rest.
	// Code that finds one in these lists must call [Thread.Keep].
	weak("Unloadable classes", func(v tenure.RootVisitor) {
		for _, c := range vm.mortals {
			c.own.visit(v)
		}
		for _, l := range vm.loaders {
			if !l.permanent {
				tenure.VisitPointer(v, l.object)
			}
		}
	})
}

func (t *Thread) visit(v tenure.RootVisitor) {
	tenure.VisitPointer(v, &t.object)
	tenure.VisitPointer(v, &t.exception)
	tenure.VisitPointer(v, &t.blocker)
	tenure.VisitPointers(v, t.locks)
	t.eachLocal(func(_ int, local *Ref) { tenure.VisitPointer(v, local) })
}

// eachLocal passes each the references in the stack, with their places in [Thread.Frames].
func (t *Thread) eachLocal(each func(depth int, local *Ref)) {
	depth := 0
	limit := ^regs(0) // where the callee's registers start
	for at, compiled := range t.walk() {
		if at == 0 {
			depth += compiled.Depth()
			compiled.EachRef(func(local *Ref) { each(depth-1, local) })
			continue
		}
		f := at.get()
		visit := func(r code.Reg) {
			if reg := f.fp.from(int(r)); reg < limit {
				each(depth, (*Ref)(unsafe.Add(nil, reg)))
			}
		}
		if m := f.method.get(); m != nil {
			m.prepared.Load().roots(f.pc.get(), visit)
			depth++
		}
		limit = f.fp
	}
}

func (p *prepared) roots(pc *code.Instr, visit func(code.Reg)) {
	if p.body != nil {
		p.body.Roots(pc, p.types().Frame(int(p.body.Site(pc).Position)), visit)
		return
	}
	for _, param := range p.params {
		if param.isRef {
			visit(param.slot)
		}
	}
}

// Permanent returns a root that lasts as long as the VM. It is not a safepoint.
func (vm *VM) Permanent(obj Ref) *Ref { return vm.addRoot(&vm.universe, obj) }

func (vm *VM) addRoot(r *roots, obj Ref) *Ref {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	return r.add(obj)
}

// constant returns a root that lasts as long as a class.
func (t *Thread) constant(c *Class, obj Ref) *Ref {
	if c.own == nil {
		return t.VM.addRoot(&t.VM.codeCache, obj)
	}
	return t.VM.addRoot(c.own, t.hold(c.Mirror(), obj))
}

// hold makes a mirror or a class loader keep an object alive, and returns the object.
func (t *Thread) hold(holder, obj Ref) Ref {
	return tenure.Scope(t.M, func() Ref {
		keptHolder, kept := tenure.Keep(t.M, holder), tenure.Keep(t.M, obj)
		link := t.NewArray(t.ArrayClass(t.VM.ObjectClass), 2)
		t.SetElement(link, 0, kept.Get())
		for head := t.offsetOf(keptHolder.Get(), "vmHeld"); ; {
			next := t.M.LoadRef(keptHolder.Get(), head)
			if t.SetElement(link, 1, next); t.M.CompareAndSwapRef(keptHolder.Get(), head, next, link) {
				return kept.Get()
			}
		}
	})
}

// sweep forgets the classes and loaders that a collection has found dead. The caller
// holds mu.
func (vm *VM) sweep() {
	isDead := func(c *Class) bool { return c.own != nil && c.Mirror() == nil }
	vm.mortals = slices.DeleteFunc(vm.mortals, func(c *Class) bool {
		if !isDead(c) {
			return false
		}
		vm.compiler.noteUnloaded()
		if c.layout != nil && vm.layouts[c.layout.ID()] == c {
			vm.layouts[c.layout.ID()] = nil
		}
		vm.countUnloaded(c)
		return true
	})
	maps.DeleteFunc(vm.staticsOf, func(_ tenure.LayoutID, c *Class) bool { return isDead(c) })
	vm.sweepLoaders()
	vm.sweepAt = 2*(len(vm.mortals)+len(vm.loaders)) + 64
}

// sweepIfDue is for a running thread that holds mu.
func (vm *VM) sweepIfDue() {
	if len(vm.mortals)+len(vm.loaders) >= vm.sweepAt || len(vm.spent) > 0 {
		vm.sweep()
		for _, h := range vm.spent {
			h.Release()
		}
		vm.spent = nil
	}
}

func (vm *VM) sweepLoaders() {
	before := len(vm.loaders)
	vm.loaders = slices.DeleteFunc(vm.loaders, func(l *Loader) bool {
		if !l.isDead() {
			return false
		}
		for _, m := range l.modules {
			vm.spent = append(vm.spent, m.object) // this may be a pause, in which Release would wait
		}
		l.classes, l.constraints = nil, nil // another loader's constraint may still lead here
		return true
	})
	if len(vm.loaders) == before {
		return
	}
	for _, l := range append([]*Loader{vm.Boot}, vm.loaders...) {
		l.mu.Lock()
		for _, m := range l.modules {
			m.forgetDead()
		}
		l.mu.Unlock()
	}
}
