package config

import (
	"runtime"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// usableRAM is the smaller of physical memory and the cgroup limit. Finding the
// limit reads several files, so it is done once, and only if a heap is made.
var usableRAM = sync.OnceValue(func() Bytes {
	ram := 1 * GB // for a system that will not say
	if physical, err := memlimit.FromSystem(); err == nil {
		ram = Bytes(physical)
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		ram = min(ram, Bytes(limit))
	}
	return ram
})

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
		m.CPUs = runtime.GOMAXPROCS(0)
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
