package flags

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/tenure-gc/tenure/config"
)

// machineFlags change how the defaults are derived from the machine. They act by filling in
// what the other flags left open, so a Config needs no fields for them.
type machineFlags struct {
	alwaysServer, neverServer bool
	aggressive                bool
	noContainers              bool
	heapLimit                 config.Bytes
}

func (m *machineFlags) flags() []flag {
	return []flag{
		{"AlwaysActAsServerClassMachine", boolean(at(&m.alwaysServer)), 0, "Makes G1 the default collector, whatever the machine and the heap."},
		{"NeverActAsServerClassMachine", boolean(at(&m.neverServer)), 0, "Makes it Serial, and outranks the flag above."},
		{"AggressiveHeap", boolean(at(&m.aggressive)), 0, "Selects Parallel, with half of the memory as a heap of fixed size, three eighths of that as young, and 256 KB TLABs."},
		{"ErgoHeapSizeLimit", size(at(&m.heapLimit)), 0, "The most that the default `MaxHeapSize` comes to; 0 is no limit."},
		{"UseContainerSupport", boolean(not(&m.noContainers)), 0, "Plans for the cgroup's memory and CPUs, and not the machine's."},
	}
}

// apply fills in c, apart from the collector of AggressiveHeap.
func (m *machineFlags) apply(c *config.Config) error {
	if m.noContainers {
		c.Machine.RAM, c.Machine.CPUs = cmp.Or(c.Machine.RAM, physicalRAM()), cmp.Or(c.Machine.CPUs, runtime.NumCPU())
	}
	if m.neverServer {
		c.Collector = cmp.Or(c.Collector, config.Serial)
	} else if m.alwaysServer {
		c.Collector = cmp.Or(c.Collector, config.G1)
	}
	if m.aggressive {
		if err := beAggressive(c); err != nil {
			return err
		}
	}
	if m.heapLimit > 0 && c.MaxHeap == 0 {
		if open, err := c.Resolve(); err == nil && open.MaxHeap > m.heapLimit { // an error comes again
			c.MaxHeap = max(m.heapLimit, c.InitialHeap, c.MinHeap)
		}
	}
	return nil
}

func beAggressive(c *config.Config) error {
	// With a percentage given, the memory is not capped.
	machine, err := config.Config{Machine: config.Machine{RAM: c.Machine.RAM, InitialRAMPercent: new(1.0)}}.Resolve()
	ram := machine.Machine.RAM
	if err != nil || ram < 256*config.MB {
		return refuse("You need at least 256mb of memory to use -XX:+AggressiveHeap")
	}
	if c.MaxHeap == 0 {
		c.MaxHeap = min(ram/2, ram-160*config.MB)
		c.InitialHeap, c.MinHeap = c.MaxHeap, c.MaxHeap
	}
	if g := &c.Generations; g.InitialYoung == 0 {
		g.InitialYoung, g.MaxYoung = c.MaxHeap/8*3, c.MaxHeap/8*3
	}
	c.TLAB.FixedSize, c.TLAB.Size, c.Generations.YoungBeforeFull = true, 256*config.KB, new(false)
	return nil
}

// physicalRAM returns zero where there are no cgroups to ignore.
func physicalRAM() (kb config.Bytes) {
	text, _ := os.ReadFile("/proc/meminfo")
	_, figure, _ := strings.Cut(string(text), "MemTotal:")
	_, _ = fmt.Sscan(figure, &kb)
	return kb * config.KB
}
