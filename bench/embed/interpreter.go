package main

//go:generate go run generate.go

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tenure-gc/tenure"
)

// The interpreter works on a ring of cells. One opcode in six allocates.
type (
	cell struct {
		next, other tenure.Field[cell]
		value       tenure.ValueField
		n           int64
	}
	goCell struct {
		next, other *goCell
		value       goValue
		n           int64
	}
	// A goValue is the cheapest dynamic value that Go's collector allows.
	goValue struct {
		ref *goCell
		n   int64
	}
)

const (
	opcodes  = 120
	ringSize = 64
)

func newGoRing() *goCell {
	first := new(goCell)
	first.next, first.other = first, first
	for n := range int64(ringSize) {
		first.next = &goCell{next: first.next, other: first, n: n}
	}
	return first
}

func newRing(m *tenure.Mutator, cells *tenure.Layout[cell]) *cell {
	m.Reserve((1 + ringSize) * cells.Size())
	first := cells.New(m)
	first.next.Set(m, first)
	first.other.Set(m, first)
	for n := range int64(ringSize) {
		c := cells.New(m)
		c.n = n
		c.next.Set(m, first.next.Get(m))
		c.other.Set(m, first)
		first.next.Set(m, c)
	}
	return first
}

func compareLoops(out io.Writer, s settings) error {
	fmt.Fprintf(out, "interpreter of %d opcodes\topcodes in use\tns each\tratio\n", opcodes)
	return cmp.Or(compareLoopsOn(out, s, 18), compareLoopsOn(out, s, opcodes))
}

// compareLoopsOn runs a program that is a loop over some of the opcodes. With all of
// them, the interpreter no longer fits the processor's caches.
func compareLoopsOn(out io.Writer, s settings, used int) error {
	var turn []byte
	for _, op := range rand.New(rand.NewPCG(1, 2)).Perm(used) {
		turn = append(turn, byte(op*7%opcodes))
	}
	code := slices.Repeat(turn, 1+5*s.entries/used)

	var times [3][]time.Duration
	err := inNewHeap(smallHeap, func(m *tenure.Mutator) error {
		cells, err := tenure.LayoutOf[cell](m.Heap())
		if err != nil {
			return err
		}
		ring := tenure.Keep[cell](m, nil)
		for range s.rounds {
			var sums [3]int64
			for i, loop := range []func() int64{
				func() int64 { return goLoop(newGoRing(), code) },
				func() int64 { ring.Set(newRing(m, cells)); return plainLoop(m, cells, ring, code) },
				func() int64 { ring.Set(newRing(m, cells)); return wrappedLoop(m, cells, ring, code) },
			} {
				times[i] = append(times[i], timed(func() { sums[i] = loop() }))
			}
			if sums[0] != sums[1] || sums[0] != sums[2] {
				return errors.New("the three loops disagree")
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, name := range []string{"Go's heap", "Tenure, one plain switch", "Tenure, each case in a function literal"} {
		fmt.Fprintf(out, "%s\t%d\t%.2f\t%.2f\n", name, used, nanosEach(times[i], len(code)), float64(median(times[i]))/float64(median(times[0])))
	}
	return nil
}
