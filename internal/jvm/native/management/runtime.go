package management

import (
	"os"
	"time"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/monitor"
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
		for _, feature := range []string{
			"threadAllocatedMemory", "gcNotification", "threadContentionMonitoring", "currentThreadCpuTime", "otherThreadCpuTime",
			"compTimeMonitoring", "objectMonitorUsage", "synchronizerUsage", "remoteDiagnosticCommands",
		} {
			*vm.Scalar[bool](t, statics, feature+"Support") = true
		}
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
	all[class+"getVerboseGC"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		var on bool
		t.M.Blocking(func() { on = b.flags.Verbose() })
		return vm.Bool(on)
	}
	all["sun/management/MemoryImpl.setVerboseGC"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		on := a.Bool(1)
		t.M.Blocking(func() { b.flags.SetVerbose(on) })
	})
	all[class+"getVerboseClass"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		var on bool
		t.M.Blocking(func() { on, _ = b.flags.LogsClasses() })
		return vm.Bool(on)
	}
	all["sun/management/ClassLoadingImpl.setVerboseClass"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		on := a.Bool(0)
		t.M.Blocking(func() {
			b.flags.SetVerboseClasses(on)
			_, anywhere := b.flags.LogsClasses()
			t.VM.LogsClasses.Store(anywhere)
		})
	})
	// RMI asks how long ago the whole heap was collected, to decide whether it is time again.
	all["sun/rmi/transport/GC.maxObjectInspectionAge"] = figure(func(*vm.Thread) int64 {
		last := b.started
		if full := monitor.Read(b.heap).Collectors[1]; full.Count > 0 {
			last = full.Last.End()
		}
		return time.Since(last).Milliseconds()
	})
	all["com/sun/management/internal/OperatingSystemImpl.initialize0"] = vm.Nothing
}
