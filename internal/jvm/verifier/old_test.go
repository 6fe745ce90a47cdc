package verifier

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	op "github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// oldClass returns a class without stack maps. Its one method has three locals,
// takes an int and returns an Object. Constant 2 is the class itself.
func oldClass(t *testing.T, code []op.Op, handlers ...uint16) *classfile.Class {
	var file []byte
	put := func(values ...uint16) {
		for _, v := range values {
			file = binary.BigEndian.AppendUint16(file, v)
		}
	}
	put(0xCAFE, 0xBABE, 0, classfile.Java5, 8)
	for i, text := range []string{"Old", classfile.Object, "m", "(I)Ljava/lang/Object;", "Code"} {
		file = append(append(file, byte(classfile.TagUTF8), 0, byte(len(text))), text...)
		if i < 2 {
			file = append(file, byte(classfile.TagClass), 0, byte(2*i+1))
		}
	}
	put(0, 2, 4, 0, 0, 1)                  // flags, this, super, and the counts up to methods
	put(uint16(classfile.Static), 5, 6, 1) // the method
	put(7, 0, uint16(12+len(code)+2*len(handlers)), 4, 3, 0, uint16(len(code)))
	for _, b := range code {
		file = append(file, byte(b))
	}
	put(uint16(len(handlers) / 4))
	put(handlers...)
	put(0, 0)
	class, err := classfile.Parse(file, "", classfile.Versions{Newest: classfile.Java17})
	if err != nil {
		t.Fatal(err)
	}
	return class
}

func TestInference(t *testing.T) {
	l := OpenLibrary(t)
	for name, c := range map[string]struct {
		code     []op.Op
		handlers []uint16
		refusal  string
	}{
		"int as reference": {code: []op.Op{op.Iload0, op.Areturn}, refusal: "Bad type on operand stack"},
		"conflicting local": {refusal: "Bad local variable type", code: []op.Op{
			op.Iload0, op.Ifeq, 0, 5, op.AconstNull, op.Astore0, op.Aload0, op.Areturn,
		}},
		"torn long": {refusal: "Bad local variable type", code: []op.Op{
			op.Lconst1, op.Lstore0, op.AconstNull, op.Astore1, op.Lload0, op.Pop2, op.Aload1, op.Areturn,
		}},
		"split long":        {code: []op.Op{op.Lconst1, op.Pop, op.Areturn}, refusal: "not a whole value"},
		"unconstructed":     {code: []op.Op{op.New, 0, 2, op.Areturn}, refusal: "uninitialized"},
		"wrong array":       {code: []op.Op{op.Iload0, op.Newarray, 10, op.Iload0, op.Aaload, op.Areturn}, refusal: "'[I'"},
		"growing stack":     {code: []op.Op{op.Iload0, op.Goto, 0xff, 0xff}, refusal: "Inconsistent stack height"},
		"falls off":         {code: []op.Op{op.Nop}, refusal: "falls through"},
		"mid-instruction":   {code: []op.Op{op.Goto, 0, 1}, refusal: "Illegal target"},
		"stray ret":         {code: []op.Op{op.Ret, 0}, refusal: "outside a subroutine"},
		"recursive jsr":     {code: []op.Op{op.Jsr, 0, 4, op.Areturn, op.Astore1, op.Jsr, 0xff, 0xff, op.Ret, 1}, refusal: "Recursive"},
		"returns off end":   {code: []op.Op{op.Goto, 0, 6, op.Astore1, op.Ret, 1, op.Jsr, 0xff, 0xfd}, refusal: "Bad instruction"},
		"never returns":     {code: []op.Op{op.Goto, 0, 6, op.Pop, op.AconstNull, op.Areturn, op.Jsr, 0xff, 0xfd}},
		"handler sees both": {code: []op.Op{op.AconstNull, op.Astore0, op.Aload0, op.Areturn, op.Aload0, op.Areturn}, handlers: []uint16{0, 4, 4, 0}, refusal: "Bad local"},
		"ret skips a level": {code: []op.Op{
			op.Jsr, 0, 5, op.AconstNull, op.Areturn, op.Astore1, op.Jsr, 0, 4, op.Ireturn, op.Astore2, op.Ret, 1,
		}},
		"subroutine leaves by exception, and is called again": {handlers: []uint16{0, 12, 5, 0}, code: []op.Op{
			op.Jsr, 0, 9, op.AconstNull, op.Areturn, op.Pop, op.Goto, 0xff, 0xfa, op.Astore1, op.Ret, 1,
		}},
	} {
		err := Verify(oldClass(t, c.code, c.handlers...), l)
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
}

// The subroutine runs once with an int in local 0, and once with a reference.
func TestSubroutineHasAMapForEachCaller(t *testing.T) {
	const nopAt = 11
	class := oldClass(t, []op.Op{op.Jsr, 0, 10, op.AconstNull, op.Astore0, op.Jsr, 0, 5, op.Aload0, op.Areturn, op.Astore1, op.Nop, op.Ret, 1})
	if err := Verify(class, OpenLibrary(t)); err != nil {
		t.Fatal(err)
	}
	m, err := Analyze(class, &class.Methods[0])
	if err != nil {
		t.Fatal(err)
	}
	var got []Kind
	for at, in := range m.Instructions {
		if in.PC == nopAt {
			got = append(got, m.Frame(at)[0])
		}
	}
	if want := []Kind{Int, Reference}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
