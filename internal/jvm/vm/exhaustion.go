package vm

import "sync/atomic"

// preallocated holds the errors that are thrown when there is no room to make one. No
// constructor has run on them, which leaves nothing in them that a program can change.
type preallocated struct {
	stackOverflow *Ref
	outOfMemory   map[string]*Ref // by message
	// traced are for the first few failures. Each has room for a short stack trace.
	traced [4]*Ref
	used   atomic.Int64
}

const tracedDepth = 32

var outOfMemoryMessages = []string{
	"Java heap space", "Requested array size exceeds VM limit", "GC overhead limit exceeded", "Metaspace", "PermGen space",
}

func (t *Thread) preallocateErrors() {
	p, class := &t.VM.errors, t.Class("java/lang/OutOfMemoryError")
	p.stackOverflow = t.VM.Permanent(t.New(t.Class("java/lang/StackOverflowError")))
	for i := range p.traced {
		p.traced[i] = t.VM.Permanent(t.New(class))
		backtrace := t.NewBacktrace(nil, tracedDepth)
		t.Set(*p.traced[i], "backtrace", backtrace)
	}
	all := map[string]*Ref{}
	for _, message := range outOfMemoryMessages {
		all[message] = t.VM.Permanent(t.New(class))
		text := t.NewString(message)
		t.Set(*all[message], "detailMessage", text)
	}
	p.outOfMemory = all
}

// outOfMemory returns the error for an allocation that failed. It is not a safepoint.
func (t *Thread) outOfMemory(err error) Ref {
	p := &t.VM.errors
	shared := p.outOfMemory[err.Error()]
	if shared == nil {
		panic(bootFailure("java.lang.OutOfMemoryError: " + err.Error()))
	}
	n := p.used.Add(1) - 1
	if n >= int64(len(p.traced)) {
		return *shared
	}
	var frames []Frame
	for f := range t.Frames() {
		if len(frames) < tracedDepth && !f.IsHidden() {
			frames = append(frames, f)
		}
	}
	exception := *p.traced[n]
	*p.traced[n] = nil
	t.Set(exception, "detailMessage", t.Get(*shared, "detailMessage"))
	t.fillBacktrace(t.Get(exception, "backtrace"), frames)
	*Scalar[int32](t, exception, "depth") = int32(len(frames))
	return exception
}
