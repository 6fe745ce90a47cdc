package gclog

import (
	"fmt"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/event"
)

func (u *unified) verifications(s event.Step, after bool) {
	for _, v := range s.Verifications {
		if v.After != after {
			continue
		}
		title, when := "Verifying Before GC", "before"
		if after {
			title, when = "Verifying After GC", "after"
		}
		if s.Cause == event.Verify {
			title = "Verifying "
		} else if !isCollection(s.Kind) && s.Kind != event.Operation {
			title = fmt.Sprintf("Verifying During GC (%v %s)", s.Kind, when)
		}
		u.advance(v.At)
		u.printf(info, gcVerifyStart, "%s", title)
		u.advance(v.At.Add(v.Duration))
		u.printf(info, gcVerify, "%s %.3fms", title, millis(v.Duration))
	}
}

func (u *unified) initiation(i *event.Initiation) {
	if i == nil {
		return
	}
	source := "start of GC"
	if i.Request > 0 {
		source = "concurrent humongous allocation"
	}
	u.printf(debug, gcErgoIHOP, "Request concurrent cycle initiation (occupancy higher than threshold) occupancy: %dB allocation request: %dB threshold: %dB (%1.2f) source: %s",
		i.Occupancy, i.Request, i.Threshold, 100*float64(i.Threshold)/float64(i.Capacity), source)
}

func (u *unified) outlook(s event.Step) {
	o := s.Outlook
	if o == (event.Outlook{}) || !u.enabled(debug, gcIHOP) {
		return
	}
	threshold := fmt.Sprintf("threshold: %dB (%1.2f)", o.Threshold, 100*float64(o.Threshold)/float64(s.After.Capacity))
	u.printf(debug, gcIHOP, "Basic information (value update), %s, target occupancy: %dB, current occupancy: %dB, recent allocation size: %dB, recent allocation duration: %1.2fms, recent old gen allocation rate: %1.2fB/s",
		threshold, s.After.Capacity, s.After.Used, o.Gained, millis(o.Interval), float64(o.Gained)/max(o.Interval, 1).Seconds())
	if !u.cfg.G1.FixedInitiating {
		u.printf(debug, gcIHOP, "Adaptive IHOP information (value update), %s, predicted old gen allocation rate: %1.2fB/s, predicted marking phase length: %1.2fms, prediction active: %t",
			threshold, o.Rate, millis(o.Cycle), o.Adaptive)
	}
}

func (u *unified) collectionSet(s event.Step) {
	set := s.CollectionSet
	if set.Goal == 0 {
		return
	}
	u.printf(trace, gcErgoCSet, "Added young regions to CSet. Eden: %d regions, Survivors: %d regions, target pause time: %1.2fms", s.Before.Eden.Regions, s.Before.From.Regions, millis(set.Goal))
	if s.Kind == event.YoungMixed {
		u.printf(debug, gcErgoCSet, "Finish choosing collection set old regions. Initial: %d, live: %dB, candidates left: %d", set.Old, set.OldLive, set.Left)
	}
}

func (u *unified) refinement(s event.Step) {
	const card = 512
	if r := s.Refinement; s.CollectionSet.Goal != 0 {
		u.printf(debug, gcRefine, "Concurrent refinement: refined cards: %d, left clean: %d, scanned in the pause: %d, active: %t",
			(r.Refined+card-1)/card, (r.Cleaned+card-1)/card, (r.InPause+card-1)/card, r.Wanted)
	}
}

func (u *unified) largeObjects(objects []event.LargeObject) {
	if !u.enabled(debug, gcHumongous) {
		return
	}
	bit := map[bool]int{true: 1}
	for _, o := range objects {
		u.printf(debug, gcHumongous, "Humongous region %d (object size %d @ 0x%016x) reclaim candidate %d type array %d", o.Region, o.Size, o.Address, bit[o.Candidate], bit[!o.HasSlots])
	}
	for _, o := range objects {
		if o.Reclaimed {
			u.printf(debug, gcHumongous, "Reclaimed humongous region %d (object size %d @ 0x%016x)", o.Region, o.Size, o.Address)
		}
	}
}

func (u *unified) referenceWork(s event.Step) {
	w := s.ReferenceWork
	if !u.enabled(debug, gcPhasesRef) || w == (event.ReferenceWork{}) {
		return
	}
	indent := ""
	if u.isG1() && s.Kind.IsYoung() {
		indent = "    "
	}
	took := func(name string, d time.Duration) {
		u.printf(debug, gcPhasesRef, "%s%s: %.1fms", indent, name, millis(d))
	}
	took("Reference Processing", w.SoftAndWeak+w.Final+w.Phantom)
	took("  Notify Soft/WeakReferences", w.SoftAndWeak)
	took("  Notify and keep alive finalizable", w.Final)
	took("  Notify PhantomReferences", w.Phantom)
	counts := func(kind string, discovered, cleared int) {
		u.lines(debug, gcPhasesRef, indent+"  "+kind+"Reference:", fmt.Sprint(indent, "    Discovered: ", discovered), fmt.Sprint(indent, "    Cleared: ", cleared))
	}
	// HotSpot's "Cleared" are those that were taken off the list, since their referents were alive.
	found, dead := w.Discovered, s.References
	counts("Soft", found.Soft, max(0, found.Soft-dead.Soft))
	counts("Weak", found.Weak, max(0, found.Weak-dead.Weak))
	counts("Final", found.Final, max(0, found.Final-dead.Final))
	counts("Phantom", found.Phantom, max(0, found.Phantom-dead.Phantom))
}

func (u *unified) resizing(s event.Step) {
	switch before, after := s.Before.Capacity, s.After.Capacity; {
	case !u.isG1():
	case after > before:
		u.printf(debug, gcErgoHeap, "Expand the heap. requested expansion amount: %dB expansion amount: %[1]dB", after-before)
	case after < before:
		u.printf(debug, gcErgoHeap, "Shrink the heap. requested shrinking amount: %dB aligned shrinking amount: %[1]dB attempted shrinking amount: %[1]dB", before-after)
	}
}

func (u *unified) placement(nodes []event.Node) {
	if len(nodes) == 0 {
		return
	}
	ratio := func(n event.Node) string {
		return fmt.Sprintf("%.0f%% %d/%d", 100*float64(n.Local)/float64(max(n.Requests, 1)), n.Local, n.Requests)
	}
	var all event.Node
	var each []string
	for _, n := range nodes {
		all.Requests, all.Local = all.Requests+n.Requests, all.Local+n.Local
		each = append(each, fmt.Sprintf("%d: %s", n.ID, ratio(n)))
	}
	u.printf(info, gcHeapNUMA, "Placement match ratio: %s (%s)", ratio(all), strings.Join(each, ", "))
}
