// Package perm manages the permanent space: shapes, and other metadata that
// never moves. A block may have an owner in the object heap, and is freed by the
// first full collection or concurrent cycle that finds the owner dead.
package perm

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

const grain = object.ShapeGrain

// A Space is one heap's permanent space. Its free memory is zero.
type Space struct {
	heap *space.Map
	cfg  *config.Permanent

	mu           sync.Mutex
	top          mem.Addr
	committed    mem.Addr
	used, beside mem.Bytes // the first includes the second
	short        bool
	// threshold is the use beyond which a collection is due.
	threshold mem.Bytes
	holes     [][]mem.Range // below top, by the logarithm of their size

	// These change only in a pause, or under mu while the world runs.
	owned  []Owned
	owners []mem.Addr // one for each of owned
	// The first so many owners are known to be old, and to be where their shapes say.
	old, followed int
}

// Owned is a block that dies with an object.
type Owned struct {
	Block
	// Shapes are those in the block. Their Owner fields follow the owner's moves.
	Shapes []*object.Shape
	// Died, if set, is called in the pause that finds the owner dead.
	Died func()
	// Guard, if set, is called in the pauses that start and end concurrent marking.
	Guard func(marking bool)
}

// New returns a space that holds only the shapes of fillers.
func New(heap *space.Map, cfg *config.Permanent) (*Space, bool) {
	s := &Space{heap: heap, cfg: cfg, top: heap.Permanent.Start, committed: heap.Permanent.Start, threshold: cfg.Initial}
	if s.Allocate(mem.Bytes(object.FirstID)*grain, 0, Unable).IsEmpty() {
		return nil, false
	}
	object.WriteFillerShapes(heap.Shapes)
	return s, true
}

// A Block is some permanent memory.
type Block struct {
	mem.Range
	// Beside is what goes with it in Go's heap, and counts as a part of the space.
	Beside mem.Bytes
}

// An Urgency says how far an allocation may go.
type Urgency int

const (
	UntilDue  Urgency = iota // fails as soon as a collection is due
	Collected                // there has just been one
	// Unable is for a caller that cannot collect. It may use a reserve which the others leave,
	// so that it does not fail because of blocks that are dead.
	Unable
)

// Allocate returns at least size zeroed bytes, or an empty block.
func (s *Space) Allocate(size, beside mem.Bytes, urgency Urgency) Block {
	size = mem.RoundUp(max(size, 1), grain)
	s.mu.Lock()
	defer s.mu.Unlock()
	used, most := s.used+size+beside, s.cfg.Max
	due, short := used > s.threshold, used > most-min(most/16, 256*mem.KB)
	if urgency == Unable {
		s.short = s.short || short && len(s.owned) > 0
	} else if short || due && urgency == UntilDue {
		return Block{}
	}
	if used > most {
		return Block{}
	}
	r := s.takeHole(size)
	if r.IsEmpty() {
		if r = s.takeTop(size); r.IsEmpty() {
			return Block{}
		}
	}
	s.used, s.beside = used, s.beside+beside
	if due {
		s.threshold = max(s.threshold+s.expansion(size), s.used)
	}
	return Block{r, beside}
}

// IsShort reports whether the reserve has been drawn on since the last sweep.
func (s *Space) IsShort() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.short
}

// expansion returns how far the threshold rises for a request that crossed it.
func (s *Space) expansion(size mem.Bytes) mem.Bytes {
	switch {
	case size <= s.cfg.MinExpansion:
		return s.cfg.MinExpansion
	case size <= s.cfg.MaxExpansion:
		return s.cfg.MaxExpansion
	}
	return size + s.cfg.MinExpansion
}

func (s *Space) takeHole(size mem.Bytes) mem.Range {
	// Any hole of a higher class fits. The request's own class is searched only
	// when there is no other room.
	for c := mem.Class(size); c < len(s.holes); c++ {
		list := s.holes[c]
		i := len(list) - 1
		if c == mem.Class(size) && s.top.Plus(size) > s.heap.Permanent.End {
			i = slices.IndexFunc(list, func(r mem.Range) bool { return r.Size() >= size })
		}
		if i >= 0 && list[i].Size() >= size {
			hole := list[i]
			s.holes[c] = slices.Delete(list, i, i+1)
			s.addHole(mem.Range{Start: hole.Start.Plus(size), End: hole.End})
			return hole.Start.Span(size)
		}
	}
	return mem.Range{}
}

func (s *Space) addHole(r mem.Range) {
	if r.IsEmpty() {
		return
	}
	c := mem.Class(r.Size())
	for len(s.holes) <= c {
		s.holes = append(s.holes, nil)
	}
	s.holes[c] = append(s.holes[c], r)
}

const commitGrain = 64 * mem.KB

