package hosts

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type M = *tenure.Mutator

type listener struct {
	next   *listener
	target tenure.Global[lib.Node]
}

type emitter struct{ listeners map[string][]*listener }

func cycles(m M, g tenure.Global[lib.Node], weak tenure.WeakGlobal[lib.Node], e *emitter) {
	tenure.NewHost(m, g, 0)                           // want escape: g holds a Global
	tenure.NewHost(m, &listener{target: g}, 0)        // want escape: holds a Global
	tenure.NewHost(m, e, 0)                           // want escape: e holds a Global
	tenure.NewHost[any](m, e, 0)                      // want escape: holds a Global
	tenure.NewHost(m, func(m M) { g.Get(m).Key++ }, 0) // want escape: holds a Global
	tenure.NewHost(m, g.Release, 0)                   // want escape: holds a Global
	tenure.NewHost(m, func(m M) { weak.Get(m).Key++ }, 0)
	tenure.NewHost(m, m.Heap(), 0)
}

// A bound function owns what it visits.
type bound struct {
	receiver  *lib.Node
	arguments []tenure.Value
	forgotten *lib.Node
}

func (b *bound) VisitRoots(v tenure.RootVisitor) {
	tenure.VisitPointer(v, &b.receiver)
	v.Values(b.arguments)
}

func bind(m M, n *lib.Node, first tenure.Value) *tenure.Host[*bound] {
	return tenure.NewHost(m, &bound{receiver: n, arguments: []tenure.Value{first}}, 0)
}

func rebind(m M, host *tenure.Host[*bound], n *lib.Node, more tenure.Value) {
	b := host.Get(m)
	b.receiver, b.arguments = n, append(b.arguments, more)
	b.forgotten = n // want escape: is stored in b.forgotten
}

func call(m M, host *tenure.Host[*bound]) {
	receiver := host.Get(m).receiver
	m.Poll()
	receiver.Key++ // want stale: receiver is used after m.Poll
}
