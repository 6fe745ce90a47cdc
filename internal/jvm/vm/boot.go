package vm

import (
	"errors"
	"fmt"
	"os"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// Known holds the classes and fields that the VM uses all the time.
type Known struct {
	ObjectClass, ClassClass, StringClass, Cloneable *Class

	serializable, threadClass, system *Class
	detailsClass                      *Class      // see Thread.Details
	primitives                        [128]*Class // by descriptor
	referent                          *Field

	mirrorClass, mirrorModule, mirrorDomain       tenure.Offset
	stringValue, stringCoder                      tenure.Offset
	threadRecord, threadStatus, threadInterrupted tenure.Offset
	memberTarget, handleForm, formEntry           tenure.Offset
	threadDetails, discovered                     tenure.Offset
}

// PrimitiveClass returns a type such as int, or nil.
func (vm *VM) PrimitiveClass(name string) *Class {
	for descriptor, known := range classfile.PrimitiveNames {
		if known == name {
			return vm.primitives[descriptor]
		}
	}
	return nil
}

type outcome struct {
	status int
	err    error
}

// Run boots the class library, calls main on the main thread, and returns the exit status
// once the program has ended. Daemon threads are left as they are, for the process to
// end. An error means that the VM could not start, or that its heap broke.
func (vm *VM) Run(main func(*Thread)) (status int, err error) {
	t := vm.newThread(nil, false, false, 0)
	if t == nil {
		return 1, errNoStack
	}
	go t.run(func() {
		if err := t.attempt(t.boot); err != nil {
			vm.stop(outcome{1, fmt.Errorf("Error occurred during initialization of VM\n%w", err)})
			return
		}
		// The library's shutdown needs a thread, and the main one must be seen to end.
		failed := make(chan bool)
		vm.StartDaemon(t, "DestroyJavaVM", func(t *Thread) { t.destroy(failed) })
		vm.compiler.booted.Store(true)
		vm.bootThreads.Store(vm.ThreadCounts(false).Started)
		ok := t.finishWith(func() { main(t) })
		t.M.Blocking(func() { failed <- !ok })
	})
	end := <-vm.halted
	vm.compiler.flush()
	return end.status, end.err
}

func (t *Thread) destroy(mainFailed chan bool) {
	var status int
	t.M.Blocking(func() {
		status = int(Bool(<-mainFailed))
		for t.VM.userThreads.Load() > 0 {
			<-t.VM.idle
		}
	})
	t.Catch(func() { t.CallStatic("java/lang/Shutdown", "shutdown", "()V") })
	t.Halt(status)
}

// Halt ends the program. It does not return.
func (t *Thread) Halt(status int) {
	t.VM.stop(outcome{status: status})
	t.M.Blocking(func() { select {} })
}

func (vm *VM) stop(o outcome) {
	select {
	case vm.halted <- o:
	default:
	}
}

// report hands an uncaught exception to the thread's handler.
func (t *Thread) report(uncaught Ref) {
	dispatch := t.VM.threadClass.DeclaredMethod("dispatchUncaughtException", "(Ljava/lang/Throwable;)V")
	kept := tenure.Keep(t.M, uncaught)
	if second := t.Catch(func() { t.Call(dispatch, Object(t.object), Object(kept.Get())) }); second != nil {
		text := fmt.Sprintf("\nException: %v thrown from the UncaughtExceptionHandler in thread \"%s\"\n",
			t.ClassOf(second), t.GoString(t.Get(t.object, "name")))
		t.M.Blocking(func() { fmt.Fprint(os.Stderr, text) })
	}
}

// growStack spares the boot the copying of a deep Go stack at each doubling.
//
//go:noinline
func growStack(i int) byte {
	var room [120 << 10]byte
	return room[i]
}

func (t *Thread) boot() {
	growStack(0)
	t.loadKnown()
	if t.VM.Graph != nil {
		t.loadGraph(t.VM.Graph)
	}
	t.startMainThread()
	t.startLibrary()
}

// attempt is Catch for a VM that may not be able to make an exception yet.
func (t *Thread) attempt(f func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case bootFailure:
			err = errors.New(string(fault))
		default:
			panic(fault)
		}
	}()
	if failure := t.Catch(f); failure != nil {
		return errors.New(t.describeFailure(failure))
	}
	return nil
}

// describeFailure runs no Java code, which may not work yet.
func (t *Thread) describeFailure(exception Ref) string {
	text := t.ClassOf(exception).String()
	if message := t.Get(exception, "detailMessage"); message != nil {
		text += ": " + t.GoString(message)
	}
	if backtrace := t.Get(exception, "backtrace"); backtrace != nil {
		for _, f := range t.Backtrace(backtrace) {
			text += fmt.Sprintf("\n\tat %v.%s(%s:%d)", f.Method.Class, f.Method.Name, f.Method.Class.File.SourceFile(), f.Line())
		}
	}
	if cause := t.Get(exception, "cause"); cause != nil && cause != exception {
		text += "\nCaused by: " + t.describeFailure(cause)
	}
	return text
}

