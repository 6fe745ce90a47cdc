// Package realistic has the shapes of code that programs take.
package realistic

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type (
	M = *tenure.Mutator
	H = tenure.Handle[lib.Node]
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func throughGenerics(m M, h H, points []*lib.Point) {
	n, p := must(h.Get(), nil), must(lib.NewPoint(m), nil)
	own := must(points[0], nil)
	either := cmp.Or(lib.NewPoint(m), own)
	m.Poll()
	own.X++
	n.Key++    // want stale: n is used after
	p.X++      // want stale: p is used after
	either.X++ // want stale: either is used after
}

func numbers(m M, h H) {
	v := must(tenure.Int(1), nil)
	w := cmp.Or(tenure.Int(1), tenure.Float(2))
	m.Poll()
	h.Get().Value.Set(m, v)
	h.Get().Value.Set(m, w)
}

func sorted(m M, h H) (keys []int64) {
	nodes := slices.Collect(h.Get().All(m))
	sort.Slice(nodes, func(i, j int) bool { return nodes[i].Key < nodes[j].Key })
	for _, n := range nodes {
		keys = append(keys, n.Key)
	}
	m.Poll()
	nodes[0].Key++ // want stale: nodes[0] is used after m.Poll
	return keys
}

func gather(m M, n *lib.Node) (all []*lib.Node) {
	for ; n != nil; n = n.Next.Get(m) {
		all = append(all, n)
	}
	return all
}

func gathered(m M, h H) {
	for _, n := range gather(m, h.Get()) {
		n.Key++ // want stale: n is used after m.Poll
		m.Poll()
	}
}

func variadic(m M, nodes ...*lib.Node) {
	m.Poll()
	nodes[0].Key++
}

func callVariadic(m M, h H) {
	variadic(m, h.Get()) // want stale: variadic uses it after m.Poll
}

// A text wraps a pointer, as a library might.
type text struct{ bytes *tenure.Array[byte] }

func (t text) length() int { return t.bytes.Len() }

func newText(m M) text { return text{lib.Bytes(m)} }

func wrapped(m M) int {
	a := newText(m)
	b := newText(m)
	return b.length() + a.length() // want stale: a is used after newText
}

type cursor struct {
	at    H
	depth int
}

func (c *cursor) advance(m M) { c.at.Set(c.at.Get().Next.Get(m)); c.depth++ }

func handlesInStructs(m M, n *lib.Node) int {
	c := &cursor{at: tenure.Keep(m, n)}
	for c.at.Get() != nil {
		m.Scope(func() { c.advance(m) })
		m.Poll()
	}
	return c.depth
}

func refreshOnSlowPath(m M, h H, full bool) {
	n := h.Get()
	if full {
		m.Collect()
		n = h.Get()
	}
	n.Key++
}

func retry(m M) (n *lib.Node) {
	for m.Try(func() error { n = lib.New(m); return nil }) != nil {
		m.Collect()
	}
	return n
}

func lazily(m M, h H) {
	next := h.Get().Next.Get(m)
	if next == nil {
		fresh := lib.New(m)
		h.Get().Next.Set(m, fresh)
		return
	}
	next.Key++
}

func nilAcross(m M, h H, count int) {
	var found *lib.Node
	for range count {
		if found = h.Get().Next.Get(m); found != nil {
			break
		}
		m.Poll()
	}
	if found != nil {
		found.Key++
	}
}

func nilAcrossClosure(m M, h H) {
	var found *lib.Node
	for found == nil {
		m.Poll()
		m.Scope(func() { found = h.Get().Next.Get(m) })
	}
	found.Key++
}

func encode(m M, h tenure.Handle[tenure.Array[byte]], out []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, binary.BigEndian.Uint32(tenure.View(h.Get())))
	out = fmt.Appendf(out, "%s", tenure.View(h.Get()))
	var key [4]byte
	copy(key[:], tenure.View(h.Get()))
	whole := [4]byte(tenure.View(h.Get()))
	m.Poll()
	return append(out, key[0], whole[0])
}

func namedResult(m M, mu *sync.Mutex, h H) (n *lib.Node, err error) {
	m.Lock(mu)
	defer mu.Unlock()
	defer func() {
		if recover() != nil {
			n, err = nil, context.Canceled
		}
	}()
	return h.Get(), nil
}

func pollsOnTheWayOut(m M, h H) *lib.Node {
	defer m.Poll()
	return h.Get() // want stale: is used after m.Poll
}

