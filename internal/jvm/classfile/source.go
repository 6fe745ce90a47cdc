package classfile

import "strings"

// PrimitiveNames gives the name of each primitive type, by its descriptor.
var PrimitiveNames = map[byte]string{
	'Z': "boolean", 'B': "byte", 'C': "char", 'S': "short", 'I': "int", 'J': "long", 'F': "float", 'D': "double", 'V': "void",
}

// SourceType spells a descriptor as source code does: java.lang.String[].
func SourceType(field string) string {
	dimensions := Dimensions(field)
	name := PrimitiveNames[field[dimensions]]
	if name == "" {
		name = strings.ReplaceAll(field[dimensions+1:len(field)-1], "/", ".")
	}
	return name + strings.Repeat("[]", dimensions)
}

// SourceParams spells the parameters of a method likewise: (int, long[]).
func SourceParams(method string) string {
	var params []string
	for p := range Params(method) {
		params = append(params, SourceType(p))
	}
	return "(" + strings.Join(params, ", ") + ")"
}
