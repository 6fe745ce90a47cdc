package gclog

import (
	"fmt"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

func (u *unified) pause(p event.Pause) {
	if p.ForCritical > 0 {
		u.printf(debug, gcJNI, "Performing GC after exiting critical section. Waited %.3fms", millis(p.ForCritical))
	}
	for _, s := range p.Steps {
		u.step(s)
	}
	u.now, u.prefix = p.At.Add(p.Duration), ""
	u.printf(info, safepoint, "Safepoint %q, Time since last: %d ns, Reaching safepoint: %d ns, Cleanup: 0 ns, At safepoint: %d ns, Total: %d ns",
		u.operation(p.Steps[0]), max(p.At.Sub(u.resumed), 0), p.TimeToStop, p.Duration-p.TimeToStop, p.Duration)
	u.resumed = u.now
}

func (u *unified) step(s event.Step) {
	u.now = s.At
	u.setID(s.ID)
	title := u.title(s)
	if isCollection(s.Kind) {
		u.heapAtGC("before", s.Before)
	}
	u.printf(info, gcStart, "%s", title)
	u.workers(s)
	u.initiation(s.Initiation)
	u.retiredTLABs(s)
	u.verifications(s, false)
	u.collectionSet(s)
	u.phases(s)
	u.referenceWork(s)
	u.largeObjects(s.LargeObjects)
	u.verifications(s, true)

	u.now = s.End()
	u.resizing(s)
	u.outlook(s)
	u.refinement(s)
	u.histogramsOf(s)
	if isCollection(s.Kind) || s.Kind == event.Remark {
		r := s.References
		u.printf(debug, gcRef, "Ref Counts: Soft: %d Weak: %d Final: %d Phantom: %d", r.Soft, r.Weak, r.Final, r.Phantom)
	}
	u.tenuring(s.Tenuring)
	u.failure(s.Failure)
	if isCollection(s.Kind) {
		u.spaces(s.Before, s.After)
		u.placement(s.Nodes)
		u.resizedTLABs(s)
		u.collections.add(s.Kind)
		u.heapAtGC("after", s.After)
	}
	u.printf(info, gc, "%s %dM->%dM(%dM) %.3fms", title, mb(s.Before.Used), mb(s.After.Used), mb(s.After.Capacity), millis(s.Duration))
	u.cpu(s.CPU, s.Duration)
}

func (u *unified) title(s event.Step) string {
	title := "Pause " + s.Kind.String()
	if s.Kind == event.Young && u.isG1() {
		title += " (Normal)"
	}
	if s.Cause != "" && (isCollection(s.Kind) || s.Kind == event.Operation) {
		title += " (" + string(s.Cause) + ")"
	}
	return title
}

// operation names the VM operation under which HotSpot would run a pause that
// begins with s.
func (u *unified) operation(s event.Step) string {
	forAllocation, onRequest := "GenCollectForAllocation", "GenCollectFull"
	if u.isParallel() {
		forAllocation, onRequest = "ParallelGCFailedAllocation", "ParallelGCSystemGC"
	} else if u.isG1() {
		forAllocation, onRequest = "G1CollectForAllocation", "G1CollectFull"
	}
	switch {
	case s.Cause == event.HeapInspection:
		return "GC_HeapInspection"
	case s.Cause == event.HeapDump:
		return "HeapDumper"
	case s.Cause == event.Verify:
		return "Verify"
	case s.Kind == event.Operation:
		return "Operation"
	case s.Kind == event.InitialMark:
		return "CMS_Initial_Mark"
	case s.Kind == event.Remark && u.isCMS():
		return "CMS_Final_Remark"
	case s.Kind == event.Remark:
		return "G1PauseRemark"
	case s.Kind == event.Cleanup:
		return "G1PauseCleanup"
	case s.Cause == event.MetadataThreshold, s.Cause == event.MetadataClearSoft, s.Cause == event.PermGenFull, s.Cause == event.LastDitch:
		return "CollectForMetadataAllocation"
	case s.Cause == event.AllocationFailure, s.Cause == event.Ergonomics, s.Cause == event.G1Evacuation, s.Cause == event.G1Preventive, s.Cause == event.G1Compaction:
		return forAllocation
	case s.Kind == event.YoungConcurrentStart:
		return "G1TryInitiateConcMark"
	case s.Kind.IsYoung() && u.isG1():
		return forAllocation
	default:
		return onRequest
	}
}

func (u *unified) workers(s event.Step) {
	l, task := debug, "evacuation"
	if u.isG1() || u.young == "ParNew" && s.Kind.IsYoung() {
		l = info
	}
	if s.Kind == event.Full {
		task = "full compaction"
	}
	if isCollection(s.Kind) && u.cfg.Collector != config.Serial {
		u.printf(l, gcTask, "Using %d workers of %d for %s", s.Workers, *u.cfg.Workers, task)
	}
}

func (u *unified) phases(s event.Step) {
	if u.isG1() && s.Kind.IsYoung() {
		u.now = s.End()
		for _, p := range s.Phases {
			if p.Detail {
				u.printf(debug, gcPhases, "    %s: %.1fms", p.Name, millis(p.Duration))
			} else {
				u.printf(info, gcPhases, "  %s: %.1fms", p.Name, millis(p.Duration))
			}
		}
		return
	}
	l := debug
	if s.Kind == event.Full {
		l = info
	}
	for rest := s.Phases; len(rest) > 0; {
		p := rest[0]
		u.advance(p.At)
		u.printf(l, gcPhasesStart, "%s", p.Name)
		u.advance(p.At.Add(p.Duration))
		for rest = rest[1:]; len(rest) > 0 && rest[0].Detail; rest = rest[1:] {
			u.printf(debug, gcPhases, "  %s %.3fms", rest[0].Name, millis(rest[0].Duration))
		}
		u.printf(l, gcPhases, "%s %.3fms", p.Name, millis(p.Duration))
	}
}

// advance keeps the lines of a step in time order.
func (u *unified) advance(to time.Time) {
	if to.After(u.now) {
		u.now = to
	}
}

func (u *unified) retiredTLABs(s event.Step) {
	if len(s.TLABs) == 0 || !u.enabled(debug, gcTLAB) {
		return
	}
	for _, t := range s.TLABs {
		u.lines(trace, gcTLAB, tlabLine(t, s.Before.Eden.Used))
	}
	u.lines(debug, gcTLAB, tlabTotals(s.TLABs))
}

func (u *unified) resizedTLABs(s event.Step) {
	if u.cfg.TLAB.FixedSize || !u.enabled(trace, gcTLAB) {
		return
	}
	for _, t := range s.TLABs {
		u.lines(trace, gcTLAB, tlabResize(t, u.cfg.TLAB.WasteTargetPercent))
	}
}

func (u *unified) tenuring(t *event.Tenuring) {
	if t == nil || !u.enabled(debug, gcAge) {
		return
	}
	u.printf(debug, gcAge, "Desired survivor size %d bytes, new threshold %d (max threshold %d)", t.Desired, t.Threshold, t.MaxThreshold)
	if !u.isParallel() {
		u.printf(trace, gcAge, "Age table with threshold %d (max threshold %d)", t.Threshold, t.MaxThreshold)
	}
	u.lines(trace, gcAge, u.ageRows(t)...)
}

func (u *unified) failure(f event.Failure) {
	switch {
	case f == event.PromotionFailed && u.isG1():
		u.printf(info, gc, "To-space exhausted")
	case f == event.PromotionFailed:
		u.printf(info, gcPromotion, "Promotion failed")
	case f == event.ConcurrentModeFailure && u.isCMS():
		u.printf(info, gc, "Concurrent mode failure")
	case f == event.ConcurrentModeInterrupted && u.isCMS():
		u.printf(info, gc, "Concurrent mode interrupted")
	}
}

func (u *unified) spaces(before, after event.Usage) {
	change := func(b, a event.Space) string {
		return fmt.Sprintf("%dK(%dK)->%dK(%dK)", kb(b.Used), kb(b.Capacity), kb(a.Used), kb(a.Capacity))
	}
	if u.isG1() {
		size := u.cfg.G1.RegionSize
		u.printf(info, gcHeap, "Eden regions: %d->%d(%d)", before.Eden.Regions, after.Eden.Regions, after.Eden.Capacity/size)
		u.printf(info, gcHeap, "Survivor regions: %d->%d(%d)", before.From.Regions, after.From.Regions, after.From.Capacity/size)
		u.printf(info, gcHeap, "Old regions: %d->%d", before.Old.Regions, after.Old.Regions)
		u.printf(info, gcHeap, "Humongous regions: %d->%d", before.Humongous.Regions, after.Humongous.Regions)
	} else {
		u.printf(info, gcHeap, "%s: %s Eden: %s From: %s", u.young,
			change(young(before), young(after)), change(before.Eden, after.Eden), change(before.From, after.From))
		u.printf(info, gcHeap, "%s: %s", u.old, change(before.Old, after.Old))
	}
	u.printf(info, gcMetaspace, "Metaspace: %s", change(before.Permanent, after.Permanent))
}

func (u *unified) heapAtGC(when string, usage event.Usage) {
	if u.enabled(debug, gcHeap) {
		u.lines(debug, gcHeap, u.collections.heading(when))
		u.lines(debug, gcHeap, u.summary(usage, jdk17)...)
	}
}
