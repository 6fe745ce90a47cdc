package tenure_test

import (
	"context"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A tracing is one of the ways in which references come to be processed. prepare
// puts objects where collect will look, while they are still held.
type tracing struct {
	name             string
	prepare, collect func(*tenure.Mutator)
}

func eachTracing(t *testing.T, setups []heaptest.Setup, f func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator, by tracing)) {
	t.Helper()
	heaptest.Each(t, setups, func(t *testing.T, cfg tenure.Config) {
		tracings := []tracing{{"young", func(*tenure.Mutator) {}, Age}, {"full", func(*tenure.Mutator) {}, (*tenure.Mutator).Collect}}
		if cfg.Collector.IsCMS() || cfg.Collector == config.G1 {
			tracings = append(tracings, tracing{"concurrent", (*tenure.Mutator).Collect, heaptest.CollectConcurrently})
		}
		for _, by := range tracings {
			t.Run(by.name, func(t *testing.T) {
				h := heaptest.Open(t, cfg)
				h.Run(func(m *tenure.Mutator) { f(t, h, m, by) })
			})
		}
	})
}

func drain(m *tenure.Mutator, queue tenure.Handle[tenure.Queue]) (count int) {
	for queue.Get().Poll(m) != nil {
		count++
	}
	return count
}

func TestReferencesAreProcessedInJavasOrder(t *testing.T) {
	eachTracing(t, Ageing(heaptest.All()), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator, by tracing) {
		queue, obj := tenure.Keep(m, tenure.NewQueue(m)), tenure.Keep(m, NewVertex(m, 1))
		child := NewVertex(m, 2)
		obj.Get().Next.Set(m, child)
		refer := func(strength tenure.Strength) tenure.Handle[tenure.Reference[Vertex]] {
			return tenure.Keep(m, tenure.NewReference(m, strength, obj.Get(), queue.Get()))
		}
		soft, weak, final, phantom := refer(tenure.Soft), refer(tenure.Weak), refer(tenure.Final), refer(tenure.Phantom)
		global := tenure.NewWeakGlobal(m, obj.Get())
		tenure.NewReference(m, tenure.Weak, obj.Get(), queue.Get()) // dies first, and so is never enqueued
		Equal(t, "a phantom's referent", phantom.Get().Get(m), nil)
		by.prepare(m)

		obj.Set(nil)
		by.collect(m)
		Equal(t, "enqueued while softly reachable", drain(m, queue), 0)
		Equal(t, "the weak referent", weak.Get().Get(m).Key, 1)

		soft.Get().Clear(m)
		by.collect(m)
		Equal(t, "enqueued when finalizable", drain(m, queue), 2)
		Equal(t, "the weak referent", weak.Get().Get(m), nil)
		Equal(t, "what the final referent holds", final.Get().Get(m).Next.Get(m).Key, 2)
		Equal(t, "the phantom's referent", phantom.Get().RefersTo(m, final.Get().Get(m)), true)
		by.collect(m)
		Equal(t, "enqueued a second time", drain(m, queue), 0)
		Equal(t, "the weak global", global.Get(m), final.Get().Get(m))

		final.Get().Clear(m)
		by.collect(m)
		Equal(t, "enqueued last", tenure.RefOf(queue.Get().Poll(m)), tenure.RefOf(phantom.Get()))
		Equal(t, "the phantom is cleared", phantom.Get().RefersTo(m, nil), true)
		Equal(t, "the weak global", global.Get(m), nil)

		var total event.References
		for _, s := range h.Steps() {
			r := s.References
			total = event.References{Soft: total.Soft + r.Soft, Weak: total.Weak + r.Weak, Final: total.Final + r.Final, Phantom: total.Phantom + r.Phantom}
		}
		Equal(t, "counts", total, event.References{Weak: 1, Final: 1, Phantom: 1})
	})
}

func TestSoftReferenceLastsWhileItIsRead(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.SoftLifetimePerMB, cfg.Generations.YoungBeforeFull = new(time.Duration(0)), new(false)
		heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
			read := tenure.Keep(m, tenure.NewReference(m, tenure.Soft, NewVertex(m, 1), nil))
			unread := tenure.Keep(m, tenure.NewReference(m, tenure.Soft, NewVertex(m, 2), nil))
			for range 2 {
				m.Blocking(func() { time.Sleep(2 * time.Millisecond) })
				m.Collect()
				Equal(t, "the one that is read", read.Get().Get(m) != nil, true)
			}
			Equal(t, "the other", unread.Get().Get(m), nil)
		})
	})
}

