package tenure

import (
	"unsafe"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/perm"
)

// AllocatePermanent returns zeroed memory in the permanent space, aligned to 64
// bytes. It never moves, and is not traced. It lasts until a full collection or a
// concurrent cycle finds its owner dead, or for as long as the heap if owner is nil.
// AllocatePermanent may reach a safepoint.
func (m *Mutator) AllocatePermanent(size Bytes, owner Ref) []byte {
	var beside Bytes
	if owner != nil {
		beside = 2 * Bytes(unsafe.Sizeof(perm.Owned{}))
	}
	m.t.Core.Lent.Store(true)
	block, kept := m.permanent(size, beside, "metadata", owner)
	if kept != 0 {
		m.t.Core.Perm.Own(perm.Owned{Block: block}, kept)
	}
	return mem.Slice[byte](block.Range)[:size:size]
}

// permanent allocates a block, and returns where its owner is afterwards.
func (m *Mutator) permanent(size, beside Bytes, name string, owner Ref) (block perm.Block, moved mem.Addr) {
	m.Scope(func() {
		kept := Keep(m, owner)
		block = m.t.AllocatePermanent(size, beside, name)
		moved = addrOf(m, kept.Get())
	})
	return block, moved
}
