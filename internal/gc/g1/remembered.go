package g1

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// remembered is the candidates for mixed pauses, in the order of their collection.
//
// Their remembered sets are one byte for each card, however the heap is linked.
// Each candidate has a rank that rises along the list, and a card's entry in
// Ranks is the lowest rank that it refers to, or zero.
//
// Invariant g1.remembers: once the sets are built, an old slot that refers into a
// candidate other than its own region lies on a card that is dirty or has an
// entry no higher than the candidate's rank.
type remembered struct {
	state      state
	candidates []*region
	share      int  // how many of them a mixed pause should take at least
	begun      bool // there has been one
	// lowest is the lowest rank that a card may have.
	lowest byte
}

type state int

const (
	none     state = iota
	building       // the cycle is looking for references to the candidates
	ready          // one more young pause comes first, to size eden for mixing
	mixing
)

const highestRank = everyPause - 1

// chooseCandidates lists the regions worth evacuating, emptiest first, and
// reports whether there are any. It runs between pauses.
func (h *Heap) chooseCandidates(marked []*region) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	t, cfg := &h.regions, &h.Config.G1
	var list []*region
	for _, r := range marked {
		if r.snapshot && t.kind(r) == old && r.live > 0 && r.live*100 < t.size*mem.Bytes(*cfg.MixedLivePercent) {
			list = append(list, r)
		}
	}
	slices.SortStableFunc(list, func(a, b *region) int { return cmp.Compare(a.live, b.live) })
	// The last few would cost the most, and free the least.
	waste := t.bytes(t.capacity()) * mem.Bytes(*cfg.WastePercent) / 100
	for n := len(list); n > 0 && t.size-list[n-1].live <= waste; n-- {
		waste, list = waste-(t.size-list[n-1].live), list[:n-1]
	}
	// A pause scans the cards of whole ranks, so these get equal shares of the work. For brief pauses
	// that is about a region's, and more as the heap fills up.
	var total, done mem.Bytes
	most := highestRank * t.size / 2 * mem.Bytes(max(2, t.most/max(1, t.available()))) / 2
	for i, r := range list {
		if h.pace.wasBrief && total > most {
			list = list[:i]
			break
		}
		total += r.live
	}
	if len(list) == 0 {
		return false
	}
	for _, r := range list {
		r.interest.Store(uint32(1 + done*highestRank/total))
		done += r.live
	}
	h.remembered = remembered{state: building, candidates: list, share: (len(list) + cfg.MixedCountTarget - 1) / cfg.MixedCountTarget, lowest: 1}
	return true
}

// dropCandidates ends a round of mixed pauses. The world must be stopped.
func (h *Heap) dropCandidates() {
	if h.remembered.state == none {
		return
	}
	for _, r := range h.remembered.candidates {
		r.interest.Store(noInterest)
	}
	for r := range h.regions.of(old, humongous) {
		h.Ranks.CleanRange(r.Used())
	}
	h.remembered = remembered{}
}

