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
	"strconv"
	"strings"
	"text/scanner"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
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

// A node is a token, or a list of nodes if its kind is '('.
type node struct {
	kind rune
	text string
	list []*node
}

func parse(source string) (*node, error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("the script is longer than %d bytes", maxSource)
	}
	var s scanner.Scanner
	var err error
	s.Init(strings.NewReader(source))
	s.Error = func(_ *scanner.Scanner, message string) { err = errors.New(message) }
	open := []*node{{kind: '(', list: []*node{{kind: scanner.Ident, text: "do"}}}}
	for kind := s.Scan(); kind != scanner.EOF && err == nil; kind = s.Scan() {
		n, parent := &node{kind: kind, text: s.TokenText()}, open[len(open)-1]
		switch {
		case kind == ')' && len(open) == 1:
			err = errors.New("unmatched )")
		case kind == ')':
			open = open[:len(open)-1]
			continue
		case kind == '(':
			open = append(open, n)
		case kind == scanner.String && err == nil:
			n.text, err = strconv.Unquote(n.text)
		}
		parent.list = append(parent.list, n)
	}
	if err == nil && len(open) > 1 {
		err = errors.New("unmatched (")
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", s.Pos().Line, err)
	}
	return open[0], nil
}

// The script's objects, besides strings.
type (
	list  = container.List[tenure.ValueField]
	frame struct {
		variables tenure.Field[container.StringMap[tenure.ValueField]]
		outer     tenure.Field[frame]
	}
	function struct {
		code  tenure.Field[tenure.Host[*node]]
		outer tenure.Field[frame]
	}
)

type interpreter struct {
	m         *tenure.Mutator
	lists     *tenure.Layout[list]
	functions *tenure.Layout[function]
	depth     int
}

func (in *interpreter) newFrame() tenure.Handle[frame] {
	f := tenure.Keep(in.m, tenure.NewObject[frame](in.m))
	variables := container.NewStringMap[tenure.ValueField](in.m)
	f.Get().variables.Set(in.m, variables)
	return f
}

func (in *interpreter) variable(f *frame, name string) *tenure.ValueField {
	for ; f != nil; f = f.outer.Get(in.m) {
		if v := f.variables.Get(in.m).Get(in.m, name); v != nil {
			return v
		}
	}
	return nil
}

// eval returns a value that is good until the next safepoint, such as the next eval.
func (in *interpreter) eval(n *node, f tenure.Handle[frame]) (v tenure.Value, err error) {
	in.m.Poll() // so even an empty loop can be stopped
	switch {
	case n.kind == scanner.Int:
		i, err := strconv.ParseInt(n.text, 0, 48)
		return tenure.Int(i), err
	case n.kind == scanner.String:
		return tenure.ValueOf(container.NewString(in.m, n.text)), nil
	case len(n.list) == 0:
		if variable := in.variable(f.Get(), n.text); variable != nil {
			return variable.Get(), nil
		}
		return v, fmt.Errorf("%q is not defined", n.text)
	case in.depth == maxDepth:
		return v, errTooDeep
	}
	in.depth++
	defer func() { in.depth-- }()
	in.m.Scope(func() { v, err = in.form(n, f) })
	return v, err
}

func (in *interpreter) each(nodes []*node, f tenure.Handle[frame]) (v tenure.Value, err error) {
	for i := 0; i < len(nodes) && err == nil; i++ {
		v, err = in.eval(nodes[i], f)
	}
	return v, err
}

func (in *interpreter) holds(n *node, f tenure.Handle[frame]) (bool, error) {
	v, err := in.eval(n, f)
	return err == nil && v != tenure.Int(0), err
}

