// Package trace holds the kernels that every collector is built from.
//
//   - The [Evacuator] copies the reachable objects out of part of the heap.
//   - The [Marker] finds the reachable objects, in a pause or beside the mutators.
//   - The [Compactor] slides marked objects together.
//   - [References] decides the fate of soft, weak, final and phantom references
//     and of ephemerons, after either kind of tracing.
//
// A collector varies a kernel by data: ranges, zones and thresholds. Calls
// through an interface are made per buffer or per phase. Only the reference
// processor makes one for each slot, of the references that it was given.
//
// Each kernel has a fast loop for small objects of plain shape. Those loops
// make no calls, since one call would cost the loop its registers; they return
// to a general routine for anything else.
package trace

import (
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// smallObject is the largest object that the fast loops take.
const smallObject = 256

// sliceSize is how much of a large object is scanned at a time. That lets
// workers share it, and bounds the time a concurrent marker takes to stop.
const sliceSize = 16 * mem.KB

// A slice is a part of an object that has yet to be scanned.
type slice struct {
	obj  mem.Addr
	rest mem.Range
}

// nextSlice steals up to sliceSize bytes, and leaves the rest of the object.
func nextSlice(pool *work.Pool[slice]) (s slice, ok bool) {
	s, ok = pool.Steal()
	if ok && s.rest.Size() > sliceSize {
		middle := s.rest.Start.Plus(sliceSize)
		pool.Put(slice{s.obj, mem.Range{Start: middle, End: s.rest.End}})
		s.rest.End = middle
	}
	return s, ok
}
