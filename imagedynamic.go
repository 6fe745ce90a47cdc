package tenure

import (
	"fmt"
	"slices"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// DynamicLayoutOf returns the layout of obj if that was made at run time, and otherwise nil.
// It finds those that came with an image. It is not a safepoint.
func (m *Mutator) DynamicLayoutOf(obj Ref) *DynamicLayout {
	source, _ := m.layoutOf(objectOf(m, obj)).Source.(*dynamicSource)
	return (*DynamicLayout)(source)
}

// dynamicSource is a [DynamicLayout] as a [gc.Source].
type dynamicSource DynamicLayout

// Conversion implements [gc.Source].
func (s *dynamicSource) Conversion() *image.Conversion {
	l := (*DynamicLayout)(s)
	definition, narrow := l.definition(), l
	if l.wide {
		narrow, _ = arrangeDefinition(definition, l.spec.Strength, false) // it is smaller than l
	}
	c := narrow.conversionTo(l)
	c.Name, c.Definition = image.Text(l.core.Name), definition
	return c
}

// lineage returns l after its bases.
func (l *DynamicLayout) lineage() (all []*DynamicLayout) {
	for ; l != nil; l = l.base {
		all = append(all, l)
	}
	slices.Reverse(all)
	return all
}

func (l *DynamicLayout) definition() *image.Definition {
	d := &image.Definition{Element: int(l.element)}
	for _, level := range l.lineage() {
		members := []image.Member{}
		for _, f := range level.own {
			members = append(members, image.Member{Name: image.Text(f.Name), Kind: int(f.Kind)})
		}
		d.Levels = append(d.Levels, members)
	}
	return d
}

// arrangeDefinition returns a layout without its core.
func arrangeDefinition(d *image.Definition, strength object.Strength, wide bool) (l *DynamicLayout, err error) {
	for _, members := range d.Levels {
		spec := Spec{Base: l, Element: Kind(d.Element), Strength: Strength(strength)}
		for _, member := range members {
			spec.Fields = append(spec.Fields, FieldSpec{string(member.Name), Kind(member.Kind)})
		}
		if l, err = arrangeLayout(spec, wide); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// form returns how the objects lie, and where the scalar fields do.
func (l *DynamicLayout) form() (form image.Form, scalars []mem.Range) {
	var refs []Bytes
	if l.element == RefKind {
		refs = []Bytes{0}
	}
	for _, level := range l.lineage() {
		for _, f := range level.own {
			if at := level.Offset(f.Name); f.Kind == RefKind {
				refs = append(refs, Bytes(at))
			} else if f.Kind != ValueKind {
				scalars = append(scalars, mem.Addr(at).Span(f.Kind.size(l.wide)))
			}
		}
	}
	slices.Sort(refs)
	return image.FormOf(new(l.wholeSpec()), refs), scalars
}

// conversionTo relates l, which has compressed references, to the same layout in a heap.
func (l *DynamicLayout) conversionTo(heap *DynamicLayout) *image.Conversion {
	form, scalars := l.form()
	stored := &image.Layout{Form: form, Strength: l.spec.Strength}
	if !heap.wide {
		return image.Unmoved(stored, false)
	}
	c := &image.Conversion{Layout: stored}
	var moved []mem.Range
	c.Heap, moved = heap.form()
	for i, r := range scalars {
		c.FixedScalars = append(c.FixedScalars, image.Run{Image: Bytes(r.Start), Heap: Bytes(moved[i].Start), Size: r.Size()})
	}
	return c
}

// dynamicKey is the same for the layouts that can stand for each other.
func dynamicKey(name string, strength object.Strength, d *image.Definition) string {
	return fmt.Sprintf("%q %d %#v", name, strength, *d)
}

func (l *DynamicLayout) key(name string) string {
	return dynamicKey(name, l.spec.Strength, l.definition())
}

// makeModel fails if the definition does not give the form that was saved.
func (s *savedLayout) makeModel() bool {
	s.model, _ = arrangeDefinition(s.Definition, s.Strength, false)
	if s.model == nil {
		return false
	}
	s.key = dynamicKey(string(s.Name), s.Strength, s.Definition)
	form, _ := s.model.form()
	return form.Equal(&s.Form)
}

// arranged returns a new layout that lacks only its core, or nil if it would be too large.
func (s *savedLayout) arranged(wide bool) *DynamicLayout {
	if !wide {
		return new(*s.model)
	}
	l, _ := arrangeDefinition(s.Definition, s.Strength, true)
	return l
}

// restoreDynamic makes a layout. The caller holds the lock of the layouts.
func (h *Heap) restoreDynamic(saved *savedLayout, owner mem.Addr) (*gc.Layout, error) {
	l := saved.arranged(h.core.Wide)
	spec := l.wholeSpec()
	spec.Owner, l.core.Source = owner, (*dynamicSource)(l)
	if err := h.initLayout(&l.core, string(saved.Name), spec, l.contents); err != nil {
		return nil, err
	}
	if state := &h.images; owner == 0 {
		if state.unadoptedDynamic == nil {
			state.unadoptedDynamic = map[string][]*DynamicLayout{}
		}
		state.unadoptedDynamic[saved.key] = append(state.unadoptedDynamic[saved.key], l)
		state.hasDynamic.Store(true)
	}
	return &l.core, nil
}

// defineOwned makes a layout that has an owner. It may reach a safepoint.
func (m *Mutator) defineOwned(saved *savedLayout, owner mem.Addr) *gc.Layout {
	l := saved.arranged(m.t.Core.Wide)
	m.install(l, string(saved.Name), bodyOf[Object](owner))
	return &l.core
}

// adoptDynamic returns the layout that an image has brought for one without an owner, or nil.
func (h *Heap) adoptDynamic(l *DynamicLayout, spec Spec) *DynamicLayout {
	if !h.images.hasDynamic.Load() || spec.Owner != nil {
		return nil
	}
	key := l.key(spec.Name)
	h.layouts.mu.Lock()
	defer h.layouts.mu.Unlock()
	waiting := h.images.unadoptedDynamic[key]
	if len(waiting) == 0 {
		return nil
	}
	h.images.unadoptedDynamic[key] = waiting[1:]
	return waiting[0]
}

// ownerlessLayouts returns, by their keys, the heap's layouts that a catalog could use.
func (h *Heap) ownerlessLayouts(c *catalog) map[string][]*gc.Layout {
	wanted, byKey := map[string]bool{}, map[string][]*gc.Layout{}
	for i := range c.layouts {
		if saved := &c.layouts[i]; saved.model != nil && saved.Owner == 0 {
			wanted[string(saved.Name)] = true
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	for _, l := range h.core.Layouts.All() {
		if source, ok := l.Source.(*dynamicSource); ok && wanted[l.Name] && h.core.Shape(l.Header).Owner == 0 {
			key := (*DynamicLayout)(source).key(l.Name)
			byKey[key] = append(byKey[key], l)
		}
	}
	return byKey
}
