package numa

import (
	"sync/atomic"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/internal/test/model"
)

const mb = config.MB

// pretend gives the test a machine of three nodes, on which threads run where current says.
func pretend(t *testing.T, current func() int) {
	t.Helper()
	before := mem.FindNodes
	mem.FindNodes = func() *mem.Nodes { return &mem.Nodes{IDs: []int{0, 2, 5}, Pretended: current} }
	t.Cleanup(func() { mem.FindNodes = before })
}

func eachCollector(t *testing.T, f func(t *testing.T, cfg config.Config)) {
	t.Helper()
	for _, collector := range []config.Collector{config.Parallel, config.G1} {
		t.Run(collector.String(), func(t *testing.T) {
			f(t, config.Config{Collector: collector, Workers: new(2), Memory: config.Memory{NUMA: true}})
		})
	}
}

func TestRandomProgramsOnThreadsThatKeepMoving(t *testing.T) {
	var turn atomic.Int64
	pretend(t, func() int { return int(turn.Add(1) / 3 % 3) })
	eachCollector(t, func(t *testing.T, cfg config.Config) {
		for seed := range uint64(2) {
			model.Together(t, model.Vary(cfg, seed), seed, model.Crowd{Residents: 2, Visitors: 3, Bursts: 30, Scarce: seed%2 == 0})
		}
	})
}

func TestOneNodesThreadCanFillTheHeap(t *testing.T) {
	pretend(t, func() int { return 1 })
	eachCollector(t, func(t *testing.T, cfg config.Config) {
		held := func(numa bool) (size tenure.Bytes, collections int) {
			cfg.MaxHeap, cfg.InitialHeap, cfg.Memory.NUMA = 32*mb, 32*mb, numa
			cfg.Generations.InitialYoung, cfg.Generations.MaxYoung = 12*mb, 12*mb
			h := heaptest.OpenUnverified(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				fixture.Litter(m, 100*mb)
				collections = h.Totals().Young.Count
				chain := fixture.NewChain(m)
				if chain.Exhaust(m) == nil {
					t.Error("the heap never filled up")
				}
				chain.Check(t, m)
				size = chain.Size()
			})
			return size, collections
		}
		plainSize, plainCount := held(false)
		if size, count := held(true); size < plainSize-mb || count > plainCount+plainCount/4 {
			t.Errorf("%d KB fit, and garbage took %d collections; without NUMA, %d KB and %d", size>>10, count, plainSize>>10, plainCount)
		}
	})
}

func TestUsageLeavesOutOtherNodesShares(t *testing.T) {
	pretend(t, func() int { return 2 })
	eachCollector(t, func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap, cfg.InitialHeap, cfg.Generations.InitialYoung, cfg.TLAB.Off = 64*mb, 64*mb, 24*mb, true
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			chain := fixture.NewChain(m).Grow(m, 4*mb)
			if home := gc.CoreOf(h.Heap).Homes.Of(mem.AddrOf(chain.Head.Get())); home != 2 {
				t.Errorf("the newest object is on node %d", home)
			}
			m.CollectYoung()
		})
		s := h.Steps()[0]
		if used, nodes := s.Before.Eden.Used, s.Nodes; used < 4*mb || used > 4*mb+mb/8 || nodes[0] != (event.Node{}) || nodes[2].ID != 5 || nodes[2].Local < 4000 || nodes[2].Local != nodes[2].Requests {
			t.Errorf("%d KB in eden, %+v", used>>10, nodes)
		}
	})
}
