package internals

import (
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
		return directBuffer(t, address, 8)
	}
}

func directBuffer(t *vm.Thread, address int64, size int) vm.Value {
	return vm.Object(t.Construct("java/nio/DirectByteBuffer", "(JI)V", vm.Long(address), vm.Value(size)))
}