func (t *Thread) loadKnown() {
	vm := t.VM
	load := func(name string) *Class { return t.LoadClass(vm.Boot, name) }
	vm.ObjectClass = load(classfile.Object)
	class := load("java/lang/Class")
	vm.ClassClass, vm.mirrorClass, vm.mirrorModule = class, class.layout.Offset("vmRecord"), class.layout.Offset("module")
	vm.mirrorDomain = class.layout.Offset("protectionDomain")
	for _, early := range vm.classes {
		*early.mirror = t.newMirror(early)
	}
	for _, descriptor := range []byte(kinds[:len(kinds)-1] + "V") {
		c := &Class{
			Name: classfile.PrimitiveNames[descriptor], Flags: classfile.Public | classfile.Abstract | classfile.Final,
			Primitive: descriptor, Loader: vm.Boot, Module: vm.javaBase,
		}
		c.markReady()
		t.M.Scope(func() { t.register(c, false) })
		vm.primitives[descriptor] = c
	}
	vm.Cloneable, vm.serializable = load("java/lang/Cloneable"), load("java/io/Serializable")
	vm.StringClass, vm.threadClass = load("java/lang/String"), load("java/lang/Thread")
	vm.stringValue, vm.stringCoder = vm.StringClass.layout.Offset("value"), vm.StringClass.layout.Offset("coder")
	thread := vm.threadClass.layout
	vm.threadRecord, vm.threadInterrupted, vm.detailsClass = thread.Offset("eetop"), thread.Offset("interrupted"), vm.threadClass
	if name := vm.Release.ThreadDetails; name != "" {
		f := vm.threadClass.DeclaredField(name, "")
		vm.threadDetails, vm.detailsClass = f.Offset, load(classfile.ClassName(f.Descriptor))
	}
	vm.threadStatus = vm.detailsClass.layout.Offset("threadStatus")
	reference := load("java/lang/ref/Reference")
	vm.referent, vm.discovered = reference.DeclaredField("referent", ""), reference.layout.Offset("discovered")
	vm.memberTarget = load("java/lang/invoke/MemberName").layout.Offset("vmRecord")
	vm.handleForm = load("java/lang/invoke/MethodHandle").layout.Offset("form")
	vm.formEntry = load("java/lang/invoke/LambdaForm").layout.Offset("vmentry")
	vm.pending.queue, vm.pending.head = vm.Permanent(tenure.RefOf(tenure.NewQueue(t.M))), vm.Permanent(nil)
}

func (t *Thread) startMainThread() {
	const group = "java/lang/ThreadGroup"
	vm := t.VM
	*Scalar[bool](t, t.Class("java/lang/String").Statics(), "COMPACT_STRINGS") = true
	vm.system = t.Class("java/lang/System")
	t.Class("java/lang/Class")
	vm.systemGroup = tenure.NewGlobal(t.M, t.Construct(group, "()V"))
	name := tenure.Keep(t.M, t.NewString("main"))
	main := tenure.Keep(t.M, t.Construct(group, groupAndName, Object(vm.systemGroup.Get(t.M)), Object(name.Get())))
	t.Initialize(vm.threadClass)
	t.Initialize(vm.detailsClass)
	t.object = t.newBare(false)
	at[bare[Thread]](t.object, vm.threadRecord).set(t)
	t.introduce(main.Get(), "main")
}

func (t *Thread) startLibrary() {
	const system = "java/lang/System"
	t.Class("java/lang/Module")
	constants := t.Class("jdk/internal/misc/UnsafeConstants").Statics()
	*Scalar[int32](t, constants, "ADDRESS_SIZE0") = 8
	*Scalar[int32](t, constants, "PAGE_SIZE") = int32(os.Getpagesize())
	*Scalar[bool](t, constants, "UNALIGNED_ACCESS") = true
	t.Class("java/lang/reflect/Method")
	t.Class("jdk/internal/misc/VM") // before the finalizer's thread can: see Shutdown below
	t.Class("java/lang/ref/Finalizer")
	t.preallocateErrors()
	t.VM.booted.Store(true)
	t.CallStatic(system, "initPhase1", "()V")
	if t.VM.Release.ReflectsByHandles {
		for _, name := range []string{"MethodHandle", "ResolvedMethodName", "MemberName", "MethodHandleNatives"} {
			t.Class("java/lang/invoke/" + name)
		}
	}
	if t.CallStatic(system, "initPhase2", "(ZZ)I", Bool(false), Bool(false)) != 0 {
		t.Halt(1) // the library has said why
	}
	t.CallStatic(system, "initPhase3", "()V")
	t.Class("java/lang/Shutdown") // or the last thread would take a buffer for that alone, and perhaps cause a collection
}
