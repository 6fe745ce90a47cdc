package tenure_test

import (
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// Go's heap is where a misplaced object is least likely to be noticed.
var goNode, goValue = new(Vertex), new(tenure.ValueField)

//tenure:ignore the mistakes are deliberate
func TestForeignPointersAreRefused(t *testing.T) {
	const foreignObject, foreignSlot = "not to an object of this heap", "lies in Go's memory or another heap"
	var theirs *Vertex
	var theirGlobal tenure.Global[Vertex]
	other := heaptest.Open(t, tenure.Config{})
	other.Run(func(m *tenure.Mutator) { theirs = NewVertex(m, 1); theirGlobal = tenure.NewGlobal(m, theirs) })

	heaptest.Each(t, SteppedSetups(), func(t *testing.T, cfg tenure.Config) {
		h, stepper := heaptest.OpenStepped(t, cfg)
		misuse := func(m *tenure.Mutator, foreign *Vertex) {
			values, handle := tenure.Keep(m, tenure.NewArray[tenure.ValueField](m, 1)), tenure.Keep(m, NewVertex(m, 2))
			n, field, global := handle.Get(), values.Get().At(0), tenure.NewGlobal(m, handle.Get())
			for what, f := range map[string]func(){
				"Set":            func() { n.Next.Set(m, foreign) },
				"Store":          func() { n.Next.Store(m, foreign) },
				"CompareAndSwap": func() { n.Next.CompareAndSwap(m, nil, foreign) },
				"SetRef":         func() { m.SetRef(tenure.RefOf(n), 8, tenure.RefOf(foreign)) },
				"Set a value":    func() { field.Set(m, tenure.ValueOf(foreign)) },
				"Store a value":  func() { field.Store(m, tenure.ValueOf(foreign)) },
				"Keep":           func() { tenure.Keep(m, foreign) },
				"KeepValue":      func() { tenure.KeepValue(m, tenure.ValueOf(foreign)) },
				"Handle.Set":     func() { handle.Set(foreign) },
				"NewGlobal":      func() { tenure.NewGlobal(m, foreign) },
				"NewWeakGlobal":  func() { tenure.NewWeakGlobal(m, foreign) },
				"Global.Set":     func() { global.Set(m, foreign) },
				"NewReference":   func() { tenure.NewReference(m, tenure.Weak, foreign, nil) },
				"an owner":       func() { m.AllocatePermanent(8, tenure.RefOf(foreign)) },
			} {
				WantPanic(t, what, foreignObject, f)
			}
			for what, f := range map[string]func(){
				"Set in":           func() { foreign.Next.Set(m, n) },
				"Set nil in":       func() { foreign.Next.Set(m, nil) },
				"Store in":         func() { foreign.Next.Store(m, n) },
				"a value in":       func() { goValue.Set(m, tenure.Int(1)) },
				"IdentityHash":     func() { m.IdentityHash(tenure.RefOf(foreign)) },
				"IdentityHash nil": func() { m.IdentityHash(nil) },
				"GetRef":           func() { m.GetRef(tenure.RefOf(foreign), 8) },
				"FieldAt":          func() { m.FieldAt(tenure.RefOf(foreign), 8) },
				"Clone":            func() { tenure.Clone(m, foreign) },
				"AddCleanup":       func() { tenure.AddCleanup(m, foreign, func() {}) },
			} {
				WantPanic(t, what, foreignSlot, f)
			}
			Equal(t, "Cast", heaptest.Layout[Vertex](h).Cast(tenure.RefOf(foreign)), nil)
			Equal(t, "something was stored", n.Next.IsNil() && foreign.Next.IsNil() && field.Get().IsNil() && handle.Get() == n, true)
		}
		h.Run(func(m *tenure.Mutator) {
			for range 2 { // without the marking barrier, and with it
				misuse(m, goNode)
				misuse(m, theirs)
				heaptest.StartCycle(m)
			}
			WantPanic(t, "a layout", "belongs to another heap", func() { heaptest.Layout[Vertex](other).New(m) })
			WantPanic(t, "an array layout", "belongs to another heap", func() { heaptest.ArrayLayout[byte](other).New(m, 1) })
			WantPanic(t, "a global", "belongs to another heap", func() { theirGlobal.Get(m) })
			stepper.Finish(m)
			m.Collect()
		})
	})
}

func TestIndexesAreChecked(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		m.Reserve(KB)
		a, bytes, n := NewVertexArray(m, 3), tenure.NewArray[int64](m, 3), tenure.RefOf(NewVertex(m, 0))
		for message, f := range map[string]func(){
			"index out of range [3] with length 3":  func() { a.At(3) },
			"index out of range [-1] with length 3": func() { a.At(-1) },
			"[4294967296] with length 3":            func() { a.At(1 << 32) },
			"[5] with length 3":                     func() { a.Swap(m, 0, 5) },
			"2 elements from index 2":               func() { a.Clear(m, 2, 2) },
			"-1 elements from index 0":              func() { a.Clear(m, 0, -1) },
			"3 elements from index 1":               func() { a.Copy(m, 0, a, 1, 3) },
			"from index 9223372036854775807":        func() { a.Copy(m, 1<<63-1, a, 0, 2) },
			"cannot copy the elements of a []int64": func() { m.CopyElements(tenure.RefOf(a), 0, tenure.RefOf(bytes), 0, 1) },
			"Vertex is not an array":                func() { m.Length(n) },
			"negative array length -1":              func() { NewVertexArray(m, -1) },
			"4 does not fit in two lock bits":       func() { m.CompareAndSwapLockBits(n, 0, 4) },
			"cannot reserve 262145 bytes":           func() { m.Reserve(tenure.MaxReserve + 1) },
			"cannot reserve 18446744073709551615":   func() { m.Reserve(1<<64 - 1) },
			"9 is not a strength":                   func() { tenure.NewReference(m, 9, n, nil) },
			"a final reference needs a queue":       func() { tenure.NewReference(m, tenure.Final, n, nil) },
		} {
			WantPanic(t, "a bad argument", message, f)
		}
		a.Clear(m, 3, 0)
		WantPanic(t, "a queue", "cannot be cloned", func() { tenure.Clone(m, tenure.NewQueue(m)) })
		WantPanic(t, "a host", "cannot be cloned", func() { tenure.Clone(m, tenure.NewHost(m, 1, 0)) })
		WantPanic(t, "a reference", "cannot be cloned", func() { tenure.Clone(m, tenure.NewReference[Vertex](m, tenure.Weak, nil, nil)) })
		m.Collect()
	})
}

