package trace

import (
	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// A Marking describes one trace by the [Marker].
type Marking struct {
	// Covered holds the objects that are marked. All others count as live, and
	// the caller shades what they refer to.
	Covered mem.Range
	// Exempt, if set, takes whole pages out of Covered. Its answers may change
	// from false to true in a pause. Exempt pages can be left with seen bits.
	Exempt func(a mem.Addr) bool
	Soft   SoftPolicy
}

// A Marker finds the reachable objects a page at a time, in address order.
//
// Reaching an object sets a bit without touching it. By the time its page comes
// up, its neighbours have usually been reached too, and the page is read once,
// as a stream, however the objects are linked. The idea is that of Go's Green
// Tea collector. The grey objects are kept in bitmaps, so there is no mark stack
// to overflow.
//
// Two workers can come to scan the same page. Everything a scan does can be done
// twice, so that costs time but needs no lock.
type Marker struct {
	Marking
	heap     *space.Map
	gang     *work.Gang
	scanners []*scanner
	slices   work.Pool[slice]
	// precleaned holds the references whose referents were still unreached at [Marker.Preclean].
	precleaned findings
}

// NewMarker returns the marker of a heap.
func NewMarker(heap *space.Map) *Marker { return &Marker{heap: heap, gang: &work.Gang{Size: 1}} }

// Begin starts a trace. The marks must be clear.
func (m *Marker) Begin(plan Marking) {
	m.retire()
	m.Marking = plan
}

// Abandon drops what is left of a trace. The caller clears the marks.
func (m *Marker) Abandon() {
	for page, blocks := m.heap.Heap.Start, uint64(1); blocks != 0; {
		page, blocks = m.heap.Worklist.Take(page)
	}
	for ok := true; ok; {
		_, ok = m.slices.Steal()
	}
	var found findings
	m.gather(&found)
	for _, list := range found.references {
		for !list.isEmpty() {
			list.pop()
		}
	}
	m.Begin(Marking{})
}

func (m *Marker) covers(obj mem.Addr) bool {
	return m.Covered.Contains(obj) && (m.Exempt == nil || !m.Exempt(obj))
}

// Shade makes obj reachable. It accepts any word, and may be called by any
// number of mutators while the marker runs.
func (m *Marker) Shade(obj mem.Addr) {
	if m.covers(obj) && !m.heap.Marks.IsSeen(obj) {
		bitmap.Or(&m.heap.Marks.Block(obj).Seen, bitmap.Bit(obj), true)
		m.heap.Worklist.Add(obj, true)
	}
}

// ShadeRoots shades every root of the groups.
func (m *Marker) ShadeRoots(groups []roots.Group, gang *work.Gang) {
	var claims work.Claims
	claims.Reset(len(groups))
	gang.Run(func(int) {
		for i, ok := claims.Next(); ok; i, ok = claims.Next() {
			groups[i].Run(func(refs []mem.Addr) {
				gang.Spent(len(refs))
				for _, obj := range refs {
					m.Shade(obj)
				}
			})
		}
	})
}

// ShadeFrom shades all that the objects of r refer to, referents included.
func (m *Marker) ShadeFrom(r mem.Range) {
	w := m.scanner(0)
	w.shared = false
	WindowsFrom(m.heap, r.Start, r, w.reachAll)
	w.flush()
}

// ShadeOwners shades the owners of the layouts of the objects of r.
func (m *Marker) ShadeOwners(r mem.Range) {
	m.heap.Format.Walk(r, func(_ mem.Range, shape *object.Shape) bool {
		m.Shade(shape.Owner)
		return true
	})
}

func (m *Marker) scanner(id int) *scanner {
	if len(m.scanners) == 0 {
		m.scanners = make([]*scanner, 1)
	}
	if m.scanners[id] == nil {
		m.scanners[id] = newScanner(m)
	}
	return m.scanners[id]
}

// Drain scans grey objects until there are none, and returns how many workers
// took part. The world must be stopped.
func (m *Marker) Drain(gang *work.Gang) (workers int) { return m.drain(gang, nil) }

// Step scans beside the mutators until stop returns true, which every worker
// asks between pages, or there are no grey objects. It reports which it was.
func (m *Marker) Step(gang *work.Gang, stop func() bool) (done bool) {
	m.drain(gang, stop)
	return !m.hasWork()
}

func (m *Marker) drain(gang *work.Gang, stop func() bool) int {
	m.scanners = append(m.scanners, make([]*scanner, max(0, gang.Size-len(m.scanners)))...)
	return gang.Run(func(id int) { m.scanner(id).run(gang, id != 0, stop) })
}

func (m *Marker) hasWork() bool { return !m.slices.IsEmpty() || !m.heap.Worklist.IsEmpty() }

// Preclean forgets the references whose referents have been reached since they
// were found, which shortens the pause that ends a concurrent trace. It runs
// beside the mutators, and reports whether it finished before stop said so.
func (m *Marker) Preclean(stop func() bool) (done bool) {
	for _, w := range m.scanners {
		for strength := range m.precleaned.references {
			for w != nil && !w.references[strength].isEmpty() {
				r := w.references[strength].pop()
				if key := mem.Shared(&r.Referent).Load(); key != 0 && m.survivor(key) == 0 {
					m.precleaned.references[strength].push(r)
				} else if object.Strength(strength) == object.Ephemeron {
					m.Shade(mem.Shared(&r.Extra).Load())
				}
				if stop() {
					return false
				}
			}
		}
	}
	return true
}

// Finish completes the trace and processes references. The world must be stopped.
func (m *Marker) Finish(gang *work.Gang, weakRoots []roots.Group) References {
	m.gang = gang
	defer m.retire()
	return processReferences(m, &m.heap.Format, weakRoots)
}

// IsLive reports whether obj has been reached, or counts as live anyway.
func (m *Marker) IsLive(obj mem.Addr) bool { return !m.covers(obj) || m.heap.Marks.IsSeen(obj) }

// The methods below make the marker a tracer.

func (m *Marker) survivor(obj mem.Addr) mem.Addr {
	if m.IsLive(obj) {
		return obj
	}
	return 0
}

func (m *Marker) retain(slot *mem.Addr) { m.Shade(*slot) }

func (m *Marker) write(slot *mem.Addr, obj mem.Addr) {
	if *slot != obj {
		*slot = obj
		m.heap.Cards.Mark(mem.AddrOf(slot))
	}
}

func (m *Marker) finish(found *findings) {
	m.Drain(m.gang)
	m.gather(found)
}

func (m *Marker) gather(found *findings) {
	found.takeFrom(&m.precleaned)
	for _, w := range m.scanners {
		if w != nil {
			found.takeFrom(&w.findings)
		}
	}
}
