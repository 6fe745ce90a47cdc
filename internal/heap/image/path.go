package image

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// whereIs says, for an error, through which fields a traced object is reached. Each step back
// is a pass over the objects, which needs no memory, so it takes only a few.
func (t *tracer) whereIs(obj mem.Addr) string {
	const mostSteps = 6
	var steps []string
	for path := []mem.Addr{obj}; obj != t.Root && len(steps) < mostSteps; path = append(path, obj) {
		holder, step := t.holderOf(obj, path)
		if holder == 0 {
			break
		}
		obj, steps = holder, append(steps, step)
	}
	if obj == t.Root {
		steps = append(steps, "the root")
	}
	return strings.Join(steps, ", which is ")
}

// holderOf returns an object that refers to target and is not on the path: the root, if that does.
func (t *tracer) holderOf(target mem.Addr, path []mem.Addr) (holder mem.Addr, step string) {
	try := func(obj mem.Addr) {
		k := t.kindOf(obj)
		if holder != 0 || slices.Contains(path, obj) {
			return
		}
		if k.owner == target {
			holder, step = obj, fmt.Sprintf("the owner of the layout of a %s", k.Name)
		}
		k.Heap.parts(obj, func(part mem.Addr, slots *Slots) {
			for i, at := range slices.Concat(slots.Refs, slots.Values) {
				slot := object.WideSlot(part.Plus(at))
				if i < len(slots.Refs) {
					slot = t.SlotAt(slot.Addr())
				}
				if holder == 0 && t.Load(slot) == target {
					holder, step = obj, fmt.Sprintf("in %s of a %s", t.Field(obj, slot.Addr().Minus(obj)), k.Name)
				}
			}
		})
	}
	try(t.Root)
	t.liveBlocks(func(base mem.Addr, block *bitmap.Block) {
		for starts := block.Seen; starts != 0 && holder == 0; starts &= starts - 1 {
			try(base + mem.Addr(bits.TrailingZeros64(starts))<<3)
		}
	})
	return holder, step
}