func lockAfterRead(m M, mu *sync.Mutex, g tenure.Global[lib.Node]) {
	n := g.Get(m)
	m.Lock(mu)
	n.Key++ // want stale: n is used after m.Lock
	mu.Unlock()
}

func values(m M, n *lib.Node) iter.Seq[tenure.Value] {
	return func(yield func(tenure.Value) bool) {
		for at := range n.All(m) {
			if !yield(at.Value.Get()) {
				return
			}
		}
	}
}

func nestedIterators(m M, h H) {
	for v := range values(m, h.Get()) {
		v.Ref()
	}
	for range values(m, h.Get()) { // want stale: holds at
		m.Poll()
	}
}

func find(m M, h H, key int64) *lib.Node {
	for n := range h.Get().All(m) {
		if n.Key == key {
			return n
		}
	}
	return lib.New(m)
}

func allocateAndLeave(m M, h H) *lib.Node {
	for n := range h.Get().All(m) {
		if n.Key == 0 {
			return lib.New(m)
		}
	}
	return nil
}

func keepAndLeave(m M, h H) H {
	for n := range h.Get().All(m) {
		if n.Key == 0 {
			return tenure.Keep(m, n)
		}
	}
	return h
}

func globals(m M, all map[string]tenure.Global[lib.Node]) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		n := lib.New(m)
		all[name].Get(m).Next.Set(m, n)
	}
}

func workers(heap *tenure.Heap, m M) {
	var wg sync.WaitGroup
	results := make(chan int64, 1)
	wg.Go(func() {
		var key int64
		heap.Do(func(m M) error { key = lib.New(m).Key; return nil })
		results <- key
	})
	wg.Go(func() { m.Poll() }) // want escape: a Mutator is passed to another goroutine
	m.Blocking(wg.Wait)
}

var operations = map[string]func(M, *lib.Node){"touch": func(_ M, n *lib.Node) { n.Key++ }}

type options struct{ less func(M, *lib.Node) bool }

func functionTables(m M, h H) {
	o := options{less: func(M, *lib.Node) bool { return true }}
	n := h.Get()
	o.less(m, n)
	n.Key++
	operations["touch"](m, n)
	n.Key++ // want stale: n is used after operations["touch"]
}

func walk(m M) (largest tenure.Ref, total tenure.Bytes) {
	m.Walk(true, func(o tenure.ObjectInfo) bool { total += o.Size; return true })
	return nil, total
}

func dynamic(m M, l *tenure.DynamicLayout, obj tenure.Ref) {
	field := m.FieldAt(obj, 8)
	field.Set(m, l.New(m)) // want stale: field is used after l.New
}

func leaveNestedLoops(m M, h H, n *lib.Node) {
	for outer := range h.Get().All(m) {
		for inner := range outer.All(m) {
			if inner.Key == 0 {
				lib.New(m)
				return
			}
		}
	}
	n.Key++
	for range h.Get().All(m) {
		m.Poll()
		break
	}
	n.Key++ // want stale: n is used after m.Poll
}

func clonedView(m M, a *tenure.Array[byte]) []byte {
	own := slices.Concat(slices.Clone(tenure.View(a)), tenure.View(a))
	m.Poll()
	return own
}

func eachByte(data []byte, visit func(byte)) {
	for _, b := range data {
		visit(b)
	}
}

func viewAcrossCallback(m M, h tenure.Handle[tenure.Array[byte]]) {
	eachByte([]byte("in Go"), func(byte) { m.Poll() })
	eachByte(tenure.View(h.Get()), func(b byte) { println(b) })
	eachByte(tenure.View(h.Get()), func(byte) { m.Poll() }) // want stale: eachByte holds tenure.View(h.Get())
}

func iterateInsideDo(heap *tenure.Heap) error {
	return heap.Do(func(m M) error {
		for range lib.New(m).All(m) { // want stale: holds at
			m.Poll()
		}
		return nil
	})
}

// check allocates, and makes a handle, only on its way to a panic.
func check(m M, ok bool) {
	if !ok {
		panic(tenure.Keep(m, lib.New(m)))
	}
}

func catchInClosure(m M) {
	defer func() { recover() }()
	check(m, false)
}

func swallow() { recover() }

func catchInFunction(m M) {
	defer swallow()
	check(m, false)
}

func exceptions(m M, h H) {
	n := h.Get()
	for n.Key > 0 {
		check(m, n.Key > 1)
	}
	catchInClosure(m)
	n.Key++ // want stale: n is used after catchInClosure
	n = h.Get()
	catchInFunction(m)
	n.Key++ // want stale: n is used after catchInFunction
}