func (in *interpreter) form(n *node, f tenure.Handle[frame]) (tenure.Value, error) {
	m, args := in.m, n.list[1:]
	switch name := n.list[0].text; {
	case name == "do":
		return in.each(args, f)
	case name == "if" && len(args) == 3:
		if yes, err := in.holds(args[0], f); err != nil {
			return tenure.Value{}, err
		} else if yes {
			return in.eval(args[1], f)
		}
		return in.eval(args[2], f)
	case name == "while" && len(args) > 0:
		for {
			yes, err := in.holds(args[0], f)
			if yes {
				_, err = in.each(args[1:], f)
			}
			if !yes || err != nil {
				return tenure.Value{}, err
			}
		}
	case name == "try" && len(args) == 2:
		// This catches a full heap, but not the end of the time or the budget.
		result := tenure.KeepValue(m, tenure.Value{})
		if m.Try(func() error { return in.keep(result, args[0], f) }) != nil {
			return in.eval(args[1], f)
		}
		return result.Get(), nil
	case name == "set" && len(args) == 2:
		value := tenure.KeepValue(m, tenure.Value{})
		if err := in.keep(value, args[1], f); err != nil {
			return tenure.Value{}, err
		}
		variable := in.variable(f.Get(), args[0].text)
		if variable == nil {
			variable = f.Get().variables.Get(m).Put(m, args[0].text)
		}
		variable.Set(m, value.Get())
		return value.Get(), nil
	case name == "fn" && len(args) > 0:
		code := tenure.Keep(m, tenure.NewHost(m, n, 0))
		fn := in.functions.New(m)
		fn.code.Set(m, code.Get())
		fn.outer.Set(m, f.Get())
		return tenure.ValueOf(fn), nil
	}
	return in.apply(n.list[0], args, f)
}

func (in *interpreter) keep(h tenure.ValueHandle, n *node, f tenure.Handle[frame]) error {
	v, err := in.eval(n, f)
	h.Set(v)
	return err
}

func (in *interpreter) apply(callee *node, args []*node, f tenure.Handle[frame]) (tenure.Value, error) {
	m := in.m
	values, next := tenure.Keep(m, in.lists.New(m)), tenure.KeepValue(m, tenure.Value{})
	for _, arg := range args {
		if err := in.keep(next, arg, f); err != nil {
			return tenure.Value{}, err
		}
		values.Get().Push(m).Set(m, next.Get())
	}
	switch name := callee.text; {
	case name == "list":
		return tenure.ValueOf(values.Get()), nil
	case len(args) == 2 && (name == "+" || name == "-" || name == "<"):
		return arithmetic(name, values.Get().At(m, 0).Get(), next.Get())
	case len(args) == 2 && name == "join":
		a, b := container.AsString(m, values.Get().At(m, 0).Get().Ref()), container.AsString(m, next.Get().Ref())
		if a == nil || b == nil {
			return tenure.Value{}, errors.New("join needs two strings")
		}
		return tenure.ValueOf(a.Concat(m, b)), nil
	case len(args) == 2 && name == "push":
		l := in.lists.Cast(values.Get().At(m, 0).Get().Ref())
		if l == nil {
			return tenure.Value{}, errors.New("push needs a list")
		}
		l.Push(m).Set(m, next.Get())
		return values.Get().At(m, 0).Get(), nil
	}
	if err := in.keep(next, callee, f); err != nil {
		return tenure.Value{}, err
	}
	return in.call(next, values)
}

func (in *interpreter) call(callee tenure.ValueHandle, args tenure.Handle[list]) (tenure.Value, error) {
	m, inner := in.m, in.newFrame()
	fn := in.functions.Cast(callee.Get().Ref())
	if fn == nil {
		return tenure.Value{}, errors.New("only a function can be called")
	}
	inner.Get().outer.Set(m, fn.outer.Get(m))
	code := fn.code.Get(m).Get(m)
	names, body := code.list[1].list, code.list[2:]
	if len(names) != args.Get().Len() {
		return tenure.Value{}, fmt.Errorf("a function of %d arguments was given %d", len(names), args.Get().Len())
	}
	for i, name := range names {
		inner.Get().variables.Get(m).Put(m, name.text).Set(m, args.Get().At(m, i).Get())
	}
	return in.each(body, inner)
}

func arithmetic(operator string, left, right tenure.Value) (tenure.Value, error) {
	a, isInt := left.Int()
	b, alsoInt := right.Int()
	var result int64
	switch {
	case !isInt || !alsoInt:
		return tenure.Value{}, fmt.Errorf("%s needs two integers", operator)
	case operator == "+":
		result = a + b
	case operator == "-":
		result = a - b
	case a < b:
		result = 1
	}
	if result < tenure.MinInt || result > tenure.MaxInt {
		return tenure.Value{}, errors.New("integer overflow")
	}
	return tenure.Int(result), nil
}

func (in *interpreter) show(v tenure.Value) string {
	if i, ok := v.Int(); ok {
		return strconv.FormatInt(i, 10)
	} else if s := container.AsString(in.m, v.Ref()); s != nil {
		return strconv.Quote(s.String())
	} else if l := in.lists.Cast(v.Ref()); l != nil {
		return fmt.Sprint("a list of ", l.Len())
	} else if v.IsNil() {
		return "nothing"
	}
	return "a function"
}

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
