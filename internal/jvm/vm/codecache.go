package vm

import (
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/jit"
)

// start makes the code cache, and gives every method an address.
func (c *compiler) start() (*jit.Compiler, error) {
	vm := c.vm
	var (
		class  Class
		method Method
		thread Thread
	)
	inThread := func(offset uintptr) int32 { return int32(offset) - int32(unsafe.Offsetof(thread.compiled)) }
	machine := jit.Machine{
		Classes: uintptr(unsafe.Pointer(&vm.byLayout)), Primaries: primaries, Entry: int32(unsafe.Offsetof(method.address)),
		Cloneable: uintptr(unsafe.Pointer(vm.Cloneable)), StaticBit: StaticBit,

		Display: int32(unsafe.Offsetof(class.display)), Place: int32(unsafe.Offsetof(class.place)), Shape: int32(unsafe.Offsetof(class.layout)),
		Vtable: int32(unsafe.Offsetof(class.vtable)), Super: int32(unsafe.Offsetof(class.Super)), Element: int32(unsafe.Offsetof(class.Component)),
		Interfaces: int32(unsafe.Offsetof(class.allInterfaces)), Mirror: int32(unsafe.Offsetof(class.mirror)),
		Primitive: int32(unsafe.Offsetof(class.Primitive)), Finalizable: int32(unsafe.Offsetof(class.finalizable)),
		Array: int32(unsafe.Offsetof(class.array)), Flags: int32(unsafe.Offsetof(class.Flags)),
		Strength: int32(unsafe.Offsetof(class.strength)),

		Thread: inThread(unsafe.Offsetof(thread.object)), Locks: inThread(unsafe.Offsetof(thread.locks)),
		LockEntries: inThread(unsafe.Offsetof(thread.entries)),

		MirrorClass: int32(vm.mirrorClass), MemberTarget: int32(vm.memberTarget), HandleForm: int32(vm.handleForm),
		FormEntry: int32(vm.formEntry), Referent: int32(vm.referent.Offset),
	}
	err := vm.Observe(func(t *Thread) {
		machine.Heap, machine.ByteArray = inspect.FastPathsOf(t.M), uint32(vm.primitives['B'].array.Load().layout.ID())
	})
	if err != nil {
		return nil, err
	}
	cache, err := jit.NewCache(int(c.CacheSize), machine)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	c.cache = cache
	c.mu.Unlock()
	c.interpreter.Store(cache.Interpreter()) // first, for the classes that are not yet listed
	c.observe(func(*Thread) {
		vm.mu.Lock()
		defer vm.mu.Unlock()
		for _, class := range slices.Concat(vm.classes, vm.mortals) {
			c.adoptAll(class)
		}
		for _, m := range vm.intrinsics {
			c.adopt(m)
		}
	})
	return jit.NewCompiler(cache, (*runtimeView)(c)), nil
}

func (c *compiler) adoptAll(class *Class) {
	for i := 0; i < len(class.Methods) && c.interpreter.Load() != 0; i++ {
		c.adopt(&class.Methods[i])
	}
}

// adopt lets compiled code call a method, once there is any.
func (c *compiler) adopt(m *Method) {
	address := c.interpreter.Load()
	if address != 0 && m.Flags.Has(classfile.Native) && m.Class.Loader == c.vm.Boot {
		if routine := c.cache.Routine(m.Class.Name, m.Name); routine != 0 {
			address = routine
		}
	}
	m.address.CompareAndSwap(0, address)
}

// sweep frees the retired code that is on no stack. It is for a pause, which no thread spends between
// finding code and entering it.
func (c *compiler) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.retired) == 0 {
		return
	}
	running := map[*jit.Code]bool{}
	for _, t := range c.vm.threads {
		for _, f := range t.walk() {
			running[f.Code] = true
		}
	}
	c.retired = slices.DeleteFunc(c.retired, func(code *jit.Code) bool {
		if !running[code] {
			c.cache.Free(code)
			c.full = false
		}
		return !running[code]
	})
	c.stuck = len(c.retired)
}

// noteUnloaded may be called in a pause.
func (c *compiler) noteUnloaded() {
	c.unloaded.Store(true)
	signal(c.wake)
}

// forgetUnloaded retires the code that uses a dead class, and so keeps its record in Go's heap.
func (c *compiler) forgetUnloaded() {
	if !c.unloaded.Swap(false) {
		return
	}
	c.observe(func(*Thread) {
		c.mu.Lock()
		defer c.mu.Unlock()
		maps.DeleteFunc(c.constants, func(class *Class, _ map[constantKey]constant) bool { return class.Mirror() == nil })
		for code := range c.installed {
			if slices.ContainsFunc(code.Mortals, func(class jit.Class) bool { return classOf(class).Mirror() == nil }) {
				c.retire(code)
			}
		}
	})
}

// CodeCache returns the bytes that compiled code takes.
func (vm *VM) CodeCache() jit.Usage {
	c := &vm.compiler
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cache == nil {
		return jit.Usage{Reserved: int(c.CacheSize)}
	}
	return c.cache.Usage()
}

// ResetCodeCachePeak lowers the peak to what is used now.
func (vm *VM) ResetCodeCachePeak() {
	c := &vm.compiler
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cache != nil {
		c.cache.ResetPeak()
	}
}

// CompileTime returns the time that the compiler has spent.
func (vm *VM) CompileTime() time.Duration { return time.Duration(vm.compiler.spent.Load()) }
