package vm

import (
	"fmt"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// Errors that several parts of the VM throw.
const (
	abstractMethod     = "java/lang/AbstractMethodError"
	illegalAccess      = "java/lang/IllegalAccessError"
	incompatibleChange = "java/lang/IncompatibleClassChangeError"
	linkageError       = "java/lang/LinkageError"
	noClassDef         = "java/lang/NoClassDefFoundError"
	noSuchMethod       = "java/lang/NoSuchMethodError"
)

// thrown is the panic that carries Thread.exception through Go code.
type thrown struct{}

// A bootFailure is the panic for an exception that comes too early to be constructed.
type bootFailure string

// ThrowObject throws an exception. It does not return.
func (t *Thread) ThrowObject(exception Ref) {
	t.exception = exception
	panic(thrown{})
}

// Throw throws a new exception of a boot class. An empty message is null.
func (t *Thread) Throw(class, message string) { t.ThrowObject(t.newException(class, message)) }

// Throwf is Throw with a format.
func (t *Thread) Throwf(class, format string, args ...any) {
	t.Throw(class, fmt.Sprintf(format, args...))
}

// ThrowNull throws a NullPointerException.
func (t *Thread) ThrowNull() { t.Throw("java/lang/NullPointerException", "") }

func (t *Thread) newException(class, message string) Ref {
	if !t.VM.booted.Load() {
		panic(bootFailure(strings.ReplaceAll(class, "/", ".") + ": " + message))
	}
	if message == "" {
		return t.Construct(class, "()V")
	}
	return t.Construct(class, "(Ljava/lang/String;)V", Object(t.NewString(message)))
}

// throwCaused is Throw for an exception with a cause.
func (t *Thread) throwCaused(class, message string, cause Ref) {
	kept := tenure.Keep(t.M, cause)
	exception := t.newException(class, message)
	t.Set(exception, "cause", kept.Get())
	t.ThrowObject(exception)
}

// protect runs f, and leaves what it throws in t.exception, with the stack as it was
// at the throw.
func (t *Thread) protect(f func()) {
	truncated := false
	err := t.M.Try(func() error {
		defer func() {
			// Any other panic keeps its stack, since no exception is pending then.
			if t.exception != nil || t.VM.mapsFiles.Load() {
				fault := recover()
				if truncated = t.VM.isInMappedFile(fault); fault != nil && fault != (thrown{}) && !truncated {
					panic(fault)
				}
			}
		}()
		f()
		return nil
	})
	if err != nil {
		t.exception = t.outOfMemory(err)
	} else if truncated {
		t.protect(t.throwMemoryFault)
	}
}

// Catch runs f, and returns the exception that it throws, or nil.
func (t *Thread) Catch(f func()) Ref {
	top := t.top
	t.protect(f)
	exception := t.exception
	t.exception, t.top = nil, top
	return exception
}

// IsInstance reports whether an object is an instance of a boot class. It is not a
// safepoint.
func (t *Thread) IsInstance(obj Ref, class string) bool {
	c := t.VM.Boot.Find(class)
	return c != nil && obj != nil && t.ClassOf(obj).Is(c)
}

// unwind pops frames until one handles t.exception, and reports whether one did before
// the frame of Go's at limit.
func (t *Thread) unwind(limit bare[frame]) bool {
	for ; t.top != limit; t.top += frameSize {
		for t.top.get().isLid() {
			t.unwindRun()
		}
		if t.top == limit {
			break
		}
		f := t.top.get()
		m := f.method.get()
		if m == nil {
			continue
		}
		body := m.prepared.Load().body
		if body == nil {
			continue
		}
		at := int(body.Site(f.pc.get()).Position)
		for _, h := range body.Handlers {
			if h.Start <= at && at < h.End && (h.Class == 0 || t.catches(m.Class, body, classfile.Index(h.Class))) {
				f.fp.set(code.Reg(body.Stack), Object(t.exception))
				f.pc.set(h.Entry)
				t.exception = nil
				return true
			}
		}
		if lock, held := body.Lock(f.pc.get()); held {
			t.tryUnlock(f.fp.ref(lock))
		}
	}
	return false
}

// catches reports whether a handler of the top frame takes t.exception. If its class
// cannot be loaded, that error becomes the exception.
func (t *Thread) catches(c *Class, body *code.Body, index classfile.Index) bool {
	if r := c.resolved[index].Load(); r != nil && r.class != nil {
		return t.ClassOf(t.exception).Is(r.class)
	}
	// A callee may have overwritten its arguments. A frame over the whole operand stack
	// hides them from the collector.
	t.push(nil, nil, t.top.get().fp.from(body.Stack))
	var class *Class
	t.M.Scope(func() {
		exception := tenure.Keep(t.M, t.exception)
		t.exception = nil
		if t.protect(func() { class = t.ResolveClass(c, index) }); class != nil {
			t.exception = exception.Get()
		}
	})
	t.top += frameSize
	return class != nil && t.ClassOf(t.exception).Is(class)
}