func TestEphemeronValueDoesNotKeepItsKey(t *testing.T) {
	eachTracing(t, Ageing(heaptest.All()), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator, by tracing) {
		queue, key := tenure.Keep(m, tenure.NewQueue(m)), tenure.Keep(m, NewVertex(m, 1))
		value := NewVertex(m, 2)
		value.Next.Set(m, key.Get())
		weakValue := tenure.NewWeakGlobal(m, value)
		e := tenure.Keep(m, tenure.NewEphemeron(m, key.Get(), tenure.ValueOf(value), queue.Get()))
		by.prepare(m)
		by.collect(m)
		Equal(t, "the key", e.Get().Get(m), key.Get())
		Equal(t, "the value", e.Get().Value(m), tenure.ValueOf(weakValue.Get(m)))
		Equal(t, "its key", weakValue.Get(m).Key, 2)

		key.Set(nil)
		by.collect(m)
		e.Get().SetValue(m, tenure.Int(1))
		Equal(t, "cleared", e.Get().Get(m) == nil && e.Get().Value(m).IsNil() && weakValue.Get(m) == nil, true)
		Equal(t, "enqueued", drain(m, queue), 1)
	})
}

// Taking a round of the whole list for each link would be some 10^10 steps.
func TestEphemeronChainTakesLinearTime(t *testing.T) {
	const n = 150_000
	if RaceDetector {
		t.Skip("too slow with the race detector")
	}
	for _, by := range []tracing{
		{"young", func(*tenure.Mutator) {}, (*tenure.Mutator).CollectYoung},
		{"concurrent", (*tenure.Mutator).Collect, heaptest.CollectConcurrently},
	} {
		t.Run(by.name, func(t *testing.T) {
			cfg := tenure.Config{Collector: config.CMS, Generations: config.Generations{InitialYoung: 24 * MB}}
			h := heaptest.OpenUnverified(t, Fixed(cfg, 64*MB))
			h.Run(func(m *tenure.Mutator) {
				table, key := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Ephemeron[Vertex]]](m, n)), tenure.Keep(m, NewVertex(m, 0))
				middle := tenure.Keep[Vertex](m, nil)
				order := rand.New(rand.NewPCG(1, 2)).Perm(n)
				for i, at := range order {
					if i == n/2 {
						middle.Set(key.Get())
					}
					before := NewVertex(m, int64(i+1))
					e := tenure.NewEphemeron(m, before, tenure.ValueOf(key.Get()), nil)
					table.Get().At(at).Set(m, e)
					key.Set(e.Get(m))
				}
				by.prepare(m)
				key.Set(nil)
				by.collect(m)
				for i, at := range order {
					if key := table.Get().At(at).Get(m).Get(m); (key != nil) != (i < n/2) || key != nil && key.Key != int64(i+1) {
						t.Fatalf("link %d has the key %v", i, key)
					}
				}
			})
		})
	}
}

func TestAwait(t *testing.T) {
	const takers, each = 3, 50
	h := heaptest.Open(t, tenure.Config{})
	var queue tenure.Global[tenure.Queue]
	h.Run(func(m *tenure.Mutator) { queue = tenure.NewGlobal(m, tenure.NewQueue(m)) })
	await := func(ctx context.Context) (data int64, err error) {
		err = h.Do(func(m *tenure.Mutator) error {
			r, err := tenure.Await(ctx, m, tenure.Keep(m, queue.Get(m)))
			if err == nil {
				data, _ = r.Data.Get().Int()
			}
			return err
		})
		return data, err
	}

	taken := make(chan int64, takers*each)
	var wg sync.WaitGroup
	for range takers {
		wg.Go(func() {
			for range each {
				data, err := await(t.Context())
				WantError(t, err, nil)
				taken <- data
			}
		})
	}
	h.Run(func(m *tenure.Mutator) {
		for i := range int64(takers * each) {
			referent := NewVertex(m, 0)
			tenure.Keep(m, tenure.NewReference(m, tenure.Phantom, referent, queue.Get(m))).Get().Data.Set(m, tenure.Int(i))
			if i%10 == 9 {
				m.Collect()
			}
		}
	})
	wg.Wait()
	close(taken)
	distinct := map[int64]bool{}
	for data := range taken {
		distinct[data] = true
	}
	Equal(t, "references taken", len(distinct), takers*each)

	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(io.EOF)
	_, err := await(ctx)
	WantError(t, err, io.EOF)
	h.Run(func(m *tenure.Mutator) {
		wg.Go(func() { WantError(t, h.Close(), nil) })
		_, err = tenure.Await(t.Context(), m, tenure.Keep(m, queue.Get(m)))
		WantError(t, err, tenure.ErrClosed)
	})
	wg.Wait()
}

func TestRootProviders(t *testing.T) {
	eachTracing(t, Ageing(heaptest.All()), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator, by tracing) {
		var strong, weak *Vertex
		remove := h.AddRoots("Interpreter stack", func(v tenure.RootVisitor) { tenure.VisitPointer(v, &strong) })
		defer h.AddWeakRoots("Intern table", func(v tenure.RootVisitor) { tenure.VisitPointer(v, &weak) })()
		strong = NewVertex(m, 1)
		weak = strong
		by.prepare(m)
		by.collect(m)
		Equal(t, "the weak root", weak, strong)
		Equal(t, "its key", strong.Key, 1)
		names := map[string]bool{}
		for _, step := range h.Steps() {
			for _, phase := range step.Phases {
				names[phase.Name] = true
			}
		}
		Equal(t, "both are timed by name", names["Interpreter stack"] && names["Intern table"], true)

		remove()
		by.collect(m)
		Equal(t, "the weak root once the other is gone", weak, nil)
	})
}
