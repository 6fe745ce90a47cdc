package stale

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type M = *tenure.Mutator

func onePath(m M, n *lib.Node, poll bool) {
	if poll {
		m.Poll()
	}
	n.Key++ // want stale: n is used after m.Poll (line 18)
	n.Key--
}

func pathThatEnds(m M, n *lib.Node, bad bool) error {
	if bad {
		lib.New(m)
		return errors.New("bad")
	}
	if n.Key < 0 {
		throw(m)
	}
	n.Key++
	return nil
}

func throw(m M) { lib.New(m); panic("thrown") }

func loop(m M, n *lib.Node) {
	for at := n; at != nil; at = at.Next.Get(m) { // want stale: at is used after m.Poll
		m.Poll()
	}
}

func readAgain(m M, h tenure.Handle[lib.Node]) {
	n := h.Get()
	for range 10 {
		n.Key++
		m.Poll()
		n = h.Get()
	}
}

func harmless(m M, n *lib.Node, a *tenure.Array[byte], v tenure.Value) bool {
	view, key, text := tenure.View(a), n.Key, string(tenure.View(a))
	own, appended := bytes.Clone(view), append([]byte(nil), view...)
	address := uintptr(unsafe.Pointer(n))
	m.Collect()
	i, _ := v.Int()
	return n == nil || len(view) == 0 || key == i || text == "" || own[0] == appended[0] || v.IsNil() || v == tenure.Int(1) || address == 0
}

func identity(m M, n *lib.Node, h tenure.Handle[lib.Node]) bool {
	m.Poll()
	return n == h.Get() // want stale: n is used after
}

func order(m M, h tenure.Handle[lib.Node]) int64 {
	h.Get().Next.Set(m, lib.New(m)) // want stale: h.Get() is used after lib.New
	link(m, lib.New(m), lib.New(m)) // want stale: it is evaluated first
	link(m, lib.New(m), h.Get())
	h.Get().Key = count(m) // want stale: h.Get() is used after count
	n := h.Get()
	sum := n.Key + count(m) // want stale: n.Key may be read after count
	n = h.Get()
	sum += add(m, n.Key)
	n = h.Get()
	if n.Key > 0 && count(m) > 0 {
		sum++
	}
	n = h.Get()
	key := n.Key
	return sum + key + count(m)
}

func link(m M, a, b *lib.Node) { a.Next.Set(m, b) }
func count(m M) int64          { return lib.New(m).Key }
func add(m M, k int64) int64   { return k + count(m) }

func derived(m M, h tenure.Handle[tenure.Array[byte]], r tenure.Ref) {
	element, tail, trimmed := h.Get().At(0), tenure.View(h.Get())[1:], bytes.TrimSpace(tenure.View(h.Get()))
	scalar, reader := tenure.ScalarAt[int32](m, r, 8), bytes.NewReader(tenure.View(h.Get()))
	text := unsafe.String(h.Get().At(0), 1)
	m.Poll()
	*element = 1         // want stale: Keep the whole object
	tail[0] = 1          // want stale: tail is used after
	_ = string(trimmed)  // want stale: trimmed is used after
	*scalar = 1          // want stale: scalar is used after
	reader.ReadByte()    // want stale: reader is used after
	_ = errors.New(text) // want stale: text is used after
}

type pair struct {
	first, second lib.Point
}

func interior(m M, n *lib.Node, points *tenure.Array[lib.Point], p tenure.Handle[pair], f *tenure.Field[lib.Point]) {
	tenure.Keep(m, &n.Key)        // want stale: tenure.Keep needs a whole one
	f.Set(m, points.At(0))        // want stale: points.At(0) points inside an object
	tenure.ValueOf(&n.Next)       // want stale: tenure.ValueOf needs
	tenure.RefOf(&p.Get().second) // want stale: tenure.RefOf needs
	tenure.RefOf(&p.Get().first)
	tenure.LoadScalar(&n.Key)
}

func plainStructs(m M, given *lib.Point) int {
	inGo, inHeap := &lib.Point{}, lib.NewPoint(m)
	node := new(lib.Node)
	m.Poll()
	inHeap.X++ // want stale: inHeap is used after
	return inGo.X + given.X + int(node.Key)
}

func passPlainStructs(m M) {
	plainStructs(m, &lib.Point{})
	plainStructs(m, lib.NewPoint(m)) // want stale: plainStructs uses it after
}

func generic[T any](m M, l *tenure.Layout[T], given *T) {
	made := l.New(m)
	l.New(m)
	tenure.RefOf(made)  // want stale: made is used after l.New
	tenure.RefOf(given) // want stale: given is used after l.New
}

func permanent(m M, x *tenure.External) {
	buffer, block := x.Get(m), m.AllocatePermanent(64, nil)
	m.Poll()
	buffer[0] = block[0]
}

