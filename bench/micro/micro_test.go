package micro

import (
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/testkit"
)

// The loops count to b.N, since b.Loop costs as much as some of these operations,
// and keeps the values of its body in memory.

type node struct {
	Next tenure.Field[node]
	Key  int64
}

type goNode struct {
	next *goNode
	key  int64
}

// These make results escape.
var (
	lastNode  *goNode
	lastBytes []byte
	lastKey   int64
)

// ringSize nodes fit the first-level cache, so that a walk times the load itself.
const ringSize = 256

// A fixture is a heap with one shape of node described in both APIs.
type fixture struct {
	*tenure.Heap
	nodes                      *tenure.Layout[node]
	bytes                      *tenure.ArrayLayout[byte]
	dynamicNodes, dynamicBytes *tenure.DynamicLayout
	next, key                  tenure.Offset
}

var must = testkit.Must

func newFixture(b *testing.B) *fixture {
	heap, err := tenure.New(tenure.Config{MaxHeap: 96 << 20, InitialHeap: 96 << 20, Collector: config.Serial})
	must(b, err)
	b.Cleanup(func() { must(b, heap.Close()) })
	f := &fixture{Heap: heap}
	f.nodes, err = tenure.LayoutOf[node](heap)
	must(b, err)
	f.bytes, err = tenure.ArrayLayoutOf[byte](heap)
	must(b, err, heap.Do(func(m *tenure.Mutator) (err error) {
		fields := []tenure.FieldSpec{{Name: "next", Kind: tenure.RefKind}, {Name: "key", Kind: tenure.Scalar64}}
		if f.dynamicNodes, err = m.DefineLayout(tenure.Spec{Name: "Node", Fields: fields}); err != nil {
			return err
		}
		f.next, f.key = f.dynamicNodes.Offset("next"), f.dynamicNodes.Offset("key")
		f.dynamicBytes, err = m.DefineLayout(tenure.Spec{Name: "byte[]", Element: tenure.Scalar8})
		return err
	}))
	b.ReportAllocs()
	b.ResetTimer()
	return f
}

// inHeap times n operations inside one Do.
func inHeap(b *testing.B, name string, loop func(m *tenure.Mutator, f *fixture, n int)) {
	b.Run(name, func(b *testing.B) {
		f := newFixture(b)
		must(b, f.Do(func(m *tenure.Mutator) error {
			loop(m, f, b.N)
			b.StopTimer()
			return nil
		}))
	})
}

func inGo(b *testing.B, loop func(n int)) {
	b.Run("go", func(b *testing.B) {
		b.ReportAllocs()
		loop(b.N)
	})
}

func (f *fixture) ring(m *tenure.Mutator) *node {
	m.Reserve(ringSize * f.nodes.Size())
	last := f.nodes.New(m)
	head := last
	for range ringSize - 1 {
		n := f.nodes.New(m)
		n.Next.Set(m, head)
		head = n
	}
	last.Next.Set(m, head)
	return head
}

func (f *fixture) dynamicRing(m *tenure.Mutator) tenure.Ref {
	m.Reserve(ringSize * f.dynamicNodes.Size(0))
	last := f.dynamicNodes.New(m)
	head := last
	for range ringSize - 1 {
		n := f.dynamicNodes.New(m)
		m.SetRef(n, f.next, head)
		head = n
	}
	m.SetRef(last, f.next, head)
	return head
}

func goRing() *goNode {
	last := &goNode{}
	head := last
	for range ringSize - 1 {
		head = &goNode{next: head}
	}
	last.next = head
	return head
}

// The allocation benchmarks include the collections that they cause.

func BenchmarkAllocate(b *testing.B) {
	inHeap(b, "typed", func(m *tenure.Mutator, f *fixture, n int) {
		for i := range int64(n) {
			f.nodes.New(m).Key = i
		}
	})
	inHeap(b, "dynamic", func(m *tenure.Mutator, f *fixture, n int) {
		for i := range int64(n) {
			*tenure.ScalarAt[int64](m, f.dynamicNodes.New(m), f.key) = i
		}
	})
	inGo(b, func(n int) {
		for i := range int64(n) {
			lastNode = &goNode{key: i}
		}
	})
}

