package intrinsic

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addArrays(all vm.Intrinsics) {
	addPrimitive[byte](all, "B")
	addPrimitive[uint16](all, "C")
	addPrimitive[int32](all, "I")
	addPrimitive[int64](all, "J")
}

func addPrimitive[E byte | uint16 | int32 | int64](all vm.Intrinsics, kind string) {
	array := "[" + kind
	all["java/util/Arrays.fill("+array+kind+")V"] = plain(func(_ *vm.Thread, a vm.Args) (vm.Value, bool) {
		if a.Ref(0) == nil {
			return vm.Void, false
		}
		for elements, v, i := vm.Elements[E](a.Ref(0)), E(a.Value(1)), 0; i < len(elements); i++ {
			elements[i] = v
		}
		return vm.Void, true
	})
	all["java/util/Arrays.equals("+array+array+")Z"] = plain(func(_ *vm.Thread, a vm.Args) (vm.Value, bool) {
		if a.Ref(0) == nil || a.Ref(1) == nil {
			return vm.Void, false
		}
		return vm.Bool(slices.Equal(vm.Elements[E](a.Ref(0)), vm.Elements[E](a.Ref(1)))), true
	})
}

// span takes an array and an index from the arguments, and returns n elements from there.
func span[E vm.Primitive](a vm.Args, array int, n int32) (elements []E, ok bool) {
	from := int(a.Int(array + 1))
	if a.Ref(array) == nil || from < 0 || n < 0 || from+int(n) > vm.Length(a.Ref(array)) {
		return nil, false
	}
	return vm.Elements[E](a.Ref(array))[from:][:n], true
}
