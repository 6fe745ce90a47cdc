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

func addWalker(n vm.Natives) {
	w := &walks{rest: map[int64][]vm.Frame{}}
	n[walker+".callStackWalk"] = w.start
	n[walker+".fetchStackFrames"] = func(t *vm.Thread, a vm.Args) vm.Value {
		start, count := w.fill(t, a, a.Long(2))
		if t.VM.Release.Walker.Compact {
			return count
		}
		return start + count
	}
	n["java/lang/StackStreamFactory.checkStackWalkModes"] = vm.Returns(vm.Bool(true))
	n["java/lang/StackFrameInfo.expandStackFrameInfo"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		m := t.Walked(a.Ref(0))
		for field, text := range map[string]string{"name": m.Name, "type": m.Descriptor} {
			if symbol := t.Symbol(text); t.Get(a.Ref(0), field) == nil {
				t.Set(a.Ref(0), field, symbol)
			}
		}
	})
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
	start, count := w.fill(t, a, anchor)
	size := a.Value(a.Len() - 3)
	if t.VM.Release.Walker.Compact {
		size = count
	}
	return t.CallVirtual("doStackWalk", "(JIIII)Ljava/lang/Object;", a.Value(0), vm.Long(anchor), a.Value(2), size, start, start+count)
}

func isWalker(c *vm.Class) bool {
	return c.Name == "java/lang/StackWalker" || c.Name == walker || c.Super != nil && c.Super.Name == walker
}

// next takes up to n frames.
func (w *walks) next(anchor int64, n int) []vm.Frame {
	w.mu.Lock()
	defer w.mu.Unlock()
	rest := w.rest[anchor]
	n = min(n, len(rest))
	w.rest[anchor] = rest[n:]
	return rest[:n]
}

// fill describes the next batch of frames, and says where in the array they are.
func (w *walks) fill(t *vm.Thread, a vm.Args, anchor int64) (start, count vm.Value) {
	form, out, brief := t.VM.Release.Walker, a.Len()-1, a.Long(1)&classesOnly != 0
	size, first := int(a.Int(out-2)), int(a.Int(out-1))
	if form.Compact {
		size -= first
	}
	batch := w.next(anchor, size)
	for i, f := range batch {
		m := f.Method
		info := func() vm.Ref { return t.Element(a.Ref(out), first+i) }
		switch {
		case brief && !form.Compact:
			t.SetElement(a.Ref(out), first+i, m.Class.Mirror())
		case brief:
			t.Set(info(), form.Member, m.Class.Mirror())
		case form.Compact:
			name := t.New(t.Class("java/lang/invoke/ResolvedMethodName"))
			t.SetWalked(name, m)
			t.Set(info(), form.Member, name)
		default:
			setMethod(t, t.Get(info(), form.Member), m.Class, m, true)
		}
		if form.Compact {
			*vm.Scalar[int32](t, info(), "flags") |= methodFlags(m) | hiddenMember*vm.Bool(f.IsHidden()).Int()
		}
		if !brief {
			*vm.Scalar[int32](t, info(), "bci") = int32(f.PC)
		}
	}
	return vm.Value(first), vm.Value(len(batch))
}
