package g1

import (
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// initiation explains a cycle that [Heap.cycleIsDue] has asked for.
func (h *Heap) initiation(incoming int) *event.Initiation {
	t := &h.regions
	return &event.Initiation{Occupancy: t.bytes(t.tenured()), Request: t.bytes(incoming), Threshold: h.initiatingOccupancy(), Capacity: t.bytes(t.capacity())}
}

// outlook explains when the next cycle will start, given what old has lately gained.
func (h *Heap) outlook(gained mem.Bytes, interval time.Duration) event.Outlook {
	o := event.Outlook{Threshold: h.initiatingOccupancy(), Gained: gained, Interval: interval, Adaptive: h.followsForecast()}
	o.Rate, o.Cycle = h.forecast.Expected()
	return o
}

// reclaimHumongous runs the part of an evacuation that frees such objects, and reports on each.
func (h *Heap) reclaimHumongous(s *gc.Step, reclaim func()) {
	if !h.HasListeners() {
		reclaim()
		return
	}
	t := &h.regions
	for r := range t.of(humongous) {
		s.LargeObjects = append(s.LargeObjects, event.LargeObject{
			Region: r.index, Address: uintptr(r.Bottom), Size: r.Used().Size(), HasSlots: h.ShapeOf(r.Bottom).HasSlots(),
			Candidate: *h.Zones.Of(r.Bottom) != space.Ignored,
		})
	}
	reclaim()
	for i := range s.LargeObjects {
		s.LargeObjects[i].Reclaimed = t.kinds[s.LargeObjects[i].Region] != humongous
	}
}
