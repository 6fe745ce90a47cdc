// Package caller uses the hot paths as a program would. The comment that ends a line
// names the functions that must be inlined there.
package caller

import "github.com/tenure-gc/tenure"

type Node struct {
	Narrow tenure.Field[Node]
	Wide   tenure.WideField[Node]
	Value  tenure.ValueField
}

func Allocate(m *tenure.Mutator, nodes *tenure.Layout[Node]) *Node {
	m.Poll()            // Poll
	m.Reserve(64)       // Reserve gc.Reserve
	return nodes.New(m) // New gc.Instance
}

func Link(m *tenure.Mutator, handle tenure.Handle[Node]) {
	n := handle.Get()         // Get cell
	narrow := n.Narrow.Get(m) // Get
	wide := n.Wide.Get(m)     // Get
	value := n.Value.Get()    // Get
	n.Narrow.Set(m, wide)     // Set gc.Store
	n.Wide.Set(m, narrow)     // Set gc.Store
	wide.Value.Set(m, value)  // Set gc.StoreTagged
}

func Index(array *tenure.Array[int64], i int) *int64 {
	return array.At(i) // At
}

func Dynamic(m *tenure.Mutator, l *tenure.DynamicLayout, at tenure.Offset) *tenure.Field[tenure.Object] {
	obj := l.New(m)           // New gc.Instance
	return m.FieldAt(obj, at) // FieldAt checkField
}

func Hold(m *tenure.Mutator, bytes *tenure.ArrayLayout[byte], n *Node, v tenure.Value) *Node {
	return tenure.Scope(m, func() *Node { // Scope func1
		kept := tenure.Keep(m, n) // Keep admit push
		tenure.KeepValue(m, v)    // KeepValue admitValue push
		bytes.New(m, 3)           // New gc.BumpArray
		return kept.Get()
	})
}

type VM struct{ nodes *tenure.Layout[Node] }

func (vm *VM) node(v tenure.Value) *Node {
	n := vm.nodes.CastValue(v)
	if n == nil {
		panic("not a node")
	}
	return n
}

func Cast(vm *VM, v tenure.Value) *Node {
	return vm.node(v) // node CastValue castValue
}
