// Package interp keeps its references where a root provider visits them.
package interp

import (
	"errors"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

var True = tenure.Constant(1)

type frame struct {
	function *lib.Node
	locals   []tenure.Value
	pc       int
}

type instruction struct {
	op       int
	constant tenure.Value
}

type builtin func(vm *VM, args []tenure.Value) (tenure.Value, error)

type VM struct {
	m        *tenure.Mutator
	stack    []tenure.Value
	sp       int
	frames   []frame
	globals  map[string]tenure.Value
	origin   *lib.Point
	builtins []builtin
	thrown   tenure.Value
}

func New(heap *tenure.Heap) *VM {
	vm := &VM{stack: make([]tenure.Value, 64), globals: map[string]tenure.Value{}, builtins: []builtin{cons}}
	heap.AddRoots("vm", vm.visit)
	return vm
}

func (vm *VM) visit(v tenure.RootVisitor) {
	v.Values(vm.stack[:vm.sp])
	tenure.VisitPointer(v, &vm.origin)
	for i := range vm.frames {
		tenure.VisitPointer(v, &vm.frames[i].function)
		v.Values(vm.frames[i].locals)
	}
	for name, value := range vm.globals {
		one := []tenure.Value{value}
		v.Values(one)
		vm.globals[name] = one[0]
	}
}

func (vm *VM) push(v tenure.Value) {
	if vm.sp == len(vm.stack) {
		larger := make([]tenure.Value, 2*vm.sp)
		copy(larger, vm.stack)
		vm.stack = larger
	}
	vm.stack[vm.sp] = v
	vm.sp++
}

func (vm *VM) pop() tenure.Value { vm.sp--; return vm.stack[vm.sp] }

func (vm *VM) registers() []tenure.Value { return vm.stack[vm.sp:] }

func truth(b bool) tenure.Value {
	if b {
		return True
	}
	return tenure.Value{}
}

func cons(vm *VM, args []tenure.Value) (tenure.Value, error) {
	n := lib.New(vm.m)
	n.Value.Set(vm.m, args[0])
	return tenure.ValueOf(n), nil
}

func (vm *VM) Run(heap *tenure.Heap, code []instruction) error {
	return heap.Do(func(m *tenure.Mutator) error {
		vm.m, vm.origin = m, lib.NewPoint(m)
		vm.frames = append(vm.frames, frame{function: lib.New(m), locals: make([]tenure.Value, 4)})
		return vm.loop(code)
	})
}

func (vm *VM) loop(code []instruction) error {
	m, stack, registers := vm.m, vm.stack, vm.registers()
	for f := &vm.frames[0]; f.pc < len(code); f.pc++ {
		in := code[f.pc]
		m.Poll()
		switch in.op {
		case 0:
			vm.push(in.constant)
		case 1:
			stack[0], registers[1], f.locals[0], vm.globals["a"] = stack[1], registers[0], vm.pop(), f.locals[1]
		case 2:
			flag := truth(vm.pop() == vm.pop())
			f.function = lib.New(m)
			vm.push(flag)
		case 3:
			result, err := vm.builtins[0](vm, vm.stack[vm.sp-1:vm.sp])
			if err != nil {
				return err
			}
			vm.push(result)
		case 4:
			top := &stack[vm.sp-1]
			n := lib.New(m)
			n.Value.Set(m, *top)
			*top = tenure.ValueOf(n)
		case 5:
			v := vm.pop()
			lib.New(m).Value.Set(m, v) // want stale: v is used after lib.New
		case 6:
			callee := vm.globals["f"]
			vm.builtins[1](vm, nil)
			vm.push(callee) // want stale: callee is used after vm.builtins[1]
		case 7:
			cons(vm, []tenure.Value{vm.pop()}) // want stale: cons uses it after lib.New
		case 8:
			origin := vm.origin
			m.Poll()
			origin.X++ // want stale: origin is used after m.Poll
		case 9:
			vm.thrown = vm.pop() // want escape: is stored in vm.thrown
			return errors.New("thrown")
		}
	}
	return nil
}

func localRoots(heap *tenure.Heap) {
	var head *lib.Node
	var all []*lib.Node
	defer heap.AddRoots("locals", func(v tenure.RootVisitor) {
		tenure.VisitPointer(v, &head)
		tenure.VisitPointers(v, all)
	})()
	heap.Do(func(m *tenure.Mutator) error {
		head = lib.New(m)
		all = append(all, lib.New(m))
		m.Collect()
		head.Next.Set(m, all[0])
		return nil
	})
}

// pinned holds roots whose addresses never change.
type pinned struct {
	chunks [][]*lib.Node
	first  **lib.Node
}

func (p *pinned) visit(v tenure.RootVisitor) {
	for _, chunk := range p.chunks {
		tenure.VisitPointers(v, chunk)
	}
}

func (p *pinned) add(n *lib.Node) **lib.Node {
	chunk := append(p.chunks[0], n)
	p.chunks[0] = chunk
	return &chunk[len(chunk)-1]
}

func (p *pinned) use(m *tenure.Mutator, n *lib.Node) {
	p.first = p.add(n)
	*p.first = lib.New(m)
	(*p.first).Key++
	p.chunks[1] = append(p.chunks[1], n) // want stale: is used after lib.New
}
