package management

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/native/lang"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	threadBean  = "sun/management/ThreadImpl."
	threadClass = "java/lang/Thread"
)

func addThreads(all vm.Natives) {
	const class = runtimeClass + "."
	all[class+"getLiveThreadCount"] = figure(func(t *vm.Thread) int64 { return t.VM.PlatformThreads() })
	all[class+"getPeakThreadCount"] = figure(func(t *vm.Thread) int64 { return t.VM.ThreadCounts(false).Peak })
	all[class+"getTotalThreadCount"] = figure(func(t *vm.Thread) int64 { return t.VM.ThreadCounts(false).Started })
	all[class+"getDaemonThreadCount"] = figure(func(t *vm.Thread) int64 {
		isUser := func(other *vm.Thread) bool { return !*vm.Scalar[bool](t, t.Details(other.Object()), "daemon") }
		return int64(len(slices.DeleteFunc(t.VM.Threads(), isUser)))
	})
	all[threadBean+"resetPeakThreadCount0"] = vm.Do(func(t *vm.Thread, _ vm.Args) { t.VM.ThreadCounts(true) })
	all[threadBean+"getThreads"] = func(t *vm.Thread, _ vm.Args) vm.Value { return threadObjects(t, inspectAll(t)) }
	all[threadBean+"findMonitorDeadlockedThreads0"] = findDeadlocked(false)
	all[threadBean+"findDeadlockedThreads0"] = findDeadlocked(true)
	all[threadBean+"getThreadInfo1"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		for i, in := range t.Inspect(listed(t, a.Ref(0))) {
			info := tenure.Scope(t.M, func() vm.Ref { return newThreadInfo(t, in, a.Int(1), false) })
			t.SetElement(a.Ref(2), i, info)
		}
	})
	all[threadBean+"dumpThreads0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		look := t.Inspect
		if a.Bool(2) {
			look = t.InspectFully
		}
		var found []vm.Inspection
		if a.Ref(0) == nil {
			found = slices.DeleteFunc(look(t.VM.Threads()), ended)
		} else {
			found = look(listed(t, a.Ref(0)))
		}
		return vm.Object(t.ArrayOf(t.Class(api+"ThreadInfo"), len(found), func(i int) vm.Ref {
			return newThreadInfo(t, found[i], a.Int(3), a.Bool(1))
		}))
	}
	addAllocation(all)
	addContention(all)
	addCPUTime(all)
}

func addContention(all vm.Natives) {
	all[runtimeClass+".isThreadContentionMonitoringEnabled"] = func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Bool(t.VM.TimesContention.Load()) }
	all[threadBean+"setThreadContentionMonitoringEnabled0"] = vm.Do(func(t *vm.Thread, a vm.Args) { t.VM.TimesContention.Store(a.Bool(0)) })
	all[threadBean+"resetContentionTimes0"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		if id := a.Long(0); id != 0 {
			t.ResetDelays(withIDs(t, id))
		} else {
			t.ResetDelays(t.VM.Threads())
		}
	})
}

func addCPUTime(all vm.Natives) {
	var unmetered atomic.Bool
	// The bean asks this when it is made.
	all[runtimeClass+".isThreadCpuTimeEnabled"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		t.MeterCPU()
		return vm.Bool(!unmetered.Load())
	}
	all[threadBean+"setThreadCpuTimeEnabled0"] = vm.Do(func(_ *vm.Thread, a vm.Args) { unmetered.Store(!a.Bool(0)) })
	for name, part := range map[string]func(vm.CPUTime) time.Duration{
		"getThreadTotalCpuTime": func(used vm.CPUTime) time.Duration { return used.Total },
		"getThreadUserCpuTime":  func(used vm.CPUTime) time.Duration { return used.User },
	} {
		nanos := func(t, other *vm.Thread) int64 {
			if used, alive := t.VM.CPUTime(other); alive {
				return part(used).Nanoseconds()
			}
			return undefined
		}
		all[threadBean+name+"0"] = func(t *vm.Thread, a vm.Args) vm.Value {
			if id := a.Long(0); id != 0 {
				return vm.Long(nanos(t, withIDs(t, id)[0]))
			}
			return vm.Long(nanos(t, t))
		}
		all[threadBean+name+"1"] = vm.Do(func(t *vm.Thread, a vm.Args) {
			for i, other := range listed(t, a.Ref(0)) {
				vm.Elements[int64](a.Ref(1))[i] = nanos(t, other)
			}
		})
	}
}

