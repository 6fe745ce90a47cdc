package tenure_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

func tune(h *heaptest.Heap, change func(*tenure.Config)) error {
	return h.Tune(func(cfg *tenure.Config) error { change(cfg); return nil })
}

func TestTunedRatiosResizeTheHeap(t *testing.T) {
	for _, collector := range []config.Collector{config.Serial, config.Parallel, config.CMS, config.G1} {
		h := heaptest.OpenUnverified(t, tenure.Config{Collector: collector, MaxHeap: 96 * mb, InitialHeap: 8 * mb, MinHeap: 8 * mb})
		h.Run(func(m *tenure.Mutator) {
			newChain(m).growOld(m, 4*mb)
			capacityWith := func(least, most int) tenure.Bytes {
				wantError(t, tune(h, func(c *tenure.Config) { c.Sizing.MinFreePercent, c.Sizing.MaxFreePercent = &least, &most }), nil)
				for range 5 { // shrinking takes steps
					m.Collect()
				}
				return h.Usage().Old.Capacity
			}
			between(t, collector.String()+" with 90% free", capacityWith(90, 95), 30*mb, 96*mb)
			between(t, collector.String()+" with 20% free", capacityWith(10, 20), 4*mb, 12*mb)
		})
	}
}

func TestTunedLoadReachesThePeriodicCheck(t *testing.T) {
	h := heaptest.OpenUnverified(t, g1(8*mb))
	wantError(t, tune(h, func(c *tenure.Config) { c.G1.PeriodicInterval, c.G1.PeriodicMaxLoad = time.Millisecond, 1234 }), nil)
	eventually(t, "a check against that load", func() bool {
		return slices.ContainsFunc(heaptest.Events[event.Periodic](h), func(e event.Periodic) bool { return e.MaxLoad == 1234 })
	})
}

func TestTunedWaitStartsACycle(t *testing.T) {
	cfg := fixed(tenure.Config{Collector: config.CMS}, 16*mb)
	cfg.CMS.Wait, cfg.CMS.InitiatingPercent, cfg.Generations.PretenureSize = new(time.Hour), new(1), kb
	h := heaptest.OpenUnverified(t, cfg)
	wantError(t, tune(h, func(c *tenure.Config) { *c.CMS.Wait = 0 }), nil)
	h.Run(func(m *tenure.Mutator) {
		tenure.NewArray[byte](m, 1<<20)
		tenure.NewArray[byte](m, 1<<20)
	})
	eventually(t, "a cycle", func() bool { return len(h.Steps(event.InitialMark)) > 0 })
}

func TestRefusedTuningChangesNothing(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 8 * mb})
	for name, change := range map[string]func(*tenure.Config) error{
		"a fixed setting": func(c *tenure.Config) error { *c.Sizing.MinFreePercent, c.MaxHeap = 1, 16*mb; return nil },
		"out of order":    func(c *tenure.Config) error { *c.Sizing.MinFreePercent = 99; return nil },
		"out of range":    func(c *tenure.Config) error { *c.Sizing.MinFreePercent = -1; return nil },
		"an error":        func(c *tenure.Config) error { *c.Sizing.MinFreePercent = 1; return errors.New("no") },
	} {
		if err := h.Tune(change); err == nil || *h.Config().Sizing.MinFreePercent != 40 || h.Config().MaxHeap != 8*mb {
			t.Errorf("%s: got %v and %+v", name, err, h.Config())
		}
	}
}

func TestOutOfMemoryHookSeesTheFullHeap(t *testing.T) {
	for _, collector := range []config.Collector{config.Serial, config.Parallel, config.CMS, config.G1} {
		h := heaptest.OpenUnverified(t, tenure.Config{Collector: collector, MaxHeap: 4 * mb})
		var live []tenure.Bytes
		cancel := h.OnOutOfMemory(func(err error) {
			wantError(t, err, tenure.ErrOutOfMemory)
			wantError(t, do(h, func(m *tenure.Mutator) { m.Collect() }), nil)
			live = append(live, h.Usage().Used)
		})
		h.Run(func(m *tenure.Mutator) {
			wantError(t, try(m, func() { newChain(m).grow(m, 8*mb) }), tenure.ErrOutOfMemory)
			equal(t, "calls before Try returned", len(live), 1)
		})
		between(t, "live bytes in the hook", live[0], 2*mb, 4*mb)

		wantOutOfMemory(t, do(h, func(m *tenure.Mutator) {
			for {
				tenure.Keep[node](m, nil)
			}
		}), heapSpace)
		equal(t, "calls after too many handles", len(live), 2)
		cancel()
		wantOutOfMemory(t, do(h, func(m *tenure.Mutator) { tenure.NewArray[byte](m, 8<<20) }), heapSpace)
		equal(t, "calls after cancel", len(live), 2)
	}
}
