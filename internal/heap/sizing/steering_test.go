package sizing

import (
	"testing"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

func TestSteeringSettings(t *testing.T) {
	busy, idle := Collection{10 * time.Millisecond, 20 * time.Millisecond}, Collection{time.Millisecond, time.Minute}
	for name, c := range map[string]struct {
		sizing config.Sizing
		Collection
		eden, old mem.Bytes // after one collection, in percent
	}{
		"growth":       {config.Sizing{}, busy, 200, 200},
		"shrinking":    {config.Sizing{}, idle, 95, 95},
		"increments":   {config.Sizing{Steering: config.Steering{YoungIncrement: new(50), YoungSupplement: new(0), OldIncrement: new(0), OldSupplement: new(25)}}, busy, 150, 125},
		"decrements":   {config.Sizing{Steering: config.Steering{YoungIncrement: new(50), DecrementScale: 1}}, idle, 50, 80},
		"no footprint": {config.Sizing{Steering: config.Steering{NoFootprintGoal: true}}, idle, 100, 100},
		"young's goal": {config.Sizing{YoungPauseGoal: time.Millisecond}, busy, 50, 200},
	} {
		cfg, err := config.Config{Collector: config.Parallel, InitialHeap: 256 * mem.MB, MaxHeap: 2 * config.GB, Sizing: c.sizing}.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		a := NewAdaptive(&cfg)
		before := a.Eden
		a.AfterYoung(YoungCollection{Collection: c.Collection, Persistence: -1})
		if eden, old := (a.Eden*100+before/2)/before, a.AfterFull(c.Collection, 100); eden != c.eden || old != c.old {
			t.Errorf("%s: eden went to %d%%, and old to %d%%", name, eden, old)
		}
	}
}
