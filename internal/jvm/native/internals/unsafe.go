// Package internals holds the native methods of the JDK's internal packages: Unsafe, the system
// properties, signals, and the services that this VM does without.
package internals

import (
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/native/reflection"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const unsafeClass = "jdk/internal/misc/Unsafe"

// Natives returns the natives for one VM.
func Natives() vm.Natives {
	n := vm.Natives{}
	for _, add := range []func(vm.Natives){addAccess, addUnsafe, addMemory, addProperties, addSignals, addServices, addCounters} {
		add(n)
	}
	return n
}

// place returns the variable that the first two arguments of a method of Unsafe name.
func place[T any](a vm.Args) *T { return (*T)(vm.Address(a.Variable(1))) }

// slot is place for a reference.
func slot(a vm.Args) (vm.Ref, tenure.Offset) {
	base, offset := a.Variable(1)
	return base, tenure.Offset(offset)
}

type integer interface {
	int8 | int16 | uint16 | int32 | int64
}

func addScalar[T integer](n vm.Natives, names ...string) {
	for _, name := range names {
		n.Add(unsafeClass, vm.Natives{
			"get" + name:              func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Value(*place[T](a)) },
			"put" + name:              vm.Do(func(_ *vm.Thread, a vm.Args) { *place[T](a) = T(a.Value(3)) }),
			"get" + name + "Volatile": func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Value(tenure.LoadScalar(place[T](a))) },
			"put" + name + "Volatile": vm.Do(func(_ *vm.Thread, a vm.Args) { tenure.StoreScalar(place[T](a), T(a.Value(3))) }),
		})
	}
}

func addExchange(n vm.Natives, name string, swap func(t *vm.Thread, a vm.Args) bool) {
	load := n[unsafeClass+".get"+name+"Volatile"]
	n[unsafeClass+".compareAndSet"+name] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(swap(t, a)) }
	n[unsafeClass+".compareAndExchange"+name] = func(t *vm.Thread, a vm.Args) vm.Value {
		for {
			if found := load(t, a); found != a.Value(3) || swap(t, a) {
				return found
			}
		}
	}
}

func addAccess(n vm.Natives) {
	addScalar[int8](n, "Boolean", "Byte")
	addScalar[int16](n, "Short")
	addScalar[uint16](n, "Char")
	addScalar[int32](n, "Int", "Float")
	addScalar[int64](n, "Long", "Double")
	get := func(t *vm.Thread, a vm.Args) vm.Value {
		obj, offset := slot(a)
		if t.IsReferent(obj, offset) {
			return vm.Object(t.Referent(obj))
		}
		return vm.Object(t.M.LoadRef(obj, offset))
	}
	put := func(store func(*tenure.Mutator, vm.Ref, tenure.Offset, vm.Ref)) vm.Native {
		return func(t *vm.Thread, a vm.Args) vm.Value {
			if obj, offset := slot(a); t.IsReferent(obj, offset) {
				t.SetReferent(obj, a.Ref(3))
			} else {
				t.Publish()
				store(t.M, obj, offset, a.Ref(3))
			}
			return vm.Void
		}
	}
	n.Add(unsafeClass, vm.Natives{
		"getReference": get, "getReferenceVolatile": get,
		"putReference": put((*tenure.Mutator).SetRef), "putReferenceVolatile": put((*tenure.Mutator).StoreRef),
	})
	addExchange(n, "Int", func(_ *vm.Thread, a vm.Args) bool {
		return atomic.CompareAndSwapInt32(place[int32](a), a.Int(3), a.Int(4))
	})
	addExchange(n, "Long", func(_ *vm.Thread, a vm.Args) bool {
		return atomic.CompareAndSwapInt64(place[int64](a), a.Long(3), a.Long(4))
	})
	addExchange(n, "Reference", func(t *vm.Thread, a vm.Args) bool {
		obj, offset := slot(a)
		return t.M.CompareAndSwapRef(obj, offset, a.Ref(3), a.Ref(4))
	})
}

