package tenure_test

import (
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func arrayRefusal[E any](h *heaptest.Heap) error {
	_, err := tenure.ArrayLayoutOf[E](h.Heap)
	return err
}

type (
	compact struct {
		Left, Right tenure.Field[compact]
		Key         int64
	}
	holdsCompact struct{ Inner compact }
	standalone   struct {
		_   tenure.Standalone
		Key int64
	}
)

func TestLayoutOfNamesWhatItRefuses(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) { tenure.NewQueue(m); tenure.NewHost(m, 1, 0); tenure.NewArray[byte](m, 1) })
	for message, err := range map[string]error{
		".P is a *int, which holds a Go pointer": Refusal[struct{ P *int }](h),
		".S is a string":                         Refusal[struct{ S string }](h),
		".B is a []uint8":                        Refusal[struct{ B []byte }](h),
		".M is a map[int]int":                    Refusal[struct{ M map[int]int }](h),
		".C is a chan int":                       Refusal[struct{ C chan int }](h),
		".F is a func()":                         Refusal[struct{ F func() }](h),
		".E is a error":                          Refusal[struct{ E error }](h),
		".U is a unsafe.Pointer":                 Refusal[struct{ U unsafe.Pointer }](h),
		".Rows[].hidden is a *int":               Refusal[struct{ Rows [2]struct{ hidden *int } }](h),
		".V is a Value":                          Refusal[struct{ V tenure.Value }](h),
		".H.local.stack is a":                    Refusal[struct{ H tenure.Handle[Vertex] }](h),
		".A is a tenure.Array[uint8], which is":  Refusal[struct{ A tenure.Array[byte] }](h),
		"Array[uint8], which is an object":       Refusal[tenure.Array[byte]](h),
		"Queue, which is an object of its own":   Refusal[tenure.Queue](h),
		"Host[int], which is an object":          Refusal[tenure.Host[int]](h),
		".S is a tenure_test.standalone":         Refusal[struct{ S standalone }](h),
		"standalone, which is an object":         arrayRefusal[standalone](h),
		"above the limit":                        Refusal[[1 << 30]byte](h),
		"the elements have no size":              arrayRefusal[struct{}](h),
		"string, which holds a Go pointer":       arrayRefusal[string](h),
		"cannot point inside an object":          Refusal[holdsCompact](h),
		"[]tenure_test.compact holds one":        arrayRefusal[compact](h),
	} {
		WantRefusal(t, err, message)
	}
	WantRefusal(t, arrayRefusal[struct{}](h), "no layout for []struct {}: ")
	WantRefusal(t, arrayRefusal[string](h), "no layout for []string: ")
	WantRefusal(t, Refusal[struct{ S string }](h), "use a Field[container.String]")
	WantRefusal(t, Refusal[struct{ B []byte }](h), "use a Field of an Array")
	WantError(t, Refusal[standalone](h), nil)
	h.Run(func(m *tenure.Mutator) {
		WantPanic(t, "NewObject", "holds a Go pointer", func() { tenure.NewObject[string](m) })
	})

	wide := heaptest.Open(t, tenure.Config{Memory: config.Memory{WideReferences: true}})
	WantRefusal(t, Refusal[compact](wide), "is a 32-bit Field, but this heap has 64-bit references")
	WantRefusal(t, arrayRefusal[tenure.Field[Vertex]](wide), "32-bit Field")
}

func TestTargetAndValueConflictInEitherOrder(t *testing.T) {
	type (
		point    struct{ X, Y int32 }
		holder   struct{ At point }
		referrer struct{ To tenure.Field[point] }
	)
	first, second := heaptest.Open(t, tenure.Config{}), heaptest.Open(t, tenure.Config{})
	WantError(t, Refusal[holder](first), nil)
	WantRefusal(t, Refusal[referrer](first), "holder.At holds one by value")
	WantError(t, Refusal[referrer](second), nil)
	WantRefusal(t, Refusal[holder](second), "referrer.To refers to")
}

