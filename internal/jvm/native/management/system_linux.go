package management

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const systemBean = "com/sun/management/internal/OperatingSystemImpl."

func check(t *vm.Thread, err error) {
	if err != nil {
		t.Throw("java/lang/InternalError", err.Error())
	}
}

func addSystem(all vm.Natives) {
	const class, container = systemBean, "jdk/internal/platform/CgroupMetrics."
	memory := func(units func(*unix.Sysinfo_t) uint64) vm.Native {
		return figure(func(t *vm.Thread) int64 {
			var info unix.Sysinfo_t
			check(t, unix.Sysinfo(&info))
			return int64(units(&info)) * int64(info.Unit)
		})
	}
	all[class+"getTotalMemorySize0"] = memory(func(s *unix.Sysinfo_t) uint64 { return s.Totalram })
	all[class+"getFreeMemorySize0"] = memory(func(s *unix.Sysinfo_t) uint64 { return s.Freeram })
	all[class+"getTotalSwapSpaceSize0"] = memory(func(s *unix.Sysinfo_t) uint64 { return s.Totalswap })
	all[class+"getFreeSwapSpaceSize0"] = memory(func(s *unix.Sysinfo_t) uint64 { return s.Freeswap })
	all[container+"getTotalMemorySize0"] = all[class+"getTotalMemorySize0"]
	all[container+"getTotalSwapSize0"] = all[class+"getTotalSwapSpaceSize0"]
	all[container+"isUseContainerSupport"] = func(*vm.Thread, vm.Args) vm.Value { return vm.Bool(true) }
	all[container+"isContainerized0"] = func(t *vm.Thread, _ vm.Args) vm.Value { // that is, whether something limits it
		var info unix.Sysinfo_t
		check(t, unix.Sysinfo(&info))
		machine := t.VM.Heap.Config().Machine
		return vm.Bool(machine.CPUs < runtime.NumCPU() || uint64(machine.RAM) < info.Totalram*uint64(info.Unit))
	}
	all["jdk/internal/misc/Unsafe.getLoadAverage0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		var info unix.Sysinfo_t
		check(t, unix.Sysinfo(&info))
		for i, load := range info.Loads[:a.Int(2)] {
			vm.Elements[float64](a.Ref(1))[i] = float64(load) / (1 << unix.SI_LOAD_SHIFT)
		}
		return a.Value(2)
	}
	addLoad(all)
	all[class+"getProcessCpuTime0"] = figure(func(t *vm.Thread) int64 { return processTime(t).Nanoseconds() })
	all[class+"getCommittedVirtualMemorySize0"] = figure(func(t *vm.Thread) int64 {
		var pages int64
		_, err := fmt.Sscan(readProc(t, "/proc/self/statm"), &pages)
		check(t, err)
		return pages * int64(os.Getpagesize())
	})
	all[class+"getMaxFileDescriptorCount0"] = figure(func(t *vm.Thread) int64 {
		var limit unix.Rlimit
		check(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
		return int64(limit.Cur)
	})
	all[class+"getOpenFileDescriptorCount0"] = figure(func(t *vm.Thread) int64 {
		var open []os.DirEntry
		var err error
		t.M.Blocking(func() { open, err = os.ReadDir("/proc/self/fd") })
		check(t, err)
		return int64(len(open) - 1) // one was the listing's own
	})
}
