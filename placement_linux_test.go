package tenure_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
	"github.com/tenure-gc/tenure/internal/mem"
)

const gb = config.GB

func TestReferencesAreEncodedAsReported(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector reserves address space of its own")
	}
	for _, c := range []struct {
		name      string
		size      tenure.Bytes
		memory    config.Memory
		mode      event.Mode
		shift     int
		protected bool
	}{
		{"low", 128 * mb, config.Memory{}, event.Unscaled, 0, false},
		{"above 4 GB", 128 * mb, config.Memory{MinAddress: 4 * gb}, event.ZeroBased, 3, false},
		{"too large for 32 bits", 3 * gb, config.Memory{}, event.ZeroBased, 3, false},
		{"above 32 GB", 128 * mb, config.Memory{MinAddress: 32 * gb}, event.Based, 3, true},
		{"too large for a zero base", 31 * gb, config.Memory{}, event.Based, 3, true},
		{"small and high", 16 * mb, config.Memory{MinAddress: 32 * gb}, event.Based, 3, false},
		{"small and protected", 16 * mb, config.Memory{MinAddress: 32 * gb, ProtectBase: new(true)}, event.Based, 3, true},
		{"40 GB", 40 * gb, config.Memory{}, event.Wide, 0, false},
		{"40 GB aligned to 16", 40 * gb, config.Memory{Alignment: 16}, event.ZeroBased, 4, false},
		{"aligned to 256", 128 * mb, config.Memory{Alignment: 256, MinAddress: 8 * gb}, event.ZeroBased, 8, false},
		{"uncompressed", 128 * mb, config.Memory{WideReferences: true}, event.Wide, 0, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Parallel, config.CMS, config.G1), func(t *testing.T, cfg tenure.Config) {
				cfg.InitialHeap, cfg.MaxHeap, cfg.Memory, cfg.ExplicitConcurrent = 16*mb, c.size, c.memory, true
				cfg.Memory.HugePages = new(false)
				h := heaptest.Open(t, cfg)
				p := h.Placement()
				equal(t, "mode", p.Mode, c.mode)
				equal(t, "shift", p.Shift, c.shift)
				equal(t, "has a base", p.Base != 0, c.mode == event.Based)
				equal(t, "protected", p.Protected != 0, c.protected)
				equal(t, "the first event", heaptest.Events[event.Init](h)[0], p)
				equal(t, "at or above the least address", tenure.Bytes(p.Address) >= h.Config().Memory.MinAddress, true)
				if c.protected {
					defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
					wantPanic(t, "a write at the base", "invalid memory address", func() { *mem.At[byte](mem.Addr(p.Base)) = 1 })
				}
				h.Run(func(m *tenure.Mutator) { checkEncoding(t, m) })
			})
		})
	}
}

func checkEncoding(t *testing.T, m *tenure.Mutator) {
	t.Helper()
	p, alignment := m.Heap().Placement(), uintptr(m.Heap().Config().Memory.Alignment)
	c := newChain(m).grow(m, 100*kb)
	for _, collect := range []func(){func() {}, m.CollectYoung, func() { m.Walk(true, func(tenure.ObjectInfo) bool { return false }) }, m.Collect} {
		collect()
		c.check(t, m)
		slot := &c.head.Get().Next
		header := address(slot.Get(m)) - 8
		equal(t, "misalignment", header%alignment, 0)
		equal(t, "inside the heap", header-p.Address < uintptr(p.Size), true)
		equal(t, "decoded by the report", p.Base+*(*uintptr)(unsafe.Pointer(slot))<<p.Shift, header)
	}
}

func reservationOf(h *heaptest.Heap) mem.Range { return heaptest.CoreOf(h.Heap).Reservation.Range }

// mappings returns the parts of r that are mapped alike, with their permissions.
func mappings(r mem.Range) map[mem.Range]string {
	parts := map[mem.Range]string{}
	for line := range strings.Lines(string(must(os.ReadFile("/proc/self/maps")))) {
		var mapping mem.Range
		var access string
		must(fmt.Sscanf(line, "%x-%x %s", &mapping.Start, &mapping.End, &access))
		if mapping.Overlaps(r) {
			parts[mapping.Clip(r)] = access
		}
	}
	return parts
}

