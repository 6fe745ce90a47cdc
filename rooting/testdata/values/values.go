package values

import (
	"container/heap"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type (
	M     = *tenure.Mutator
	Value = tenure.Value
)

type machine struct {
	m         M
	stack     []Value
	registers []Value // a window of the stack
	natives   map[string]func(M, ...Value) Value
}

func (vm *machine) roots(v tenure.RootVisitor) { v.Values(vm.stack) }
func (vm *machine) enter(base int)             { vm.registers = vm.stack[base:] }

func (vm *machine) windows() Value {
	vm.registers[0] = tenure.ValueOf(tenure.NewObject[lib.Node](vm.m))
	first := vm.registers[0]
	vm.m.Poll()
	vm.registers[1] = vm.registers[0]
	return first // want stale: first is used after vm.m.Poll
}

func (vm *machine) copies(given []Value) {
	cloned, joined, filled := slices.Clone(vm.stack), append([]Value{}, given...), make([]Value, 2)
	copy(filled, vm.registers)
	vm.stack[0] = cloned[1]
	vm.m.Poll()
	vm.stack[0] = cloned[0] // want stale: is used after vm.m.Poll
	vm.stack[1] = joined[0] // want stale: is used after vm.m.Poll
	vm.stack[2] = filled[0] // want stale: is used after vm.m.Poll
}

func (vm *machine) grows(more []Value) Value {
	larger := make([]Value, 2*len(vm.stack))
	copy(larger, vm.stack)
	vm.stack = append(larger, more...)
	vm.m.Poll()
	return vm.stack[0]
}

func late(m M, args ...Value) Value {
	m.Poll()
	return args[0]
}

func (vm *machine) dispatches(name string) {
	vm.natives[name](vm.m, vm.stack...)
	vm.natives[name](vm.m, tenure.Int(1))
	vm.natives[name](vm.m, vm.stack[0]) // want stale: uses it after m.Poll
}

type Invocation struct {
	M    M
	Args []Value
}

func (in Invocation) arg(i int) Value { return in.Args[i] }

func Native(in Invocation) Value {
	first := in.arg(0)
	in.M.Poll()
	return first // want stale: first is used after in.M.Poll
}

type queue struct {
	heap.Interface
	m    M
	list *container.List[int]
}

func (q *queue) Push(any) { q.list.Push(q.m) }

func pushes(m M, list *container.List[int]) {
	heap.Init(&queue{m: m, list: list}) // want stale: after its method Push
}

func borrow(s *container.String) string { return unsafe.String(unsafe.SliceData(s.View()), s.Len()) }

func keys(m M, table tenure.Handle[container.StringMap[int]], s tenure.Handle[container.String]) {
	table.Get().Get(m, borrow(s.Get()))
	table.Get().Put(m, s.Get().String())
	table.Get().Put(m, borrow(s.Get())) // want stale: uses it after
}

type thrown struct{ value Value }

func (vm *machine) throws(finally bool) {
	if !finally {
		panic(thrown{vm.stack[0]})
	}
	defer vm.m.Poll()
	panic(thrown{vm.stack[0]}) // want stale: is used after
}

func isNumber(v Value) bool {
	_, isInt := v.Int()
	_, isFloat := v.Float()
	return isInt || isFloat
}

func toFloat(v Value) (float64, bool) {
	if i, ok := v.Int(); ok {
		return float64(i), true
	}
	return v.Float()
}

func isObject(v Value) bool { return v.Ref() != nil }

func isTruthy(v Value) bool { return !v.IsNil() }

func tests(m M, a, b, c, d Value) []any {
	if _, ok := toFloat(b); !ok || !isNumber(a) || isObject(c) || !isTruthy(d) {
		return nil
	}
	n := tenure.NewObject[lib.Node](m)
	n.Value.Set(m, a)
	n.Value.Set(m, b)
	n.Value.Set(m, c)
	n.Value.Set(m, d) // want stale: d is used after
	return nil
}

func bounded(m M, nodes *tenure.Layout[lib.Node], count int) {
	m.Reserve(8 * nodes.Size())
	first := nodes.New(m)
	for range min(count, 7) {
		nodes.New(m).Key = 1
	}
	first.Key++
	for range count {
		nodes.New(m).Key = 1
	}
	first.Key++ // want stale: the Reserve does not cover
}

func resumes(m M, n *lib.Node) {
	next, _ := tenure.Pull(m, func(func(int) bool) { m.Poll() })
	n.Key++
	next()
	n.Key++ // want stale: n is used after next
}

func copiedInBulk(m M, array tenure.Ref, n tenure.Handle[lib.Node]) {
	var few [4]Value
	m.GetValues(array, 0, few[:])
	n.Get().Value.Set(m, few[0])
	m.Poll()
	n.Get().Value.Set(m, few[1]) // want stale: is used after m.Poll
}

func packsAView(m M, s *container.String) error {
	_, err := tenure.Pack(m, s.View())
	return err
}
