package gen_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestObjectIsPromotedAtTheThreshold(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		for _, threshold := range []int{0, 1, 3, 15, 16} {
			cfg.Generations.MaxTenuringThreshold, cfg.Generations.InitialTenuringThreshold = &threshold, &threshold
			cfg.Sizing.Adaptive = new(false)
			h := heaptest.Open(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				tenure.Keep(m, NewVertex(m, 1))
				survived := 0
				for Age(m); h.Usage().Old.Used == 0 && survived < 20; Age(m) {
					survived++
					Equal(t, "bytes of its age", LastStep(t, h).Tenuring.Ages[min(survived, 15)]%KB, 32)
				}
				Equal(t, "collections survived young", survived, map[bool]int{false: threshold, true: 20}[threshold == 16])
			})
		}
	})
}

func TestCrowdedSurvivorsLowerTheThreshold(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.ParNew, config.CMS), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, Fixed(cfg, 16*MB))
		survivor := h.Usage().To.Capacity
		thresholds := ""
		h.Run(func(m *tenure.Mutator) {
			for _, size := range []tenure.Bytes{survivor / 3, survivor / 3, 0} {
				NewChain(m).Grow(m, size)
				m.CollectYoung()
				tenuring := LastStep(t, h).Tenuring
				Equal(t, "desired size", tenuring.Desired, survivor/2)
				thresholds += fmt.Sprint(tenuring.Threshold, " ")
			}
		})
		most := *h.Config().Generations.MaxTenuringThreshold
		Equal(t, "thresholds", thresholds, fmt.Sprintf("%d 2 %d ", most, most))
		Between(t, "promoted", h.Usage().Old.Used, survivor/3-KB, survivor/3+64*KB)
	})
}

func TestPretenuring(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.Generations.PretenureSize = 512
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			AllocateBytes(m, 512)
			AllocateBytes(m, 520)
			Litter(m, KB)
		})
		want := 520 + KB
		if cfg.Collector.IsParallel() || cfg.Collector == config.G1 {
			want = 0
		}
		Equal(t, "old bytes", h.Usage().Old.Used, want)
	})
}

func TestOldGrowsAndShrinksByTheFreeRatios(t *testing.T) {
	heaptest.Each(t, Generational(heaptest.Collectors()), func(t *testing.T, cfg tenure.Config) {
		cfg.MinHeap, cfg.InitialHeap, cfg.MaxHeap, cfg.Sizing.Adaptive = 2*MB, 2*MB, 32*MB, new(false)
		h := heaptest.Open(t, cfg)
		grain := cfg.Collector.Grain()
		h.Run(func(m *tenure.Mutator) {
			NewChain(m).Grow(m, 1200*KB)
			more := NewChain(m).Grow(m, 4800*KB)
			m.Collect()
			grown := h.Usage().Old.Capacity
			Between(t, "capacity with 40% to 70% free", grown, 10000*KB-h.Config().Sizing.MinDelta, 20000*KB)

			more.Drop()
			m.Collect()
			if !cfg.Collector.IsParallel() { // which shrinks at once
				Equal(t, "capacity after one collection in a lull", h.Usage().Old.Capacity, grown)
				for range 3 {
					m.Collect()
				}
			}
			Between(t, "capacity with 70% free", h.Usage().Old.Capacity, 4000*KB, 4000*KB+grain)
		})
	})
}

func TestHeapDoesNotShrinkBelowItsMinimum(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.MinHeap, cfg.InitialHeap, cfg.MaxHeap, cfg.Sizing.Adaptive = 8*MB, 16*MB, 32*MB, new(false)
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for range 6 {
				m.Collect()
			}
		})
		u := h.Usage()
		Between(t, "capacity", u.Capacity+u.To.Capacity, 8*MB, 9*MB)
	})
}

func TestAdaptiveSizingFollowsItsGoals(t *testing.T) {
	var setups []heaptest.Setup
	for _, c := range []config.Collector{config.Parallel, config.CMS} {
		setups = append(setups, heaptest.Setup{Name: c.String(), Config: tenure.Config{Collector: c, InitialHeap: 12 * MB, MaxHeap: 32 * MB}})
	}
	heaptest.Each(t, setups, func(t *testing.T, cfg tenure.Config) {
		// No machine meets these goals, so the outcome does not depend on its speed.
		growth := func(sizing config.Sizing) float64 {
			cfg.Sizing = sizing
			h := heaptest.OpenUnverified(t, cfg)
			before := h.Usage().Eden.Capacity
			h.Run(func(m *tenure.Mutator) { Litter(m, 30*MB) })
			return float64(h.Usage().Eden.Capacity) / float64(before)
		}
		Equal(t, "eden grows for throughput", growth(config.Sizing{Adaptive: new(true), TimeRatio: new(1 << 30)}) > 2, true)
		Equal(t, "the pause goal comes first", growth(config.Sizing{Adaptive: new(true), TimeRatio: new(1 << 30), PauseGoal: time.Microsecond}) < 0.5, true)
		Equal(t, "eden without the policy", growth(config.Sizing{Adaptive: new(false), TimeRatio: new(1 << 30)}), 1)
	})
}

func TestStressPoisonsWhatObjectsLeave(t *testing.T) {
	const poison = 0xBAADBABE_BAADBABE
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		for cause, checks := range map[event.Cause]config.Checks{event.ScavengeALot: {YoungEvery: 3}, event.FullGCALot: {FullEvery: 3}} {
			cfg.Checks = checks
			h := heaptest.Open(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				NewVertex(m, 0)
				stale := NewVertex(m, 7)
				kept := tenure.Keep(m, stale)
				m.Poll()
				Equal(t, "through a stale pointer", uint64(stale.Key), poison) //tenure:ignore the mistake to be shown
				Equal(t, "through the handle", kept.Get().Key, 7)
				NewChain(m).Grow(m, 30*KB).Check(t, m)
			})
			Equal(t, string(cause), CountSteps(h, CausedBy(cause)), 11)
		}
	})
}
