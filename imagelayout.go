package tenure

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A heap gets the layouts of an image before the program has said which Go types it has. So it
// makes them from the image's catalog, and [LayoutOf] later adopts the one of the same name
// instead of making another. [Mutator.DefineLayout] does likewise.

// A catalog is an image's, with what all its heaps would otherwise each work out.
type catalog struct {
	layouts []savedLayout
	root    *savedLayout
	types   savedTypes
}

// A savedLayout is one layout of an image.
type savedLayout struct {
	*image.Layout
	types *savedTypes
	// accepted has the keys of the Go types that have been found to match.
	accepted sync.Map
	// A layout that was made at run time has a model, which lacks only its core, and a key.
	model *DynamicLayout
	key   string
}

// imageState is what a heap has from images. The lock of [layouts] guards the maps.
type imageState struct {
	// origin is set if the heap was made from an image, and root if it had to copy that.
	origin *catalog
	root   Global[Object]
	// unadopted has the layouts that the program has yet to ask for.
	unadopted        map[typeName]*gc.Layout
	types            []*savedTypes // of the images that those came with
	unadoptedDynamic map[string][]*DynamicLayout
	hasDynamic       atomic.Bool // spares other heaps the lock
}

func newCatalog(stored *image.Image) (*catalog, error) {
	c := &catalog{layouts: make([]savedLayout, len(stored.Layouts)), types: savedTypes{byName: map[typeName][]*image.Type{}}}
	c.root = &c.layouts[stored.Place(stored.Root())]
	for i, l := range stored.Layouts {
		saved := &c.layouts[i]
		saved.Layout, saved.types = l, &c.types
		if l.Type != nil && !c.types.add(l.Type) || l.Definition != nil && !saved.makeModel() {
			return nil, image.Damaged("layout %d of its catalog is impossible", i)
		}
	}
	return c, nil
}

// checkRoot fails unless the root can be used as a t.
func (c *catalog) checkRoot(t reflect.Type) error {
	root, name, pkg := c.root, t.String(), t.PkgPath()
	if element := elementOf(t); element != nil {
		name, pkg = "[]"+element.String(), element.PkgPath()
	}
	_, isReference := nilPointerTo(t).(referenceMarker)
	switch {
	case t == reflect.TypeFor[Object]():
		return nil
	case isReference && root.Strength != object.Strong && (root.Strength == object.Ephemeron || !isEphemeron(t)):
	case root.Type == nil || string(root.Name) != name:
		return fmt.Errorf("%w: its root is a %s, not a %v", ErrImageMismatch, root.Name, t)
	case root.Type.Package != "" && string(root.Type.Package) != pkg:
		return fmt.Errorf("%w: its root is a %s of package %s, not of %s", ErrImageMismatch, root.Name, root.Type.Package, pkg)
	}
	return c.types.check(t)
}

// elementOf returns E for an Array[E] or a type that is defined as one, and otherwise nil.
func elementOf(t reflect.Type) reflect.Type {
	if t.Kind() != reflect.Struct || markerOf(t) != (whole{}) {
		return nil
	}
	if f, ok := t.FieldByName("elements"); ok {
		return f.Type.Elem()
	}
	return nil
}

// Conversion implements [gc.Source].
func (d *description) Conversion() *image.Conversion {
	refs := d.Narrow
	if d.wideHeap {
		refs = d.wideRefs
	}
	l := &image.Layout{
		Name: image.Text(d.name), Form: image.FormOf(&d.Spec, refs, d.headRefs...), Strength: d.Strength, Unique: d.unique,
		Type: storedType(d.contents()), Narrow: image.Text(d.narrowField),
	}
	switch {
	case d.pkg == "" && d.name == "tenure.Queue":
		l.Role = image.QueueRole
	case d.pkg == "" && strings.HasPrefix(d.name, "tenure.Host["):
		// An image has only room for a host: nothing in one means anything to another heap.
		l.Role, l.Form, l.Type.Fields = image.HostRole, image.Form{Base: d.Base}, nil
		return &image.Conversion{Layout: l, Heap: l.Form}
	case isWeakTable(d.key):
		l.Role = image.TableRole
	}
	l.Type.Package = image.Text(d.pkg)
	return image.Unmoved(l, d.wideHeap)
}

// isWeakTable goes by a field, which finds the types that are defined as a [WeakTable] too.
func isWeakTable(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	f, ok := t.FieldByName("buckets")
	return ok && f.PkgPath == reflect.TypeFor[Heap]().PkgPath()
}

func (d *description) typeName() typeName { return typeName{image.Text(d.name), image.Text(d.pkg)} }

// An unadoptedLayout is a Go type's, in one heap.
type unadoptedLayout struct {
	core  gc.Layout
	saved *savedLayout
	wide  bool
}

// Conversion implements [gc.Source].
func (u *unadoptedLayout) Conversion() *image.Conversion { return u.saved.conversion(u.wide) }

