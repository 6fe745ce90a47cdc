package classfile

import (
	"slices"
	"strings"
	"testing"
)

// The parser as a whole is compared with HotSpot's in package verifier.

func TestModifiedUTF8(t *testing.T) {
	units := []uint16{'a', 0, 0xe9, 0x20ac, 0xd83d, 0xde00, 0xd800}
	const text = "a\xc0\x80é€\xed\xa0\xbd\xed\xb8\x80\xed\xa0\x80"
	if Encode(units) != text || !slices.Equal(Decode(text), units) || !validUTF8(text, false) {
		t.Errorf("got %q and %x", Encode(units), Decode(text))
	}
	for _, bad := range []string{"\x00", "\x80", "\xc3", "\xe2\x82", "😀", "\xc1\x81"} {
		if validUTF8(bad, false) {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestDescriptors(t *testing.T) {
	const method = "(J[[DLa)b;Z)[La/b;"
	params := slices.Collect(Params(method))
	if !ValidMethodDescriptor(method) || !slices.Equal(params, []string{"J", "[[D", "La)b;", "Z"}) ||
		Result(method) != "[La/b;" || ParamSlots(method) != 5 {
		t.Errorf("got %q and %q", params, Result(method))
	}
	for _, bad := range []string{"", "(", "()", "(V)V", "()[V", "()VV", "(L;)V", "(La//b;)V", "(La.b;)V", "(La)V", "()" + strings.Repeat("[", 256) + "I"} {
		if ValidMethodDescriptor(bad) {
			t.Errorf("%q is accepted", bad)
		}
	}
}
