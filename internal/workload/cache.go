package workload

import (
	"cmp"
	"io"

	"github.com/tenure-gc/tenure"
)

type item[W tenure.Width] struct {
	next       tenure.Slot[item[W], W]
	key, index int64
}

type entry[W tenure.Width] struct {
	items tenure.Slot[item[W], W]
	key   int64
}

type entryMaker[W tenure.Width] struct {
	items   *tenure.Layout[item[W]]
	entries *tenure.Layout[entry[W]]
	size    tenure.Bytes
}

const itemsPerEntry = 3

func (k *entryMaker[W]) entry(m *tenure.Mutator, key int64) *entry[W] {
	m.Reserve(k.size)
	var head *item[W]
	for i := range int64(itemsPerEntry) {
		it := k.items.New(m)
		it.next.Set(m, head)
		it.key, it.index = key, i
		head = it
	}
	e := k.entries.New(m)
	e.items.Set(m, head)
	e.key = key
	return e
}

func cache[W tenure.Width](heap *tenure.Heap, args *arguments, _ io.Writer) (sum int64, err error) {
	size, ops := args.sizeAndOps("ENTRIES")
	items, itemErr := tenure.LayoutOf[item[W]](heap)
	entries, entryErr := tenure.LayoutOf[entry[W]](heap)
	tables, tableErr := tenure.ArrayLayoutOf[tenure.Slot[entry[W], W]](heap)
	if err := cmp.Or(args.done(), itemErr, entryErr, tableErr); err != nil {
		return 0, err
	}
	maker := &entryMaker[W]{items, entries, itemsPerEntry*items.Size() + entries.Size()}
	err = heap.Do(func(m *tenure.Mutator) error {
		table := tenure.Keep(m, tables.New(m, size))
		for i := range size {
			e := maker.entry(m, int64(i))
			table.Get().At(i).Set(m, e)
		}
		sum = maker.replace(m, table, ops)
		for i := range size {
			m.Poll()
			e := table.Get().At(i).Get(m)
			sum += e.key + e.items.Get(m).next.Get(m).next.Get(m).key
		}
		return nil
	})
	return sum, err
}

func (k *entryMaker[W]) replace(m *tenure.Mutator, table tenure.Handle[tenure.Array[tenure.Slot[entry[W], W]]], ops int) (sum int64) {
	dice, size := random(1), uint64(table.Get().Len())
	for i := range int64(ops) {
		roll := dice.next()
		latest := k.entry(m, i)
		sum += latest.items.Get(m).next.Get(m).key
		if roll>>60 == 0 {
			table.Get().At(int(roll>>20%size)).Set(m, latest)
		}
	}
	return sum
}
