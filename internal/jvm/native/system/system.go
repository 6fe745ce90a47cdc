// Package system holds the natives of the class library that need little of the
// VM: files, channels, sockets, compression and mathematics.
//
// A system call that may wait runs outside the heap, so that it delays no
// collection. It works on a copy of its data, since an array may move meanwhile.
package system

import (
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// Natives returns the natives for one VM. Those that need the operating system
// exist only on Linux.
func Natives() vm.Natives {
	all := make(vm.Natives, 256)
	addMath(all)
	addZip(all)
	addSystem(all)
	return all
}

const (
	ioException     = "java/io/IOException"
	illegalArgument = "java/lang/IllegalArgumentException"
)

// A table gives Java code numbers for Go values, where C would give it pointers.
type table[T any] struct {
	last   atomic.Int64
	values sync.Map
}

func (tb *table[T]) add(v *T) vm.Value {
	id := tb.last.Add(1)
	tb.values.Store(id, v)
	return vm.Long(id)
}

func (tb *table[T]) get(t *vm.Thread, id int64) *T {
	v, ok := tb.values.Load(id)
	if !ok {
		t.Throw("java/lang/InternalError", "native resource used after it was closed")
	}
	return v.(*T)
}

// remove is a static native whose argument is the number.
func (tb *table[T]) remove(_ *vm.Thread, a vm.Args) vm.Value {
	tb.values.Delete(a.Long(0))
	return vm.Void
}

// A region finds bytes from the arguments at i and after, and says where the
// next argument is. The bytes are good until the next safepoint.
type region func(t *vm.Thread, a vm.Args, i int) (bytes []byte, next int)

// inArray is the region of an array, an offset and a length.
func inArray(t *vm.Thread, a vm.Args, i int) (bytes []byte, next int) {
	offset, n := int(a.Int(i+1)), int(a.Int(i+2))
	if size := vm.Length(a.NonNull(i)); offset < 0 || n < 0 || offset+n > size {
		t.Throw("java/lang/IndexOutOfBoundsException", "")
	}
	return vm.Elements[byte](a.Ref(i))[offset : offset+n], i + 3
}

// inMemory is the region of an address and a length.
func inMemory(_ *vm.Thread, a vm.Args, i int) (bytes []byte, next int) {
	return vm.Memory(a.Long(i), int(a.Int(i+1))), i + 2
}

func constant(v vm.Value) vm.Native { return func(*vm.Thread, vm.Args) vm.Value { return v } }