func TestSizesAndCasts(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	compacts, nodes, bytes := heaptest.Layout[compact](h), heaptest.Layout[Vertex](h), heaptest.ArrayLayout[byte](h)
	Equal(t, "a Field", unsafe.Sizeof(tenure.Field[Vertex]{}), 4)
	Equal(t, "two fields and a key", compacts.Size(), 24)
	Equal(t, "an empty struct", heaptest.Layout[struct{}](h).Size(), 16)
	Equal(t, "four bytes", bytes.Size(4), 16)
	Equal(t, "five bytes", bytes.Size(5), 24)
	Equal(t, "two int64s", heaptest.ArrayLayout[int64](h).Size(2), 32)
	Equal(t, "the same layout again", heaptest.Layout[compact](h), compacts)
	h.Run(func(m *tenure.Mutator) {
		m.Reserve(KB)
		c, b := compacts.New(m), bytes.New(m, 5)
		Equal(t, "the right cast", compacts.Cast(tenure.RefOf(c)), c)
		Equal(t, "the right array cast", bytes.Cast(tenure.RefOf(b)), b)
		Equal(t, "the wrong cast", nodes.Cast(tenure.RefOf(c)), nil)
		Equal(t, "the wrong array cast", bytes.Cast(tenure.RefOf(c)), nil)
		Equal(t, "a cast of nil", nodes.Cast(nil), nil)
		Equal(t, "the id", m.LayoutID(tenure.RefOf(c)), compacts.ID())
		Equal(t, "the size", m.SizeOf(tenure.RefOf(b)), 24)
		Equal(t, "the view", len(tenure.View(b)), 5)
		Equal(t, "a reference that is not one", m.AsReference(tenure.RefOf(c)), nil)
	})
}

func TestDefineLayoutNamesWhatItRefuses(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		field := []tenure.FieldSpec{{Name: "a", Kind: tenure.RefKind}}
		plain, array := Must(m.DefineLayout(tenure.Spec{Name: "P", Fields: field})), Must(m.DefineLayout(tenure.Spec{Name: "A", Element: tenure.RefKind}))
		for message, spec := range map[string]tenure.Spec{
			"an array has no base, fields":  {Element: tenure.RefKind, Fields: field},
			"9 is not a kind":               {Element: 9},
			`field "b": 0 is not a kind`:    {Fields: []tenure.FieldSpec{{Name: "b"}}},
			`two fields are named "a"`:      {Fields: append(field, field...)},
			"7 is not a strength":           {Strength: 7},
			"its base is an array":          {Base: array},
			"fields where a reference's go": {Base: plain, Strength: tenure.Weak},
		} {
			_, err := m.DefineLayout(spec)
			WantRefusal(t, err, message)
		}
		WantPanic(t, "Offset", `P has no field "b"`, func() { plain.Offset("b") })
		WantPanic(t, "New", "A is the layout of an array", func() { array.New(m) })
		WantPanic(t, "NewArray", "P is not the layout of an array", func() { plain.NewArray(m, 1) })
		WantPanic(t, "NewReference", "P is not the layout of a reference", func() { plain.NewReference(m, nil, nil) })
	})
}

func bothWidths() []heaptest.Setup { return heaptest.Only(heaptest.All(), config.Serial) }

func TestDerivedLayoutKeepsItsBasesFields(t *testing.T) {
	InEach(t, bothWidths(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		base := Must(m.DefineLayout(tenure.Spec{Strength: tenure.Weak, Fields: []tenure.FieldSpec{{Name: "flag", Kind: tenure.Scalar8}, {Name: "next", Kind: tenure.RefKind}}}))
		derived := Must(m.DefineLayout(tenure.Spec{Base: base, Fields: []tenure.FieldSpec{{Name: "next", Kind: tenure.RefKind}}}))
		Equal(t, "an inherited offset", derived.Offset("flag"), base.Offset("flag"))

		obj := tenure.Keep(m, derived.NewReference(m, tenure.RefOf(NewVertex(m, 0)), nil))
		for key, l := range []*tenure.DynamicLayout{base, derived} {
			n := NewVertex(m, int64(key))
			m.SetRef(obj.Get(), l.Offset("next"), tenure.RefOf(n))
		}
		m.Collect()
		for key, l := range []*tenure.DynamicLayout{base, derived} {
			Equal(t, "a field that hides another", *tenure.ScalarAt[int64](m, m.GetRef(obj.Get(), l.Offset("next")), 24), int64(key))
		}
		Equal(t, "the referent of an inherited strength", m.AsReference(obj.Get()).Get(m), nil)
	})
}

