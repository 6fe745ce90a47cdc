package tenure_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

func TestObjectIsPromotedAtTheThreshold(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		for _, threshold := range []int{0, 1, 3, 15, 16} {
			cfg.Generations.MaxTenuringThreshold, cfg.Generations.InitialTenuringThreshold = &threshold, &threshold
			cfg.Sizing.Adaptive = new(false)
			h := heaptest.Open(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				tenure.Keep(m, newNode(m, 1))
				survived := 0
				for age(m); h.Usage().Old.Used == 0 && survived < 20; age(m) {
					survived++
					equal(t, "bytes of its age", lastStep(t, h).Tenuring.Ages[min(survived, 15)]%kb, 32)
				}
				equal(t, "collections survived young", survived, map[bool]int{false: threshold, true: 20}[threshold == 16])
			})
		}
	})
}

func TestCrowdedSurvivorsLowerTheThreshold(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.ParNew, config.CMS), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, fixed(cfg, 16*mb))
		survivor := h.Usage().To.Capacity
		thresholds := ""
		h.Run(func(m *tenure.Mutator) {
			for _, size := range []tenure.Bytes{survivor / 3, survivor / 3, 0} {
				newChain(m).grow(m, size)
				m.CollectYoung()
				tenuring := lastStep(t, h).Tenuring
				equal(t, "desired size", tenuring.Desired, survivor/2)
				thresholds += fmt.Sprint(tenuring.Threshold, " ")
			}
		})
		most := *h.Config().Generations.MaxTenuringThreshold
		equal(t, "thresholds", thresholds, fmt.Sprintf("%d 2 %d ", most, most))
		between(t, "promoted", h.Usage().Old.Used, survivor/3-kb, survivor/3+64*kb)
	})
}

func TestPretenuring(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.Generations.PretenureSize = 512
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			allocateBytes(m, 512)
			allocateBytes(m, 520)
			litter(m, kb)
		})
		want := 520 + kb
		if cfg.Collector.IsParallel() || cfg.Collector == config.G1 {
			want = 0
		}
		equal(t, "old bytes", h.Usage().Old.Used, want)
	})
}

func TestOldGrowsAndShrinksByTheFreeRatios(t *testing.T) {
	heaptest.Each(t, generational(heaptest.Collectors()), func(t *testing.T, cfg tenure.Config) {
		cfg.MinHeap, cfg.InitialHeap, cfg.MaxHeap, cfg.Sizing.Adaptive = 2*mb, 2*mb, 32*mb, new(false)
		h := heaptest.Open(t, cfg)
		grain := cfg.Collector.Grain()
		h.Run(func(m *tenure.Mutator) {
			newChain(m).grow(m, 1200*kb)
			more := newChain(m).grow(m, 4800*kb)
			m.Collect()
			grown := h.Usage().Old.Capacity
			between(t, "capacity with 40% to 70% free", grown, 10000*kb-h.Config().Sizing.MinDelta, 20000*kb)

			more.drop()
			m.Collect()
			equal(t, "capacity after one collection in a lull", h.Usage().Old.Capacity, grown)
			for range 3 {
				m.Collect()
			}
			between(t, "capacity with 70% free", h.Usage().Old.Capacity, 4000*kb, 4000*kb+grain)
		})
	})
}

func TestHeapDoesNotShrinkBelowItsMinimum(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.MinHeap, cfg.InitialHeap, cfg.MaxHeap, cfg.Sizing.Adaptive = 8*mb, 16*mb, 32*mb, new(false)
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for range 6 {
				m.Collect()
			}
		})
		u := h.Usage()
		between(t, "capacity", u.Capacity+u.To.Capacity, 8*mb, 9*mb)
	})
}

func TestAdaptiveSizingFollowsItsGoals(t *testing.T) {
	var setups []heaptest.Setup
	for _, c := range []config.Collector{config.Parallel, config.CMS} {
		setups = append(setups, heaptest.Setup{Name: c.String(), Config: tenure.Config{Collector: c, InitialHeap: 12 * mb, MaxHeap: 32 * mb}})
	}
	heaptest.Each(t, setups, func(t *testing.T, cfg tenure.Config) {
		// No machine meets these goals, so the outcome does not depend on its speed.
		growth := func(sizing config.Sizing) float64 {
			cfg.Sizing = sizing
			h := heaptest.OpenUnverified(t, cfg)
			before := h.Usage().Eden.Capacity
			h.Run(func(m *tenure.Mutator) { litter(m, 30*mb) })
			return float64(h.Usage().Eden.Capacity) / float64(before)
		}
		equal(t, "eden grows for throughput", growth(config.Sizing{Adaptive: new(true), TimeRatio: new(1 << 30)}) > 2, true)
		equal(t, "the pause goal comes first", growth(config.Sizing{Adaptive: new(true), TimeRatio: new(1 << 30), PauseGoal: time.Microsecond}) < 0.5, true)
		equal(t, "eden without the policy", growth(config.Sizing{Adaptive: new(false), TimeRatio: new(1 << 30)}), 1)
	})
}

