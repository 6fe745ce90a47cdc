package tenure_test

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

// A sample has something of all that an image can hold, and works in heaps of both widths.
//
// testdata/v1.image has one, so these types, and what checkSample expects, are never to
// change. What images come to hold later needs a sample and a file of its own.
type sample struct {
	count  int32
	ratio  float64
	self   tenure.WideField[sample]
	chain  tenure.WideField[link]
	hash   uint32 // of the first link
	values tenure.WideField[tenure.Array[tenure.ValueField]]
	pairs  tenure.WideField[tenure.Array[pairOf]]
	text   tenure.WideField[container.String]

	list       tenure.WideField[container.List[pairOf]]
	byInt      tenure.WideField[container.IntMap[int, tenure.WideField[link]]]
	byString   tenure.WideField[container.StringMap[int]]
	byIdentity tenure.WideField[container.IdentityMap[link, int]]
	byValue    tenure.WideField[container.ValueMap[int]]
	sorted     tenure.WideField[container.SortedMap[string, int]]
	packed     tenure.WideField[tenure.Packed[parcel]]
	weakly     tenure.WideField[container.WeakMap[link]]
	interned   tenure.WideField[tenure.WeakTable[link]]

	queue tenure.WideField[tenure.Queue]
	// For each strength, a reference to a link of the chain and one to a link that nothing else holds.
	references [4][2]tenure.WideField[tenure.Reference[link]]
	ephemerons [3]tenure.WideField[tenure.Ephemeron[link]]

	derived, refs, owned tenure.ValueField // objects of dynamic layouts
	greeting             tenure.WideField[tenure.Host[func() string]]
	buffer               tenure.WideField[tenure.External]
}

type link struct {
	n    int
	next tenure.WideField[link]
}

type parcel struct {
	name  string
	sizes []int16
	tags  map[string]float32
	when  time.Time
	next  *parcel
}

func newParcel() parcel {
	return parcel{"parcel", []int16{-1, 2}, map[string]float32{"half": 0.5}, time.Unix(1e9, 5).UTC(), &parcel{name: "inner"}}
}

type pairOf struct {
	small uint8
	ref   tenure.WideField[link]
	value tenure.ValueField
}

const (
	chainLength = 40
	oddName     = "100% \xff"
)

