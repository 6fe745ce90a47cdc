package internals

import (
	"cmp"
	"os"
	"sync"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// addCounters lets a program read the counters that jstat does, its own or another's.
func addCounters(n vm.Natives) {
	started := time.Now()
	var own []byte // mapped once, and for good
	var mu sync.Mutex
	attach := func(t *vm.Thread, pid int) vm.Value {
		var counters []byte
		var err error
		t.M.Blocking(func() {
			mu.Lock()
			defer mu.Unlock()
			if counters = own; pid != 0 || own == nil {
				counters, err = mapCounters(cmp.Or(pid, os.Getpid()))
			}
			if pid == 0 {
				own = counters
			}
		})
		if err != nil && pid != 0 { // with no counters of its own, it gets an empty buffer
			t.Throwf("java/lang/IllegalArgumentException", "Could not map vmid to user Name: %v", err)
		}
		t.VM.NoteMapping(uintptr(unsafe.Pointer(unsafe.SliceData(counters))), uintptr(len(counters)))
		return directBuffer(t, counters)
	}
	n.Add("jdk/internal/perf/Perf", vm.Natives{
		"attach": func(t *vm.Thread, a vm.Args) vm.Value {
			if writable := a.Bool(3); writable {
				t.Throw("java/lang/IllegalArgumentException", "Unsupported access mode")
			}
			return attach(t, int(a.Int(2)))
		},
		"attach0": func(t *vm.Thread, a vm.Args) vm.Value { return attach(t, int(a.Int(1))) },
		"detach": vm.Do(func(t *vm.Thread, a vm.Args) {
			address, size := *vm.Scalar[int64](t, a.NonNull(1), "address"), *vm.Scalar[int32](t, a.Ref(1), "capacity")
			t.VM.ForgetMapping(uintptr(address))
			unmapMemory(vm.Memory(address, int(size)))
		}),
		"highResCounter":   func(*vm.Thread, vm.Args) vm.Value { return vm.Value(time.Since(started)) },
		"highResFrequency": vm.Returns(vm.Value(time.Second)),
	})
}