func (u *unadoptedLayout) contents() *object.Type { return restoredType(u.saved.Type, u.wide) }

func (s *savedLayout) conversion(wide bool) *image.Conversion {
	if s.model != nil {
		return s.model.conversionTo(s.arranged(wide))
	}
	return image.Unmoved(s.Layout, wide)
}

// accept fails unless the objects of the layout can be used as the Go type that d describes.
func (s *savedLayout) accept(d *description) error {
	if _, ok := s.accepted.Load(d.key); ok {
		return nil
	}
	if err := s.compare(d.Conversion().Layout); err != nil {
		return err
	}
	s.accepted.Store(d.key, nil)
	return nil
}

func (s *savedLayout) compare(now *image.Layout) error {
	// How this package's own objects are described to tools may change.
	if s.Role == "" && s.Strength == object.Strong {
		if d := difference(s.Type, now.Type, string(s.Name)); d != "" {
			return fmt.Errorf("%w: %s", ErrImageMismatch, d)
		}
	}
	if !s.Equal(&now.Form) || s.Role != now.Role || s.Strength != now.Strength {
		return fmt.Errorf("%w: a %s has another shape", ErrImageMismatch, s.Name)
	}
	return nil
}

// checkTargets fails unless what d refers to is as some image's types have it.
func (d *description) checkTargets(types *savedTypes) error {
	for target := range d.targets {
		if err := types.check(target); err != nil {
			return err
		}
	}
	return nil
}

// adopt returns the layout that an image has brought for a Go type, or nil. The caller holds
// the lock of the layouts.
func (h *Heap) adopt(d *description) (*gc.Layout, error) {
	l := h.images.unadopted[d.typeName()]
	if l == nil {
		return nil, nil
	}
	for _, types := range h.images.types {
		if err := d.checkTargets(types); err != nil {
			return nil, err
		}
	}
	if err := l.Source.(*unadoptedLayout).saved.accept(d); err != nil {
		return nil, err
	}
	delete(h.images.unadopted, d.typeName())
	return l, nil
}

// layoutsFor returns the heap's layout for each of a catalog's that has no owner and is not
// a host's. It makes those that the heap lacks, and is not a safepoint.
func (h *Heap) layoutsFor(c *catalog) ([]*gc.Layout, error) {
	r := &h.layouts
	h.core.HoldPauses()
	defer h.core.Stopped.RUnlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	known := map[typeName][]*describedLayout{}
	for i := range r.described {
		d := &r.described[i]
		known[d.typeName()] = append(known[d.typeName()], d)
	}
	dynamic := h.ownerlessLayouts(c)
	layouts := make([]*gc.Layout, len(c.layouts))
	for i := range c.layouts {
		var err error
		switch saved := &c.layouts[i]; {
		case saved.Owner != 0 || saved.Role == image.HostRole:
		case saved.model == nil:
			layouts[i], err = h.goLayoutFor(saved, known[saved.typeName()])
		case len(dynamic[saved.key]) > 0:
			layouts[i], dynamic[saved.key] = dynamic[saved.key][0], dynamic[saved.key][1:]
		default:
			layouts[i], err = h.restoreDynamic(saved, 0)
		}
		if err != nil {
			return nil, err
		}
	}
	return layouts, nil
}

// A describedLayout is one that the program has asked for.
type describedLayout struct {
	*description
	layout *gc.Layout
}

func (s *savedLayout) typeName() typeName { return typeName{s.Name, s.Type.Package} }

func (h *Heap) goLayoutFor(saved *savedLayout, known []*describedLayout) (l *gc.Layout, err error) {
	for _, d := range known {
		if err = saved.accept(d.description); err == nil {
			return d.layout, d.checkTargets(saved.types)
		}
	}
	if err != nil {
		return nil, err
	}
	if l = h.images.unadopted[saved.typeName()]; l == nil {
		return h.restoreGo(saved)
	}
	return l, saved.compare(l.Source.(*unadoptedLayout).saved.Layout)
}

// restoreGo makes a layout for a Go type to adopt. The caller holds the lock of the layouts.
func (h *Heap) restoreGo(saved *savedLayout) (*gc.Layout, error) {
	if h.core.Wide && saved.Narrow != "" {
		return nil, fmt.Errorf("%w: %s is a 32-bit Field, but this heap has 64-bit references", ErrImageMismatch, saved.Narrow)
	}
	u := &unadoptedLayout{saved: saved, wide: h.core.Wide}
	u.core.Source, u.core.Unique = u, saved.Unique
	if err := h.initLayout(&u.core, string(saved.Name), saved.Spec(saved.Strength, u.wide), u.contents); err != nil {
		return nil, err
	}
	if h.images.unadopted == nil {
		h.images.unadopted = map[typeName]*gc.Layout{}
	}
	h.images.unadopted[saved.typeName()] = &u.core
	if !slices.Contains(h.images.types, saved.types) {
		h.images.types = append(h.images.types, saved.types)
	}
	return &u.core, nil
}
