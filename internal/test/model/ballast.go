package model

import "github.com/tenure-gc/tenure"

// ballast is bulk that is cheap to check. It gives the collectors something to
// promote, sweep and evacuate around the program's objects.
type ballast struct {
	blocks  *tenure.ArrayLayout[uint32]
	table   tenure.Global[tenure.Array[tenure.WideField[tenure.Array[uint32]]]]
	objects int
}

const blockWords = 500

func (b *ballast) init(m *tenure.Mutator, size tenure.Bytes) {
	b.blocks, b.objects = must(tenure.ArrayLayoutOf[uint32](m.Heap())), 1
	tables := must(tenure.ArrayLayoutOf[tenure.WideField[tenure.Array[uint32]]](m.Heap()))
	b.table = tenure.NewGlobal(m, tables.New(m, int(size/b.blocks.Size(blockWords))))
}

// replace checks the block at an index, and drops it or makes a new one.
func (b *ballast) replace(m *tenure.Mutator, i int, words int) {
	if block := b.table.Get(m).At(i).Get(m); block != nil {
		if *block.At(0) != uint32(i) || *block.At(block.Len() - 1) != ^uint32(i) {
			mismatch("block %d of the ballast is damaged", i)
		}
		b.table.Get(m).At(i).Set(m, nil)
		b.objects--
	}
	if words > 0 {
		block := b.blocks.New(m, words)
		*block.At(0), *block.At(words - 1) = uint32(i), ^uint32(i)
		b.table.Get(m).At(i).Set(m, block)
		b.objects++
	}
}
