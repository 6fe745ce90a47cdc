package lang

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// addIntrinsics replaces some loops of the library, much as HotSpot's compilers do. Each
// is a leaf that only the library calls or that cannot fail, so no program can tell.
func addIntrinsics(n vm.Natives) {
	text := func(a vm.Args, i int) []byte { return vm.Elements[byte](a.Ref(i)) }
	n.Add("java/lang/StringLatin1", vm.Natives{
		"equals([B[B)Z": func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Bool(bytes.Equal(text(a, 0), text(a, 1))) },
		"hashCode([B)I": func(_ *vm.Thread, a vm.Args) vm.Value {
			var hash int32
			for _, b := range text(a, 0) {
				hash = 31*hash + int32(b)
			}
			return vm.Int(hash)
		},
		"compareTo([B[B)I": func(_ *vm.Thread, a vm.Args) vm.Value {
			x, y := text(a, 0), text(a, 1)
			for i := range min(len(x), len(y)) {
				if x[i] != y[i] {
					return vm.Value(x[i]) - vm.Value(y[i])
				}
			}
			return vm.Value(len(x) - len(y))
		},
		"indexOf([BII)I": func(_ *vm.Thread, a vm.Args) vm.Value {
			s, c, from := text(a, 0), a.Int(1), max(int(a.Int(2)), 0)
			if uint32(c) <= 0xFF && from < len(s) {
				if i := bytes.IndexByte(s[from:], byte(c)); i >= 0 {
					return vm.Value(from + i)
				}
			}
			return vm.Int(-1)
		},
		"lastIndexOf([BII)I": func(_ *vm.Thread, a vm.Args) vm.Value {
			s, c := text(a, 0), a.Int(1)
			if uint32(c) > 0xFF {
				return vm.Int(-1)
			}
			return vm.Value(bytes.LastIndexByte(s[:max(0, min(int(a.Int(2))+1, len(s)))], byte(c)))
		},
	})
	n["java/lang/StringCoding.hasNegatives([BII)Z"] = func(_ *vm.Thread, a vm.Args) vm.Value {
		return vm.Bool(slices.ContainsFunc(text(a, 0)[a.Int(1):][:a.Int(2)], func(b byte) bool { return b >= 0x80 }))
	}
	n.Add("java/lang/Integer", vm.Natives{
		"bitCount(I)I":             func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Value(bits.OnesCount32(uint32(a.Int(0)))) },
		"numberOfLeadingZeros(I)I": func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Value(bits.LeadingZeros32(uint32(a.Int(0)))) },
	})
}
