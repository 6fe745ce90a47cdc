package main

type item struct {
	next       *item
	key, index int64
}

type entry struct {
	items *item
	key   int64
}

func newEntry(key int64) *entry {
	var head *item
	for i := range int64(3) {
		head = &item{head, key, i}
	}
	return &entry{head, key}
}

func cache(size, ops int) (sum int64) {
	table, dice := make([]*entry, size), random(1)
	for i := range table {
		table[i] = newEntry(int64(i))
	}
	for i := range int64(ops) {
		roll, latest := dice.next(), newEntry(i)
		sum += latest.items.next.key
		if roll>>60 == 0 {
			table[roll>>20%uint64(size)] = latest
		}
	}
	for _, e := range table {
		sum += e.key + e.items.next.next.key
	}
	return sum
}
