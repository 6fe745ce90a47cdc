package g1

import (
	"sync/atomic"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
)

// The refiner takes work out of the next pause while the mutators run. It cleans
// the dirty cards that a young pause has no use for, and records the starts of
// regions that were promoted in place.
type refiner struct {
	// wanted says that cards took a real part of the last pause, or would have.
	wanted  bool
	running atomic.Bool
	again   atomic.Bool
	// scanned is the bytes of cards that it has scanned since the last pause, and
	// spared those of them that stayed clean.
	scanned, spared mem.Bytes
	rest            int // pauses to sit out
}

// decide is told, in a pause, how much that scanned for being on dirty cards.
func (f *refiner) decide(cfg *config.G1Tuning, model *sizing.PauseModel, cards mem.Bytes) event.Refinement {
	// Cards that refer to young objects have to be scanned twice.
	if f.rest = max(0, f.rest-1); f.spared < f.scanned/4 {
		f.rest = 16
	}
	f.wanted = f.rest == 0 && !cfg.NoRefinement && model.CardsExceed(cards+f.spared, *cfg.CardsPercent)
	done := event.Refinement{Refined: f.scanned, Cleaned: f.spared, InPause: cards, Wanted: f.wanted}
	f.scanned, f.spared = 0, 0
	return done
}

// edenGrew starts the refiner each time that half of what was left of eden is
// gone: the later a card is refined, the less likely it is to be dirtied again.
func (h *Heap) edenGrew() {
	left := h.edenTarget - h.regions.count[eden]
	if h.refiner.wanted && (left == h.edenTarget/2 || left == h.edenTarget/4 || left == h.edenTarget/8) {
		h.startRefiner()
	}
}

func (h *Heap) startRefiner() {
	f := &h.refiner
	if f.again.Store(true); f.running.CompareAndSwap(false, true) {
		h.Background(func(t *gc.Thread) {
			for f.again.Swap(false) {
				h.refine(t)
			}
		}, func() { f.running.Store(false) })
	}
}

// A run is some cleaned cards that have yet to be scanned.
type run struct {
	mem.Range
	region *region
}

const (
	// refineBatch is how much is cleaned for each handshake.
	refineBatch = 4 * mem.MB
	// longestRun is the unit in which the refiner measures what it achieves.
	longestRun = 2 * mem.KB
)

func (h *Heap) refine(t *gc.Thread) {
	// A cycle needs the core more, and many of the regions may be about to be freed.
	for i := 0; i < len(h.regions.all) && !h.awaitsCleanup && !h.World.IsClosing(); i++ {
		if r := &h.regions.all[i]; !r.parsable.IsEmpty() {
			h.scanning.Lock()
			h.index(r)
			h.scanning.Unlock()
			t.Rest()
		}
	}
	var runs []run
	for from := h.Heap.Start; from < h.Heap.End && h.refiner.wanted && !h.World.IsClosing(); t.Rest() {
		runs, from = h.clean(runs[:0], from)
		// A mutator stores and then dirties the card, with no fence in between. If
		// its mark came before the cleaning, the handshake makes its store visible.
		visible := len(runs) > 0 && h.World.Handshake(&t.Thread)
		for _, run := range runs {
			// No pause may see these cards clean and unscanned: card.covers.
			if !visible || t.StopRequested() {
				h.Cards.MarkRange(run.Range)
				continue
			}
			h.scanning.Lock()
			h.remember(run.region, run.Range, true)
			h.scanning.Unlock()
			if h.refiner.scanned += run.Size(); h.Cards.IsClean(run.Range) {
				h.refiner.spared += run.Size()
			}
		}
	}
}

// clean cleans a batch of dirty cards from an address on, and returns them with
// the address to go on from.
func (h *Heap) clean(runs []run, from mem.Addr) ([]run, mem.Addr) {
	var total mem.Bytes
	for i := range h.regions.all {
		r := &h.regions.all[i]
		for rest := r.parsable.Clip(mem.Range{Start: from, End: h.Heap.End}); !rest.IsEmpty(); {
			step := rest.Clip(rest.Start.Span(scanStep))
			dirty := h.Cards.NextDirty(step)
			if rest.Start = step.End; dirty.IsEmpty() {
				continue
			}
			dirty = dirty.Clip(dirty.Start.Span(longestRun))
			h.Cards.CleanRange(dirty)
			runs, rest.Start = append(runs, run{dirty, r}), dirty.End
			if total += dirty.Size(); total >= refineBatch {
				return runs, dirty.End
			}
		}
	}
	return runs, h.Heap.End
}