// takeCandidates removes from the list as many regions as a pause has time and
// room for, and dirties the cards and wakes the handles that may refer to them.
func (h *Heap) takeCandidates(s *gc.Step, goal time.Duration) []*region {
	t, rem, young := &h.regions, &h.remembered, s.Before.Young.Used
	survivors := h.model.Survivors(young)
	room, budget := t.bytes(max(0, t.available()-2-t.holding(survivors))), h.model.Old(young)
	if goal < longGoal {
		_, budget = h.model.Brief(goal, true)
	}
	// Whatever the goal, pauses that free less than they promote would end in a full collection.
	var debt mem.Bytes
	if t.available() < t.most/4 {
		debt = 2 * survivors
	}
	n, live := 1, rem.candidates[0].live
	for most := min(len(rem.candidates), max(rem.share, h.percentOfCapacity(*h.Config.G1.MixedOldPercent))); n < most; n++ {
		more, isRankDone := live+rem.candidates[n].live, rem.candidates[n].interest.Load() != rem.candidates[n-1].interest.Load()
		if more > room || more > budget && isRankDone && t.bytes(n)-live >= debt {
			break
		}
		live += rem.candidates[n].live
	}
	taken := rem.candidates[:n]
	rem.candidates, rem.begun = rem.candidates[n:], true

	// The entry can go: scanning notes the next rank that the card refers to.
	rank := byte(taken[n-1].interest.Load())
	s.WakeHandles(roots.Rank(rank))
	for r := range t.of(old, humongous) {
		ranks, cards := mem.Slice[byte](h.Ranks.Entries(r.Used())), mem.Slice[byte](h.Cards.Entries(r.Used()))
		if rank-rem.lowest >= 4 {
			for i, entry := range ranks {
				if entry-1 < rank {
					ranks[i], cards[i] = 0, card.Dirty
				}
			}
			continue
		}
		for entry := rem.lowest; entry <= rank; entry++ { // searching for one value is many times as fast
			for i, next := 0, bytes.IndexByte(ranks, entry); next >= 0; next = bytes.IndexByte(ranks[i:], entry) {
				i += next
				ranks[i], cards[i] = 0, card.Dirty
			}
		}
	}
	if len(rem.candidates) > 0 {
		rem.lowest = byte(rem.candidates[0].interest.Load())
	}
	return taken
}

// rankHandles returns the steps that do for the global handles what rebuild does for the cards.
func (h *Heap) rankHandles() func() bool {
	step := h.RankHandles(func(obj mem.Addr) roots.Rank {
		if h.Heap.Contains(obj) {
			if rank := h.regions.at(obj).interest.Load(); rank != noInterest && rank != everyPause {
				return roots.Rank(rank)
			}
		}
		return roots.Never // if it is young, its block is fresh
	})
	return func() bool { return len(h.remembered.candidates) == 0 || step() }
}

// scanStep is how much of a region concurrent work scans between safepoints.
const scanStep = 128 * mem.KB

// remember notes the references from a run of cards in r into regions of
// interest. If the caller has cleaned the cards, it dirties those that a young
// pause needs. The caller holds scanning.
func (h *Heap) remember(r *region, run mem.Range, cleaned bool) {
	h.index(r)
	own := r.Range()
	trace.Windows(h.Map, run, r.Bottom, func(base mem.Addr, window object.Window) {
		for !window.IsEmpty() {
			slot := window.Next(base)
			target := h.Target(slot)
			if own.Contains(target) || !h.Heap.Contains(target) {
				continue
			}
			interest, entry := byte(h.regions.at(target).interest.Load()), h.Ranks.Entry(slot.Addr())
			if interest == everyPause {
				if cleaned {
					h.Cards.Mark(slot.Addr())
				}
			} else if interest-1 < *entry-1 { // zero wraps around, and so loses
				*entry = interest
			}
		}
	})
}

// index records the starts of an old region, if that is still to be done.
func (h *Heap) index(r *region) {
	if !r.unindexed {
		return
	}
	r.unindexed = false
	used := r.Used()
	for obj, fetched := used.Start, used.Start; obj < used.End; {
		// The processor does not foresee headers that lie hundreds of bytes apart.
		for fetched = max(fetched, obj); fetched < obj+4096; fetched += 512 {
			mem.Prefetch512(fetched)
		}
		whole := obj.Span(mem.Bytes(h.Size(obj, h.ShapeOf(obj))))
		h.Starts.RecordSmall(obj)
		if whole.Size() > card.Size {
			h.Starts.Record(whole)
		}
		obj = whole.End
	}
}

// remembers checks g1.remembers, and that tracked humongous objects keep their
// cards dirty, for a slot whose card is clean.
func (h *Heap) remembers(slot, target mem.Addr) bool {
	to := h.regions.at(target)
	rank := to.interest.Load()
	switch {
	case rank == noInterest || to.Range().Contains(slot):
		return true
	case rank == everyPause:
		return false
	}
	return h.remembered.state == building || *h.Ranks.Entry(slot)-1 < byte(rank)
}