func addUnsafe(n vm.Natives) {
	fence := vm.Do(func(t *vm.Thread, _ vm.Args) { t.Fence() })
	offset := func(t *vm.Thread, a vm.Args) vm.Value { return reflection.FieldOf(t, a.Ref(1)).UnsafeOffset() }
	n.Add(unsafeClass, vm.Natives{
		"loadFence": fence, "storeFence": fence, "fullFence": fence,
		"objectFieldOffset0": offset, "staticFieldOffset0": offset,
		"objectFieldOffset1": func(t *vm.Thread, a vm.Args) vm.Value {
			f := a.Class(1).DeclaredField(t.SymbolOf(a.Ref(2)), "")
			if f == nil {
				t.Throw("java/lang/InternalError", a.String(2))
			}
			return f.UnsafeOffset()
		},
		"staticFieldBase0": func(t *vm.Thread, a vm.Args) vm.Value {
			return vm.Object(reflection.FieldOf(t, a.Ref(1)).Class.Mirror())
		},
		"shouldBeInitialized0":    func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Bool(!a.Class(1).IsInitialized()) },
		"ensureClassInitialized0": vm.Do(func(t *vm.Thread, a vm.Args) { t.Initialize(a.Class(1)) }),
		"arrayBaseOffset0":        func(t *vm.Thread, a vm.Args) vm.Value { return vm.Value(arrayClass(t, a).ElementOffset(0)) },
		"arrayIndexScale0": func(t *vm.Thread, a vm.Args) vm.Value {
			c := arrayClass(t, a)
			return vm.Value(c.ElementOffset(1) - c.ElementOffset(0))
		},
		"allocateInstance": allocateInstance,
		"throwException":   vm.Do(func(t *vm.Thread, a vm.Args) { t.ThrowObject(a.NonNull(1)) }),
		"park":             vm.Do(park),
		"unpark": vm.Do(func(t *vm.Thread, a vm.Args) {
			if a.Ref(1) == nil {
				return
			}
			if other := t.VM.ThreadOf(a.Ref(1)); other != nil {
				t.Unpark(other)
			}
		}),
		"setMemory0": vm.Do(func(_ *vm.Thread, a vm.Args) {
			for bytes, i := span(a, 1, a.Long(3)), 0; i < len(bytes); i++ {
				bytes[i] = byte(a.Int(4))
			}
		}),
		"copyMemory0": vm.Do(func(_ *vm.Thread, a vm.Args) { copy(span(a, 3, a.Long(5)), span(a, 1, a.Long(5))) }),
		"copySwapMemory0": vm.Do(func(_ *vm.Thread, a vm.Args) {
			to := span(a, 3, a.Long(5))
			copy(to, span(a, 1, a.Long(5)))
			for element := range slices.Chunk(to, int(a.Long(6))) {
				slices.Reverse(element)
			}
		}),
	})
}

// span takes a base and an offset from the arguments.
func span(a vm.Args, base int, n int64) []byte {
	return unsafe.Slice((*byte)(vm.Address(a.Variable(base))), n)
}

func arrayClass(t *vm.Thread, a vm.Args) *vm.Class {
	c := a.Class(1)
	if !c.IsArray() {
		t.Throw("java/lang/IllegalArgumentException", c.String()+" is not an array class")
	}
	return c
}

func allocateInstance(t *vm.Thread, a vm.Args) vm.Value {
	c := a.Class(1)
	if c == t.VM.ClassClass {
		t.Throw("java/lang/IllegalAccessException", c.String())
	} else if c.Flags.Has(classfile.Abstract | classfile.Interface) {
		t.Throw("java/lang/InstantiationException", c.String())
	}
	t.Initialize(c)
	return vm.Object(t.New(c))
}

func park(t *vm.Thread, a vm.Args) {
	const longest = 1 << 62
	timeout := time.Duration(a.Long(2))
	if a.Bool(1) {
		if timeout = time.Until(time.UnixMilli(a.Long(2))); timeout == 0 {
			timeout = -1
		}
	}
	t.Park(min(timeout, longest))
}