var (
	baseFields    = []tenure.FieldSpec{{Name: "a", Kind: tenure.Scalar8}, {Name: "ref", Kind: tenure.RefKind}, {Name: "b", Kind: tenure.Scalar64}}
	derivedFields = []tenure.FieldSpec{{Name: "c", Kind: tenure.Scalar32}, {Name: "other", Kind: tenure.RefKind}, {Name: oddName, Kind: tenure.ValueKind}}
	greeting      = tenure.Bind("greeting", func() string { return "hello" }, 0)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newLink(m *tenure.Mutator, n int) *link {
	l := tenure.NewObject[link](m)
	l.n = n
	return l
}

func (s *sample) link(m *tenure.Mutator, n int) *link {
	l := s.chain.Get(m)
	for l.n != n {
		l = l.next.Get(m)
	}
	return l
}

func sampleLayouts(m *tenure.Mutator) (derived, refs *tenure.DynamicLayout) {
	base := must(m.DefineLayout(tenure.Spec{Name: "base", Fields: baseFields}))
	return must(m.DefineLayout(tenure.Spec{Name: oddName, Base: base, Fields: derivedFields})),
		must(m.DefineLayout(tenure.Spec{Name: "refs", Element: tenure.RefKind}))
}

// attach stores an object in a field of the sample, which is found once the object is made.
func attach[T any](m *tenure.Mutator, s tenure.Handle[sample], field func(*sample) *tenure.WideField[T], obj *T) tenure.Handle[T] {
	field(s.Get()).Set(m, obj)
	return tenure.Keep(m, obj)
}

func newSample(m *tenure.Mutator) tenure.Handle[sample] {
	s := tenure.Keep(m, tenure.NewObject[sample](m))
	s.Get().count, s.Get().ratio = -7, math.Pi
	s.Get().self.Set(m, s.Get())
	m.Scope(func() {
		for n := range chainLength {
			newLink(m, -1) // garbage
			l := newLink(m, n)
			l.next.Set(m, s.Get().chain.Get(m))
			s.Get().chain.Set(m, l)
		}
		s.Get().hash = m.IdentityHash(tenure.RefOf(s.Get().chain.Get(m)))
		m.CompareAndSwapLockBits(tenure.RefOf(s.Get().chain.Get(m)), 0, 2)
		addArrays(m, s)
		addContainers(m, s)
		addReferences(m, s)
		addDynamic(m, s)
		host := attach(m, s, func(s *sample) *tenure.WideField[tenure.Host[func() string]] { return &s.greeting }, tenure.NewHost(m, func() string { return "hello" }, 0))
		host.Get().SetName(m, "greeting")
		buffer := attach(m, s, func(s *sample) *tenure.WideField[tenure.External] { return &s.buffer }, tenure.NewExternal(m, 7))
		copy(buffer.Get().Get(m), "outside")
	})
	return s
}

func plainValues() []tenure.Value {
	return []tenure.Value{{}, tenure.Int(tenure.MinInt), tenure.Int(-1), tenure.Float(math.Inf(-1)), tenure.Float(math.NaN()), tenure.Constant(math.MaxUint32)}
}

func addArrays(m *tenure.Mutator, s tenure.Handle[sample]) {
	attach(m, s, func(s *sample) *tenure.WideField[container.String] { return &s.text }, container.NewString(m, "thirteen long"))
	values := attach(m, s, func(s *sample) *tenure.WideField[tenure.Array[tenure.ValueField]] { return &s.values }, tenure.NewArray[tenure.ValueField](m, chainLength+len(plainValues())))
	pairs := attach(m, s, func(s *sample) *tenure.WideField[tenure.Array[pairOf]] { return &s.pairs }, tenure.NewArray[pairOf](m, chainLength))
	for n := range chainLength {
		values.Get().At(n).Set(m, tenure.ValueOf(s.Get().link(m, n)))
		pairs.Get().At(n).set(m, s.Get().link(m, n))
	}
	for i, v := range plainValues() {
		values.Get().At(chainLength+i).Set(m, v)
	}
}

func (p *pairOf) set(m *tenure.Mutator, l *link) {
	p.small = uint8(l.n)
	p.ref.Set(m, l)
	p.value.Set(m, tenure.ValueOf(l))
}

func (p *pairOf) holds(m *tenure.Mutator, l *link) bool {
	return p.small == uint8(l.n) && p.ref.Get(m) == l && p.value.Get() == tenure.ValueOf(l) && p.value.Load() == tenure.ValueOf(l)
}

func keyOf(n int) string { return fmt.Sprintf("%0*d", n, n) }

func addContainers(m *tenure.Mutator, s tenure.Handle[sample]) {
	list := attach(m, s, func(s *sample) *tenure.WideField[container.List[pairOf]] { return &s.list }, container.NewList[pairOf](m))
	byInt := attach(m, s, func(s *sample) *tenure.WideField[container.IntMap[int, tenure.WideField[link]]] { return &s.byInt }, container.NewIntMap[int, tenure.WideField[link]](m))
	byString := attach(m, s, func(s *sample) *tenure.WideField[container.StringMap[int]] { return &s.byString }, container.NewStringMap[int](m))
	byIdentity := attach(m, s, func(s *sample) *tenure.WideField[container.IdentityMap[link, int]] { return &s.byIdentity }, container.NewIdentityMap[link, int](m))
	weakly := attach(m, s, func(s *sample) *tenure.WideField[container.WeakMap[link]] { return &s.weakly }, container.NewWeakMap[link](m))
	interned := attach(m, s, func(s *sample) *tenure.WideField[tenure.WeakTable[link]] { return &s.interned }, tenure.NewWeakTable[link](m))
	byValue := attach(m, s, func(s *sample) *tenure.WideField[container.ValueMap[int]] { return &s.byValue }, container.NewValueMap[int](m))
	sorted := attach(m, s, func(s *sample) *tenure.WideField[container.SortedMap[string, int]] { return &s.sorted }, container.NewSortedMap[string, int](m))
	attach(m, s, func(s *sample) *tenure.WideField[tenure.Packed[parcel]] { return &s.packed }, must(tenure.Pack(m, newParcel())))
	for i, v := range plainValues() {
		*byValue.Get().Put(m, v) = i
	}
	for n := range chainLength {
		l, lonely := tenure.Keep(m, s.Get().link(m, n)), tenure.Keep(m, newLink(m, -2))
		pair := list.Get().Push(m)
		pair.set(m, l.Get())
		byInt.Get().Put(m, -n).Set(m, l.Get())
		*byString.Get().Put(m, keyOf(n)) = n
		*byIdentity.Get().Put(m, l.Get()) = n
		*byValue.Get().Put(m, tenure.ValueOf(l.Get())) = n
		*sorted.Get().Put(m, keyOf(n)) = n
		weakly.Get().Set(m, l.Get(), tenure.ValueOf(l.Get().next.Get(m)))
		weakly.Get().Set(m, lonely.Get(), tenure.ValueOf(lonely.Get()))
		interned.Get().Put(m, uint32(n%5), l.Get(), tenure.ValueOf(l.Get()))
		interned.Get().Put(m, uint32(n%5), lonely.Get(), tenure.Int(0))
	}
}

var strengths = [...]tenure.Strength{tenure.Soft, tenure.Weak, tenure.Final, tenure.Phantom}

func addReferences(m *tenure.Mutator, s tenure.Handle[sample]) {
	queue := attach(m, s, func(s *sample) *tenure.WideField[tenure.Queue] { return &s.queue }, tenure.NewQueue(m))
	for i, strength := range strengths {
		for j, referent := range []tenure.Handle[link]{tenure.Keep(m, s.Get().link(m, i)), tenure.Keep(m, newLink(m, 100+i))} {
			ref := tenure.NewReference(m, strength, referent.Get(), queue.Get())
			ref.Data.Set(m, tenure.ValueOf(s.Get().link(m, i)))
			s.Get().references[i][j].Set(m, ref)
		}
	}
	// The key of the second is held only by the value of the first, and that of the third by its own.
	keys := []tenure.Handle[link]{tenure.Keep(m, s.Get().link(m, 0)), tenure.Keep(m, newLink(m, 201)), tenure.Keep(m, newLink(m, 202))}
	values := []tenure.Handle[link]{keys[1], tenure.Keep(m, newLink(m, 203)), keys[2]}
	for _, i := range []int{1, 2, 0} {
		e := tenure.NewEphemeron(m, keys[i].Get(), tenure.ValueOf(values[i].Get()), nil)
		s.Get().ephemerons[i].Set(m, e)
	}
}

func addDynamic(m *tenure.Mutator, s tenure.Handle[sample]) {
	derived, refs := sampleLayouts(m)
	obj := derived.New(m)
	*tenure.ScalarAt[int8](m, obj, derived.Offset("a")) = -1
	*tenure.ScalarAt[int64](m, obj, derived.Offset("b")) = -2
	*tenure.ScalarAt[int32](m, obj, derived.Offset("c")) = -3
	m.SetRef(obj, derived.Offset("ref"), tenure.RefOf(s.Get().link(m, 1)))
	m.SetRef(obj, derived.Offset("other"), tenure.RefOf(s.Get().link(m, 2)))
	m.ValueAt(obj, derived.Offset(oddName)).Set(m, tenure.ValueOf(s.Get().link(m, 3)))
	s.Get().derived.Set(m, tenure.ValueOf(obj))

	array := refs.NewArray(m, 3)
	m.SetRef(array, refs.Index(2), tenure.RefOf(s.Get().link(m, 4)))
	s.Get().refs.Set(m, tenure.ValueOf(array))

	// Only the layout holds its owner.
	owner := tenure.Keep(m, newLink(m, 300))
	owned := must(m.DefineLayout(tenure.Spec{Name: "owned", Fields: baseFields, Owner: tenure.RefOf(owner.Get())}))
	obj = owned.New(m)
	m.SetRef(obj, owned.Offset("ref"), obj)
	s.Get().owned.Set(m, tenure.ValueOf(obj))
	ref := tenure.NewReference(m, tenure.Weak, owner.Get(), nil)
	m.SetRef(s.Get().refs.Get().Ref(), refs.Index(1), tenure.RefOf(ref))
}

// checkSample fails unless s is what an image of a new sample holds. It changes nothing that it checks.
func checkSample(t *testing.T, m *tenure.Mutator, kept tenure.Handle[sample]) {
	t.Helper()
	want := func(ok bool, what ...any) {
		t.Helper()
		if !ok {
			t.Fatalf("the sample has lost its %s", fmt.Sprintln(what...))
		}
	}
	links := must(tenure.LayoutOf[link](m.Heap()))
	s := kept.Get()
	first := tenure.RefOf(s.chain.Get(m))
	want(s.count == -7 && s.ratio == math.Pi && s.self.Get(m) == s && s.text.Get(m).Equal("thirteen long"), "fields")
	want(m.IdentityHash(first) == s.hash && m.LockBits(first) == 2 && links.Cast(first) != nil, "identity")
	want(s.greeting.Get(m).Get(m)() == "hello" && bytes.Equal(s.buffer.Get(m).Get(m), []byte("outside")), "hosts")
	want(container.AsString(m, tenure.RefOf(s.text.Get(m))) != nil, "layout of strings")
	for i, v := range plainValues() {
		want(s.values.Get(m).At(chainLength+i).Get() == v && *s.byValue.Get(m).Get(m, v) == i, "value", i)
	}
	want(reflect.DeepEqual(s.packed.Get(m).Unpack(), newParcel()), "packed value")
	want(s.weakly.Get(m).Len(m) == chainLength && s.interned.Get(m).Len() == chainLength, "weak entries, or kept dead ones")
	for n := range chainLength {
		l := s.link(m, n)
		want(s.values.Get(m).At(n).Get() == tenure.ValueOf(l) && s.pairs.Get(m).At(n).holds(m, l) && s.list.Get(m).At(m, n).holds(m, l), "element", n)
		want(s.byInt.Get(m).Get(m, -n).Get(m) == l && *s.byString.Get(m).Get(m, keyOf(n)) == n && *s.byIdentity.Get(m).Get(m, l) == n, "entry", n)
		want(*s.byValue.Get(m).Get(m, tenure.ValueOf(l)) == n && *s.sorted.Get(m).Get(m, keyOf(n)) == n, "entry", n)
		next, ok := s.weakly.Get(m).Get(m, l)
		key, value := s.interned.Get(m).Find(m, uint32(n%5), func(key *link) bool { return key.n == n })
		want(ok && next == tenure.ValueOf(l.next.Get(m)) && key == l && value == tenure.ValueOf(l), "weak entry", n)
	}
	for i, strength := range strengths {
		held, lonely := s.references[i][0].Get(m), s.references[i][1].Get(m)
		want(held.RefersTo(m, s.link(m, i)) && lonely.Data.Get() == tenure.ValueOf(s.link(m, i)), "reference", strength)
		if strength == tenure.Soft || strength == tenure.Final {
			want(lonely.Get(m).n == 100+i, "referent", strength)
		} else {
			want(lonely.RefersTo(m, nil), "cleared reference", strength)
		}
	}
	second, third := s.ephemerons[1].Get(m), s.ephemerons[2].Get(m)
	want(second.Get(m).n == 201 && links.Cast(second.Value(m).Ref()).n == 203 && third.Get(m) == nil && third.Value(m).IsNil(), "ephemerons")

	obj, array, own := s.derived.Get().Ref(), s.refs.Get().Ref(), s.owned.Get().Ref()
	derived, refs, owned := m.DynamicLayoutOf(obj), m.DynamicLayoutOf(array), m.DynamicLayoutOf(own)
	want(m.DynamicLayoutOf(first) == nil && m.GetRef(own, owned.Offset("ref")) == own, "owned layout")
	want(links.Cast(m.AsReference(m.GetRef(array, refs.Index(1))).Get(m)).n == 300, "owner")
	want(*tenure.ScalarAt[int8](m, obj, derived.Offset("a")) == -1 && *tenure.ScalarAt[int64](m, obj, derived.Offset("b")) == -2 &&
		*tenure.ScalarAt[int32](m, obj, derived.Offset("c")) == -3, "dynamic scalars")
	for n, name := range []string{"ref", "other", oddName} {
		want(m.GetRef(obj, derived.Offset(name)) == tenure.RefOf(s.link(m, n+1)) && m.LoadRef(obj, derived.Offset(name)) == tenure.RefOf(s.link(m, n+1)), "dynamic field", name)
	}
	want(m.Length(array) == 3 && m.GetRef(array, refs.Index(0)) == nil && m.GetRef(array, refs.Index(2)) == tenure.RefOf(s.link(m, 4)), "dynamic array")
}