func addAllocation(all vm.Natives) {
	var uncounted atomic.Bool // counting costs nothing, so this only changes the answers
	all[runtimeClass+".isThreadAllocatedMemoryEnabled"] = func(*vm.Thread, vm.Args) vm.Value { return vm.Bool(!uncounted.Load()) }
	all[threadBean+"setThreadAllocatedMemoryEnabled0"] = vm.Do(func(_ *vm.Thread, a vm.Args) { uncounted.Store(!a.Bool(0)) })
	all[threadBean+"getThreadAllocatedMemory0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if id := a.Long(0); id != 0 && id != idOf(t, t.Object()) {
			return vm.Long(allocated(t.Inspect(withIDs(t, id))[0]))
		}
		return vm.Long(int64(t.M.Allocated()))
	}
	all[threadBean+"getTotalThreadAllocatedMemory"] = figure(func(t *vm.Thread) int64 { return int64(t.TotalAllocated()) })
	all[threadBean+"getThreadAllocatedMemory1"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		for i, in := range t.Inspect(listed(t, a.Ref(0))) {
			vm.Elements[int64](a.Ref(1))[i] = allocated(in)
		}
	})
}

func ended(in vm.Inspection) bool { return in.Object.Get() == nil }

func allocated(in vm.Inspection) int64 {
	if ended(in) {
		return undefined
	}
	return int64(in.Allocated)
}

func idOf(t *vm.Thread, thread vm.Ref) int64 { return *vm.Scalar[int64](t, thread, "tid") }

// withIDs gives nil for a thread that is not alive.
func withIDs(t *vm.Thread, ids ...int64) []*vm.Thread {
	byID, threads := map[int64]*vm.Thread{}, make([]*vm.Thread, len(ids))
	for _, other := range t.VM.Threads() {
		byID[idOf(t, other.Object())] = other
	}
	for i, id := range ids {
		threads[i] = byID[id]
	}
	return threads
}

// listed is withIDs for a long[].
func listed(t *vm.Thread, ids vm.Ref) []*vm.Thread { return withIDs(t, vm.Elements[int64](ids)...) }

func inspectAll(t *vm.Thread) []vm.Inspection {
	return slices.DeleteFunc(t.Inspect(t.VM.Threads()), ended)
}

func threadObjects(t *vm.Thread, all []vm.Inspection) vm.Value {
	return vm.Object(t.ArrayOf(t.Class(threadClass), len(all), func(i int) vm.Ref { return all[i].Object.Get() }))
}

// newThreadInfo takes a negative depth for the whole stack.
func newThreadInfo(t *vm.Thread, in vm.Inspection, depth int32, withMonitors bool) vm.Ref {
	if ended(in) {
		return nil
	}
	var frames []vm.Frame
	places := map[int]int32{} // in frames, by the place in in.Frames
	for i, f := range in.Frames {
		if !f.IsHidden() && len(frames) != int(depth) {
			places[i], frames = int32(len(frames)), append(frames, f)
		}
	}
	var monitors []tenure.Handle[tenure.Object]
	var depths []int32
	for _, m := range in.Monitors {
		if place, shown := places[m.Frame]; withMonitors && shown && m.Object.Get() != in.Blocker.Get() {
			monitors, depths = append(monitors, m.Object), append(depths, place)
		}
	}
	millis := func(d vm.Delay) vm.Value {
		if !t.VM.TimesContention.Load() {
			return vm.Long(undefined)
		}
		return vm.Long(d.Time.Milliseconds())
	}
	array := func(objects []tenure.Handle[tenure.Object]) tenure.Handle[tenure.Object] {
		return tenure.Keep(t.M, t.ArrayOf(t.VM.ObjectClass, len(objects), func(i int) vm.Ref { return objects[i].Get() }))
	}
	trace, where := tenure.Keep(t.M, lang.StackTrace(t, frames)), tenure.Keep(t.M, vm.NewArrayOf(t, depths))
	entered, owned := array(monitors), array(in.Synchronizers)
	object := func(h tenure.Handle[tenure.Object]) vm.Value { return vm.Object(h.Get()) }
	return t.Construct(api+"ThreadInfo",
		"(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V",
		object(in.Object), vm.Int(in.Status), object(in.Blocker), object(in.Owner),
		vm.Long(in.Blocked.Count), millis(in.Blocked), vm.Long(in.Waited.Count), millis(in.Waited),
		object(trace), object(entered), object(where), object(owned))
}

// findDeadlocked makes a native that returns the threads that wait for each other, or null.
func findDeadlocked(synchronizers bool) vm.Native {
	return func(t *vm.Thread, _ vm.Args) vm.Value {
		if cycles := vm.Deadlocks(inspectAll(t), synchronizers); cycles != nil {
			return threadObjects(t, slices.Concat(cycles...))
		}
		return vm.Null
	}
}
