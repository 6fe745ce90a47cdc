package main

import (
	"bytes"
	"errors"
	"hash/maphash"
	"math"
	"slices"
	"strconv"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

var errType = errors.New("a value has the wrong type")

// firstRoom is how many elements a table's array starts with.
const firstRoom = 4

type (
	// Strings are interned, so that equal ones are the same Value.
	heapString = tenure.Array[byte]
	heapTable  struct {
		array  tenure.Field[tenure.Array[tenure.ValueField]]
		hash   tenure.Field[container.ValueMap[tenure.ValueField]]
		length int32
	}
	heapCell    struct{ value tenure.ValueField }
	closureHead struct{ function int32 }
)

type machine struct {
	*program
	m *tenure.Mutator
	// The stack is a root up to top.
	stack, values []tenure.Value
	top           int

	strings  *tenure.ArrayLayout[byte]
	arrays   *tenure.ArrayLayout[tenure.ValueField]
	tables   *tenure.Layout[heapTable]
	cells    *tenure.Layout[heapCell]
	closures *tenure.TailedLayout[closureHead, tenure.ValueField]
	interned tenure.Handle[tenure.WeakTable[heapString]]
	seed     maphash.Seed
	buffer   []byte
}

// visitRoots clears what is above the top, so that a call need not clear its registers.
func (vm *machine) visitRoots(v tenure.RootVisitor) {
	v.Values(vm.values)
	v.Values(vm.stack[:vm.top])
	clear(vm.stack[vm.top:])
}

func runInHeap(p *program, scale float64, cfg tenure.Config) (result float64, err error) {
	heap, err := tenure.New(cfg)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, heap.Close()) }()
	vm := &machine{program: p, stack: make([]tenure.Value, stackSize), seed: maphash.MakeSeed()}
	var errs [5]error
	vm.strings, errs[0] = tenure.ArrayLayoutOf[byte](heap)
	vm.arrays, errs[1] = tenure.ArrayLayoutOf[tenure.ValueField](heap)
	vm.tables, errs[2] = tenure.LayoutOf[heapTable](heap)
	vm.cells, errs[3] = tenure.LayoutOf[heapCell](heap)
	vm.closures, errs[4] = tenure.TailedLayoutOf[closureHead, tenure.ValueField](heap)
	if err := errors.Join(errs[:]...); err != nil {
		return 0, err
	}
	defer heap.AddRoots("stack", vm.visitRoots)()
	err = heap.Do(func(m *tenure.Mutator) error {
		vm.m, vm.interned = m, tenure.Keep(m, tenure.NewWeakTable[heapString](m))
		for _, c := range p.constants {
			var v tenure.Value
			switch c := c.(type) {
			case float64:
				v = tenure.Float(c)
			case string:
				v = vm.intern([]byte(c))
			case *function:
				v = vm.newClosure(slices.Index(p.functions, c), nil)
			}
			vm.values = append(vm.values, v)
		}
		vm.stack[0], vm.stack[1] = vm.values[p.main], tenure.Float(scale)
		result = float(vm.call(0))
		return nil
	})
	return result, err
}

func float(v tenure.Value) float64 {
	f, ok := v.Float()
	if !ok {
		panic(errType)
	}
	return f
}

func checked[T any](obj *T) *T {
	if obj == nil {
		panic(errType)
	}
	return obj
}

