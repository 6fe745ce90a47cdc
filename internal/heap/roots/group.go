// Package roots holds the references that lie outside the heap: scoped handles,
// global handles, and the groups in which a collection visits them.
package roots

import (
	"time"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Visitor is given roots in batches, and updates them in place. A weak root
// whose object has died becomes zero. Words that lie outside the heap are left
// alone, so a batch may hold nil and tagged values.
type Visitor func(refs []mem.Addr)

// A Group is a named set of roots that one worker visits.
type Group struct {
	Name  string
	Visit func(Visitor)
	Spent time.Duration // in this collection so far
}

// Run visits the group and times it.
func (g *Group) Run(v Visitor) {
	start := time.Now()
	g.Visit(v)
	g.Spent += time.Since(start)
}

// A Set is the roots of one collection.
type Set struct{ Strong, Weak []Group }

// A Cell is a handle's storage.
type Cell struct {
	Ref mem.Addr
	// Stamp tells this use of the cell from earlier and later ones, so that a
	// handle used after its release is caught. Stamps lie above every heap, which
	// lets a run of cells be visited as plain words.
	Stamp mem.Addr
}

// CellSize is the size of a [Cell].
const CellSize = 16

const firstStamp = 1 << 62

func words(cells []Cell) []mem.Addr { return mem.Recast[mem.Addr](cells) }
