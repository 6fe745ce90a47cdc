package gclog

import (
	"fmt"

	"github.com/tenure-gc/tenure/event"
)

// thread puts a mutator's id where HotSpot has a thread's address and its id.
func thread(mutator int) string { return fmt.Sprintf("thread: 0x%016x [id: %2[1]d]", mutator) }

func tlabLine(t event.TLAB, edenUsed event.Bytes) string {
	return fmt.Sprintf("TLAB: gc %s desired_size: %dKB slow allocs: %d  refill waste: %dB alloc:%8.5f %8.0fKB refills: %d waste %4.1f%% gc: %dB slow: %dB",
		thread(t.Mutator), kb(t.Desired), t.Outside, t.WasteLimit, t.Share, t.Share*float64(kb(edenUsed)),
		t.Refills, percent(t.PauseWaste+t.RefillWaste, t.Allocated), t.PauseWaste, t.RefillWaste)
}

func tlabTotals(tlabs []event.TLAB) string {
	var sum, most event.TLAB
	allocating := 0
	for _, t := range tlabs {
		if t.Refills > 0 {
			allocating++
		}
		sum.Allocated += t.Allocated
		sum.Refills, most.Refills = sum.Refills+t.Refills, max(most.Refills, t.Refills)
		sum.Outside, most.Outside = sum.Outside+t.Outside, max(most.Outside, t.Outside)
		sum.PauseWaste, most.PauseWaste = sum.PauseWaste+t.PauseWaste, max(most.PauseWaste, t.PauseWaste)
		sum.RefillWaste, most.RefillWaste = sum.RefillWaste+t.RefillWaste, max(most.RefillWaste, t.RefillWaste)
	}
	return fmt.Sprintf("TLAB totals: thrds: %d  refills: %d max: %d slow allocs: %d max %d waste: %4.1f%% gc: %dB max: %dB slow: %dB max: %dB",
		allocating, sum.Refills, most.Refills, sum.Outside, most.Outside, percent(sum.PauseWaste+sum.RefillWaste, sum.Allocated),
		sum.PauseWaste, most.PauseWaste, sum.RefillWaste, most.RefillWaste)
}

// tlabResize gives sizes in words, and the refills aimed at between collections.
func tlabResize(t event.TLAB, wasteTargetPercent int) string {
	const word = 8
	refills := max(50/max(wasteTargetPercent, 1), 2)
	return fmt.Sprintf("TLAB new size: %s refills %d  alloc: %8.6f desired_size: %d -> %d",
		thread(t.Mutator), refills, t.Share, t.Desired/word, t.NextDesired/word)
}
