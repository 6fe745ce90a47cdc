// Package intrinsic does the common cases of the class library's hottest methods in Go,
// much as HotSpot's compilers do. The method itself runs for everything else, every
// failure included, so a program cannot tell.
package intrinsic

import (
	"math"
	"math/bits"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// All returns the intrinsics.
func All() vm.Intrinsics {
	all := vm.Intrinsics{
		"java/lang/Integer.bitCount(I)I":              unary(func(v vm.Value) int { return bits.OnesCount32(uint32(v)) }),
		"java/lang/Integer.numberOfLeadingZeros(I)I":  unary(func(v vm.Value) int { return bits.LeadingZeros32(uint32(v)) }),
		"java/lang/Integer.numberOfTrailingZeros(I)I": unary(func(v vm.Value) int { return bits.TrailingZeros32(uint32(v)) }),
		"java/lang/Long.bitCount(J)I":                 unary(func(v vm.Value) int { return bits.OnesCount64(uint64(v)) }),
		"java/lang/Long.numberOfLeadingZeros(J)I":     unary(func(v vm.Value) int { return bits.LeadingZeros64(uint64(v)) }),
		"java/lang/Long.numberOfTrailingZeros(J)I":    unary(func(v vm.Value) int { return bits.TrailingZeros64(uint64(v)) }),

		"java/lang/Math.sqrt(D)D":  exact(math.Sqrt),
		"java/lang/Math.floor(D)D": exact(math.Floor),
		"java/lang/Math.ceil(D)D":  exact(math.Ceil),
		"java/lang/Math.rint(D)D":  exact(math.RoundToEven),

		"java/nio/DirectByteBuffer.get(I)B": bufferGet(false),
		"java/nio/DirectByteBuffer.get()B":  bufferGet(true),
	}
	addStrings(all)
	addArrays(all)
	return all
}

// plain is for a leaf that needs nothing of its class.
func plain(leaf vm.Leaf) func(*vm.Class) vm.Leaf { return func(*vm.Class) vm.Leaf { return leaf } }

func unary(f func(vm.Value) int) func(*vm.Class) vm.Leaf {
	return plain(func(_ *vm.Thread, a vm.Args) (vm.Value, bool) { return vm.Value(f(a.Value(0))), true })
}

// exact is for a function that has only one right result.
func exact(f func(float64) float64) func(*vm.Class) vm.Leaf {
	return plain(func(_ *vm.Thread, a vm.Args) (vm.Value, bool) { return vm.Double(f(a.Double(0))), true })
}

// A field is the offset of a field that holds a T.
type field[T any] int64

func fieldOf[T any](c *vm.Class, name string) field[T] { return field[T](c.FindField(name, "").Offset) }

func (f field[T]) of(obj vm.Ref) *T { return (*T)(vm.Address(obj, int64(f))) }

// bufferGet matters because the library reads the runtime image a byte at a time.
func bufferGet(advance bool) func(*vm.Class) vm.Leaf {
	return func(c *vm.Class) vm.Leaf {
		address, position, limit := fieldOf[int64](c, "address"), fieldOf[int32](c, "position"), fieldOf[int32](c, "limit")
		segment := c.FindField("segment", "").Offset
		return func(t *vm.Thread, a vm.Args) (vm.Value, bool) {
			buffer := a.Ref(0)
			i := *position.of(buffer)
			if !advance {
				i = a.Int(1)
			}
			if uint32(i) >= uint32(*limit.of(buffer)) || t.Reach(buffer, segment) != nil {
				return vm.Void, false
			}
			if advance {
				*position.of(buffer) = i + 1
			}
			return vm.Value(*(*int8)(vm.Address(nil, *address.of(buffer)+int64(i)))), true
		}
	}
}
