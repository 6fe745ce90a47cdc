package object_test

import (
	"bytes"
	"testing"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/test/memtest"
)

func TestPartsOfAHeaderKeepOutOfEachOthersWay(t *testing.T) {
	for _, id := range []object.ID{object.FirstID, 1<<24 - 1} {
		for _, hash := range []uint32{0, 1, object.MaxHash} {
			h := id.Prototype().WithHash(hash)
			for age := range uint(20) {
				h = h.WithLock(uint8(age % 4))
				if h.ID() != id || h.Hash() != hash || h.Age() != min(age, object.MaxAge) || h.Lock() != uint8(age%4) || h&object.Flags != 0 {
					t.Fatalf("id %d, hash %d and age %d give %#x", id, hash, age, h)
				}
				h = h.Older()
			}
			for _, offset := range []mem.Addr{0, 8, 1<<40 - 8} {
				if f := h.ForwardedTo(offset); f.ID() != id || f.Forwardee() != offset || f&object.Flags != object.Forwarded {
					t.Errorf("forwarding %#x to %#x gives %#x", h, offset, f)
				}
			}
		}
	}
}

func TestFillersParseAndAreNotVisited(t *testing.T) {
	f := object.Format{Shapes: memtest.Zeroed(t, mem.KB).Start, AlignMask: 7}
	object.WriteFillerShapes(f.Shapes)
	area := memtest.Zeroed(t, mem.KB)
	for size := mem.Word; size < mem.KB; size += mem.Word {
		area.Poison()
		object.Fill(area.Start.Span(size))
		if got := f.Size(area.Start, f.ShapeOf(area.Start)); got != mem.Addr(size) {
			t.Errorf("a filler of %d bytes parses as %d", size, got)
		}
		if !f.Walk(area.Start.Span(size), func(mem.Range, *object.Shape) bool { return false }) || *mem.At[byte](area.Start.Plus(size)) != 0xBE {
			t.Errorf("a filler of %d bytes is visited, or overruns", size)
		}
	}
}

func TestCopyBodyCopiesNoMoreAndNoLess(t *testing.T) {
	from, to := memtest.Zeroed(t, mem.KB), memtest.Zeroed(t, mem.KB)
	source := mem.Slice[byte](from)
	for i := range source {
		source[i] = byte(1 + i%251)
	}
	for size := object.MinSize; size <= 512; size += 8 {
		to.Zero()
		object.CopyBody(to.Start, from.Start, mem.Addr(size))
		want := make([]byte, to.Size())
		copy(want[object.HeaderSize:], source[object.HeaderSize:size])
		if !bytes.Equal(mem.Slice[byte](to), want) {
			t.Errorf("the copy of %d bytes is wrong", size)
		}
	}
}
