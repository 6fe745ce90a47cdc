package main

import (
	"errors"
	"fmt"
	"strconv"
	"text/scanner"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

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
