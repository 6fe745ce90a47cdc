package reflection

import (
	"slices"
	"sync"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const walker = "java/lang/StackStreamFactory$AbstractStackWalker"

// The bits of a stack walk's mode.
const (
	classesOnly = 0x2
	showHidden  = 0x20
	liveFrames  = 0x100
)

func addCallers(n vm.Natives) {
	n["jdk/internal/reflect/Reflection.getCallerClass"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		depth := 0
		for f := range t.Frames() {
			if depth++; depth > 2 && !isPlumbing(f) {
				return vm.MirrorOf(f.Method.Class)
			}
		}
		return vm.Null
	}
	n["jdk/internal/misc/VM.latestUserDefinedLoader0"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		for f := range t.Frames() {
			if l := f.Method.Class.Loader; !l.IsJDK() && !t.IsInstance(l.Object(), "jdk/internal/reflect/DelegatingClassLoader") {
				return vm.Object(l.Object())
			}
		}
		return vm.Null
	}
	addSecurity(n)
	w := &walks{rest: map[int64][]vm.Frame{}}
	n[walker+".callStackWalk"] = w.start
	n[walker+".fetchStackFrames"] = func(t *vm.Thread, a vm.Args) vm.Value { return w.fill(t, a, a.Long(2)) }
	n["java/lang/StackStreamFactory.checkStackWalkModes"] = vm.Returns(vm.Bool(true))
}

// isPlumbing reports whether a frame only passes on a reflective call.
func isPlumbing(f vm.Frame) bool {
	m := f.Method
	if m.Class.Name == methodClass && m.Name == "invoke" {
		return true
	}
	for c := m.Class.Super; c != nil; c = c.Super {
		if c.Name == "jdk/internal/reflect/MethodAccessorImpl" && c.Loader.IsJDK() {
			return true
		}
	}
	return f.IsHidden() && m.Annotated("Ljava/lang/invoke/LambdaForm$Compiled;")
}

// walks holds the frames that each running StackWalker has yet to see.
type walks struct {
	mu   sync.Mutex //tenure:leaf
	rest map[int64][]vm.Frame
	last int64
}

func (w *walks) start(t *vm.Thread, a vm.Args) vm.Value {
	mode := a.Long(1)
	if mode&liveFrames != 0 {
		t.Throw("java/lang/UnsupportedOperationException", "a stack walk cannot show locals and operands")
	}
	frames := slices.Collect(t.Frames())
	for len(frames) > 0 && isWalker(frames[0].Method.Class) {
		frames = frames[1:]
	}
	frames = slices.DeleteFunc(frames[min(int(a.Int(2)), len(frames)):], func(f vm.Frame) bool { return mode&showHidden == 0 && f.IsHidden() })

	w.mu.Lock()
	w.last++
	anchor := w.last
	w.rest[anchor] = frames
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.rest, anchor)
	}()
	end := w.fill(t, a, anchor)
	return t.CallVirtual("doStackWalk", "(JIIII)Ljava/lang/Object;", a.Value(0), vm.Long(anchor), a.Value(2), a.Value(3), a.Value(4), end)
}

func isWalker(c *vm.Class) bool {
	return c.Name == "java/lang/StackWalker" || c.Name == walker || c.Super != nil && c.Super.Name == walker
}

// fill describes the next batch of frames, and returns the index after the last. It is not
// a safepoint.
func (w *walks) fill(t *vm.Thread, a vm.Args, anchor int64) vm.Value {
	w.mu.Lock()
	defer w.mu.Unlock()
	rest, start, out := w.rest[anchor], int(a.Int(4)), a.Ref(5)
	count := min(int(a.Int(3)), len(rest))
	for i, f := range rest[:count] {
		if a.Long(1)&classesOnly != 0 {
			t.SetElement(out, start+i, f.Method.Class.Mirror())
			continue
		}
		info := t.Element(out, start+i)
		*vm.Scalar[int32](t, info, "bci") = int32(f.PC)
		setMethod(t, t.Get(info, "memberName"), f.Method.Class, f.Method, true)
	}
	w.rest[anchor] = rest[count:]
	return vm.Value(start + count)
}
