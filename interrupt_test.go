package tenure_test

import (
	"context"
	"errors"
	"io"
	"math"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

// endless are scripts that would never end by themselves.
var endless = map[string]func(*tenure.Mutator){
	"poll":                    (*tenure.Mutator).Poll,
	"allocate":                func(m *tenure.Mutator) { newNode(m, 0) },
	"large arrays":            func(m *tenure.Mutator) { tenure.NewArray[byte](m, 3<<20) },
	"reserve":                 func(m *tenure.Mutator) { m.Reserve(32); newNode(m, 0) },
	"block":                   func(m *tenure.Mutator) { m.Blocking(func() {}) },
	"collect":                 (*tenure.Mutator).CollectYoung,
	"catch":                   func(m *tenure.Mutator) { _ = try(m, func() { newNode(m, 0) }) },
	"catch a 1 GB request":    func(m *tenure.Mutator) { _ = try(m, func() { overflow(m) }) },
	"catch an overlong array": func(m *tenure.Mutator) { _ = try(m, func() { tenure.NewArray[byte](m, 1<<40) }) },
	"recover in Try":          func(m *tenure.Mutator) { _ = try(m, func() { panicOf(m.Poll) }) },
}

func TestInterruptEndsAnyLoop(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	for name, script := range endless {
		t.Run(name, func(t *testing.T) {
			rounds := 0
			wantError(t, do(h, func(m *tenure.Mutator) {
				script(m)
				done := make(chan struct{})
				go func(interrupt func(error)) { interrupt(io.EOF); close(done) }(m.Interrupter())
				<-done
				for ; rounds < 10_000; rounds++ {
					script(m)
				}
			}), io.EOF)
			between(t, "rounds after the interrupt", rounds, 0, 1024) // what is left of 16 KB that are cleared
		})
	}
	stillWorks(t, h)
}

func TestInterruptStaysRaisedUntilDoReturns(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	var late func(error)
	wantError(t, h.Do(func(m *tenure.Mutator) error {
		late = m.Interrupter()
		late(nil)
		late(io.EOF) // the first one counts
		for _, safepoint := range []func(){m.Poll, func() { newNode(m, 0) }, func() { m.Reserve(8) }, m.Collect, m.Poll} {
			err, _ := panicOf(safepoint).(error)
			wantError(t, err, tenure.ErrInterrupted)
		}
		return io.ErrNoProgress
	}), tenure.ErrInterrupted)

	h.Run(func(m *tenure.Mutator) {
		late(io.EOF)
		m.Interrupter()
		m.Poll()
		litter(m, mb)
	})
}

func TestDoContext(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	ctx, cancel := context.WithCancelCause(t.Context())
	wantError(t, h.DoContext(ctx, func(m *tenure.Mutator) error { litter(m, 8*mb); return nil }), nil)
	wantError(t, h.DoContext(ctx, func(m *tenure.Mutator) error {
		for cancel(io.EOF); ; {
			_ = try(m, m.Poll)
		}
	}), io.EOF)
	wantError(t, h.DoContext(ctx, func(*tenure.Mutator) error { return errors.New("it ran") }), io.EOF)
	stillWorks(t, h)
}

func TestBudgetIsExact(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		for _, budget := range []tenure.Bytes{31, 32, 1000, 100 * kb, 5 * mb} {
			nodes := 0
			wantError(t, do(h, func(m *tenure.Mutator) {
				newNode(m, 0)
				for m.SetBudget(budget); nodes < 1<<20; nodes++ {
					_ = try(m, func() { newNode(m, 0) })
				}
			}), tenure.ErrBudget)
			equal(t, "nodes within the budget", nodes, int(budget/32))
		}
		h.Run(func(m *tenure.Mutator) { litter(m, 6*mb) })
	})
}

func TestBudgetAtItsExtremes(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	wantError(t, do(h, func(m *tenure.Mutator) { m.SetBudget(0); newNode(m, 0) }), tenure.ErrBudget)
	wantError(t, do(h, func(m *tenure.Mutator) { newNode(m, 0); m.SetBudget(math.MaxUint64); litter(m, mb) }), nil)
}

func TestBudgetCoversEveryKindOfMemory(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	for name, spend := range map[string]func(*tenure.Mutator){
		"array":     func(m *tenure.Mutator) { tenure.NewArray[byte](m, int(40*kb)) },
		"reserved":  func(m *tenure.Mutator) { m.Reserve(40 * kb); litter(m, 40*kb) },
		"permanent": func(m *tenure.Mutator) { m.AllocatePermanent(40*kb, nil) },
		"external":  func(m *tenure.Mutator) { tenure.NewExternal(m, 40*kb) },
	} {
		t.Run(name, func(t *testing.T) {
			var allocated tenure.Bytes
			wantError(t, do(h, func(m *tenure.Mutator) {
				m.SetBudget(81 * kb)
				spend(m)
				spend(m)
				allocated = m.Allocated()
				litter(m, 2*kb)
			}), tenure.ErrBudget)
			between(t, "allocated", allocated, 80*kb, 81*kb)
		})
	}
}

func TestAllocatedCountsEachDoAlone(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		for range 2 {
			h.Run(func(m *tenure.Mutator) {
				equal(t, "at the start", m.Allocated(), 0)
				litter(m, 5*mb)
				m.Collect()
				size := m.SizeOf(tenure.RefOf(tenure.NewArray[byte](m, 3_000_000)))
				newNode(m, 0)
				equal(t, "at the end", m.Allocated(), 5*mb+size+32)
			})
		}
	})
}
