package classfile

// Modified UTF-8 encodes UTF-16 units one by one, surrogates included, and
// spends two bytes on zero.

// Decode returns the UTF-16 units of a string from a class file.
func Decode(s string) []uint16 {
	units := make([]uint16, 0, len(s))
	for len(s) > 0 {
		unit, n := decodeUnit(s)
		units, s = append(units, unit), s[max(n, 1):]
	}
	return units
}

// decodeUnit returns a length of zero, and the replacement character, on damage.
func decodeUnit(s string) (unit uint16, length int) {
	switch c := uint16(s[0]); {
	case 0 < c && c < 0x80:
		return c, 1
	case c>>5 == 0b110 && len(s) > 1 && s[1]>>6 == 0b10:
		return c&0x1f<<6 | uint16(s[1]&0x3f), 2
	case c>>4 == 0b1110 && len(s) > 2 && s[1]>>6 == 0b10 && s[2]>>6 == 0b10:
		return c<<12 | uint16(s[1]&0x3f)<<6 | uint16(s[2]&0x3f), 3
	}
	return 0xfffd, 0
}

func encodedLength(unit uint16) int {
	switch {
	case 0 < unit && unit < 0x80:
		return 1
	case unit < 0x800:
		return 2
	}
	return 3
}

// Encode is the inverse of [Decode].
func Encode(units []uint16) string {
	b := make([]byte, 0, len(units))
	for _, u := range units {
		switch encodedLength(u) {
		case 1:
			b = append(b, byte(u))
		case 2:
			b = append(b, 0xc0|byte(u>>6), 0x80|byte(u&0x3f))
		default:
			b = append(b, 0xe0|byte(u>>12), 0x80|byte(u>>6&0x3f), 0x80|byte(u&0x3f))
		}
	}
	return string(b)
}

// validUTF8 can allow longer encodings than needed, which old compilers wrote.
func validUTF8(s string, allowLong bool) bool {
	for len(s) > 0 {
		if s[0]-1 < 0x7f {
			s = s[1:]
			continue
		}
		unit, n := decodeUnit(s)
		if n == 0 || !allowLong && n != encodedLength(unit) {
			return false
		}
		s = s[n:]
	}
	return true
}
