package vm

import (
	"slices"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/verifier"
)

// initialization is the state of JVMS 5.5. VM.mu guards it.
type initialization struct {
	done   atomic.Bool
	failed bool
	reason string // for the cause of later errors
	by     *Thread
	ended  chan struct{}
}

// IsInitialized reports whether the static initializer has run to its end.
func (c *Class) IsInitialized() bool { return c.init.done.Load() }

func (c *Class) markReady() {
	c.linked.Store(true)
	c.init.done.Store(true)
}

// hierarchy answers the verifier. What loading throws unwinds through that.
type hierarchy struct {
	t      *Thread
	loader *Loader
	relied *[]*Class // all that it has answered, if that is wanted
}

func (h hierarchy) Load(name string) (*classfile.Class, verifier.Hierarchy, error) {
	c := h.t.LoadClass(h.loader, name)
	if h.relied != nil && !slices.Contains(*h.relied, c) {
		*h.relied = append(*h.relied, c)
	}
	return c.File, hierarchy{h.t, c.Loader, h.relied}, nil
}

func (t *Thread) verify(c *Class) {
	if t.VM.NotesClasses {
		var relied []*Class
		t.check(verifier.Verify(c.File, hierarchy{t, c.Loader, &relied}))
		t.VM.program.noteVerified(c, relied)
	} else if !t.VM.vouchesFor(c) {
		t.check(verifier.Verify(c.File, hierarchy{t, c.Loader, nil}))
	}
}

// Link verifies a class and its supertypes.
func (t *Thread) Link(c *Class) {
	if c.linked.Load() {
		return
	}
	if c.Super != nil {
		t.Link(c.Super)
	}
	for _, i := range c.Interfaces {
		t.Link(i)
	}
	if !c.trusted && !c.unchecked || c.patch {
		t.verify(c)
		t.constrainOverrides(c)
	}
	c.linked.Store(true)
}

// constrainOverrides makes each method agree with those that it stands in for.
func (t *Thread) constrainOverrides(c *Class) {
	if c.IsInterface() || c.Super == nil {
		return
	}
	for i, old := range c.Super.vtable {
		if c.vtable[i] != old {
			t.constrain(c, old.Class, old.Descriptor)
		}
	}
	// Finding a method takes a look at every interface. Types that all have one loader
	// are spared that.
	mixed := slices.ContainsFunc(c.allInterfaces, func(i *Class) bool { return i.Loader != c.Loader })
	for s := c.Super; s != t.VM.ObjectClass; s = s.Super {
		mixed = mixed || s.Loader != c.Loader
	}
	if !mixed {
		return
	}
	for _, i := range c.allInterfaces {
		for k := range i.Methods {
			if m := &i.Methods[k]; m.IsVirtual() {
				t.constrain(c.FindMethod(m.Name, m.Descriptor).Class, i, m.Descriptor)
			}
		}
	}
}

// Initialize runs the static initializer of a class, or waits for the thread that is
// doing so. It returns at once if that is this thread.
func (t *Thread) Initialize(c *Class) {
	if c.IsInitialized() {
		return
	}
	t.Link(c)
	if !t.claim(c) {
		return
	}
	failure := t.Catch(func() { t.runInitializers(c) })
	reason := t.summary(failure)
	t.VM.mu.Lock()
	c.init.by, c.init.failed, c.init.reason = nil, failure != nil, reason
	c.init.done.Store(failure == nil)
	close(c.init.ended)
	t.VM.mu.Unlock()
	if failure == nil {
		return
	}
	if !t.IsInstance(failure, "java/lang/Error") {
		failure = t.Construct(initializerError, "(Ljava/lang/Throwable;)V", Object(failure))
	}
	t.ThrowObject(failure)
}

const initializerError = "java/lang/ExceptionInInitializerError"

// summary describes an exception, or null, in a line. It is not a safepoint.
func (t *Thread) summary(exception Ref) string {
	if exception == nil || !t.VM.booted.Load() {
		return ""
	}
	text := "Exception " + t.ClassOf(exception).String()
	if message := t.Get(exception, "detailMessage"); message != nil {
		text += ": " + t.GoString(message)
	}
	if name := t.Get(t.object, "name"); name != nil {
		text += ` [in thread "` + t.GoString(name) + `"]`
	}
	return text
}

// claim reports whether it falls to this thread to initialize c.
func (t *Thread) claim(c *Class) bool {
	for {
		t.VM.mu.Lock()
		by, failed, reason, ended := c.init.by, c.init.failed, c.init.reason, c.init.ended
		if ended == nil {
			c.init.by, c.init.ended = t, make(chan struct{})
		}
		t.VM.mu.Unlock()
		switch {
		case failed:
			t.throwCaused(noClassDef, "Could not initialize class "+c.String(), t.newException(initializerError, reason))
		case by == nil || by == t:
			return ended == nil
		}
		t.M.Blocking(func() { <-ended })
	}
}

func (t *Thread) runInitializers(c *Class) {
	for i := range c.Fields {
		if f := &c.Fields[i]; f.ConstantValue != 0 && f.IsStatic() {
			v := t.Constant(c, f.ConstantValue)
			t.Store(c.Statics(), f.Offset, f.Kind(), v)
		}
	}
	if !c.IsInterface() && c.Super != nil {
		t.Initialize(c.Super)
		t.initializeDefaults(c.Interfaces, map[*Class]bool{})
	}
	if m := c.DeclaredMethod(classfile.Initializer, "()V"); m != nil && (m.IsStatic() || c.File.Major < classfile.Java7) {
		t.Call(m, Null)
	}
}

// initializeDefaults initializes the interfaces that have default methods.
func (t *Thread) initializeDefaults(interfaces []*Class, seen map[*Class]bool) {
	for _, i := range interfaces {
		if i.IsInitialized() && len(i.Interfaces) == 0 || seen[i] {
			continue
		}
		seen[i] = true
		t.initializeDefaults(i.Interfaces, seen)
		if slices.ContainsFunc(i.File.Methods, func(m classfile.Member) bool { return !m.Flags.Has(classfile.Abstract | classfile.Static) }) {
			t.Initialize(i)
		}
	}
}

// Keep holds a class until the current scope of handles ends.
func (t *Thread) Keep(c *Class) *Class {
	t.M.KeepAlive(c.Mirror())
	tenure.Keep(t.M, c.Mirror())
	return c
}
