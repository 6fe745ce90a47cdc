package tenure_test

import (
	"context"
	"errors"
	"io"
	"math"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// endless are scripts that would never end by themselves.
var endless = map[string]func(*tenure.Mutator){
	"poll":                    (*tenure.Mutator).Poll,
	"allocate":                func(m *tenure.Mutator) { NewVertex(m, 0) },
	"large arrays":            func(m *tenure.Mutator) { tenure.NewArray[byte](m, 3<<20) },
	"reserve":                 func(m *tenure.Mutator) { m.Reserve(32); NewVertex(m, 0) },
	"block":                   func(m *tenure.Mutator) { m.Blocking(func() {}) },
	"collect":                 (*tenure.Mutator).CollectYoung,
	"catch":                   func(m *tenure.Mutator) { _ = Try(m, func() { NewVertex(m, 0) }) },
	"catch a 1 GB request":    func(m *tenure.Mutator) { _ = Try(m, func() { overflow(m) }) },
	"catch an overlong array": func(m *tenure.Mutator) { _ = Try(m, func() { tenure.NewArray[byte](m, 1<<40) }) },
	"recover in Try":          func(m *tenure.Mutator) { _ = Try(m, func() { PanicOf(m.Poll) }) },
}

func TestInterruptEndsAnyLoop(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	for name, script := range endless {
		t.Run(name, func(t *testing.T) {
			rounds := 0
			WantError(t, Do(h, func(m *tenure.Mutator) {
				script(m)
				done := make(chan struct{})
				go func(interrupt func(error)) { interrupt(io.EOF); close(done) }(m.Interrupter())
				<-done
				for ; rounds < 10_000; rounds++ {
					script(m)
				}
			}), io.EOF)
			Between(t, "rounds after the interrupt", rounds, 0, 1024) // what is left of 16 KB that are cleared
		})
	}
	stillWorks(t, h)
}

func TestInterruptStaysRaisedUntilDoReturns(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	var late func(error)
	WantError(t, h.Do(func(m *tenure.Mutator) error {
		late = m.Interrupter()
		late(nil)
		late(io.EOF) // the first one counts
		for _, safepoint := range []func(){m.Poll, func() { NewVertex(m, 0) }, func() { m.Reserve(8) }, m.Collect, m.Poll} {
			err, _ := PanicOf(safepoint).(error)
			WantError(t, err, tenure.ErrInterrupted)
		}
		return io.ErrNoProgress
	}), tenure.ErrInterrupted)

	h.Run(func(m *tenure.Mutator) {
		late(io.EOF)
		m.Interrupter()
		m.Poll()
		Litter(m, MB)
	})
}

func TestDoContext(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	ctx, cancel := context.WithCancelCause(t.Context())
	WantError(t, h.DoContext(ctx, func(m *tenure.Mutator) error { Litter(m, 8*MB); return nil }), nil)
	WantError(t, h.DoContext(ctx, func(m *tenure.Mutator) error {
		for cancel(io.EOF); ; {
			_ = Try(m, m.Poll)
		}
	}), io.EOF)
	WantError(t, h.DoContext(ctx, func(*tenure.Mutator) error { return errors.New("it ran") }), io.EOF)
	stillWorks(t, h)
}

func TestBudgetIsExact(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		for _, budget := range []tenure.Bytes{31, 32, 1000, 100 * KB, 5 * MB} {
			nodes := 0
			WantError(t, Do(h, func(m *tenure.Mutator) {
				NewVertex(m, 0)
				for m.SetBudget(budget); nodes < 1<<20; nodes++ {
					_ = Try(m, func() { NewVertex(m, 0) })
				}
			}), tenure.ErrBudget)
			Equal(t, "nodes within the budget", nodes, int(budget/32))
		}
		h.Run(func(m *tenure.Mutator) { Litter(m, 6*MB) })
	})
}

func TestBudgetAtItsExtremes(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	WantError(t, Do(h, func(m *tenure.Mutator) { m.SetBudget(0); NewVertex(m, 0) }), tenure.ErrBudget)
	WantError(t, Do(h, func(m *tenure.Mutator) { NewVertex(m, 0); m.SetBudget(math.MaxUint64); Litter(m, MB) }), nil)
}

func TestBudgetCoversEveryKindOfMemory(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	for name, spend := range map[string]func(*tenure.Mutator){
		"array":     func(m *tenure.Mutator) { tenure.NewArray[byte](m, int(40*KB)) },
		"reserved":  func(m *tenure.Mutator) { m.Reserve(40 * KB); Litter(m, 40*KB) },
		"permanent": func(m *tenure.Mutator) { m.AllocatePermanent(40*KB, nil) },
		"external":  func(m *tenure.Mutator) { tenure.NewExternal(m, 40*KB) },
	} {
		t.Run(name, func(t *testing.T) {
			var allocated tenure.Bytes
			WantError(t, Do(h, func(m *tenure.Mutator) {
				m.SetBudget(81 * KB)
				spend(m)
				spend(m)
				allocated = m.Allocated()
				Litter(m, 2*KB)
			}), tenure.ErrBudget)
			Between(t, "allocated", allocated, 80*KB, 81*KB)
		})
	}
}

func TestAllocatedCountsEachDoAlone(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		for range 2 {
			h.Run(func(m *tenure.Mutator) {
				Equal(t, "at the start", m.Allocated(), 0)
				Litter(m, 5*MB)
				m.Collect()
				size := m.SizeOf(tenure.RefOf(tenure.NewArray[byte](m, 3_000_000)))
				NewVertex(m, 0)
				Equal(t, "at the end", m.Allocated(), 5*MB+size+32)
			})
		}
	})
}