//tenure:ignore the mistakes are deliberate
func TestMutatorOutsideItsDo(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	var m *tenure.Mutator
	var n *Vertex
	var handle tenure.Handle[Vertex]
	var global tenure.Global[Vertex]
	misuse := func(when, message string) {
		for what, f := range map[string]func(){
			"New":       func() { NewVertex(m, 0) },
			"New array": func() { NewVertexArray(m, 1) },
			"Reserve":   func() { m.Reserve(8) },
			"Global":    func() { global.Get(m) },
			"NewGlobal": func() { tenure.NewGlobal(m, n) },
			"Collect":   func() { m.Collect() },
			"Blocking":  func() { m.Blocking(func() {}) },
		} {
			WantPanic(t, what+" "+when, message, f)
		}
	}
	h.Run(func(inside *tenure.Mutator) {
		m, n = inside, NewVertex(inside, 1)
		NewVertexArray(m, 1)
		handle, global = tenure.Keep(m, n), tenure.NewGlobal(m, n)
		m.Blocking(func() {
			misuse("in Blocking", "inside Blocking")
			WantPanic(t, "Set in Blocking", "inside Blocking", func() { n.Next.Set(m, n) })
		})
	})
	misuse("after Do", "after its Do returned")
	WantPanic(t, "Set after Do", "after its Do returned", func() { n.Next.Set(m, n) })
	WantPanic(t, "a handle after Do", "its Do returned", func() { handle.Get() })
	stillWorks(t, h)

	WantError(t, h.Close(), nil)
	misuse("after Close", "the heap is closed")
	WantPanic(t, "a handle after Close", "its heap was closed", func() { handle.Set(nil) })
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		WantPanic(t, "a closed heap's global", "the heap is closed", func() { global.Get(m) })
	})
	global.Release()
}

func TestReleasedGlobalStaysReleased(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		first := tenure.NewGlobal(m, NewVertex(m, 1))
		first.Release()
		second := tenure.NewGlobal(m, NewVertex(m, 2)) // takes the same cell
		first.Release()
		WantPanic(t, "released", "was released", func() { first.Get(m) })
		WantPanic(t, "zero", "never made", func() { tenure.Global[Vertex]{}.Get(m) })
		m.Collect()
		Equal(t, "the second global", second.Get(m).Key, 2)
	})
}
