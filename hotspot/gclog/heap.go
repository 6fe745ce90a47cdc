package gclog

import (
	"errors"
	"fmt"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// A heap is what both formats know about the heap they describe.
type heap struct {
	cfg  config.Config
	init event.Init
	names
}

// names are what a collector calls itself and its generations.
type names struct {
	using, young, old string
}

var collectorNames = map[config.Collector]names{
	config.Serial:            {"Serial", "DefNew", "Tenured"},
	config.ParNew:            {"ParNew", "ParNew", "Tenured"},
	config.Parallel:          {"Parallel", "PSYoungGen", "ParOldGen"},
	config.ParallelSerialOld: {"Parallel", "PSYoungGen", "PSOldGen"},
	config.CMS:               {"Concurrent Mark Sweep", "ParNew", "CMS"},
	config.CMSSerialYoung:    {"Concurrent Mark Sweep", "DefNew", "CMS"},
	config.G1:                {using: "G1"},
}

func newHeap(cfg config.Config) (*heap, error) {
	n, ok := collectorNames[cfg.Collector]
	if !ok || cfg.Workers == nil || cfg.Collector == config.G1 && cfg.G1.RegionSize == 0 {
		return nil, errors.New("gclog: the heap's configuration has not been resolved")
	}
	return &heap{cfg: cfg, names: n}, nil
}

func (h *heap) isG1() bool       { return h.cfg.Collector == config.G1 }
func (h *heap) isCMS() bool      { return h.cfg.Collector.IsCMS() }
func (h *heap) isParallel() bool { return h.cfg.Collector.IsParallel() }

func (h *heap) uptime(at time.Time) time.Duration { return max(at.Sub(h.init.At), 0) }

// young returns the young generation as logs count it, with the capacity of
// one survivor space. To holds objects only after a failed promotion.
func young(u event.Usage) event.Space {
	return event.Space{Used: u.Eden.Used + u.From.Used + u.To.Used, Capacity: u.Eden.Capacity + u.From.Capacity}
}

// collections counts the steps that "Heap before GC" numbers.
type collections struct{ all, full int }

func isCollection(k event.Kind) bool { return k.IsYoung() || k == event.Full }

func (c *collections) add(k event.Kind) {
	c.all++
	if k == event.Full {
		c.full++
	}
}

func (c collections) heading(when string) string {
	return fmt.Sprintf("Heap %s GC invocations=%d (full %d):", when, c.all, c.full)
}

// referenceMode names the encoding of compressed references.
func (h *heap) referenceMode() string {
	switch i := h.init; {
	case i.Mode == event.Unscaled:
		return "32-bit"
	case i.Mode == event.ZeroBased:
		return "Zero based"
	case uint64(i.Base)%(1<<(32+i.Shift)) == 0:
		return "Non-zero disjoint base"
	default:
		return "Non-zero based"
	}
}

// addressLines says where a heap of compressed references lies. The formats
// differ in how they spell the word heap.
func (h *heap) addressLines(word string) []string {
	i := h.init
	if i.Mode == event.Wide {
		return nil
	}
	var lines []string
	if i.Protected > 0 {
		lines = append(lines, fmt.Sprintf("Protected page at the reserved heap base: 0x%016x / %d bytes", i.Base, i.Protected))
	}
	line := fmt.Sprintf("%s address: 0x%016x, size: %d MB, Compressed Oops mode: %s", word, i.Address, i.Size/config.MB, h.referenceMode())
	if i.Mode == event.Based {
		line += fmt.Sprintf(": 0x%016x", i.Base)
	}
	if i.Shift > 0 {
		line += fmt.Sprintf(", Oop shift amount: %d", i.Shift)
	}
	return append(lines, line)
}

// ageRows lists the survivors by age. HotSpot's Parallel keeps no such table.
func (h *heap) ageRows(t *event.Tenuring) []string {
	if h.isParallel() {
		return nil
	}
	var rows []string
	var total event.Bytes
	for age, size := range t.Ages {
		if size > 0 {
			total += size
			rows = append(rows, fmt.Sprintf("- age %3d: %10d bytes, %10d total", age, size, total))
		}
	}
	return rows
}
