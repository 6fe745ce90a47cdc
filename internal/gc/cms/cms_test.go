package cms_test

import (
	"testing"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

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
			h, stepper := heaptest.OpenStepped(t, Fixed(cfg, 4*MB))
			h.Run(func(m *tenure.Mutator) {
				for live := NewChain(m); len(h.Steps(event.InitialMark)) == 0; m.CollectYoung() {
					live.Grow(m, 100*KB)
				}
				stepper.Finish(m)
			})
			old := LastStep(t, h, event.InitialMark).Before.Old
			Between(t, "occupancy at the initial mark", old.Used*100/old.Capacity, c.percent, c.percent+4)
			if c.tuning.SerialRemark {
				Equal(t, "workers of the remark", LastStep(t, h, event.Remark).Workers, 1)
			}
		}
	})
}

func TestCMSNoticesObjectsThatStartOutOld(t *testing.T) {
	cfg := tenure.Config{Collector: config.CMS, Generations: config.Generations{PretenureSize: 100}, CMS: config.CMSTuning{Wait: new(time.Millisecond)}}
	h := heaptest.Open(t, Fixed(cfg, 8*MB))
	h.Run(func(m *tenure.Mutator) { Litter(m, 4*MB) })
	Eventually(t, "a cycle to free them", func() bool { return h.Usage().Old.Used < 2*MB })
	Equal(t, "full collections", len(h.Steps(event.Full)), 0)
}

func TestCMSPromotesIntoHolesWithoutMovingAnything(t *testing.T) {
	cfg := tenure.Config{Collector: config.CMS, ExplicitConcurrent: true, Generations: config.Generations{MaxTenuringThreshold: new(0)}}
	h := heaptest.Open(t, Fixed(cfg, 8*MB))
	h.Run(func(m *tenure.Mutator) {
		const n = 3000
		table := tenure.Keep(m, tenure.NewArray[tenure.WideField[Link]](m, n))
		var place uintptr
		for round := range 12 { // promotes more than twice what old holds
			for i := round % 3; i < n; i += 3 {
				l := tenure.NewObject[Link](m)
				l.First = int64(i)
				table.Get().At(i).Set(m, l)
			}
			if m.Collect(); round == 0 {
				place = Address(table.Get())
			}
		}
		Equal(t, "where the table is", Address(table.Get()), place)
		for i := range n {
			Equal(t, "an element", table.Get().At(i).Get(m).First, int64(i))
		}
	})
	Equal(t, "full collections", len(h.Steps(event.Full)), 0)
	Between(t, "old bytes", h.Usage().Old.Used, 3000*KB, 3300*KB)
}
