package tenure_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func tune(h *heaptest.Heap, change func(*tenure.Config)) error {
	return h.Tune(func(cfg *tenure.Config) error { change(cfg); return nil })
}

func TestTunedRatiosResizeTheHeap(t *testing.T) {
	for _, collector := range []config.Collector{config.Serial, config.Parallel, config.CMS, config.G1} {
		h := heaptest.OpenUnverified(t, tenure.Config{Collector: collector, MaxHeap: 96 * MB, InitialHeap: 8 * MB, MinHeap: 8 * MB})
		h.Run(func(m *tenure.Mutator) {
			NewChain(m).GrowOld(m, 4*MB)
			capacityWith := func(least, most int) tenure.Bytes {
				WantError(t, tune(h, func(c *tenure.Config) { c.Sizing.MinFreePercent, c.Sizing.MaxFreePercent = &least, &most }), nil)
				for range 5 { // shrinking takes steps
					m.Collect()
				}
				return h.Usage().Old.Capacity
			}
			Between(t, collector.String()+" with 90% free", capacityWith(90, 95), 30*MB, 96*MB)
			Between(t, collector.String()+" with 20% free", capacityWith(10, 20), 4*MB, 12*MB)
		})
	}
}

func TestTunedLoadReachesThePeriodicCheck(t *testing.T) {
	h := heaptest.OpenUnverified(t, FixedG1(8*MB))
	WantError(t, tune(h, func(c *tenure.Config) { c.G1.PeriodicInterval, c.G1.PeriodicMaxLoad = time.Millisecond, 1234 }), nil)
	Eventually(t, "a check against that load", func() bool {
		return slices.ContainsFunc(heaptest.Events[event.Periodic](h), func(e event.Periodic) bool { return e.MaxLoad == 1234 })
	})
}

func TestTunedWaitStartsACycle(t *testing.T) {
	cfg := Fixed(tenure.Config{Collector: config.CMS}, 16*MB)
	cfg.CMS.Wait, cfg.CMS.InitiatingPercent, cfg.Generations.PretenureSize = new(time.Hour), new(1), KB
	h := heaptest.OpenUnverified(t, cfg)
	WantError(t, tune(h, func(c *tenure.Config) { *c.CMS.Wait = 0 }), nil)
	h.Run(func(m *tenure.Mutator) {
		tenure.NewArray[byte](m, 1<<20)
		tenure.NewArray[byte](m, 1<<20)
	})
	Eventually(t, "a cycle", func() bool { return len(h.Steps(event.InitialMark)) > 0 })
}

func TestRefusedTuningChangesNothing(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 8 * MB})
	for name, change := range map[string]func(*tenure.Config) error{
		"a fixed setting": func(c *tenure.Config) error { *c.Sizing.MinFreePercent, c.MaxHeap = 1, 16*MB; return nil },
		"out of order":    func(c *tenure.Config) error { *c.Sizing.MinFreePercent = 99; return nil },
		"out of range":    func(c *tenure.Config) error { *c.Sizing.MinFreePercent = -1; return nil },
		"an error":        func(c *tenure.Config) error { *c.Sizing.MinFreePercent = 1; return errors.New("no") },
	} {
		if err := h.Tune(change); err == nil || *h.Config().Sizing.MinFreePercent != 40 || h.Config().MaxHeap != 8*MB {
			t.Errorf("%s: got %v and %+v", name, err, h.Config())
		}
	}
}

func TestOutOfMemoryHookSeesTheFullHeap(t *testing.T) {
	for _, collector := range []config.Collector{config.Serial, config.Parallel, config.CMS, config.G1} {
		h := heaptest.OpenUnverified(t, tenure.Config{Collector: collector, MaxHeap: 4 * MB})
		var live []tenure.Bytes
		cancel := h.OnOutOfMemory(func(err error) {
			WantError(t, err, tenure.ErrOutOfMemory)
			WantError(t, Do(h, func(m *tenure.Mutator) { m.Collect() }), nil)
			live = append(live, h.Usage().Used)
		})
		h.Run(func(m *tenure.Mutator) {
			WantError(t, Try(m, func() { NewChain(m).Grow(m, 8*MB) }), tenure.ErrOutOfMemory)
			Equal(t, "calls before Try returned", len(live), 1)
		})
		Between(t, "live bytes in the hook", live[0], 2*MB, 4*MB)

		WantOutOfMemory(t, Do(h, func(m *tenure.Mutator) {
			for {
				tenure.Keep[Vertex](m, nil)
			}
		}), HeapSpace)
		Equal(t, "calls after too many handles", len(live), 2)
		cancel()
		WantOutOfMemory(t, Do(h, func(m *tenure.Mutator) { tenure.NewArray[byte](m, 8<<20) }), HeapSpace)
		Equal(t, "calls after cancel", len(live), 2)
	}
}
