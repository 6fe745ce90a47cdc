package internals

import (
	"strings"
	"sync"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// mappedSize is the least that is asked of the system, which unlike Go's allocator can
// refuse, and takes memory back at once.
const mappedSize = 64 << 10

// A pool is malloc: it holds the blocks whose addresses Java code has.
type pool struct {
	mu     sync.Mutex //tenure:leaf
	blocks map[int64][]byte
}

// allocate returns zero if there is no memory.
func (p *pool) allocate(size int64) int64 {
	var block []byte
	if size < mappedSize {
		block = make([]byte, (size|15)+1) // aligned for any type
	} else if block = mapMemory(int(size)); block == nil {
		return 0
	}
	address := int64(uintptr(unsafe.Pointer(&block[0])))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocks[address] = block[:size]
	return address
}

// free copies a block to another address, unless that is zero, before it lets it go.
func (p *pool) free(address, to int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	block := p.blocks[address]
	copy(p.blocks[to], block)
	if delete(p.blocks, address); len(block) >= mappedSize {
		unmapMemory(block)
	}
}

func addMemory(n vm.Natives) {
	p := &pool{blocks: map[int64][]byte{}}
	n.Add(unsafeClass, vm.Natives{
		"allocateMemory0": func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Long(p.allocate(a.Long(1))) },
		"freeMemory0":     vm.Do(func(_ *vm.Thread, a vm.Args) { p.free(a.Long(1), 0) }),
		"reallocateMemory0": func(_ *vm.Thread, a vm.Args) vm.Value {
			moved := p.allocate(a.Long(2))
			if moved != 0 {
				p.free(a.Long(1), moved)
			}
			return vm.Long(moved)
		},
	})
	n["jdk/internal/perf/Perf.createLong"] = func(t *vm.Thread, a vm.Args) vm.Value {
		address := p.allocate(8)
		*(*int64)(vm.Address(nil, address)) = a.Long(4)
		return directBuffer(t, vm.Memory(address, 8))
	}
	n["jdk/internal/perf/Perf.createByteArray"] = func(t *vm.Thread, a vm.Args) vm.Value {
		size := max(a.Int(5), 0)
		address := p.allocate(int64(size))
		if address == 0 {
			t.Throw("java/lang/OutOfMemoryError", "")
		}
		block := vm.Memory(address, int(size))
		copy(block, vm.Elements[byte](a.NonNull(4)))
		return directBuffer(t, block)
	}
	// A thread that found a shared segment open may still be about to use it.
	n["jdk/internal/misc/ScopedMemoryAccess.closeScope0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		scoped := t.ClassOf(a.Ref(0))
		t.AwaitLeaving(func(m *vm.Method) bool { return m.Class == scoped && !strings.HasPrefix(m.Name, "closeScope") })
		return vm.Bool(true)
	}
}

// directBuffer wraps memory that outlives the buffer.
func directBuffer(t *vm.Thread, memory []byte) vm.Value {
	address := vm.Value(uintptr(unsafe.Pointer(unsafe.SliceData(memory))))
	return vm.Object(t.Construct("java/nio/DirectByteBuffer", t.VM.Release.WrapMemory, address, vm.Value(len(memory))))
}
