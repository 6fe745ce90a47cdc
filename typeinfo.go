package tenure

import (
	"reflect"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

var (
	wideRefType   = &object.Type{Name: "tenure.Ref", Kind: reflect.Pointer, Size: mem.Word}
	narrowRefType = &object.Type{Name: "tenure.Ref", Kind: reflect.Pointer, Size: 4}
	valueType     = &object.Type{Name: "tenure.Value", Kind: reflect.Interface, Size: mem.Word}
)

// A selfDescribed type is not described by its fields.
type selfDescribed interface{ typeInfo(wide bool) *object.Type }

// typeOf describes a type that [LayoutOf] has accepted.
func typeOf(t reflect.Type, wide bool) *object.Type {
	info := &object.Type{Name: t.String(), Package: t.PkgPath(), Kind: t.Kind(), Size: Bytes(t.Size())}
	if t.Kind() == reflect.Array {
		info.Element, info.Stride = typeOf(t.Elem(), wide), Bytes(t.Elem().Size())
	}
	if t.Kind() != reflect.Struct {
		return info
	}
	if special, ok := reflect.Zero(reflect.PointerTo(t)).Interface().(selfDescribed); ok {
		return special.typeInfo(wide)
	}
	switch marker := markerOf(t).(type) {
	case traced:
		return valueType
	case slotMarker:
		return &object.Type{Name: marker.target().String(), Package: marker.target().PkgPath(), Kind: reflect.Pointer, Size: RefKind.size(wide)}
	}
	for f := range t.Fields() {
		if f.Name != "_" || f.Type.Size() != 0 {
			info.Fields = append(info.Fields, field(f.Name, Bytes(f.Offset), typeOf(f.Type, wide)))
		}
	}
	return info
}

func arrayType(name string, element *object.Type, stride Bytes) *object.Type {
	return &object.Type{Name: name, Kind: reflect.Slice, Element: element, Stride: stride}
}

// builtinType describes a reference, a [Queue], a [Host] or the link of an [Owned].
func builtinType(name string, spec object.Spec) *object.Type {
	info := &object.Type{Name: name, Kind: reflect.Struct, Size: spec.Base - object.HeaderSize}
	switch {
	case spec.Strength != object.Strong:
		info.Fields = referenceFields(spec.Strength)
	default:
		names := []string{"owned", "before", "target"}
		if name == "tenure.Queue" {
			names[0] = "head"
		}
		for i, offset := range spec.Wide {
			info.Fields = append(info.Fields, field(names[i], offset-object.HeaderSize, wideRefType))
		}
	}
	return info
}

func referenceFields(strength object.Strength) []object.Field {
	fields := []object.Field{field("referent", 0, wideRefType), field("queue", 8, wideRefType), field("next", 16, wideRefType)}
	switch strength {
	case object.Soft:
		fields = append(fields, field("timestamp", 24, Scalar64.typeInfo(false)))
	case object.Ephemeron:
		fields = append(fields, field("value", 24, valueType))
	}
	return append(fields, field("Data", object.ReferenceSize-object.HeaderSize, valueType))
}

func (k Kind) typeInfo(wide bool) *object.Type {
	switch {
	case k == ValueKind:
		return valueType
	case k == RefKind && wide:
		return wideRefType
	case k == RefKind:
		return narrowRefType
	}
	kind := reflect.Int8 + reflect.Kind(k-Scalar8)
	return &object.Type{Name: kind.String(), Kind: kind, Size: k.size(wide)}
}

func (l *DynamicLayout) contents() *object.Type {
	if l.element != 0 {
		return arrayType(l.core.Name, l.element.typeInfo(l.wide), l.spec.Element)
	}
	info := &object.Type{Name: l.core.Name, Kind: reflect.Struct, Size: l.spec.Base - object.HeaderSize}
	if l.spec.Strength != object.Strong {
		info.Fields = referenceFields(l.spec.Strength)
	}
	for _, base := range l.lineage() {
		for _, f := range base.own {
			info.Fields = append(info.Fields, field(f.Name, Bytes(base.offsets[f.Name])-object.HeaderSize, f.Kind.typeInfo(l.wide)))
		}
	}
	return info
}

func field(name string, offset Bytes, t *object.Type) object.Field {
	return object.Field{Name: name, Offset: offset, Type: t}
}