// Every access at every offset is tried, and only those that name a field may work.
func TestAccessByOffsetIsChecked(t *testing.T) {
	InEach(t, bothWidths(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
		l := Must(m.DefineLayout(tenure.Spec{Name: "Mixed", Strength: tenure.Weak, Fields: []tenure.FieldSpec{
			{Name: "count", Kind: tenure.Scalar64}, {Name: "value", Kind: tenure.ValueKind}, {Name: "ref", Kind: tenure.RefKind},
		}}))
		obj, wide := l.NewReference(m, nil, nil), h.Config().Memory.WideReferences
		const data = 40 // a reference's own Value
		count, value, ref := l.Offset("count"), l.Offset("value"), l.Offset("ref")
		works := func(access func()) bool { return PanicOf(access) == nil }
		for at := range tenure.Offset(l.Size(0) + 300) {
			isValue, isPadding := at == value || at == data, !wide && at-ref-4 < 4
			Equal(t, "GetRef", works(func() { m.GetRef(obj, at) }), isValue || at == ref)
			Equal(t, "FieldAt", works(func() { m.FieldAt(obj, at) }), at == ref && !wide)
			Equal(t, "ValueAt", works(func() { m.ValueAt(obj, at) }), isValue || at == ref && wide)
			Equal(t, "an int64", works(func() { tenure.ScalarAt[int64](m, obj, at) }), at == count)
			Equal(t, "a byte", works(func() { tenure.ScalarAt[byte](m, obj, at) }), at-count < 8 || isPadding)
			if t.Failed() {
				t.Fatalf("at offset %d", at)
			}
		}
		WantPanic(t, "a wrapped offset", "of a Mixed is out of range", func() { m.GetRef(obj, math.MaxUint64-7) })

		refs := Must(m.DefineLayout(tenure.Spec{Element: tenure.RefKind}))
		array := refs.NewArray(m, 3)
		for _, i := range []int{math.MinInt, -1, 0, 2, 3, 1 << 32, 1 << 62, math.MaxInt} {
			Equal(t, "an element", works(func() { m.SetRef(array, refs.Index(i), array) }), i == 0 || i == 2)
		}
		Equal(t, "the length", works(func() { tenure.ScalarAt[uint32](m, array, 8) }), false)
	})
}

func TestAtomicAccessFromManyGoroutines(t *testing.T) {
	const goroutines, rounds = 4, 1000
	type counters struct {
		Head  tenure.WideField[Vertex]
		Total tenure.ValueField
		Small [goroutines]uint16 // two to a word
		Sum   float64
	}
	add := func(m *tenure.Mutator, g tenure.Global[counters], i int) {
		tenure.NewArray[byte](m, 4000)
		n := NewVertex(m, 1)
		c := g.Get(m)
		for n.Next.Set(m, c.Head.Load(m)); !c.Head.CompareAndSwap(m, n.Next.Get(m), n); {
			n.Next.Set(m, c.Head.Load(m))
		}
		for done := false; !done; {
			old := c.Total.Load()
			total, _ := old.Int()
			done = c.Total.CompareAndSwap(m, old, tenure.Int(total+1))
		}
		for done := false; !done; {
			old := tenure.LoadScalar(&c.Sum)
			done = tenure.CompareAndSwapScalar(&c.Sum, old, old+0.5)
		}
		tenure.StoreScalar(&c.Small[i], tenure.LoadScalar(&c.Small[i])+1)
	}
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		var g tenure.Global[counters]
		h.Run(func(m *tenure.Mutator) { g = tenure.NewGlobal(m, tenure.NewObject[counters](m)) })
		var wg sync.WaitGroup
		for i := range goroutines {
			wg.Go(func() {
				for range rounds {
					WantError(t, Do(h, func(m *tenure.Mutator) { add(m, g, i) }), nil)
				}
			})
		}
		wg.Wait()
		h.Run(func(m *tenure.Mutator) {
			c, pushed := g.Get(m), int64(0)
			for n := c.Head.Get(m); n != nil; n = n.Next.Get(m) {
				pushed += n.Key
			}
			Equal(t, "nodes", pushed, goroutines*rounds)
			Equal(t, "total", c.Total.Get(), tenure.Int(goroutines*rounds))
			Equal(t, "sum", c.Sum, goroutines*rounds/2)
			Equal(t, "small counters", c.Small, [...]uint16{rounds, rounds, rounds, rounds})
			Equal(t, "a swap from the wrong reference", c.Head.CompareAndSwap(m, nil, nil), false)
			Equal(t, "a swap from the wrong number", tenure.CompareAndSwapScalar(&c.Small[1], 0, 1), false)
		})
	})
}

func TestLocksAndWaitsHaveNoLayout(t *testing.T) {
	type latch sync.Mutex
	h := heaptest.Open(t, tenure.Config{})
	WantRefusal(t, Refusal[struct{ Mu sync.Mutex }](h), ".Mu is a sync.Mutex, which cannot move")
	WantRefusal(t, Refusal[struct{ sync.RWMutex }](h), ".RWMutex is a sync.RWMutex")
	WantRefusal(t, Refusal[struct{ Groups [2]sync.WaitGroup }](h), ".Groups[] is a sync.WaitGroup")
	WantRefusal(t, Refusal[struct{ Inner struct{ Once sync.Once } }](h), ".Inner.Once is a sync.Once")
	WantRefusal(t, Refusal[struct{ Ready sync.Cond }](h), ".Ready is a sync.Cond")
	WantRefusal(t, Refusal[struct{ Latch latch }](h), ".Latch is a")
	WantError(t, Refusal[struct {
		Count atomic.Int64
		Done  atomic.Bool
	}](h), nil)
}
