package config

import (
	"cmp"
	"os"
	"runtime"
	"sync"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// allowance is what the process may use of the machine. Zero is no known limit.
type allowance struct {
	ram  Bytes
	cpus int
}

// allowed reads several files, so it is done once, and only if a heap is made.
var allowed = sync.OnceValue(findAllowance)

// usableRAM is the smaller of physical memory and the cgroup limit.
func usableRAM() Bytes { return cmp.Or(allowed().ram, 1*GB) }

// usableCPUs is GOMAXPROCS, except that Go makes that at least 2 under a quota of one CPU.
func usableCPUs() int {
	if allowed().cpus == 1 && os.Getenv("GOMAXPROCS") == "" {
		return 1
	}
	return runtime.GOMAXPROCS(0)
}

// spareAddressSpace is what "ulimit -v" leaves, less a fixed part for the rest of the
// process: Go's heap grows by 64 MB at a time, and running out of it is fatal.
func spareAddressSpace() Bytes {
	left := mem.AddressSpaceLeft()
	return max(mem.Less(left, 256*MB), left/4)
}

func (m *Machine) resolve() {
	if m.RAM == 0 {
		m.RAM = usableRAM()
		if m.MaxRAMPercent == nil && m.MinRAMPercent == nil && m.InitialRAMPercent == nil {
			m.RAM = min(m.RAM, 128*GB) // the default shares are too generous beyond this
		}
	}
	if m.CPUs == 0 {
		m.CPUs = usableCPUs()
	}
	fill(&m.MaxRAMPercent, 25)
	fill(&m.MinRAMPercent, 50)
	fill(&m.InitialRAMPercent, 1.5625)
}

func (m *Machine) share(percent *float64) Bytes {
	return Bytes(min(float64(m.RAM)**percent/100, float64(LargestHeap)))
}

// defaultCollector is the whole rule for a Config that names no collector. A
// small heap gains nothing from G1's regions and goroutines; otherwise this is
// HotSpot's test for a server-class machine.
func defaultCollector(maxHeap Bytes, cpus int, ram Bytes) Collector {
	if maxHeap > SmallHeap && cpus >= 2 && ram >= 2*GB-256*MB {
		return G1
	}
	return Serial
}

// defaultWorkers uses every processor up to eight, and five in eight after that.
func defaultWorkers(cpus int) int { return min(cpus, 8) + max(cpus-8, 0)*5/8 }
