package gc_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"
	"unsafe"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

const gb = config.GB

func TestReferencesAreEncodedAsReported(t *testing.T) {
	if RaceDetector {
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
		{"low", 128 * MB, config.Memory{}, event.Unscaled, 0, false},
		{"above 4 GB", 128 * MB, config.Memory{MinAddress: 4 * gb}, event.ZeroBased, 3, false},
		{"too large for 32 bits", 3 * gb, config.Memory{}, event.ZeroBased, 3, false},
		{"above 32 GB", 128 * MB, config.Memory{MinAddress: 32 * gb}, event.Based, 3, true},
		{"too large for a zero base", 31 * gb, config.Memory{}, event.Based, 3, true},
		{"small and high", 16 * MB, config.Memory{MinAddress: 32 * gb}, event.Based, 3, false},
		{"small and protected", 16 * MB, config.Memory{MinAddress: 32 * gb, ProtectBase: new(true)}, event.Based, 3, true},
		{"40 GB", 40 * gb, config.Memory{}, event.Wide, 0, false},
		{"40 GB aligned to 16", 40 * gb, config.Memory{Alignment: 16}, event.ZeroBased, 4, false},
		{"aligned to 256", 128 * MB, config.Memory{Alignment: 256, MinAddress: 8 * gb}, event.ZeroBased, 8, false},
		{"uncompressed", 128 * MB, config.Memory{WideReferences: true}, event.Wide, 0, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Parallel, config.CMS, config.G1), func(t *testing.T, cfg tenure.Config) {
				cfg.InitialHeap, cfg.MaxHeap, cfg.Memory, cfg.ExplicitConcurrent = 16*MB, c.size, c.memory, true
				cfg.Memory.HugePages = new(false)
				h := heaptest.Open(t, cfg)
				p := h.Placement()
				Equal(t, "mode", p.Mode, c.mode)
				Equal(t, "shift", p.Shift, c.shift)
				Equal(t, "has a base", p.Base != 0, c.mode == event.Based)
				Equal(t, "protected", p.Protected != 0, c.protected)
				Equal(t, "the first event", heaptest.Events[event.Init](h)[0], p)
				Equal(t, "at or above the least address", tenure.Bytes(p.Address) >= h.Config().Memory.MinAddress, true)
				if c.protected {
					defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
					WantPanic(t, "a write at the base", "invalid memory address", func() { *mem.At[byte](mem.Addr(p.Base)) = 1 })
				}
				h.Run(func(m *tenure.Mutator) { checkEncoding(t, m) })
			})
		})
	}
}

func checkEncoding(t *testing.T, m *tenure.Mutator) {
	t.Helper()
	p, alignment := m.Heap().Placement(), uintptr(m.Heap().Config().Memory.Alignment)
	c := NewChain(m).Grow(m, 100*KB)
	for _, collect := range []func(){func() {}, m.CollectYoung, func() { m.Walk(true, func(tenure.ObjectInfo) bool { return false }) }, m.Collect} {
		collect()
		c.Check(t, m)
		slot := &c.Head.Get().Next
		header := Address(slot.Get(m)) - 8
		Equal(t, "misalignment", header%alignment, 0)
		Equal(t, "inside the heap", header-p.Address < uintptr(p.Size), true)
		Equal(t, "decoded by the report", p.Base+*(*uintptr)(unsafe.Pointer(slot))<<p.Shift, header)
	}
}

func reservationOf(h *heaptest.Heap) mem.Range { return heaptest.CoreOf(h.Heap).Reservation.Range }

// mappings returns the parts of r that are mapped alike, with their permissions.
func mappings(r mem.Range) map[mem.Range]string {
	parts := map[mem.Range]string{}
	for line := range strings.Lines(string(Must(os.ReadFile("/proc/self/maps")))) {
		var mapping mem.Range
		var access string
		Must(fmt.Sscanf(line, "%x-%x %s", &mapping.Start, &mapping.End, &access))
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
		cfg.InitialHeap, cfg.MaxHeap = 2*MB, config.SmallHeap
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) { tenure.NewGlobal(m, NewVertex(m, 1)) })
		Between(t, "resident pages", resident(h)/mem.PageSize, 1, 12)
		Equal(t, "huge pages", h.Placement().HugePages, false)
		h.Run(func(m *tenure.Mutator) {
			NewChain(m).Grow(m, 8*MB).Drop()
			for range 5 {
				m.Collect()
			}
		})
		Equal(t, "mappings after growing and shrinking", len(mappings(reservationOf(h))), 1)
	})
}

func TestPreTouch(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.G1), func(t *testing.T, cfg tenure.Config) {
		cfg.InitialHeap, cfg.MaxHeap, cfg.Memory.PreTouch = 4*MB, 16*MB, true
		Between(t, "resident", resident(heaptest.Open(t, cfg)), 4*MB, 5*MB)
	})
}

func TestShrinkingGivesMemoryBack(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.CMS, config.G1), func(t *testing.T, cfg tenure.Config) {
		cfg.MinHeap, cfg.InitialHeap, cfg.MaxHeap = 4*MB, 4*MB, 128*MB
		cfg.Memory.HugePages = new(false)
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			c := NewChain(m).Grow(m, 24*MB)
			Between(t, "resident when full", resident(h), 24*MB, 128*MB)
			c.Drop()
			for range 5 {
				m.Collect()
			}
		})
		Eventually(t, "the memory to go back", func() bool { return resident(h) < 6*MB })
	})
}

func TestIdleG1HeapGivesMemoryBack(t *testing.T) {
	for _, full := range []bool{false, true} {
		t.Run(fmt.Sprintf("full=%v", full), func(t *testing.T) {
			cfg := tenure.Config{Collector: config.G1, MinHeap: 4 * MB, InitialHeap: 4 * MB, MaxHeap: 64 * MB, G1: config.G1Tuning{PeriodicFull: full}}
			h := heaptest.Open(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				// What stays is scattered through what dies.
				stays, dies := NewChain(m), NewChain(m)
				for range 500 {
					stays.Grow(m, KB)
					dies.Grow(m, 63*KB)
				}
				dies.Drop()
				CollectWhenIdle(t, h, time.Millisecond)
				m.Blocking(func() { Eventually(t, "the memory to go back", func() bool { return resident(h) < 12*MB }) })
				stays.Check(t, m)
			})
			Equal(t, "periodic full collections", CountSteps(h, func(s event.Step) bool { return s.Kind == event.Full && s.Cause == event.G1Periodic }) > 0, full)
		})
	}
}

func TestIdleHeapHasNoGoroutine(t *testing.T) {
	heaptest.Each(t, heaptest.Combinations(), func(t *testing.T, cfg tenure.Config) {
		cfg.ExplicitConcurrent = true
		before := runtime.NumGoroutine()
		heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
			tenure.AddCleanup(m, NewVertex(m, 0), func() {})
			NewChain(m).Grow(m, 3*MB)
			m.Collect()
		})
		Eventually(t, "the heap's goroutines to end", func() bool { return runtime.NumGoroutine() <= before })
	})
}
