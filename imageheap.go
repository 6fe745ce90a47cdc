package tenure

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// NewHeap makes a heap that starts with the image's objects, whose root [ImageRoot] returns. The
// bindings are for its hosts. The heap may change the objects, and no other sees that. They
// count against its limit, and never die, nor does what they come to refer to while they do.
//
// On Linux, heaps share the pages that they have not changed, and collections do not look at
// those. A heap with wide references or another alignment gets a copy, as from [LoadImage].
func (i *Image) NewHeap(cfg Config, bindings ...Binding) (h *Heap, err error) {
	if cfg, err = cfg.Resolve(); err != nil {
		return nil, err
	}
	if i.Size() >= cfg.MaxHeap {
		return nil, fmt.Errorf("tenure: %w: the image's %d bytes leave no room under a limit of %d", ErrOutOfMemory, i.Size(), cfg.MaxHeap)
	}
	err = i.use(func() error {
		err := errUnmappable
		if space.CanMap(&cfg, i.stored) {
			h, err = i.start(cfg, i.stored, func(h *Heap) error { return i.mount(h, bindings) })
		}
		if errors.Is(err, errUnmappable) {
			h, err = i.start(cfg, nil, func(h *Heap) error { return i.copyInto(h, bindings) })
		}
		return err
	})
	return h, err
}

// errUnmappable is also for an image of another release, whose shapes took less room.
var errUnmappable = errors.New("the heap cannot lay objects out as the image does")

func (i *Image) start(cfg Config, mapped *image.Image, fill func(*Heap) error) (*Heap, error) {
	h, err := newHeap(cfg, mapped)
	if err != nil {
		return nil, err
	}
	h.images.origin = i.catalog
	if mapped != nil {
		err = h.restoreLayouts(i.catalog)
	}
	if err != nil {
		h.core.Reservation.Free()
		return nil, err
	}
	h.core.Start()
	if err := fill(h); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (i *Image) copyInto(h *Heap, bindings []Binding) error {
	return h.Do(func(m *Mutator) error {
		root, err := i.load(m, bindings)
		h.images.root = NewGlobal(m, bodyOf[Object](root))
		return err
	})
}

// restoreLayouts gives each layout of a mapped image the id that its objects' headers have. No
// other goroutine knows of the heap yet.
func (h *Heap) restoreLayouts(c *catalog) (err error) {
	for i := range c.layouts {
		saved := &c.layouts[i]
		var l *gc.Layout
		switch {
		case saved.model == nil:
			l, err = h.restoreGo(saved)
		case saved.Owner == 0:
			l, err = h.restoreDynamic(saved, 0)
		default:
			l, err = h.restoreDynamic(saved, h.core.Base+mem.Addr(saved.Owner))
		}
		if err != nil {
			return fmt.Errorf("tenure: no room for the image's layouts: %w", err)
		}
		if l.Header.ID() != saved.ID {
			return errUnmappable
		}
		if saved.Role == image.HostRole {
			delete(h.images.unadopted, saved.typeName()) // it only stands in until [Image.mount]
		}
	}
	return nil
}

// mount makes a host in the room that the image has for each.
func (i *Image) mount(h *Heap, bindings []Binding) error {
	if len(i.stored.Hosts) == 0 {
		return nil
	}
	hosts, err := i.hostMakers(bindings)
	if err != nil {
		return err
	}
	return h.Do(func(m *Mutator) error {
		c := m.t.Core
		for place, saved := range i.stored.Hosts {
			host, at := hosts(m, place), c.Base+mem.Addr(saved.Object)
			room, size := at.Span(m.SizeOf(bodyOf[Object](at))), m.SizeOf(host)
			if size > room.Size() {
				return errUnmappable
			}
			identity := *object.HeaderOf(at) & image.Identity
			mem.Move(at, objectOf(m, host), size)
			object.Fill(mem.Range{Start: at.Plus(size), End: room.End})
			image.Identify(at, identity)
			m.hostMoved(at)
			if saved.Name != "" {
				m.nameHost(at, string(saved.Name))
			}
		}
		return nil
	})
}

// ImageRoot returns the root of the image that m's heap was made from. T is its type, or
// [Object]. The error is an [ErrImageMismatch] unless T, and every type that its fields lead to,
// is as it was in the program that made the image. ImageRoot is not a safepoint.
func ImageRoot[T any](m *Mutator) (*T, error) {
	m.t.MustBeRunning()
	state := &m.heap.images
	if state.origin == nil {
		return nil, errors.New("tenure: the heap was not made from an image")
	}
	if err := state.origin.checkRoot(reflect.TypeFor[T]()); err != nil {
		return nil, err
	}
	if root := m.t.Core.Image.Root; root != 0 {
		return bodyOf[T](root), nil
	}
	return bodyOf[T](addrOf(m, state.root.Get(m))), nil
}
