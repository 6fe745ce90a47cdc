package tenure

import (
	"reflect"
	"slices"

	"github.com/tenure-gc/tenure/internal/mem"
	"github.com/tenure-gc/tenure/internal/object"
)

// A LayoutInfo describes the objects of a layout, for a [Snapshot].
type LayoutInfo struct {
	ID LayoutID
	// Type has the layout's name. Its kind is [reflect.Slice] for an array.
	Type *TypeInfo
	// Offset is where the value, or the first element, lies in an object.
	Offset Offset
	Size   Bytes // of an instance, with its header
	// Strength is set for a reference, whose first field is its referent. An
	// [Ephemeron] is Weak.
	Strength Strength
	Owner    Address // as in [Spec], or zero
}

// A TypeInfo describes the contents of an object, or a part of them.
type TypeInfo struct {
	Name string
	// Kind is that of a number or a boolean, or Struct, Array, Slice, Pointer for a
	// reference, or Interface for a [Value]. The scalars of a [DynamicLayout] are
	// signed integers.
	Kind reflect.Kind
	// Size is zero for a Slice. For a reference it is the bytes that are in use.
	Size   Bytes
	Fields []FieldInfo // of a Struct
	// The elements of an Array or a Slice are Stride bytes apart.
	Element *TypeInfo
	Stride  Bytes
}

// A FieldInfo describes a field of a struct. Names need not be unique.
type FieldInfo struct {
	Name   string
	Offset Offset // from the start of the struct
	Type   *TypeInfo
}

var (
	wideRefType   = &TypeInfo{Name: "tenure.Ref", Kind: reflect.Pointer, Size: mem.Word}
	narrowRefType = &TypeInfo{Name: "tenure.Ref", Kind: reflect.Pointer, Size: 4}
	valueType     = &TypeInfo{Name: "tenure.Value", Kind: reflect.Interface, Size: mem.Word}
)

// typeOf describes a type that [LayoutOf] has accepted.
func typeOf(t reflect.Type, wide bool) *TypeInfo {
	info := &TypeInfo{Name: t.String(), Kind: t.Kind(), Size: Bytes(t.Size())}
	if t.Kind() == reflect.Array {
		info.Element, info.Stride = typeOf(t.Elem(), wide), Bytes(t.Elem().Size())
	}
	if t.Kind() != reflect.Struct {
		return info
	}
	switch marker := markerOf(t).(type) {
	case traced:
		return valueType
	case slotMarker:
		return &TypeInfo{Name: marker.target().String(), Kind: reflect.Pointer, Size: RefKind.size(wide)}
	}
	for f := range t.Fields() {
		if f.Name != "_" || f.Type.Size() != 0 {
			info.Fields = append(info.Fields, FieldInfo{f.Name, Offset(f.Offset), typeOf(f.Type, wide)})
		}
	}
	return info
}

func arrayType(name string, element *TypeInfo, stride Bytes) *TypeInfo {
	return &TypeInfo{Name: name, Kind: reflect.Slice, Element: element, Stride: stride}
}

// builtinType describes a reference, a [Queue] or a [Host].
func builtinType(name string, spec object.Spec) *TypeInfo {
	info := &TypeInfo{Name: name, Kind: reflect.Struct, Size: spec.Base - object.HeaderSize}
	switch {
	case spec.Strength != object.Strong:
		info.Fields = referenceFields(spec.Strength)
	case len(spec.Wide) > 0:
		info.Fields = []FieldInfo{{"head", 0, wideRefType}}
	default:
		info.Fields = []FieldInfo{{"index", 0, Scalar64.typeInfo(false)}}
	}
	return info
}

func referenceFields(strength object.Strength) []FieldInfo {
	fields := []FieldInfo{{"referent", 0, wideRefType}, {"queue", 8, wideRefType}, {"next", 16, wideRefType}}
	switch strength {
	case object.Soft:
		fields = append(fields, FieldInfo{"timestamp", 24, Scalar64.typeInfo(false)})
	case object.Ephemeron:
		fields = append(fields, FieldInfo{"value", 24, valueType})
	}
	return append(fields, FieldInfo{"Data", object.ReferenceSize - object.HeaderSize, valueType})
}

func (k Kind) typeInfo(wide bool) *TypeInfo {
	switch {
	case k == ValueKind:
		return valueType
	case k == RefKind && wide:
		return wideRefType
	case k == RefKind:
		return narrowRefType
	}
	kind := reflect.Int8 + reflect.Kind(k-Scalar8)
	return &TypeInfo{Name: kind.String(), Kind: kind, Size: k.size(wide)}
}

func (l *DynamicLayout) contents() *TypeInfo {
	if l.element != 0 {
		return arrayType(l.core.Name, l.element.typeInfo(l.wide), l.spec.Element)
	}
	info := &TypeInfo{Name: l.core.Name, Kind: reflect.Struct, Size: l.spec.Base - object.HeaderSize}
	var lineage []*DynamicLayout
	for base := l; base != nil; base = base.base {
		lineage = append(lineage, base)
	}
	if l.spec.Strength != object.Strong {
		info.Fields = referenceFields(l.spec.Strength)
	}
	for _, base := range slices.Backward(lineage) {
		for _, f := range base.own {
			info.Fields = append(info.Fields, FieldInfo{f.Name, base.offsets[f.Name] - object.HeaderSize, f.Kind.typeInfo(l.wide)})
		}
	}
	return info
}
