package lang

import (
	"os"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addSystem(n vm.Natives) {
	started := time.Now()
	setStream := func(name string) vm.Native {
		return vm.Do(func(t *vm.Thread, a vm.Args) {
			system := t.Class("java/lang/System")
			t.Set(system.Statics(), name, a.Ref(0))
		})
	}
	n.Add("java/lang/System", vm.Natives{
		"setIn0": setStream("in"), "setOut0": setStream("out"), "setErr0": setStream("err"),
		"currentTimeMillis": func(*vm.Thread, vm.Args) vm.Value { return vm.Long(time.Now().UnixMilli()) },
		"nanoTime":          func(*vm.Thread, vm.Args) vm.Value { return vm.Value(time.Since(started)) },
		"arraycopy":         arraycopy,
		"identityHashCode":  identityHash,
		"mapLibraryName":    func(t *vm.Thread, a vm.Args) vm.Value { return vm.Object(t.NewString("lib" + a.String(0) + ".so")) },
	})
	n.Add("java/lang/Runtime", vm.Natives{
		"availableProcessors": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Value(t.VM.Heap.Config().Machine.CPUs) },
		"totalMemory":         func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Value(t.VM.Heap.Usage().Capacity) },
		"maxMemory": func(t *vm.Thread, _ vm.Args) vm.Value {
			return vm.Value(t.VM.Heap.Config().MaxHeap - t.VM.Heap.Usage().To.Reserved)
		},
		"freeMemory": func(t *vm.Thread, _ vm.Args) vm.Value {
			usage := t.VM.Heap.Usage()
			return vm.Value(usage.Capacity - usage.Used)
		},
		"gc": vm.Do(func(t *vm.Thread, _ vm.Args) {
			t.M.Collect()
			t.M.Blocking(t.VM.Heap.Flush) // its lines in the log come before the program's next
			t.LogUnloaded()
		}),
	})
	n["java/lang/Shutdown.beforeHalt"] = vm.Nothing
	n["java/lang/Shutdown.halt0"] = vm.Do(func(t *vm.Thread, a vm.Args) { t.Halt(int(a.Int(0))) })
	n["java/lang/ProcessEnvironment.environ"] = environment
}

func environment(t *vm.Thread, _ vm.Args) vm.Value {
	var words []string
	for _, entry := range os.Environ() {
		if name, value, ok := strings.Cut(entry, "="); ok {
			words = append(words, name, value)
		}
	}
	return vm.Object(t.ArrayOf(t.Class("[B"), len(words), func(i int) vm.Ref { return vm.NewArrayOf(t, []byte(words[i])) }))
}

func arraycopy(t *vm.Thread, a vm.Args) vm.Value {
	if a.Ref(0) == nil || a.Ref(2) == nil {
		t.ThrowNull()
	}
	src, from, dst, to, count := a.Ref(0), int(a.Int(1)), a.Ref(2), int(a.Int(3)), int(a.Int(4))
	source, target := t.ClassOf(src), t.ClassOf(dst)
	if !source.IsArray() || !target.IsArray() || source.Component.Primitive != target.Component.Primitive {
		refuseTypes(t, source, target)
	}
	if from|to|count < 0 || from+count > vm.Length(src) || to+count > vm.Length(dst) {
		refuseRange(t, elementName(source), from, vm.Length(src), to, vm.Length(dst), count)
	}
	switch {
	case source.Component.Kind() == 'B':
		copy(vm.Elements[byte](dst)[to:], vm.Elements[byte](src)[from:from+count])
	case source.Is(target):
		t.M.CopyElements(dst, to, src, from, count)
	default:
		for i := range count {
			v := t.Element(src, from+i)
			if v != nil && !t.ClassOf(v).Is(target.Component) {
				refuseElement(t, source.Component, target.Component)
			}
			t.SetElement(dst, to+i, v)
		}
	}
	return vm.Void
}

const arrayStore = "java/lang/ArrayStoreException"

func elementName(array *vm.Class) string {
	if array.Component.Primitive == 0 {
		return "object array"
	}
	return array.Component.Name
}

func refuseTypes(t *vm.Thread, source, target *vm.Class) {
	switch {
	case !source.IsArray():
		t.Throwf(arrayStore, "arraycopy: source type %v is not an array", source)
	case !target.IsArray():
		t.Throwf(arrayStore, "arraycopy: destination type %v is not an array", target)
	}
	t.Throwf(arrayStore, "arraycopy: type mismatch: can not copy %s[] into %s[]", elementName(source), elementName(target))
}

func refuseElement(t *vm.Thread, source, target *vm.Class) {
	if !target.Is(source) {
		t.Throwf(arrayStore, "arraycopy: type mismatch: can not copy %v[] into %v[]", source, target)
	}
	t.Throwf(arrayStore, "arraycopy: element type mismatch: can not cast one of the elements of %v[] to the type of the destination array, %v", source, target)
}

func refuseRange(t *vm.Thread, element string, from, sourceLength, to, targetLength, count int) {
	const class = "java/lang/ArrayIndexOutOfBoundsException"
	what, index, length := "last destination", to+count, targetLength
	switch {
	case from < 0:
		what, index, length = "source", from, sourceLength
	case to < 0:
		what, index = "destination", to
	case count < 0:
		t.Throwf(class, "arraycopy: length %d is negative", count)
	case from+count > sourceLength:
		what, index, length = "last source", from+count, sourceLength
	}
	t.Throwf(class, "arraycopy: %s index %d out of bounds for %s[%d]", what, index, element, length)
}
