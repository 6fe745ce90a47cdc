// Package space lays a heap out in the address space, and allocates within it.
package space

import (
	"fmt"
	"math/bits"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Map is a heap's one reservation. In address order it holds a no-access page or an
// image if there is one, the objects, the side tables and the permanent space.
type Map struct {
	object.Format
	Cards    card.Table
	Starts   card.Starts
	Marks    bitmap.Marks
	Worklist bitmap.Worklist
	Zones    Zones
	Ranks    card.Table // a second byte for each card, which G1 gives its own meaning

	Homes       *Homes // nil unless young memory is placed by NUMA node
	Reservation *mem.Reservation
	Image       image.Mapping
	Huge        mem.Range // the part that has huge pages
	Permanent   mem.Range
	Init        event.Init // how the heap was placed

	PreTouch bool // memory is touched as it is committed
}

// NewMap reserves the memory for a resolved configuration, and maps an image if there
// is one. Only the side tables are committed.
func NewMap(cfg *config.Config, saved *image.Image) (*Map, error) {
	if cfg.Checks.MoveEvery > 0 {
		roomy := *cfg // with a reservation for the objects to travel in, whose pages can each be protected
		roomy.Ceiling = max(config.MoveFactor*cfg.Ceiling, 256*mem.MB)
		roomy.MaxHeap, cfg = roomy.Ceiling, &roomy
	}
	size := cfg.Ceiling
	tables := [...]mem.Bytes{
		card.TableSize(size + roomFor(saved)), bitmap.WorklistSize(size), max(size, cfg.Memory.Alignment<<32) >> zoneShift, card.StartsSize(size), bitmap.MarksSize(size),
		card.TableSize(size),
	}
	var offsets [len(tables) + 1]mem.Bytes
	for i, table := range tables {
		offsets[i+1] = offsets[i] + mem.RoundUp(table, 64)
	}
	align := mem.PageSize
	if *cfg.Memory.HugePages {
		align = mem.HugePage()
	}
	allTables := mem.RoundUp(offsets[len(tables)], align)

	m := &Map{PreTouch: cfg.Memory.PreTouch}
	if err := m.place(cfg, saved, size+allTables+cfg.Permanent.Max, align); err != nil {
		return nil, fmt.Errorf("Could not reserve enough space for %dKB object heap: %w", cfg.MaxHeap/mem.KB, err)
	}
	at := m.Heap.End
	m.Cards = card.NewTable(m.Objects.Outward(card.Size), at.Plus(offsets[0]))
	m.Worklist = bitmap.NewWorklist(m.Heap, at.Plus(offsets[1]))
	m.Zones = Zones{m.Base, at.Plus(offsets[2]), zoneShift - m.Shift}
	if m.Wide {
		m.Zones.origin = m.Heap.Start
	}
	m.Starts = card.NewStarts(m.Heap, at.Plus(offsets[3]))
	m.Marks = bitmap.NewMarks(m.Heap, at.Plus(offsets[4]))
	m.Ranks = card.NewTable(m.Heap, at.Plus(offsets[5]))
	m.Permanent = at.Plus(allTables).Span(cfg.Permanent.Max)
	m.Shapes = m.Permanent.Start

	if *cfg.Memory.HugePages {
		huge := m.Heap.Start.Span(size + allTables)
		if cfg.Collector == config.G1 && cfg.Sizing.PauseGoal < config.BriefGoal {
			huge = m.Heap // the first touch of a table's huge page would be most of a pause
		}
		if m.Init.HugePages = m.Reservation.SetHugePages(huge, true); m.Init.HugePages {
			m.Huge = huge
		}
	} else {
		m.Reservation.SetHugePages(m.Reservation.Range, false)
	}
	m.spread(cfg)
	if err := m.Reservation.Commit(at.Span(allTables)); err != nil {
		m.Reservation.Free()
		return nil, fmt.Errorf("could not commit the heap's side tables: %w", err)
	}
	return m, nil
}

// place reserves total bytes where references are cheapest to decode, and
// chooses their encoding from where the heap ends up.
func (m *Map) place(cfg *config.Config, saved *image.Image, total, align mem.Bytes) (err error) {
	if saved != nil {
		return m.placeAbove(cfg, saved, total, align)
	}
	size, shift := cfg.Ceiling, uint8(bits.TrailingZeros64(uint64(cfg.Memory.Alignment)))
	wide, protect := cfg.Memory.WideReferences, *cfg.Memory.ProtectBase
	reach := mem.Addr(1 << 32 << shift)
	request := mem.Request{Size: total, Align: align, Whole: cfg.MaxHeap <= config.SmallHeap}
	m.AlignMask, m.Wide = mem.Addr(cfg.Memory.Alignment-1), wide

	lowest := mem.RoundUp(mem.Addr(max(cfg.Memory.MinAddress, 2*mem.MB)), 2*mem.MB)
	for _, end := range []mem.Addr{1 << 32, reach} {
		if wide || lowest.Plus(size) > end {
			continue
		}
		request.Hint = end - mem.Addr(size)
		if m.Reservation, err = mem.Reserve(request); err != nil {
			return err
		}
		// A heap that is one of thousands takes what it gets: asking again
		// would double the cost of making it.
		if m.Reservation.Start == request.Hint || request.Whole && !protect {
			break
		}
		m.Reservation.Free()
		m.Reservation = nil
	}

	var guard mem.Bytes
	if m.Reservation == nil {
		if protect && !wide {
			guard, request.Whole = max(align, ZoneSize), false
		}
		request.Size, request.Hint = guard+total, 0
		if lowest.Plus(size) > reach {
			request.Hint = max(lowest, reach)
		}
		if m.Reservation, err = mem.Reserve(request); err != nil {
			return err
		}
	}
	m.Heap = m.Reservation.Start.Plus(guard).Span(size)
	m.Objects = m.Heap

	mode, aligned := event.Based, m.Heap.Start%ZoneSize == 0
	switch {
	case wide:
		mode = event.Wide
	case aligned && m.Heap.End <= 1<<32:
		mode = event.Unscaled
	case aligned && m.Heap.End <= reach:
		mode, m.Shift = event.ZeroBased, shift
	default:
		// The base lies below the heap so that no object encodes as nil.
		m.Base, m.Shift = m.Heap.Start-mem.Addr(max(guard, ZoneSize)), shift
		m.Init.Protected = guard
	}
	m.Init.Address, m.Init.Size = uintptr(m.Heap.Start), size
	m.Init.Mode, m.Init.Base, m.Init.Shift = mode, uintptr(m.Base), int(m.Shift)
	return nil
}

// Commit makes r, a part of the object heap, usable.
func (m *Map) Commit(r mem.Range) error {
	err := m.Reservation.Commit(r)
	if err == nil && m.PreTouch {
		r.Touch()
	}
	return err
}

// Uncommit gives back r, which holds no objects, and its share of the side tables.
func (m *Map) Uncommit(r mem.Range) {
	if r.IsEmpty() {
		return
	}
	m.Reservation.Uncommit(r)
	m.discardEntries(r)
}

// Discard is Uncommit for memory that is to stay usable.
func (m *Map) Discard(r mem.Range) {
	if r = r.Inward(mem.PageSize); !r.IsEmpty() {
		m.Reservation.Discard(r)
		m.discardEntries(r)
	}
}

func (m *Map) discardEntries(r mem.Range) {
	m.Reservation.Discard(m.Cards.Entries(r))
	m.Reservation.Discard(m.Ranks.Entries(r))
	m.Reservation.Discard(m.Marks.Entries(r))
	r.Start += card.Size // the object below r has recorded the first start: card.starts
	m.Reservation.Discard(m.Starts.Entries(r))
}

// DiscardMarks gives back the tables of marking, which must be clear.
func (m *Map) DiscardMarks() { m.Reservation.Discard(m.Marks.Entries(m.Heap)) }

// FillOld fills unused memory in a space whose cards are scanned.
func (m *Map) FillOld(r mem.Range) {
	for !r.IsEmpty() {
		part := r.Start.Span(min(r.Size(), object.MaxSize))
		object.Fill(part)
		m.Starts.Record(part)
		r.Start = part.End
	}
}
