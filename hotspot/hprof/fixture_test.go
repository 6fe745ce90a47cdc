package hprof

import (
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

type node struct {
	Next tenure.WideField[node]
	Key  int64
}

type point struct {
	X, Y int16
	Tag  tenure.ValueField
}

type scalars struct {
	Flag    bool
	Small   int8
	Port    uint16
	Count   int32
	Ratio   float32
	Big     uint64
	Precise float64
	Wave    complex64
	_       struct{}
}

type everything struct {
	scalars
	Pair    [2]tenure.WideField[node]
	Inline  [100]int32
	Corners [5]point
	Any     [5]tenure.ValueField

	Points    tenure.WideField[tenure.Array[point]]
	Nodes     tenure.WideField[tenure.Array[tenure.WideField[node]]]
	Values    tenure.WideField[tenure.Array[tenure.ValueField]]
	Wrapped   tenure.WideField[tenure.Array[struct{ N int16 }]]
	Long      tenure.WideField[tenure.Array[int32]]
	Bytes     tenure.WideField[tenure.Array[byte]]
	Text      tenure.WideField[container.String]
	List      tenure.WideField[container.List[int64]]
	Weak      tenure.WideField[tenure.Reference[tenure.Object]]
	Ephemeron tenure.WideField[tenure.Ephemeron[node]]
	Host      tenure.WideField[tenure.Host[string]]
	Tailed    tenure.WideField[tenure.Tailed[tenure.ValueField, int16]]
	Dynamic   tenure.WideField[tenure.Object]
	Vector    tenure.WideField[tenure.Object]
}

type (
	garbage  struct{ N int64 }
	provided struct{ N int64 }
	global   struct{ N int64 }
	softly   struct{ N int64 }
)

const (
	chain = 6000 // several parts, for the workers to share
	// These arrays have segments to themselves.
	longInts, longBytes = 70_000, 140_000
)

func populate(t *testing.T, m *tenure.Mutator) {
	root := tenure.Keep(m, tenure.NewObject[everything](m))
	root.Get().scalars = scalars{true, -3, 65535, -70000, 1.5, 1 << 40, -2.25, complex(1, 2), struct{}{}}
	root.Get().Inline[99], root.Get().Corners[4].Y = 42, -9
	nodes := tenure.Keep(m, tenure.NewArray[tenure.WideField[node]](m, chain+3))
	for key := range int64(chain) {
		n := tenure.NewObject[node](m)
		n.Key = key
		n.Next.Set(m, root.Get().Pair[1].Get(m))
		nodes.Get().At(int(key)).Set(m, n)
		root.Get().Pair[1].Set(m, n)
	}
	head := func() *node { return root.Get().Pair[1].Get(m) }
	values := tenure.NewArray[tenure.ValueField](m, 5)
	for i, v := range []tenure.Value{{}, tenure.Int(-5), tenure.Float(0.5), tenure.Constant(7), tenure.ValueOf(head())} {
		values.At(i).Set(m, v)
		root.Get().Any[i].Set(m, v)
	}
	root.Get().Values.Set(m, values)

	points := tenure.NewArray[point](m, 3)
	points.At(2).X = 8
	points.At(2).Tag.Set(m, tenure.Int(11))
	root.Get().Points.Set(m, points)
	root.Get().Nodes.Set(m, nodes.Get())
	nodes.Set(nil)
	wrapped := tenure.NewArray[struct{ N int16 }](m, 3)
	wrapped.At(2).N = -4
	root.Get().Wrapped.Set(m, wrapped)
	populateLibrary(m, root)
	populateDynamic(t, m, root)

	tenure.NewGlobal(m, tenure.NewObject[global](m))
	held := tenure.NewObject[provided](m)
	t.Cleanup(m.Heap().AddRoots("Test", func(v tenure.RootVisitor) { tenure.VisitPointer(v, &held) }))
	m.Collect()
	tenure.NewObject[garbage](m)
}

func populateLibrary(m *tenure.Mutator, root tenure.Handle[everything]) {
	long := tenure.NewArray[int32](m, longInts)
	for i := range longInts {
		*long.At(i) = int32(i)
	}
	root.Get().Long.Set(m, long)
	bytes := tenure.NewArray[byte](m, longBytes)
	*bytes.At(longBytes - 1) = 99
	root.Get().Bytes.Set(m, bytes)
	text := container.NewString(m, "hi")
	root.Get().Text.Set(m, text)
	list := tenure.NewObject[container.List[int64]](m)
	root.Get().List.Set(m, list)
	*list.Push(m) = 77

	referent := tenure.RefOf(tenure.NewObject[softly](m))
	soft := tenure.NewReference(m, tenure.Soft, referent, nil)
	root.Get().Weak.Set(m, soft)
	ephemeron := tenure.NewEphemeron(m, root.Get().Pair[1].Get(m), tenure.Int(3), nil)
	root.Get().Ephemeron.Set(m, ephemeron)
	host := tenure.NewHost(m, "outside", 0)
	root.Get().Host.Set(m, host)
	layout, _ := tenure.TailedLayoutOf[tenure.ValueField, int16](m.Heap())
	tailed := layout.New(m, 4)
	tailed.Head.Set(m, tenure.Int(6))
	*tailed.At(3) = 9
	root.Get().Tailed.Set(m, tailed)
}

func populateDynamic(t *testing.T, m *tenure.Mutator, root tenure.Handle[everything]) {
	define := func(spec tenure.Spec) *tenure.DynamicLayout {
		l, err := m.DefineLayout(spec)
		if err != nil {
			t.Fatal(err)
		}
		return l
	}
	base := define(tenure.Spec{Name: "Base", Fields: []tenure.FieldSpec{{Name: "n", Kind: tenure.Scalar16}, {Name: "to", Kind: tenure.RefKind}}})
	owner := tenure.RefOf(tenure.NewObject[[3]int8](m))
	derived := define(tenure.Spec{Name: "Derived", Base: base, Owner: owner, Fields: []tenure.FieldSpec{{Name: "n", Kind: tenure.Scalar64}}})
	obj := derived.New(m)
	*tenure.ScalarAt[int16](m, obj, base.Offset("n")), *tenure.ScalarAt[int64](m, obj, derived.Offset("n")) = 1, 2
	m.SetRef(obj, base.Offset("to"), tenure.RefOf(root.Get()))
	root.Get().Dynamic.Set(m, obj)

	vector := define(tenure.Spec{Name: "Vector", Element: tenure.RefKind})
	array := vector.NewArray(m, 2)
	m.SetRef(array, vector.Index(1), tenure.RefOf(root.Get()))
	root.Get().Vector.Set(m, array)
}
