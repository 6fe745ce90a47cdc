package classfile

import (
	"iter"
	"strings"
)

// Params yields the descriptor of each parameter in a valid method descriptor.
func Params(method string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := method[1:]; rest[0] != ')'; {
			n := fieldLength(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Result returns the descriptor of what a method returns; "V" for nothing.
func Result(method string) string {
	rest := method[1:] // a class name may hold a parenthesis, so there is no short cut
	for rest[0] != ')' {
		rest = rest[fieldLength(rest):]
	}
	return rest[1:]
}

// Slots returns the size of a value on the operand stack: 0, 1 or 2.
func Slots(field string) int {
	switch field[0] {
	case 'V':
		return 0
	case 'J', 'D':
		return 2
	}
	return 1
}

// ParamSlots returns the size of a method's arguments, without a receiver.
func ParamSlots(method string) int {
	n := 0
	for param := range Params(method) {
		n += Slots(param)
	}
	return n
}

// IsReference reports whether a descriptor names a class or an array.
func IsReference(field string) bool { return field[0] == 'L' || field[0] == '[' }

// ClassName turns the descriptor of a reference into the name a pool would
// give its class.
func ClassName(field string) string {
	if field[0] == 'L' {
		return field[1 : len(field)-1]
	}
	return field
}

// ArrayOf returns the name of the array class whose elements have that class.
func ArrayOf(class string) string {
	if class[0] == '[' {
		return "[" + class
	}
	return "[L" + class + ";"
}

// Dimensions counts the brackets that open a descriptor or class name.
func Dimensions(s string) int {
	n := 0
	for n < len(s) && s[n] == '[' {
		n++
	}
	return n
}

// MaxDimensions is the deepest that array types nest.
const MaxDimensions = 255

// fieldLength measures the valid field descriptor that s starts with.
func fieldLength(s string) int {
	n := Dimensions(s)
	if s[n] == 'L' {
		n += strings.IndexByte(s[n:], ';')
	}
	return n + 1
}

// cutField returns what follows the field descriptor that s should start with.
func cutField(s string) (rest string, ok bool) {
	n := Dimensions(s)
	if n > MaxDimensions || n == len(s) {
		return "", false
	}
	if s[n] != 'L' {
		return s[n+1:], strings.IndexByte("BCDFIJSZ", s[n]) >= 0
	}
	name, rest, ok := strings.Cut(s[n+1:], ";")
	return rest, ok && validBinaryName(name)
}

func ValidFieldDescriptor(s string) bool {
	rest, ok := cutField(s)
	return ok && rest == ""
}

func ValidMethodDescriptor(s string) bool {
	rest, ok := strings.CutPrefix(s, "(")
	for ok && !strings.HasPrefix(rest, ")") {
		rest, ok = cutField(rest)
	}
	return ok && (rest == ")V" || ValidFieldDescriptor(rest[1:]))
}

// ValidClassName accepts an internal name or the descriptor of an array.
func ValidClassName(s string) bool {
	if strings.HasPrefix(s, "[") {
		return ValidFieldDescriptor(s)
	}
	return validBinaryName(s)
}

func validBinaryName(s string) bool {
	last := byte('/')
	for i := range len(s) {
		c := s[i]
		if c == '.' || c == ';' || c == '[' || c == '/' && last == '/' {
			return false
		}
		last = c
	}
	return last != '/'
}

func validFieldName(s string) bool { return s != "" && !strings.ContainsAny(s, ".;[/") }

func validMethodName(s string) bool {
	return s == Constructor || s == Initializer || s != "" && !strings.ContainsAny(s, ".;[/<>")
}
