package tenure

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/perm"
)

// A Kind is what a field or element of a [DynamicLayout] holds.
type Kind int

// The kinds. A scalar kind holds any [Scalar] of its size.
const (
	Scalar8 Kind = 1 + iota
	Scalar16
	Scalar32
	Scalar64
	RefKind   // a reference, of the heap's width
	ValueKind // a [Value]
)

func (k Kind) size(wide bool) Bytes {
	switch {
	case k <= Scalar64:
		return 1 << (k - Scalar8)
	case k == RefKind && !wide:
		return 4
	}
	return mem.Word
}

// A Spec describes a layout that is made at run time.
type Spec struct {
	Name string
	// Base, if set, is a layout whose fields this one has too, at the same offsets.
	Base   *DynamicLayout
	Fields []FieldSpec
	// Element makes this the layout of an array, which has no fields.
	Element Kind
	// Strength makes instances references: see [DynamicLayout.NewReference]. It is
	// inherited from Base.
	Strength Strength
	// Owner, if set, is kept alive by every instance. Once it is dead, a full
	// collection or a concurrent cycle frees the layout, and using that panics.
	Owner Ref
}

// A FieldSpec describes a field. One with the name of a field of Base hides that.
type FieldSpec struct {
	Name string
	Kind Kind
}

// An Offset is where a field or element lies in an object.
type Offset uint64

// A DynamicLayout allocates objects whose fields are reached through an [Offset].
type DynamicLayout struct {
	core    gc.Layout
	spec    object.Spec       // without its owner and slots
	offsets map[string]Offset // of its own fields
	cost    Bytes             // in Go's heap, with that of its bases
	wide    bool              // RefKind is 64 bits

	base    *DynamicLayout
	own     []FieldSpec
	element Kind
}

// DefineLayout makes a layout. Its error is for a bad Spec; if the permanent space
// is full, it unwinds as an allocation does. For a Spec without an Owner, it first
// hands out the like layouts that came with an [Image]. It may reach a safepoint.
func (m *Mutator) DefineLayout(spec Spec) (*DynamicLayout, error) {
	l, err := arrangeLayout(spec, m.t.Core.Wide)
	if err != nil {
		return nil, fmt.Errorf("tenure: no layout for %q: %w", spec.Name, err)
	}
	if saved := m.heap.adoptDynamic(l, spec); saved != nil {
		return saved, nil
	}
	m.install(l, spec.Name, spec.Owner)
	return l, nil
}

// arrangeLayout returns a layout that lacks only its core.
func arrangeLayout(spec Spec, wide bool) (*DynamicLayout, error) {
	l := &DynamicLayout{offsets: map[string]Offset{}, base: spec.Base, own: slices.Clone(spec.Fields), element: spec.Element}
	for i := range l.own {
		l.own[i].Name = strings.Clone(l.own[i].Name) // a name may be a slice of a whole script
	}
	return l, l.arrange(spec, wide)
}

// install gives l its core. It may reach a safepoint.
func (m *Mutator) install(l *DynamicLayout, name string, owner Ref) {
	c, owned := m.t.Core, l.wholeSpec()
	var block perm.Block
	block, owned.Owner = m.permanent(c.LayoutSize(owned), l.costBeside(m, name, owner), name, owner)
	l.core.Source = (*dynamicSource)(l)
	c.InitLayout(&l.core, strings.Clone(name), owned, block, l.contents)
}

// costBeside returns what the layout keeps in Go's heap. That includes its bases, unless they
// are paid for as long as it lives.
func (l *DynamicLayout) costBeside(m *Mutator, name string, owner Ref) Bytes {
	own := layoutCost + Bytes(len(name))
	for _, f := range l.own {
		own += 96 + Bytes(len(f.Name))
	}
	base, c := l.base, m.t.Core
	if l.cost = own; base == nil {
		return own
	}
	l.cost += base.cost
	if base.core.Core == c && slices.Contains([]mem.Addr{0, addrOf(m, owner)}, c.Shape(base.core.Header).Owner) {
		return own
	}
	return l.cost
}

// wholeSpec returns the layout's spec with its slots, which are worked out anew: a thousand
// layouts on one large base would otherwise hold a thousand copies of them.
func (l *DynamicLayout) wholeSpec() object.Spec {
	spec := l.spec
	add := func(kind Kind, at Bytes) {
		if kind == RefKind && !l.wide {
			spec.Narrow = append(spec.Narrow, at)
		} else if kind >= RefKind {
			spec.Wide = append(spec.Wide, at)
		}
	}
	if spec.Strength != object.Strong {
		spec.Wide = referenceSpec(spec.Strength).Wide
	}
	add(l.element, 0)
	for _, level := range l.lineage() {
		first := [...]int{len(spec.Narrow), len(spec.Wide)}
		for _, f := range level.own {
			add(f.Kind, Bytes(level.offsets[f.Name]))
		}
		slices.Sort(spec.Narrow[first[0]:])
		slices.Sort(spec.Wide[first[1]:])
	}
	return spec
}

