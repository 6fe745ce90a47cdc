package main

import "github.com/tenure-gc/tenure"

// A shape is a heap's contents, with the same objects and sizes as in Dump.java.
type shape struct {
	name  string
	bytes int // for each of count
	build func(m *tenure.Mutator, count int) tenure.Ref
}

const valueLength, rowLength = 104, 8000

var shapes = []shape{
	{"tree", 24, func(m *tenure.Mutator, count int) tenure.Ref { return tenure.RefOf(tree(m, count)) }},
	{"table", 24 + 120 + 1, table},
	{"arrays", 16 + 8*rowLength, arrays},
}

type node struct {
	Left, Right tenure.Field[node]
	Key         int32
}

func tree(m *tenure.Mutator, count int) *node {
	if count == 0 {
		return nil
	}
	return tenure.Scope(m, func() *node {
		n := tenure.Keep(m, tenure.NewObject[node](m))
		left := tree(m, count/2)
		n.Get().Left.Set(m, left)
		right := tree(m, count-1-count/2)
		n.Get().Right.Set(m, right)
		n.Get().Key = int32(count)
		return n.Get()
	})
}

type entry struct {
	Next  tenure.Field[entry]
	Value tenure.Field[tenure.Array[byte]]
	Key   int32
}

func table(m *tenure.Mutator, count int) tenure.Ref {
	buckets := tenure.Keep(m, tenure.NewArray[tenure.Field[entry]](m, count/4+1))
	for key := range count {
		e, bucket := tenure.NewObject[entry](m), buckets.Get().At(key/4)
		e.Key = int32(key)
		e.Next.Set(m, bucket.Get(m))
		bucket.Set(m, e)
		value := tenure.NewArray[byte](m, valueLength)
		buckets.Get().At(key/4).Get(m).Value.Set(m, value)
	}
	return tenure.RefOf(buckets.Get())
}

func arrays(m *tenure.Mutator, count int) tenure.Ref {
	rows := tenure.Keep(m, tenure.NewArray[tenure.Field[tenure.Array[int64]]](m, count))
	for i := range count {
		row := tenure.NewArray[int64](m, rowLength)
		rows.Get().At(i).Set(m, row)
	}
	return tenure.RefOf(rows.Get())
}