func values(m M, f tenure.Handle[lib.Node], v tenure.Value) {
	number := tenure.Int(1)
	if _, ok := v.Float(); ok {
		m.Poll()
		f.Get().Value.Set(m, v)
		return
	}
	if v.Ref() == nil {
		m.Poll()
		f.Get().Value.Set(m, v)
		return
	}
	m.Poll()
	f.Get().Value.Set(m, number)
	f.Get().Value.Set(m, v) // want stale: hold it with KeepValue
}

type labelled struct {
	node  *lib.Node
	label []byte
	other *labelled
}

func structs(m M, l labelled) {
	own := labelled{node: l.node, label: l.label}
	spec := tenure.Spec{Name: "no owner"}
	m.DefineLayout(spec)
	m.DefineLayout(spec)
	l.label[0], l.other.label[0], own.label[0] = 1, 2, 3
	own.node.Key++ // want stale: own.node is used after m.DefineLayout
	own.node = lib.New(m)
	own.node.Key++
}

func worklist(m M, h tenure.Handle[lib.Node]) {
	var work []*lib.Node
	for range 3 {
		work = append(work[:0], h.Get())
		seen := map[*lib.Node]bool{}
		for len(work) > 0 {
			n := work[len(work)-1]
			work, seen[n] = work[:len(work)-1], true
			if next := n.Next.Get(m); next != nil && !seen[next] {
				work = append(work, next)
			}
		}
		m.Poll()
	}
}

func collected(m M) {
	var all []*lib.Node
	byKey := map[int]*lib.Node{}
	for i := range 3 {
		all = append(all, lib.New(m))
		byKey[i] = lib.New(m)
	}
	all[0].Key++   // want stale: all[0] is used after lib.New
	byKey[0].Key++ // want stale: byKey[0] is used after lib.New
}

func boxed(m M, n *lib.Node) {
	var box any = n
	m.Poll()
	box.(*lib.Node).Key++ // want stale: is used after m.Poll
}

func closures(m M, h tenure.Handle[lib.Node]) {
	n := h.Get()
	m.Scope(func() { n.Key++ })
	m.Try(func() error { n = lib.New(m); return nil })
	n.Key++
	n = tenure.Scope(m, func() *lib.Node { return lib.New(m) })
	touch, allocate := func() { n.Key++ }, func() { lib.New(m) } // want stale: n is used after lib.New
	allocate()
	touch()
	n = h.Get()
	slices.SortFunc([]int64{1, 2}, func(a, b int64) int { return cmp.Compare(a+n.Key, b) })
	m.Blocking(func() { n.Key++ }) // want stale: n is used after m.Blocking
}

func recursive(m M, h tenure.Handle[lib.Node]) {
	var walk func(n *lib.Node)
	walk = func(n *lib.Node) {
		if n != nil {
			walk(n.Next.Get(m))
			n.Key++ // want stale: n is used after walk
			m.Poll()
		}
	}
	walk(h.Get())
}

func even(m M, n *lib.Node) { odd(m, n); n.Key++ } // want stale: n is used after odd
func odd(m M, n *lib.Node) {
	if n.Key > 0 {
		even(m, n)
		m.Poll()
	}
}

func deferred(m M, n *lib.Node) {
	defer func() { n.Key++ }() // want stale: n is used after m.Poll
	m.Poll()
}

type shape interface{ area(M) int }
type square struct{}

func (square) area(M) int { return 1 }

func privateInterface(m M, s shape, n *lib.Node) { n.Key = int64(s.area(m)) }

func apply(m M, n *lib.Node, f func(M)) { f(m); n.Key++ }

func Apply(m M, n *lib.Node, f func(M)) { f(m); n.Key++ } // want stale: n is used after f

func applies(m M, h tenure.Handle[lib.Node]) {
	apply(m, h.Get(), func(M) {})
	apply(m, h.Get(), func(m M) { m.Poll() }) // want stale: apply holds n
	apply(m, h.Get(), M.Poll)                 // want stale: apply holds n
}

func methodValue(m M, n *lib.Node) {
	poll := m.Poll
	poll()
	n.Key++ // want stale: n is used after poll
}

func tuple(m M, h tenure.Handle[lib.Node]) {
	n, name, err := find(m, h)
	m.Poll()
	println(name[0], err.Error())
	n.Key++ // want stale: n is used after
}

func find(m M, h tenure.Handle[lib.Node]) (*lib.Node, []byte, error) {
	return h.Get(), []byte("a"), nil
}

func critical(m M, a *tenure.Array[byte]) {
	tenure.Critical(m, a, func(elements []byte) { elements[0]++ })
	a.Len() // want stale: a is used after tenure.Critical
}

func tryThatNeverReturns(m M, h tenure.Handle[lib.Node]) {
	n := h.Get()
	if m.Try(func() error { lib.New(m); panic("always") }) != nil {
		n.Key++ // want stale: n is used after m.Try
	}
}