func BenchmarkAllocateArray(b *testing.B) {
	const length = 100
	inHeap(b, "typed", func(m *tenure.Mutator, f *fixture, n int) {
		for range n {
			f.bytes.New(m, length)
		}
	})
	inHeap(b, "dynamic", func(m *tenure.Mutator, f *fixture, n int) {
		for range n {
			f.dynamicBytes.NewArray(m, length)
		}
	})
	inGo(b, func(n int) {
		for range n {
			lastBytes = make([]byte, length)
		}
	})
}

// Each load waits for the one before it, so this is a latency.
func BenchmarkLoad(b *testing.B) {
	inHeap(b, "typed", func(m *tenure.Mutator, f *fixture, n int) {
		at := f.ring(m)
		for range n {
			at = at.Next.Get(m)
		}
		lastKey = at.Key
	})
	inHeap(b, "dynamic", func(m *tenure.Mutator, f *fixture, n int) {
		at := f.dynamicRing(m)
		for range n {
			at = m.GetRef(at, f.next)
		}
		lastKey = *tenure.ScalarAt[int64](m, at, f.key)
	})
	inHeap(b, "FieldAt", func(m *tenure.Mutator, f *fixture, n int) {
		at := f.dynamicRing(m)
		for range n {
			at = m.FieldAt(at, f.next).Get(m)
		}
		lastKey = *tenure.ScalarAt[int64](m, at, f.key)
	})
	inGo(b, func(n int) {
		at := goRing()
		for range n {
			at = at.next
		}
		lastKey = at.key
	})
}

// No collection is marking during these stores, on either heap.
func BenchmarkStore(b *testing.B) {
	inHeap(b, "typed", func(m *tenure.Mutator, f *fixture, n int) {
		x := f.ring(m)
		y := x.Next.Get(m)
		for range n {
			x.Next.Set(m, y)
			x, y = y, x
		}
	})
	inHeap(b, "dynamic", func(m *tenure.Mutator, f *fixture, n int) {
		x := f.dynamicRing(m)
		y := m.GetRef(x, f.next)
		for range n {
			m.SetRef(x, f.next, y)
			x, y = y, x
		}
	})
	inHeap(b, "FieldAt", func(m *tenure.Mutator, f *fixture, n int) {
		x := f.dynamicRing(m)
		y := m.GetRef(x, f.next)
		for range n {
			m.FieldAt(x, f.next).Set(m, y)
			x, y = y, x
		}
	})
	inGo(b, func(n int) {
		x := goRing()
		y := x.next
		for range n {
			x.next = y
			x, y = y, x
		}
		lastNode = x
	})
}

// A scope with one handle, which is read once. Go needs none.
func BenchmarkHandle(b *testing.B) {
	inHeap(b, "typed", func(m *tenure.Mutator, f *fixture, n int) {
		obj := f.nodes.New(m)
		for range n {
			obj = tenure.Scope(m, func() *node { return tenure.Keep(m, obj).Get() })
		}
	})
	inHeap(b, "dynamic", func(m *tenure.Mutator, f *fixture, n int) {
		obj := f.dynamicNodes.New(m)
		for range n {
			obj = tenure.Scope(m, func() tenure.Ref { return tenure.Keep(m, obj).Get() })
		}
	})
	inHeap(b, "global", func(m *tenure.Mutator, f *fixture, n int) {
		obj := f.nodes.New(m)
		for range n {
			global := tenure.NewGlobal(m, obj)
			obj = global.Get(m)
			global.Release()
		}
	})
}

func BenchmarkDo(b *testing.B) {
	nothing := func(*tenure.Mutator) error { return nil }
	repeat := func(b *testing.B, f *fixture, body func(*tenure.Mutator) error) {
		for b.Loop() {
			if err := f.Do(body); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.Run("empty", func(b *testing.B) { repeat(b, newFixture(b), nothing) })
	b.Run("allocating", func(b *testing.B) {
		f := newFixture(b)
		repeat(b, f, func(m *tenure.Mutator) error {
			f.nodes.New(m)
			return nil
		})
	})
	b.Run("contended", func(b *testing.B) {
		f := newFixture(b)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				if err := f.Do(nothing); err != nil {
					b.Error(err)
					return
				}
			}
		})
	})
}
