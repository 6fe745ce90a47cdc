package sizing

import (
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A TLAB sizes one mutator's allocation buffers by HotSpot's rules.
type TLAB struct {
	Desired mem.Bytes
	// WasteLimit is the most free space that a refill may throw away.
	WasteLimit mem.Bytes
	Share      Average // of eden
}

// refills returns how many buffers a mutator should use between collections. On
// average half of the last is wasted.
func refills(cfg *config.TLAB) float64 { return max(2, 100/(2*float64(cfg.WasteTargetPercent))) }

// Start sizes the first buffer of one of the given number of mutators.
func (t *TLAB) Start(cfg *config.TLAB, eden, largest mem.Bytes, mutators float64) {
	size := cfg.Size
	if size == 0 {
		size = mem.Bytes(float64(eden) / (max(1, mutators) * refills(cfg)))
	}
	t.set(cfg, size, largest)
	t.Share.Add(min(1, float64(t.Desired)*refills(cfg)/float64(max(eden, 1))), 1)
}

func (t *TLAB) set(cfg *config.TLAB, size, largest mem.Bytes) {
	t.Desired = mem.RoundDown(min(max(size, cfg.MinSize), largest), mem.Word)
	t.Refilled(cfg)
}

// Refilled resets the waste limit.
func (t *TLAB) Refilled(cfg *config.TLAB) {
	t.WasteLimit = mem.RoundDown(t.Desired/mem.Bytes(cfg.RefillWasteFraction), mem.Word)
}

// WentAround raises the waste limit, so that a mutator whose objects keep missing
// its buffer gives the buffer up in the end.
func (t *TLAB) WentAround(cfg *config.TLAB) {
	t.WasteLimit += mem.Bytes(*cfg.WasteIncrementWords) * mem.Word
}

// Sample notes what the mutator took of eden before a collection. One that came
// early says little about anybody's share.
func (t *TLAB) Sample(cfg *config.TLAB, allocated, edenUsed, eden mem.Bytes) {
	if edenUsed > eden/2 {
		t.Share.Add(min(1, float64(allocated)/float64(edenUsed)), float64(*cfg.AllocationWeight)/100)
	}
}

// Resize sizes the buffers that follow a collection.
func (t *TLAB) Resize(cfg *config.TLAB, eden, largest mem.Bytes) {
	size := t.Desired
	if !cfg.FixedSize {
		size = mem.Bytes(t.Share.Mean * float64(eden) / refills(cfg))
	}
	t.set(cfg, size, largest)
}
