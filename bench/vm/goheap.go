package main

import (
	"math"
	"strconv"
	"unsafe"
)

// A goValue is a number if it has no object. Unlike an interface, it allocates nothing for one.
type goValue struct {
	number float64
	object *kind
}

// A kind starts each object.
type kind uint8

const (
	nilKind kind = iota
	stringKind
	tableKind
	cellKind
	closureKind
)

var goNil = goValue{object: new(kind)}

type (
	goString struct {
		kind
		text string
	}
	goTable struct {
		kind
		array   []goValue
		strings map[string]goValue
		others  map[goValue]goValue
	}
	goCell struct {
		kind
		value goValue
	}
	goClosure struct {
		kind
		function *function
		cells    []goValue
	}
)

func (v goValue) is(k kind) bool { return v.object != nil && *v.object == k }

func (v goValue) as(k kind) unsafe.Pointer {
	if !v.is(k) {
		panic(errType)
	}
	return unsafe.Pointer(v.object)
}

func (v goValue) float() float64 {
	if v.object != nil {
		panic(errType)
	}
	return v.number
}

func (v goValue) text() string { return (*goString)(v.as(stringKind)).text }

func newGoString(text string) goValue { return goValue{object: &(&goString{stringKind, text}).kind} }

type goMachine struct {
	*program
	stack, values []goValue
}

func runInGo(p *program, scale float64) float64 {
	vm := &goMachine{program: p, stack: make([]goValue, stackSize)}
	for _, c := range p.constants {
		v := goNil
		switch c := c.(type) {
		case float64:
			v = goValue{number: c}
		case string:
			v = newGoString(c)
		case *function:
			v.object = &(&goClosure{kind: closureKind, function: c}).kind
		}
		vm.values = append(vm.values, v)
	}
	vm.stack[0], vm.stack[1] = vm.values[p.main], goValue{number: scale}
	return vm.call(0).float()
}

func (vm *goMachine) call(base int) goValue {
	f := (*goClosure)(vm.stack[base].as(closureKind)).function
	code, r := f.code, vm.stack[base:base+f.registers]
	for pc := 0; ; {
		in := code[pc]
		pc++
		switch in.op {
		case move:
			r[in.a] = r[in.b]
		case constant:
			r[in.a] = vm.values[in.b]
		case add:
			if x := r[in.b]; x.object == nil {
				r[in.a] = goValue{number: x.number + r[in.c].float()}
			} else {
				r[in.a] = newGoString(x.text() + r[in.c].text())
			}
		case subtract:
			r[in.a] = goValue{number: r[in.b].float() - r[in.c].float()}
		case multiply:
			r[in.a] = goValue{number: r[in.b].float() * r[in.c].float()}
		case divide:
			r[in.a] = goValue{number: r[in.b].float() / r[in.c].float()}
		case modulo:
			r[in.a] = goValue{number: remainder(r[in.b].float(), r[in.c].float())}
		case jump:
			pc = int(in.c)
		case unlessLess:
			if !(r[in.a].float() < r[in.b].float()) {
				pc = int(in.c)
			}
		case unlessEqual:
			if x, y := r[in.a], r[in.b]; x != y && (!x.is(stringKind) || !y.is(stringKind) || x.text() != y.text()) {
				pc = int(in.c)
			}
		case newTable:
			r[in.a] = goValue{object: &(&goTable{kind: tableKind}).kind}
		case get:
			r[in.a] = (*goTable)(r[in.b].as(tableKind)).get(r[in.c])
		case set:
			(*goTable)(r[in.a].as(tableKind)).set(r[in.b], r[in.c])
		case newCell:
			r[in.a] = goValue{object: &(&goCell{cellKind, r[in.b]}).kind}
		case getCell:
			r[in.a] = (*goCell)(r[in.b].as(cellKind)).value
		case setCell:
			(*goCell)(r[in.a].as(cellKind)).value = r[in.b]
		case captured:
			r[in.a] = (*goClosure)(r[0].as(closureKind)).cells[in.b]
		case closure:
			inner := vm.functions[in.b]
			cells := make([]goValue, inner.cells)
			copy(cells, r[in.c:])
			r[in.a] = goValue{object: &(&goClosure{closureKind, inner, cells}).kind}
		case call:
			r[in.b] = vm.call(base + int(in.a))
		case leave:
			return r[in.a]
		case length:
			if x := r[in.b]; x.is(stringKind) {
				r[in.a] = goValue{number: float64(len(x.text()))}
			} else {
				r[in.a] = goValue{number: float64(len((*goTable)(x.as(tableKind)).array))}
			}
		case text:
			r[in.a] = newGoString(strconv.Itoa(int(r[in.b].float())))
		case root:
			r[in.a] = goValue{number: math.Sqrt(r[in.b].float())}
		}
	}
}

func remainder(x, y float64) float64 { return x - math.Floor(x/y)*y }

func (t *goTable) get(key goValue) goValue {
	if i := int(key.number); key.object == nil && float64(i) == key.number && uint(i) < uint(len(t.array)) {
		return t.array[i]
	}
	var v goValue
	var ok bool
	if key.is(stringKind) {
		v, ok = t.strings[key.text()]
	} else {
		v, ok = t.others[key]
	}
	if !ok {
		return goNil
	}
	return v
}

func (t *goTable) set(key, v goValue) {
	i := int(key.number)
	switch isIndex := key.object == nil && float64(i) == key.number; {
	case isIndex && uint(i) < uint(len(t.array)):
		t.array[i] = v
	case isIndex && i == len(t.array):
		if t.array == nil {
			t.array = make([]goValue, 0, firstRoom)
		}
		t.array = append(t.array, v)
	case key.is(stringKind):
		if t.strings == nil {
			t.strings = map[string]goValue{}
		}
		t.strings[key.text()] = v
	default:
		if t.others == nil {
			t.others = map[goValue]goValue{}
		}
		t.others[key] = v
	}
}