func (s *Space) takeTop(size mem.Bytes) mem.Range {
	if size > s.heap.Permanent.End.Minus(s.top) {
		return mem.Range{}
	}
	r := s.top.Span(size)
	if r.End > s.committed {
		end := s.commitEnd(r.End)
		if s.heap.Reservation.Commit(mem.Range{Start: s.committed, End: end}) != nil {
			return mem.Range{}
		}
		s.committed = end
	}
	s.top = r.End
	return r
}

func (s *Space) commitEnd(top mem.Addr) mem.Addr {
	all := s.heap.Permanent
	return min(all.Start.Plus(mem.RoundUp(top.Minus(all.Start), commitGrain)), all.End)
}

// Own ties a block to an object. The caller must be a running mutator.
func (s *Space) Own(block Owned, owner mem.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owned, s.owners = append(s.owned, block), append(s.owners, owner)
}

// VisitOwners passes the owners to v. They are weak for the marker, and strong in
// evacuations, which leave dead objects about that still need their shapes.
// The other parameters are those of [roots.Table.Visit].
func (s *Space) VisitOwners(v roots.Visitor, all bool, isYoung func(mem.Addr) bool) {
	if all {
		s.old = 0
	}
	s.followed = min(s.followed, s.old)
	v(s.owners[s.old:])
	for isYoung != nil && s.old < len(s.owners) && !isYoung(s.owners[s.old]) {
		s.old++
	}
}

// InspectOwners is [roots.Table.Inspect] for the owners.
func (s *Space) InspectOwners(v roots.Visitor) { v(s.owners) }

// HasOwners reports whether any block has an owner. The world must be stopped.
func (s *Space) HasOwners() bool { return len(s.owned) > 0 }

// Guard tells the blocks that concurrent marking starts or ends.
func (s *Space) Guard(marking bool) {
	for _, block := range s.owned {
		if block.Guard != nil {
			block.Guard(marking)
		}
	}
}

// FollowOwners tells the blocks where a collection has moved their owners, or that it
// has cleared them.
func (s *Space) FollowOwners() {
	for ; s.followed < len(s.owned); s.followed++ {
		i := s.followed
		block := &s.owned[i]
		for _, shape := range block.Shapes {
			shape.Owner = s.owners[i]
		}
		if s.owners[i] == 0 && block.Died != nil {
			block.Died()
			block.Died = nil
		}
	}
}

// Sweep frees the blocks whose owners [Space.FollowOwners] has found cleared, and sets
// the next threshold so that enough of it is free. No dead object may be left
// that has one of their shapes. The caller is in a pause, or is a running thread.
func (s *Space) Sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var freed []mem.Range
	n := 0
	for i, block := range s.owned {
		if s.owners[i] != 0 {
			s.owned[n], s.owners[n] = block, s.owners[i]
			n++
			continue
		}
		block.Zero()
		s.used, s.beside = s.used-block.Size()-block.Beside, s.beside-block.Beside
		freed = append(freed, block.Range)
	}
	clear(s.owned[n:])
	s.owned, s.owners, s.old, s.followed = s.owned[:n], s.owners[:n], 0, 0
	if len(freed) > 0 {
		s.coalesce(freed)
	}
	withFree := func(percent int) mem.Bytes { return s.used * 100 / mem.Bytes(100-percent) }
	if most := *s.cfg.MaxFreePercent; most < 100 {
		s.threshold = min(s.threshold, withFree(most))
	}
	s.threshold, s.short = max(s.threshold, s.cfg.Initial, withFree(*s.cfg.MinFreePercent)), false
}

func (s *Space) coalesce(holes []mem.Range) {
	holes = append(holes, slices.Concat(s.holes...)...)
	slices.SortFunc(holes, func(a, b mem.Range) int { return cmp.Compare(a.Start, b.Start) })
	s.holes = nil
	for i := 0; i < len(holes); {
		hole := holes[i]
		for i++; i < len(holes) && holes[i].Start == hole.End; i++ {
			hole.End = holes[i].End
		}
		s.heap.Reservation.Discard(hole)
		if hole.End == s.top {
			s.top = hole.Start
		} else {
			s.addHole(hole)
		}
	}
	end := s.commitEnd(s.top)
	s.heap.Reservation.Uncommit(mem.Range{Start: end, End: s.committed})
	s.committed = end
}

// HoldsShape reports whether id could name a shape, and is safe to read.
func (s *Space) HoldsShape(id object.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return id != 0 && s.heap.Shapes+mem.Addr(id)*grain < s.top
}

// Usage describes the space.
func (s *Space) Usage() event.Space {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.heap.Permanent
	return event.Space{Start: uintptr(all.Start), Used: s.used, Capacity: min(s.committed.Minus(all.Start)+s.beside, all.Size()), Reserved: all.Size()}
}
