package gc

import (
	"errors"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/perm"
)

// A Layout is a shape, with what allocating its objects takes.
type Layout struct {
	// Core is nil once the shape has been freed.
	Core   *Core
	Header object.Header
	// FastSize is the size of an instance, or more than any buffer holds if
	// instances must take the slow path.
	FastSize mem.Addr
	// The size of an array is Rounded + length*Element, with Mask applied.
	// Lengths from SlowLength up take the slow path.
	Rounded, Element, Mask mem.Addr
	SlowLength             uint
	// The heap is the Span bytes from Start.
	Start, Span mem.Addr
	Name        string
	// Unique says that objects have state outside their bytes, and cannot be cloned.
	Unique bool
	// Contents describes the objects. It is put off because only a tool asks.
	Contents func() *object.Type
	// Source, like Unique, is set before [Core.InitLayout].
	Source Source

	base mem.Bytes
	// blank is the header of a twin shape without slots, for an array that is
	// still being cleared.
	blank object.Header
}

// The panics for a layout that cannot be used.
var (
	errForeignLayout = errors.New("tenure: the layout belongs to another heap")
	errFreedLayout   = errors.New("tenure: the layout was freed when its owner died")
)

// LayoutSize returns the permanent memory that a layout needs. Spec.Base need
// not be aligned.
func (c *Core) LayoutSize(spec object.Spec) mem.Bytes {
	spec, blank := c.specs(spec)
	return mem.RoundUp(spec.Size(), object.ShapeGrain) + blank.Size()
}

func (c *Core) specs(spec object.Spec) (_, blank object.Spec) {
	if spec.Element == 0 {
		spec.Entry = spec.Strength == object.Ephemeron && spec.Base >= object.WeakEntrySize
		spec.Base = mem.Bytes(c.Align(mem.Addr(max(spec.Base, object.MinSize))))
	}
	return spec, object.Spec{Base: spec.Base, Element: spec.Element, Owner: spec.Owner}
}

// InitLayout makes a layout in a block of [Core.LayoutSize] bytes. If it has an
// owner, the caller must be a running mutator.
func (c *Core) InitLayout(l *Layout, name string, spec object.Spec, block perm.Block, contents func() *object.Type) {
	spec, blank := c.specs(spec)
	blankAt := block.Start.Plus(mem.RoundUp(spec.Size(), object.ShapeGrain))
	header := func(a mem.Addr) object.Header { return object.ID((a - c.Shapes) / object.ShapeGrain).Prototype() }
	shapes := []*object.Shape{spec.WriteTo(block.Start), blank.WriteTo(blankAt)}

	*l = Layout{Core: c, Header: header(block.Start), Name: name, Contents: contents, Source: l.Source, Unique: l.Unique, base: spec.Base, blank: header(blankAt), FastSize: neverFast}
	l.Unique = l.Unique || spec.Strength != object.Strong
	l.Start, l.Span = c.Objects.Start, mem.Addr(c.Objects.Size())
	largest := c.largestInBuffer()
	if spec.Element != 0 {
		l.Rounded, l.Element, l.Mask = mem.Addr(spec.Base)+c.AlignMask, mem.Addr(spec.Element), ^c.AlignMask
		if largest >= spec.Base {
			l.SlowLength = uint((largest-spec.Base)/spec.Element) + 1
		}
	} else if spec.Base <= largest {
		l.FastSize = mem.Addr(spec.Base)
	}
	if spec.Owner != 0 {
		c.Perm.Own(perm.Owned{Block: block, Shapes: shapes, Guard: l.guard(), Died: func() {
			l.Core = nil
			c.Layouts.remove(l)
		}}, spec.Owner)
	}
	c.Layouts.add(l)
}

// neverFast is a FastSize that no buffer has room for.
const neverFast = 1 << 62

// guard returns the function that closes the fast paths during concurrent marking. The
// marker never scans a new object, so the slow path has to shade the owner for it.
func (l *Layout) guard() func(marking bool) {
	size, length := l.FastSize, l.SlowLength
	return func(marking bool) {
		if l.FastSize, l.SlowLength = size, length; marking {
			l.FastSize, l.SlowLength = neverFast, 0
		}
	}
}

// Size returns the size of an instance, or of an array of the given length.
func (l *Layout) Size(length int) mem.Bytes {
	if l.Element == 0 {
		return l.base
	}
	return mem.Bytes((l.Rounded + mem.Addr(length)*l.Element) & l.Mask)
}

// largestInBuffer returns the size above which objects bypass buffers.
func (c *Core) largestInBuffer() mem.Bytes {
	if size := c.Traits.PretenureSize; size != 0 {
		return mem.RoundDown(min(size, mem.GB), c.Config.Memory.Alignment)
	}
	return mem.GB
}

// permanentCauses returns those of a collection for permanent memory, and of the last ditch.
func (c *Core) permanentCauses() [2]event.Cause {
	if c.Config.Permanent.PermGen {
		return [...]event.Cause{event.PermGenFull, event.LastDitch}
	}
	return [...]event.Cause{event.MetadataThreshold, event.MetadataClearSoft}
}

// AllocatePermanent returns zeroed permanent memory, collecting if that is due. beside is what
// goes with it in Go's heap.
func (t *Thread) AllocatePermanent(size, beside mem.Bytes, name string) perm.Block {
	c := t.Core
	if size > c.Config.Permanent.Max {
		t.refuse(c.PermanentError())
	}
	t.request(size)
	b := c.Perm.Allocate(size, beside, perm.UntilDue)
	if b.IsEmpty() {
		fulls, causes := c.fulls, c.permanentCauses()
		c.Pause(t, func() bool {
			if c.fulls != fulls {
				b = c.Perm.Allocate(size, beside, perm.UntilDue)
			}
			return b.IsEmpty()
		}, func(p *Pause) {
			c.Policy.Full(p, FullRequest{Cause: causes[0]})
			if b = c.Perm.Allocate(size, beside, perm.Collected); b.IsEmpty() && p.keptSoft {
				c.Policy.Full(p, FullRequest{Cause: causes[1], LastDitch: true})
				b = c.Perm.Allocate(size, beside, perm.Collected)
			}
		})
	}
	if b.IsEmpty() {
		t.Fail(c.PermanentError())
	}
	t.buffer.before += b.Size()
	c.Grew()
	t.trace(event.InPermanent, name, b.Size())
	return b
}

// NotePermanentUse has the next safepoint collect, if permanent memory has run short where
// there was none.
func (t *Thread) NotePermanentUse() {
	if t.Core.Perm.IsShort() {
		t.Attention.Or(debtBit)
	}
}
