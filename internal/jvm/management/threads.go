package management

import (
	"slices"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/lang"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	threadBean  = "sun/management/ThreadImpl."
	threadClass = "java/lang/Thread"
)

func addThreads(all vm.Natives) {
	const class = runtimeClass + "."
	all[class+"isThreadContentionMonitoringEnabled"] = vm.Nothing
	all[class+"isThreadCpuTimeEnabled"] = vm.Nothing
	all[class+"getLiveThreadCount"] = figure(func(t *vm.Thread) int64 { return int64(len(t.VM.Threads())) })
	all[class+"getPeakThreadCount"] = figure(func(t *vm.Thread) int64 { return t.VM.ThreadCounts(false).Peak })
	all[class+"getTotalThreadCount"] = figure(func(t *vm.Thread) int64 { return t.VM.ThreadCounts(false).Started })
	all[class+"getDaemonThreadCount"] = figure(func(t *vm.Thread) int64 {
		isUser := func(other *vm.Thread) bool { return !*vm.Scalar[bool](t, other.Object(), "daemon") }
		return int64(len(slices.DeleteFunc(t.VM.Threads(), isUser)))
	})
	all[threadBean+"resetPeakThreadCount0"] = vm.Do(func(t *vm.Thread, _ vm.Args) { t.VM.ThreadCounts(true) })
	all[threadBean+"getThreads"] = func(t *vm.Thread, _ vm.Args) vm.Value { return threadObjects(t, inspectAll(t)) }
	all[threadBean+"findMonitorDeadlockedThreads0"] = findDeadlocked
	all[threadBean+"getThreadInfo1"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		for i, in := range inspect(t, a.Ref(0)) {
			info := newThreadInfo(t, in, a.Int(1))
			t.SetElement(a.Ref(2), i, info)
		}
	})
	all[threadBean+"dumpThreads0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		found := inspect(t, a.Ref(0))
		return vm.Object(t.ArrayOf(t.Class(api+"ThreadInfo"), len(found), func(i int) vm.Ref { return newThreadInfo(t, found[i], a.Int(3)) }))
	}
	addAllocation(all)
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
	all[threadBean+"getThreadAllocatedMemory1"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		for i, in := range inspect(t, a.Ref(0)) {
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

// inspect takes a long[] of ids, or null for every thread.
func inspect(t *vm.Thread, ids vm.Ref) []vm.Inspection {
	if ids == nil {
		return inspectAll(t)
	}
	return t.Inspect(withIDs(t, vm.Elements[int64](ids)...))
}

func inspectAll(t *vm.Thread) []vm.Inspection {
	return slices.DeleteFunc(t.Inspect(t.VM.Threads()), ended)
}

func threadObjects(t *vm.Thread, all []vm.Inspection) vm.Value {
	return vm.Object(t.ArrayOf(t.Class(threadClass), len(all), func(i int) vm.Ref { return all[i].Object.Get() }))
}

// newThreadInfo takes a negative depth for the whole stack.
func newThreadInfo(t *vm.Thread, in vm.Inspection, depth int32) vm.Ref {
	if ended(in) {
		return nil
	}
	frames := slices.DeleteFunc(slices.Clone(in.Frames), vm.Frame.IsHidden)
	if depth >= 0 {
		frames = frames[:min(len(frames), int(depth))]
	}
	trace := lang.StackTrace(t, frames)
	object := func(h tenure.Handle[tenure.Object]) vm.Value { return vm.Object(h.Get()) }
	return t.Construct(api+"ThreadInfo", "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;)V",
		object(in.Object), vm.Int(in.Status), object(in.Blocker), object(in.Owner),
		vm.Long(in.Blocked), vm.Long(undefined), vm.Long(in.Waited), vm.Long(undefined), vm.Object(trace))
}

// findDeadlocked returns the threads that wait for each other's monitors, or null.
func findDeadlocked(t *vm.Thread, _ vm.Args) vm.Value {
	all, waitsFor := inspectAll(t), map[int64]int64{}
	for _, in := range all {
		if in.WaitsToEnter() && in.Owner.Get() != nil {
			waitsFor[idOf(t, in.Object.Get())] = idOf(t, in.Owner.Get())
		}
	}
	var stuck []vm.Inspection
	for _, in := range all {
		start := idOf(t, in.Object.Get())
		next := waitsFor[start] // no thread has the id zero
		for steps := 0; next != start && steps < len(waitsFor); steps++ {
			next = waitsFor[next]
		}
		if next == start {
			stuck = append(stuck, in)
		}
	}
	if stuck == nil {
		return vm.Null
	}
	return threadObjects(t, stuck)
}
