// Command sandbox runs scripts that it does not trust, in a small Lisp, and outlives
// whatever they do.
//
// Usage:
//
//	sandbox            runs a demonstration
//	sandbox FILE...    runs each script, and prints its last value
//
// The language has integers, strings, lists and functions, and only 0 is false:
//
//	(set NAME X)  (if X A B)  (while X A...)  (do A...)  (fn (NAME...) A...)  (try A B)
//	(+ A B)  (- A B)  (< A B)  (join A B)  (list A...)  (push LIST A)  (F A...)
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

// limits is what one script may use.
type limits struct {
	heap      tenure.Config // at any one time
	allocated tenure.Bytes  // in all
	time      time.Duration
}

var defaults = limits{tenure.Config{MaxHeap: 8 * config.MB}, 256 * config.MB, time.Second}

// Syntax trees and Go's stack are outside the heap, and so need limits of their own.
const (
	maxSource = 1 << 20
	maxDepth  = 1000
)

var (
	errTooDeep = errors.New("nested too deeply")
	errTooSlow = errors.New("out of time")
)

// run gives a script a heap of its own, and describes its last value.
func run(source string, l limits) (result string, err error) {
	program, err := parse(source)
	if err != nil {
		return "", err
	}
	heap, err := tenure.New(l.heap)
	if err != nil {
		return "", err
	}
	defer func() { err = cmp.Or(err, heap.Close()) }()
	lists, listsErr := tenure.LayoutOf[list](heap)
	functions, err := tenure.LayoutOf[function](heap)
	if err := cmp.Or(listsErr, err); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), l.time, errTooSlow)
	defer cancel()
	err = heap.DoContext(ctx, func(m *tenure.Mutator) error {
		m.SetBudget(l.allocated)
		in := &interpreter{m: m, lists: lists, functions: functions}
		v, err := in.eval(program, in.newFrame())
		result = in.show(v)
		return err
	})
	return result, err
}

var demonstration = [][2]string{
	{"endless allocation", `(set all (list)) (while 1 (push all "more"))`},
	{"endless recursion", `(set f (fn () (f))) (f)`},
	{"an empty loop", `(while 1)`},
	{"catch and retry", `(while 1 (try (do (set s "x") (while 1 (set s (join s s)))) 0))`},
	{"catch and go on", `(set s "x") (try (while 1 (set s (join s s))) "that was too much")`},
	{"honest work", `(set fib (fn (n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))) (fib 15)`},
}

func report(out io.Writer, name, source string, l limits) (ok bool) {
	result, err := run(source, l)
	if err != nil {
		result = "stopped: " + err.Error()
	}
	fmt.Fprintf(out, "%s: %s\n", name, result)
	return err == nil
}

func main() {
	if len(os.Args) == 1 {
		for _, script := range demonstration {
			report(os.Stdout, script[0], script[1], defaults)
		}
	}
	for _, path := range os.Args[1:] {
		source, err := os.ReadFile(path)
		if err != nil {
			fmt.Fprintln(os.Stderr, "sandbox:", err)
		}
		if err != nil || !report(os.Stdout, path, string(source), defaults) {
			os.Exit(1)
		}
	}
}