func TestStressPoisonsWhatObjectsLeave(t *testing.T) {
	const poison = 0xBAADBABE_BAADBABE
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		for cause, checks := range map[event.Cause]config.Checks{event.ScavengeALot: {YoungEvery: 3}, event.FullGCALot: {FullEvery: 3}} {
			cfg.Checks = checks
			h := heaptest.Open(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				newNode(m, 0)
				stale := newNode(m, 7)
				kept := tenure.Keep(m, stale)
				m.Poll()
				equal(t, "through a stale pointer", uint64(stale.Key), poison) //tenure:ignore the mistake to be shown
				equal(t, "through the handle", kept.Get().Key, 7)
				newChain(m).grow(m, 30*kb).check(t, m)
			})
			equal(t, string(cause), countSteps(h, causedBy(cause)), 11)
		}
	})
}

func TestCMSStartsACycleByOccupancy(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.CMS, config.CMSSerialYoung), func(t *testing.T, cfg tenure.Config) {
		for _, c := range []struct {
			tuning  config.CMSTuning
			percent tenure.Bytes
		}{
			{config.CMSTuning{}, 50},
			{config.CMSTuning{BootstrapPercent: new(20)}, 20},
			{config.CMSTuning{InitiatingPercent: new(30)}, 30},
			{config.CMSTuning{InitiatingPercent: new(70), OccupancyOnly: true, SerialRemark: true}, 70},
		} {
			cfg.CMS, cfg.Generations.MaxTenuringThreshold = c.tuning, new(0)
			h, stepper := heaptest.OpenStepped(t, fixed(cfg, 4*mb))
			h.Run(func(m *tenure.Mutator) {
				for live := newChain(m); len(h.Steps(event.InitialMark)) == 0; m.CollectYoung() {
					live.grow(m, 100*kb)
				}
				stepper.Finish(m)
			})
			old := lastStep(t, h, event.InitialMark).Before.Old
			between(t, "occupancy at the initial mark", old.Used*100/old.Capacity, c.percent, c.percent+4)
			if c.tuning.SerialRemark {
				equal(t, "workers of the remark", lastStep(t, h, event.Remark).Workers, 1)
			}
		}
	})
}

func TestCMSNoticesObjectsThatStartOutOld(t *testing.T) {
	cfg := tenure.Config{Collector: config.CMS, Generations: config.Generations{PretenureSize: 100}, CMS: config.CMSTuning{Wait: new(time.Millisecond)}}
	h := heaptest.Open(t, fixed(cfg, 8*mb))
	h.Run(func(m *tenure.Mutator) { litter(m, 4*mb) })
	eventually(t, "a cycle to free them", func() bool { return h.Usage().Old.Used < 2*mb })
	equal(t, "full collections", len(h.Steps(event.Full)), 0)
}

func TestCMSPromotesIntoHolesWithoutMovingAnything(t *testing.T) {
	cfg := tenure.Config{Collector: config.CMS, ExplicitConcurrent: true, Generations: config.Generations{MaxTenuringThreshold: new(0)}}
	h := heaptest.Open(t, fixed(cfg, 8*mb))
	h.Run(func(m *tenure.Mutator) {
		const n = 3000
		table := tenure.Keep(m, tenure.NewArray[tenure.WideField[link]](m, n))
		var place uintptr
		for round := range 12 { // promotes more than twice what old holds
			for i := round % 3; i < n; i += 3 {
				l := tenure.NewObject[link](m)
				l.First = int64(i)
				table.Get().At(i).Set(m, l)
			}
			if m.Collect(); round == 0 {
				place = address(table.Get())
			}
		}
		equal(t, "where the table is", address(table.Get()), place)
		for i := range n {
			equal(t, "an element", table.Get().At(i).Get(m).First, int64(i))
		}
	})
	equal(t, "full collections", len(h.Steps(event.Full)), 0)
	between(t, "old bytes", h.Usage().Old.Used, 3000*kb, 3300*kb)
}
