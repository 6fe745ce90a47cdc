package space

import (
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// CanMap reports whether a heap of a resolved configuration can lay objects out as an image does.
func CanMap(cfg *config.Config, m *image.Image) bool {
	return cfg.Checks.MoveEvery == 0 && !cfg.Memory.WideReferences && cfg.Memory.Alignment == 1<<image.Shift && roomFor(m)+cfg.Ceiling <= 1<<32<<image.Shift
}

// roomFor returns how far below the collected objects an image starts.
func roomFor(m *image.Image) mem.Bytes {
	if m == nil {
		return 0
	}
	return mem.RoundUp(m.MappingSize(), ZoneSize)
}

// placeAbove is [Map.place] for a heap with an image, whose start has to be the base of
// compressed references.
func (m *Map) placeAbove(cfg *config.Config, saved *image.Image, total, align mem.Bytes) (err error) {
	size, below := cfg.Ceiling, mem.RoundUp(roomFor(saved), align)
	if m.Reservation, err = mem.Reserve(mem.Request{Size: below + total, Align: align, Whole: cfg.MaxHeap <= config.SmallHeap}); err != nil {
		return err
	}
	m.Heap = m.Reservation.Start.Plus(below).Span(size)
	m.Base, m.Shift, m.AlignMask = m.Heap.Start-mem.Addr(roomFor(saved)), image.Shift, 1<<image.Shift-1
	if m.Image, err = saved.MapAt(m.Reservation, m.Base); err != nil {
		m.Reservation.Free()
		return err
	}
	m.Objects, m.Floor = mem.Range{Start: m.Image.Objects.Start, End: m.Heap.End}, m.Encode(m.Heap.Start)-1
	m.Init.Address, m.Init.Size = uintptr(m.Heap.Start), size
	m.Init.Mode, m.Init.Base, m.Init.Shift = event.Based, uintptr(m.Base), int(m.Shift)
	return nil
}