// resident returns the memory that backs a heap and its tables.
func resident(h *heaptest.Heap) (size tenure.Bytes) {
	for r, access := range mappings(reservationOf(h)) {
		pages := make([]byte, r.Size()/mem.PageSize)
		_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(r.Start), uintptr(r.Size()), uintptr(unsafe.Pointer(&pages[0])))
		// QEMU refuses to look at memory that cannot be read, as this may have just become.
		if errno == unix.ENOMEM && access[0] == 'r' {
			return resident(h)
		} else if errno != 0 && errno != unix.ENOMEM {
			panic(errno)
		}
		for _, page := range pages {
			size += tenure.Bytes(page&1) * mem.PageSize
		}
	}
	return size
}

func TestSmallHeapIsOneMappingAndHardlyAnyMemory(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.InitialHeap, cfg.MaxHeap = 2*mb, config.SmallHeap
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) { tenure.NewGlobal(m, newNode(m, 1)) })
		between(t, "resident pages", resident(h)/mem.PageSize, 1, 12)
		equal(t, "huge pages", h.Placement().HugePages, false)
		h.Run(func(m *tenure.Mutator) {
			newChain(m).grow(m, 8*mb).drop()
			for range 5 {
				m.Collect()
			}
		})
		equal(t, "mappings after growing and shrinking", len(mappings(reservationOf(h))), 1)
	})
}

func TestPreTouch(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.G1), func(t *testing.T, cfg tenure.Config) {
		cfg.InitialHeap, cfg.MaxHeap, cfg.Memory.PreTouch = 4*mb, 16*mb, true
		between(t, "resident", resident(heaptest.Open(t, cfg)), 4*mb, 5*mb)
	})
}

func TestShrinkingGivesMemoryBack(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.CMS, config.G1), func(t *testing.T, cfg tenure.Config) {
		cfg.MinHeap, cfg.InitialHeap, cfg.MaxHeap = 4*mb, 4*mb, 128*mb
		cfg.Memory.HugePages = new(false)
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			c := newChain(m).grow(m, 24*mb)
			between(t, "resident when full", resident(h), 24*mb, 128*mb)
			c.drop()
			for range 5 {
				m.Collect()
			}
		})
		eventually(t, "the memory to go back", func() bool { return resident(h) < 6*mb })
	})
}

func TestIdleG1HeapGivesMemoryBack(t *testing.T) {
	for _, full := range []bool{false, true} {
		t.Run(fmt.Sprintf("full=%v", full), func(t *testing.T) {
			cfg := tenure.Config{Collector: config.G1, MinHeap: 4 * mb, InitialHeap: 4 * mb, MaxHeap: 64 * mb, G1: config.G1Tuning{PeriodicFull: full}}
			h := heaptest.Open(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				// What stays is scattered through what dies.
				stays, dies := newChain(m), newChain(m)
				for range 500 {
					stays.grow(m, kb)
					dies.grow(m, 63*kb)
				}
				dies.drop()
				collectWhenIdle(t, h, time.Millisecond)
				m.Blocking(func() { eventually(t, "the memory to go back", func() bool { return resident(h) < 12*mb }) })
				stays.check(t, m)
			})
			equal(t, "periodic full collections", countSteps(h, func(s event.Step) bool { return s.Kind == event.Full && s.Cause == event.G1Periodic }) > 0, full)
		})
	}
}

func TestIdleHeapHasNoGoroutine(t *testing.T) {
	heaptest.Each(t, heaptest.Combinations(), func(t *testing.T, cfg tenure.Config) {
		cfg.ExplicitConcurrent = true
		before := runtime.NumGoroutine()
		heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
			tenure.AddCleanup(m, newNode(m, 0), func() {})
			newChain(m).grow(m, 3*mb)
			m.Collect()
		})
		eventually(t, "the heap's goroutines to end", func() bool { return runtime.NumGoroutine() <= before })
	})
}
