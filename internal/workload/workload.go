// Package workload holds the programs of "tenure run". They use only the public
// API, as the guide teaches it, and have the algorithms and the output of the versions for
// Java and for Go's heap.
//
// Each names the width of its references as a type parameter, so that it runs
// with compressed references and without.
package workload

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/tenure-gc/tenure"
)

// A Workload is a program that runs on a heap.
type Workload struct {
	Name, Args, About string
	narrow, wide      program
}

type program func(heap *tenure.Heap, args *arguments, out io.Writer) (checksum int64, err error)

// All lists the workloads.
var All = []Workload{
	{"binarytrees", "DEPTH [THREADS]", "short-lived trees beside one long-lived tree", binaryTrees[uint32], binaryTrees[uint64]},
	{"cache", "ENTRIES OPS", "a large table in which one new entry in sixteen replaces an old one", cache[uint32], cache[uint64]},
	{"graph", "VERTICES tree|random", "every second object dies, then one full collection is timed", graph[uint32], graph[uint64]},
	{"treap", "KEYS OPS", "an ordered map that is updated in place", treap[uint32], treap[uint64]},
	{"window", "MESSAGES OPS", "a ring of byte messages in which everything dies old", window[uint32], window[uint64]},
	{"wordindex", "PATH", "an inverted index of the regular files below PATH", wordIndex[uint32], wordIndex[uint64]},
}

// Find returns the workload of the given name.
func Find(name string) (Workload, error) {
	var names []string
	for _, w := range All {
		if w.Name == name {
			return w, nil
		}
		names = append(names, w.Name)
	}
	return Workload{}, fmt.Errorf("unknown workload %q; there are %s", name, strings.Join(names, ", "))
}

// Run runs the workload, and ends its output with a checksum.
func (w Workload) Run(heap *tenure.Heap, args []string, out io.Writer) error {
	run := w.narrow
	if heap.Config().Memory.WideReferences {
		run = w.wide
	}
	checksum, err := run(heap, &arguments{of: w, rest: args}, out)
	if err == nil {
		_, err = fmt.Fprintln(out, "checksum", checksum)
	}
	return err
}

// arguments reads a workload's arguments in order, and keeps the first mistake.
type arguments struct {
	of   Workload
	rest []string
	err  error
}

func (a *arguments) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf("%s; usage: %s %s", fmt.Sprintf(format, args...), a.of.Name, a.of.Args)
	}
}

func (a *arguments) text(name string) (text string) {
	if len(a.rest) == 0 {
		a.fail("%s is missing", name)
		return ""
	}
	text, a.rest = a.rest[0], a.rest[1:]
	return text
}

func (a *arguments) number(name string, least, most int) int {
	text := a.text(name)
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		a.fail("%s must be a whole number from %d to %d, not %q", name, least, most, text)
	}
	return n
}

// sizeAndOps reads the arguments that three of the workloads have.
func (a *arguments) sizeAndOps(size string) (int, int) {
	return a.number(size, 1, math.MaxInt32), a.number("OPS", 0, math.MaxInt64)
}

// done returns the first mistake.
func (a *arguments) done() error {
	if len(a.rest) > 0 {
		a.fail("unexpected argument %q", a.rest[0])
	}
	return a.err
}

// random is Knuth's MMIX generator.
type random uint64

func (r *random) next() uint64 {
	*r = *r*6364136223846793005 + 1442695040888963407
	return uint64(*r)
}
