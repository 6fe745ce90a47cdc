package vm

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A Frame is a call that is in progress.
type Frame struct {
	Method *Method
	PC     int
}

// IsHidden reports whether stack traces leave the frame out.
func (f Frame) IsHidden() bool { return f.Method.prepared.Load().hidden() }

// Line returns the line in the source: -1 if it is unknown, and -2 in a native method.
func (f Frame) Line() int {
	if f.Method.Flags.Has(classfile.Native) {
		return -2
	}
	if body := f.Method.prepared.Load().code; body != nil {
		return f.Method.Class.File.Line(body, f.PC)
	}
	return -1
}

// Frames yields the thread's calls, the innermost first. It is not a safepoint.
func (t *Thread) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for f := range t.calls() {
			if !yield(f) {
				return
			}
		}
	}
}

// A backtrace is an Object[]. Its first element is a long[] with the method and the pc of
// each frame. The rest are mirrors, which keep those methods loaded.

// NewBacktrace returns an object that records some frames, or has room for that many.
func (t *Thread) NewBacktrace(frames []Frame, room int) Ref {
	backtrace := t.ArrayOf(t.VM.ObjectClass, 1+room+countMortal(frames), func(i int) Ref {
		if i > 0 {
			return nil
		}
		return t.NewArray(t.ArrayClass(t.VM.primitives['J']), 2*(room+len(frames)))
	})
	t.fillBacktrace(backtrace, frames)
	return backtrace
}

func countMortal(frames []Frame) (n int) {
	for _, f := range frames {
		if f.Method.Class.own != nil {
			n++
		}
	}
	return n
}

// fillBacktrace is not a safepoint.
func (t *Thread) fillBacktrace(backtrace Ref, frames []Frame) {
	words, mirrors := Elements[int64](t.Element(backtrace, 0)), 0
	for i, f := range frames {
		words[2*i], words[2*i+1] = int64(uintptr(unsafe.Pointer(f.Method))), int64(f.PC)
		if c := f.Method.Class; c.own != nil {
			mirrors++
			t.SetElement(backtrace, mirrors, c.Mirror())
		}
	}
}

// Backtrace is the inverse of NewBacktrace. It is not a safepoint.
func (t *Thread) Backtrace(backtrace Ref) []Frame {
	var frames []Frame
	for pair := range slices.Chunk(Elements[int64](t.Element(backtrace, 0)), 2) {
		if pair[0] != 0 {
			frames = append(frames, Frame{bare[Method](pair[0]).get(), int(pair[1])})
		}
	}
	return frames
}
