package lang

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/npe"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	traceElement  = "java/lang/StackTraceElement"
	nullPointer   = "java/lang/NullPointerException"
	maxTraceDepth = 1024
)

func addTraces(n vm.Natives) {
	n["java/lang/Throwable.fillInStackTrace"] = fillInStackTrace
	n[nullPointer+".getExtendedNPEMessage"] = explainNull
	n[traceElement+".initStackTraceElements"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		backtrace := a.Ref(1)
		if t.IsInstance(backtrace, "java/lang/Throwable") { // JDK 17 passes its owner
			backtrace = t.Get(backtrace, "backtrace")
		}
		if backtrace != nil {
			for i, f := range t.Backtrace(backtrace) {
				describeFrame(t, t.Element(a.Ref(0), i), f)
			}
		}
	})
	n[traceElement+".initStackTraceElement"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		m := t.Walked(a.Ref(1))
		describeFrame(t, a.Ref(0), vm.Frame{Method: m, PC: int(*vm.Scalar[int32](t, a.Ref(1), "bci"))})
	})
	n["java/lang/Thread.getStackTrace0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return vm.Object(StackTrace(t, t.Inspect([]*vm.Thread{t.VM.ThreadOf(a.Ref(0))})[0].Frames))
	}
	n["java/lang/Thread.dumpThreads"] = func(t *vm.Thread, a vm.Args) vm.Value {
		threads := make([]*vm.Thread, vm.Length(a.Ref(0)))
		for i := range threads {
			threads[i] = t.VM.ThreadOf(t.Element(a.Ref(0), i))
		}
		all := t.Inspect(threads)
		return vm.Object(t.ArrayOf(t.ArrayClass(t.Class(traceElement)), len(all), func(i int) vm.Ref { return StackTrace(t, all[i].Frames) }))
	}
}

// fillInStackTrace leaves out the frames that are making the exception.
func fillInStackTrace(t *vm.Thread, a vm.Args) vm.Value {
	frames := make([]vm.Frame, 0, 32)
	class, making := t.ClassOf(a.Ref(0)), true
	for f := range t.Frames() {
		m := f.Method
		making = making && (m.Name == "fillInStackTrace" || m.Name == classfile.Constructor) && class.Is(m.Class)
		if !making && len(frames) == 0 && f.IsHidden() && class.Name == nullPointer {
			const explained = 2 // as having no message, since the first frame shown is not at fault
			*vm.Scalar[int32](t, a.Ref(0), "extendedMessageState") = explained
		}
		if making || f.IsHidden() {
			continue
		}
		if frames = append(frames, f); len(frames) == maxTraceDepth {
			break
		}
	}
	backtrace := t.NewBacktrace(frames, 0)
	t.Set(a.Ref(0), "backtrace", backtrace)
	*vm.Scalar[int32](t, a.Ref(0), "depth") = int32(len(frames))
	return a.Value(0)
}

func explainNull(t *vm.Thread, a vm.Args) vm.Value {
	backtrace := t.Get(a.Ref(0), "backtrace")
	if backtrace == nil {
		return vm.Null
	}
	if frames := t.Backtrace(backtrace); len(frames) > 0 && !frames[0].Method.Flags.Has(classfile.Native) {
		if text := npe.Explain(frames[0].Method.Class.File, frames[0].Method.Member, frames[0].PC); text != "" {
			return vm.Object(t.Symbol(text))
		}
	}
	return vm.Null
}

// StackTrace returns the frames that are not hidden as a StackTraceElement[].
func StackTrace(t *vm.Thread, frames []vm.Frame) vm.Ref {
	var shown []vm.Frame
	for _, f := range frames {
		if !f.IsHidden() {
			shown = append(shown, f)
		}
	}
	class := t.Class(traceElement)
	return t.ArrayOf(class, len(shown), func(i int) vm.Ref { return describeFrame(t, t.New(class), shown[i]) })
}

func describeFrame(t *vm.Thread, element vm.Ref, f vm.Frame) vm.Ref {
	return tenure.Scope(t.M, func() vm.Ref {
		c, kept := f.Method.Class, tenure.Keep(t.M, element)
		t.Set(element, "declaringClassObject", c.Mirror())
		*vm.Scalar[int32](t, element, "lineNumber") = int32(f.Line())
		if loader := c.Loader.Object(); loader != nil {
			t.Set(element, "classLoaderName", t.Get(loader, "name"))
		}
		for _, field := range [][2]string{
			{"declaringClass", c.String()}, {"methodName", f.Method.Name}, {"fileName", c.File.SourceFile()},
			{"moduleName", c.Module.Name}, {"moduleVersion", c.Module.Version},
		} {
			t.SetSymbol(kept, field[0], field[1])
		}
		return kept.Get()
	})
}
