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
	tenure.NewHost(m, g, 0)                            // want escape: g holds a Global
	tenure.NewHost(m, &listener{target: g}, 0)         // want escape: holds a Global
	tenure.NewHost(m, e, 0)                            // want escape: e holds a Global
	tenure.NewHost[any](m, e, 0)                       // want escape: holds a Global
	tenure.NewHost(m, func(m M) { g.Get(m).Key++ }, 0) // want escape: holds a Global
	tenure.NewHost(m, g.Release, 0)                    // want escape: holds a Global
	tenure.NewHost(m, func(m M) { weak.Get(m).Key++ }, 0)
	tenure.NewHost(m, m.Heap(), 0)
}

type bound struct{ receiver tenure.Owned[lib.Node] }

func bind(m M, n tenure.Handle[lib.Node]) *tenure.Host[*bound] {
	b := new(bound)
	host := tenure.Keep(m, tenure.NewHost(m, b, 0))
	b.receiver = tenure.NewOwned(m, host.Get(), n.Get())
	return host.Get()
}

func call(m M, host *tenure.Host[*bound]) {
	receiver := host.Get(m).receiver.Get(m)
	m.Poll()
	receiver.Key++ // want stale: receiver is used after m.Poll
}