func (vm *machine) call(base int) tenure.Value {
	m, f := vm.m, vm.functions[checked(vm.closures.CastValue(vm.stack[base])).Head.function]
	code, r, outer := f.code, vm.stack[base:base+f.registers], vm.top
	vm.top = max(outer, base+f.registers)
	m.Poll()
	for pc := 0; ; {
		in := code[pc]
		pc++
		switch in.op {
		case move:
			r[in.a] = r[in.b]
		case constant:
			r[in.a] = vm.values[in.b]
		case add:
			if x, ok := r[in.b].Float(); ok {
				r[in.a] = tenure.Float(x + float(r[in.c]))
			} else {
				r[in.a] = vm.join(r[in.b], r[in.c])
			}
		case subtract:
			r[in.a] = tenure.Float(float(r[in.b]) - float(r[in.c]))
		case multiply:
			r[in.a] = tenure.Float(float(r[in.b]) * float(r[in.c]))
		case divide:
			r[in.a] = tenure.Float(float(r[in.b]) / float(r[in.c]))
		case modulo:
			r[in.a] = tenure.Float(remainder(float(r[in.b]), float(r[in.c])))
		case jump:
			pc = int(in.c)
			m.Poll()
		case unlessLess:
			if !(float(r[in.a]) < float(r[in.b])) {
				pc = int(in.c)
			}
		case unlessEqual:
			if r[in.a] != r[in.b] {
				pc = int(in.c)
			}
		case newTable:
			r[in.a] = tenure.ValueOf(vm.tables.New(m))
		case get:
			r[in.a] = checked(vm.tables.CastValue(r[in.b])).get(m, r[in.c])
		case set:
			vm.set(&r[in.a], &r[in.b], &r[in.c])
		case newCell:
			cell := vm.cells.New(m)
			cell.value.Set(m, r[in.b])
			r[in.a] = tenure.ValueOf(cell)
		case getCell:
			r[in.a] = checked(vm.cells.CastValue(r[in.b])).value.Get()
		case setCell:
			checked(vm.cells.CastValue(r[in.a])).value.Set(m, r[in.b])
		case captured:
			r[in.a] = checked(vm.closures.CastValue(r[0])).At(int(in.b)).Get()
		case closure:
			r[in.a] = vm.newClosure(int(in.b), r[in.c:])
		case call:
			r[in.b] = vm.call(base + int(in.a))
		case leave:
			vm.top = outer
			return r[in.a]
		case length:
			if s := vm.strings.CastValue(r[in.b]); s != nil {
				r[in.a] = tenure.Float(float64(s.Len()))
			} else {
				r[in.a] = tenure.Float(float64(checked(vm.tables.CastValue(r[in.b])).length))
			}
		case text:
			vm.buffer = strconv.AppendInt(vm.buffer[:0], int64(float(r[in.b])), 10)
			r[in.a] = vm.intern(vm.buffer)
		case root:
			r[in.a] = tenure.Float(math.Sqrt(float(r[in.b])))
		}
	}
}

func (vm *machine) newClosure(number int, cells []tenure.Value) tenure.Value {
	c := vm.closures.New(vm.m, vm.functions[number].cells)
	c.Head.function = int32(number)
	for i := range c.Len() {
		c.At(i).Set(vm.m, cells[i])
	}
	return tenure.ValueOf(c)
}

func (vm *machine) join(x, y tenure.Value) tenure.Value {
	vm.buffer = append(append(vm.buffer[:0], tenure.View(checked(vm.strings.CastValue(x)))...), tenure.View(checked(vm.strings.CastValue(y)))...)
	return vm.intern(vm.buffer)
}

func (vm *machine) intern(text []byte) tenure.Value {
	m, hash := vm.m, uint32(maphash.Bytes(vm.seed, text))
	if s, _ := vm.interned.Get().Find(m, hash, func(s *heapString) bool { return bytes.Equal(tenure.View(s), text) }); s != nil {
		return tenure.ValueOf(s)
	}
	return tenure.Scope(m, func() tenure.Value {
		s := tenure.Keep(m, vm.strings.New(m, len(text)))
		copy(tenure.View(s.Get()), text)
		vm.interned.Get().Put(m, hash, s.Get(), tenure.Value{})
		return tenure.ValueOf(s.Get())
	})
}

// indexOf returns -1 for a key that is not a whole number.
func indexOf(key tenure.Value) int {
	if f, ok := key.Float(); ok && float64(int(f)) == f {
		return int(f)
	}
	return -1
}

func (t *heapTable) get(m *tenure.Mutator, key tenure.Value) tenure.Value {
	if i := indexOf(key); uint(i) < uint(t.length) {
		return t.array.Get(m).At(i).Get()
	}
	if hash := t.hash.Get(m); hash != nil {
		if v := hash.Get(m, key); v != nil {
			return v.Get()
		}
	}
	return tenure.Value{}
}

// set takes registers, which it reads again after it has allocated.
func (vm *machine) set(table, key, v *tenure.Value) {
	m, t := vm.m, checked(vm.tables.CastValue(*table))
	switch i := indexOf(*key); {
	case uint(i) < uint(t.length):
		t.array.Get(m).At(i).Set(m, *v)
	case i == int(t.length):
		if i == 0 || i == t.array.Get(m).Len() {
			larger := vm.arrays.New(m, max(firstRoom, 2*i))
			if t = vm.tables.CastValue(*table); i > 0 {
				larger.Copy(m, 0, t.array.Get(m), 0, i)
			}
			t.array.Set(m, larger)
		}
		t.array.Get(m).At(i).Set(m, *v)
		t.length++
	default:
		if t.hash.IsNil() {
			hash := container.NewValueMap[tenure.ValueField](m)
			t = vm.tables.CastValue(*table)
			t.hash.Set(m, hash)
		}
		place := t.hash.Get(m).Put(m, *key)
		place.Set(m, *v)
	}
}
