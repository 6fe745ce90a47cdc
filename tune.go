package tenure

import (
	"errors"
	"reflect"
)

var errFixed = errors.New("tenure: a running heap can change only its soft limit, its free percentages, its periodic collection and CMS's wait")

// Tune changes a running heap. change gets a copy of [Heap.Config], and may set
// Sizing.SoftMaxHeap, Sizing.MinFreePercent, Sizing.MaxFreePercent, G1.PeriodicInterval, G1.PeriodicMaxLoad
// and CMS.Wait. If it fails, sets anything else or leaves a value that [New] would refuse,
// nothing changes.
//
// The sizes apply from the next collection that resizes the heap. Tune may be
// called inside Do or outside, and is not a safepoint.
func (h *Heap) Tune(change func(*Config) error) error {
	err := errors.New("tenure: Tune was called by the function that was given to it")
	h.inTune.Run(func() { err = h.tune(change) })
	return err
}

func (h *Heap) tune(change func(*Config) error) error {
	h.tuning.Lock()
	defer h.tuning.Unlock()
	before := h.Config()
	asked, err := before.Resolve() // a copy that shares no pointer
	if err != nil {
		return err
	}
	if err := change(&asked); err != nil {
		return err
	}
	if asked, err = asked.Resolve(); err != nil {
		return err
	}
	after := before
	after.Sizing.MinFreePercent, after.Sizing.MaxFreePercent = asked.Sizing.MinFreePercent, asked.Sizing.MaxFreePercent
	after.G1.PeriodicInterval, after.G1.PeriodicMaxLoad = asked.G1.PeriodicInterval, asked.G1.PeriodicMaxLoad
	after.CMS.Wait, after.Sizing.SoftMaxHeap = asked.CMS.Wait, asked.Sizing.SoftMaxHeap
	allowed := after
	allowed.Listener, asked.Listener = nil, nil // functions never compare equal
	if !reflect.DeepEqual(asked, allowed) {
		return errFixed
	}
	h.core.Tuned.Store(&after)
	h.core.Policy.Retune(&before, &after)
	return nil
}
