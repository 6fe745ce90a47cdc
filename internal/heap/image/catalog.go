package image

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Catalog is all that an image says about its objects.
type Catalog struct {
	Layouts []*Layout `json:"layouts"` // those that have objects, in the order of their ids
	Hosts   []Host    `json:"hosts,omitempty"`
}

// A Layout describes the objects whose headers have its id.
type Layout struct {
	ID   object.ID `json:"id"`
	Name Text      `json:"name"`
	Form
	Strength object.Strength `json:"strength,omitzero"`
	Role     Role            `json:"role,omitzero"`
	Unique   bool            `json:"unique,omitzero"` // its objects cannot be cloned

	// Type is set for a layout that was made from a Go type.
	Type *Type `json:"type,omitzero"`
	// Narrow is the path of a field of that type which has no room for a wide reference.
	Narrow Text `json:"narrow,omitzero"`

	// Definition is set for a layout that was made at run time.
	Definition *Definition `json:"definition,omitzero"`
	Owner      Offset      `json:"owner,omitzero"`
}

// A Role marks the objects, other than references, that are more than their bytes.
type Role string

// The roles.
const (
	QueueRole Role = "queue"
	HostRole  Role = "host"
	TableRole Role = "weak table"
)

// A Type is an [object.Type] as it is stored.
type Type struct {
	Name    Text      `json:"name"`
	Package Text      `json:"package,omitzero"`
	Kind    string    `json:"kind"`
	Size    mem.Bytes `json:"size,omitzero"`
	Fields  []Field   `json:"fields,omitempty"`
	Element *Type     `json:"element,omitzero"`
	Stride  mem.Bytes `json:"stride,omitzero"`
}

// A Field is an [object.Field] as it is stored.
type Field struct {
	Name   Text      `json:"name"`
	Offset mem.Bytes `json:"offset"`
	Type   *Type     `json:"type"`
}

// A Definition is what a layout was made from at run time. Its kinds are the numbers of the
// public API.
type Definition struct {
	// Levels has the fields of each base, the most remote first, and then the layout's own.
	Levels  [][]Member `json:"levels"`
	Element int        `json:"element,omitzero"`
}

// A Member is a field of a [Definition].
type Member struct {
	Name Text `json:"name"`
	Kind int  `json:"kind"`
}

// A Host stands for the Go value of an object. Without a name, that is a buffer.
type Host struct {
	Object Offset    `json:"object"`
	Name   Text      `json:"name,omitzero"`
	Buffer Offset    `json:"buffer,omitzero"`
	Size   mem.Bytes `json:"size,omitzero"`
}

// Text is a client's string. JSON would replace the bytes that are not UTF-8, so a string
// that has any, or a percent sign, is escaped as in a URL.
type Text string

// MarshalText implements [encoding.TextMarshaler].
func (t Text) MarshalText() ([]byte, error) {
	if s := string(t); !utf8.ValidString(s) || strings.Contains(s, "%") {
		return []byte(url.PathEscape(s)), nil
	}
	return []byte(t), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Text) UnmarshalText(text []byte) error {
	s, err := url.PathUnescape(string(text))
	*t = Text(s)
	return err
}

// maxPart bounds a fixed part or an element, at more than any layout has.
const maxPart = 128 * mem.MB

func parseCatalog(text []byte) (c Catalog, err error) {
	if err := json.Unmarshal(text, &c); err != nil {
		return c, Damaged("its catalog: %v", err)
	}
	return c, nil
}

// readCatalog parses the catalog, and checks all that can be checked without the objects.
func (m *Image) readCatalog() (err error) {
	if m.Catalog, err = parseCatalog(m.Bytes()[m.header.Catalog:]); err != nil {
		return err
	}
	next := object.FirstID
	for i, l := range m.Layouts {
		if l == nil || l.ID < next || l.ID >= 1<<(64-idShift) || !l.isSound() || l.Owner != 0 && !m.header.couldBeObject(l.Owner) {
			return Damaged("layout %d of its catalog is impossible", i)
		}
		next = l.ID + 1
	}
	m.places, m.extents = make([]int32, next), make([]Extent, next)
	for i, l := range m.Layouts {
		m.places[l.ID], m.extents[l.ID] = int32(i+1), l.Extent()
	}
	if m.Place(m.header.Root) < 0 {
		return Damaged("its root has no layout")
	}
	lastObject, buffers := Offset(0), m.header.startsEnd()
	for i, h := range m.Hosts {
		end := h.Buffer + Offset(h.Size)
		if h.Object <= lastObject || !m.header.couldBeObject(h.Object) || m.Place(h.Object) < 0 || m.Layouts[m.Place(h.Object)].Role != HostRole ||
			h.Name == "" && (h.Buffer < buffers || end < h.Buffer || end > m.header.Catalog) {
			return Damaged("host %d of its catalog is impossible", i)
		}
		if lastObject = h.Object; h.Name == "" {
			buffers = end
		}
	}
	return nil
}

// isEntry reports whether the objects are each an [object.WeakEntry].
func (l *Layout) isEntry() bool {
	return l.Strength == object.Ephemeron && l.Base >= object.WeakEntrySize
}

func (l *Layout) isSound() bool {
	if l.Base > maxPart || l.Element > maxPart || (l.Type == nil) == (l.Definition == nil) || l.Type != nil && l.Owner != 0 {
		return false
	}
	// A Go type that has no narrow field leaves room for wide references.
	roomy, refSize := l.Type != nil && l.Narrow == "", mem.Bytes(4)
	if roomy {
		refSize = mem.Word
	}
	aligned := func(fixed, each []mem.Bytes, size mem.Bytes) bool {
		isOdd := func(at mem.Bytes) bool { return at%size != 0 }
		return !slices.ContainsFunc(fixed, isOdd) && !slices.ContainsFunc(each, isOdd) && (len(each) == 0 || !isOdd(l.Base|l.Element))
	}
	c := Unmoved(l, roomy)
	if c.FixedScalars == nil || c.EachScalars == nil || l.Element != 0 && !l.Fixed.IsEmpty() && l.Base > object.WindowSize ||
		!aligned(l.Fixed.Refs, l.Each.Refs, refSize) || !aligned(l.Fixed.Values, l.Each.Values, mem.Word) {
		return false
	}
	switch {
	case l.Strength != object.Strong:
		own, _ := slices.BinarySearch(l.Fixed.Values, object.ReferenceSize)
		return l.Role == "" && (!l.isEntry() || slices.Contains(l.Fixed.Values, object.ReferenceSize)) && l.Strength <= object.Ephemeron && l.Element == 0 && l.Base >= object.ReferenceSize+mem.Word &&
			slices.Equal(l.Fixed.Values[:own], object.ReferenceSlots(l.Strength)) && (len(l.Fixed.Refs) == 0 || l.Fixed.Refs[0] >= object.ReferenceSize)
	case l.Role == QueueRole:
		return l.Type != nil && l.Equal(&Form{Base: object.MinSize, Fixed: Slots{Values: []mem.Bytes{object.HeaderSize}}})
	case l.Role == TableRole:
		return l.Type != nil && l.Equal(&Form{Base: 32, Fixed: Slots{Values: []mem.Bytes{8, 16}}})
	case l.Role == HostRole:
		return l.Type != nil && l.Equal(&Form{Base: l.Base})
	}
	return l.Role == ""
}
