package management

import (
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const runtimeClass = "sun/management/VMManagementImpl"

// figure is a native that returns an int or a long.
func figure(f func(*vm.Thread) int64) vm.Native {
	return func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Long(f(t)) }
}

func (b *Beans) addRuntime(all vm.Natives) {
	const class = runtimeClass + "."
	all[class+"getVersion0"] = func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.NewString("3.0")) }
	all[class+"initOptionalSupportFields"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		statics := t.Class(runtimeClass).Statics()
		*vm.Scalar[bool](t, statics, "threadAllocatedMemorySupport") = true
		*vm.Scalar[bool](t, statics, "gcNotificationSupport") = true
		return vm.Void
	}
	all[class+"getVmArguments0"] = func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.NewStrings(t.VM.Arguments)) }
	all[class+"getProcessId"] = figure(func(*vm.Thread) int64 { return int64(os.Getpid()) })
	all[class+"getStartupTime"] = figure(func(*vm.Thread) int64 { return b.started.UnixMilli() })
	all[class+"getUptime0"] = func(*vm.Thread, vm.Args) vm.Value { return b.millisAt(time.Now()) }
	all[class+"getAvailableProcessors"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		return t.CallVirtual("availableProcessors", "()I", t.CallStatic("java/lang/Runtime", "getRuntime", "()Ljava/lang/Runtime;"))
	}
	all[class+"getTotalClassCount"] = figure(func(t *vm.Thread) int64 {
		loaded, unloaded := t.VM.ClassCounts()
		return loaded + unloaded
	})
	all[class+"getUnloadedClassCount"] = figure(func(t *vm.Thread) int64 {
		_, unloaded := t.VM.ClassCounts()
		return unloaded
	})
	all[class+"getVerboseClass"] = vm.Nothing // class loading is never logged
	all["com/sun/management/internal/Flag.initialize"] = vm.Nothing
	all["com/sun/management/internal/OperatingSystemImpl.initialize0"] = vm.Nothing
}

func addThreads(all vm.Natives) {
	const class, threads = runtimeClass + ".", "sun/management/ThreadImpl."
	all[class+"isThreadContentionMonitoringEnabled"] = vm.Nothing
	all[class+"isThreadCpuTimeEnabled"] = vm.Nothing
	all[class+"getLiveThreadCount"] = figure(func(t *vm.Thread) int64 { return int64(len(t.VM.Threads())) })
	all[class+"getDaemonThreadCount"] = figure(func(t *vm.Thread) int64 {
		isUser := func(other *vm.Thread) bool { return !*vm.Scalar[bool](t, other.Object(), "daemon") }
		return int64(len(slices.DeleteFunc(t.VM.Threads(), isUser)))
	})
	all[threads+"getThreads"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		// The objects are kept first: a thread that ends stops being a root.
		var kept []tenure.Handle[tenure.Object]
		for _, other := range t.VM.Threads() {
			kept = append(kept, tenure.Keep(t.M, other.Object()))
		}
		return vm.Object(t.ArrayOf(t.Class("java/lang/Thread"), len(kept), func(i int) vm.Ref { return kept[i].Get() }))
	}

	var uncounted atomic.Bool // counting costs nothing, so this only changes the answers
	all[class+"isThreadAllocatedMemoryEnabled"] = func(*vm.Thread, vm.Args) vm.Value { return vm.Bool(!uncounted.Load()) }
	all[threads+"setThreadAllocatedMemoryEnabled0"] = func(_ *vm.Thread, a vm.Args) vm.Value {
		uncounted.Store(!a.Bool(0))
		return vm.Void
	}
	all[threads+"getThreadAllocatedMemory0"] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Long(allocatedBy(t, a.Long(0))) }
	all[threads+"getThreadAllocatedMemory1"] = func(t *vm.Thread, a vm.Args) vm.Value {
		for i, id := range slices.Clone(vm.Elements[int64](a.Ref(0))) {
			bytes := allocatedBy(t, id)
			vm.Elements[int64](a.Ref(1))[i] = bytes
		}
		return vm.Void
	}
}

// allocatedBy takes zero for the calling thread, and gives -1 for one that is not alive.
func allocatedBy(t *vm.Thread, id int64) int64 {
	hasID := func(other *vm.Thread) bool { return *vm.Scalar[int64](t, other.Object(), "tid") == id }
	if id == 0 || hasID(t) {
		return int64(t.M.Allocated())
	}
	threads := t.VM.Threads()
	i := slices.IndexFunc(threads, hasID)
	if i < 0 {
		return undefined
	}
	// Only a pause makes it safe to read another thread's allocation buffer.
	bytes := int64(undefined)
	t.M.Walk(false, func(tenure.ObjectInfo) bool {
		if other := threads[i]; slices.Contains(t.VM.Threads(), other) {
			if bytes = 0; other.M != nil {
				bytes = int64(other.M.Allocated())
			}
		}
		return false
	})
	return bytes
}