func (l *DynamicLayout) arrange(spec Spec, wide bool) error {
	l.spec.Base = object.HeaderSize
	switch base := spec.Base; {
	case spec.Element != 0 && (base != nil || len(spec.Fields) > 0 || spec.Strength != 0):
		return errors.New("an array has no base, fields or strength")
	case spec.Element != 0:
		return l.arrangeArray(spec.Element, wide)
	case spec.Strength != 0 && !spec.Strength.isValid():
		return fmt.Errorf("%d is not a strength", spec.Strength)
	case base != nil && base.spec.Element != 0:
		return errors.New("its base is an array")
	case base != nil && base.wide != wide:
		return errors.New("its base has references of another width")
	case base != nil && spec.Strength != 0 && base.spec.Base > object.HeaderSize && base.spec.Strength != object.Strength(spec.Strength):
		return errors.New("its base has fields where a reference's go, or another strength")
	case base != nil && base.spec.Base > object.HeaderSize:
		l.spec = base.spec
	case spec.Strength != 0:
		l.spec = referenceSpec(object.Strength(spec.Strength))
		l.spec.Wide = nil
	}
	l.wide = wide
	return l.arrangeFields(slices.Clone(l.own))
}

func (k Kind) check() error {
	if k < Scalar8 || k > ValueKind {
		return fmt.Errorf("%d is not a kind", k)
	}
	return nil
}

func (l *DynamicLayout) arrangeArray(element Kind, wide bool) error {
	if err := element.check(); err != nil {
		return err
	}
	l.wide, l.spec.Element = wide, element.size(wide)
	l.spec.Base = mem.RoundUp(Bytes(object.HeaderSize+4), l.spec.Element)
	return nil
}

// arrangeFields puts the largest fields first, which leaves no gaps between them.
func (l *DynamicLayout) arrangeFields(fields []FieldSpec) error {
	own := map[string]bool{}
	for _, f := range fields {
		if err := f.Kind.check(); err != nil {
			return fmt.Errorf("field %q: %w", f.Name, err)
		}
		if own[f.Name] {
			return fmt.Errorf("two fields are named %q", f.Name)
		}
		own[f.Name] = true
	}
	slices.SortStableFunc(fields, func(a, b FieldSpec) int { return cmp.Compare(b.Kind.size(l.wide), a.Kind.size(l.wide)) })
	for _, f := range fields {
		size := f.Kind.size(l.wide)
		at := mem.RoundUp(l.spec.Base, size)
		l.offsets[f.Name], l.spec.Base = Offset(at), at+size
	}
	if l.spec.Base > maxInstance {
		return fmt.Errorf("its %d bytes are above the limit of %d", l.spec.Base, maxInstance)
	}
	return nil
}

// New returns a zeroed instance. It may reach a safepoint, and fails as [Layout.New] does.
func (l *DynamicLayout) New(m *Mutator) Ref { return Ref(gc.Instance(&m.t, &l.core, gc.InstanceSlow)) }

// NewArray is New for the layout of an array. It may reach a safepoint.
func (l *DynamicLayout) NewArray(m *Mutator, length int) Ref {
	return Ref(gc.Array(&m.t, &l.core, length))
}

// NewReference is New for a layout with a strength, and otherwise like the function
// [NewReference]. [Mutator.AsReference] gives access to the referent. It may reach a
// safepoint.
func (l *DynamicLayout) NewReference(m *Mutator, referent Ref, queue *Queue) Ref {
	if l.spec.Strength == object.Strong {
		panic("tenure: " + l.core.Name + " is not the layout of a reference")
	}
	return RefOf(newReference(m, &l.core, l.spec.Strength, referent, queue))
}

// ID returns what [Mutator.LayoutID] does for the layout's objects. The id of a
// layout that has been freed may be given to another.
func (l *DynamicLayout) ID() LayoutID { return LayoutID(l.core.Header.ID()) }

// Size returns the bytes that an instance, or an array of the given length, takes.
func (l *DynamicLayout) Size(length int) Bytes { return l.core.Size(length) }

// Offset returns where a field lies, and panics if there is none of that name.
func (l *DynamicLayout) Offset(field string) Offset {
	for owner := l; owner != nil; owner = owner.base {
		if offset, ok := owner.offsets[field]; ok {
			return offset
		}
	}
	panic(fmt.Sprintf("tenure: %s has no field %q", l.core.Name, field))
}

// Index returns where an element of an array lies. The access checks its range.
func (l *DynamicLayout) Index(i int) Offset {
	return Offset(l.spec.Base + Bytes(min(uint(i), MaxArrayLength))*l.spec.Element)
}
