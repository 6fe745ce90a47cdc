package classfile

// Annotated reports whether a table has a run-time annotation with the given
// descriptor. Malformed annotations are not a format error, so it answers for
// those that come before any damage.
func (c *Class) Annotated(table Attributes, descriptor string) bool {
	b := c.Attribute(table, "RuntimeVisibleAnnotations")
	if len(b) < 2 {
		return false
	}
	for b = b[2:]; len(b) >= 4; b = skipAnnotation(b, 0) {
		if i := Index(be.Uint16(b)); c.Pool.Tag(i) == TagUTF8 && c.Pool.UTF8(i) == descriptor {
			return true
		}
	}
	return false
}

const maxAnnotationDepth = 64

// skipAnnotation and skipValue return what follows, or nothing on damage.
func skipAnnotation(b []byte, depth int) []byte {
	if len(b) < 4 {
		return nil
	}
	pairs := be.Uint16(b[2:])
	for b = b[4:]; pairs > 0 && len(b) > 2; pairs-- {
		b = skipValue(b[2:], depth+1)
	}
	return b
}

func skipValue(b []byte, depth int) []byte {
	if len(b) < 3 || depth > maxAnnotationDepth {
		return nil
	}
	switch b[0] {
	case '@':
		return skipAnnotation(b[1:], depth)
	case 'e':
		return b[min(5, len(b)):]
	case '[':
		n := be.Uint16(b[1:])
		for b = b[3:]; n > 0 && len(b) > 0; n-- {
			b = skipValue(b, depth+1)
		}
		return b
	}
	return b[3:]
}
