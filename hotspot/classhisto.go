package hotspot

import (
	"github.com/tenure-gc/tenure/hotspot/hprof"
	"github.com/tenure-gc/tenure/inspect"
)

// logHistograms obeys -Xlog:gc+classhisto=trace, for the life of the heap.
func (vm *VM) logHistograms() {
	if !vm.log.WantsHistograms() {
		return
	}
	count := func(when string) func(*inspect.Snapshot) {
		return func(s *inspect.Snapshot) {
			vm.log.AddHistogram(when, hprof.CountSnapshot(s, vm.Program.Language).String())
		}
	}
	inspect.BeforeFull(vm.Heap, count("before"))
	inspect.AfterFull(vm.Heap, count("after"))
}
