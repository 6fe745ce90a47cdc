package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// A finding is something in a log that deserves a change, and what to try, if the
// command line can help.
type finding struct {
	Title, Detail, Try string
}

const (
	maxFindings = 5
	longPause   = 200 * time.Millisecond // G1's default goal
)

// findings lists the gravest first.
func (l *Log) findings() (found []finding) {
	for _, rule := range []func() (finding, bool){
		l.outOfMemory, l.slowToStop, l.crowded, l.climbing, l.lateCMS, l.lateG1, l.stalls, l.promotionFailures,
		l.explicitCollections, l.metadataCollections, l.longPauses, l.longStops, l.overhead, l.humongous, l.earlyPromotion,
	} {
		if f, ok := rule(); ok && len(found) < maxFindings {
			f.Try = l.unlessSet(f.Try)
			found = append(found, f)
		}
	}
	return found
}

func (l *Log) uses(collector string) bool { return slices.Contains(l.Collectors, collector) }

// movesConcurrently is true of the collectors whose pauses are the lesser part of their cost.
func (l *Log) movesConcurrently() bool { return l.uses(parse.ZGC) || l.uses(parse.Shenandoah) }

// caused sums up the pauses that have one of the causes, and for which keep is true.
func (l *Log) caused(keep func(parse.Kind) bool, causes ...string) (count int, total time.Duration) {
	for g, d := range l.groups {
		if keep(g.kind) && slices.Contains(causes, g.cause) {
			count, total = count+d.count, total+d.total
		}
	}
	return count, total
}

func isFull(k parse.Kind) bool { return k == parse.Full }
func anyKind(parse.Kind) bool  { return true }

// explicitCauses has the name of JDK 6 too.
func explicitCauses() []string { return []string{"System.gc()", "System"} }

// askedCauses are those of collections that no collector would have been spared.
func askedCauses() []string {
	return append(explicitCauses(), "Heap Dump Initiated GC", "Heap Inspection Initiated GC", "Diagnostic Command", "JvmtiEnv ForceGarbageCollection")
}

func (l *Log) outOfMemory() (finding, bool) {
	return finding{
		"The heap ran out",
		"The log has an OutOfMemoryError. If a larger heap only puts it off, the program leaks, and a heap dump will show what it keeps.",
		l.largerHeap() + " -XX:+HeapDumpOnOutOfMemoryError",
	}, l.OutOfMemory > 0
}

func (l *Log) slowToStop() (finding, bool) {
	s := l.spans.slowest
	return finding{
		"Threads are slow to stop",
		fmt.Sprintf("The program stood still for %s, of which %s went on waiting for its last thread to reach a safepoint. A JDK's pauses leave that time out. "+
			"The usual causes are long counted loops, huge copies and swapping. These flags name the thread.", span(s.Length), span(s.Reaching)),
		fmt.Sprintf("-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=%d", longPause.Milliseconds()),
	}, s.Reaching > longPause
}

func (l *Log) longStops() (finding, bool) {
	s := l.spans.busiest
	return finding{
		"The program stops for more than collections",
		fmt.Sprintf("At one safepoint, %s took %s. No collection was nearly as long.", cmp.Or(Printable(s.Name), "some operation"), span(atSafepoint(s))),
		"",
	}, atSafepoint(s) > max(longPause, 3*l.all.longest) && l.all.count > 0 // one stop can hold a young and two full collections
}

func (l *Log) crowded() (finding, bool) {
	limit := max(l.MaxHeap, l.peakCapacity)
	return finding{
		"Live data nearly fills the heap",
		fmt.Sprintf("%s left the heap over 85%% full, with up to %s in use. Collections then come often and free little.",
			counted(l.floor.crowded, "full collection"), size(l.floor.mostCrowded)),
		l.largerHeap(),
	}, l.floor.crowded > 0 && l.floor.mostCrowded*100 >= limit*80 && l.OutOfMemory == 0
}

func (l *Log) climbing() (finding, bool) {
	c := l.floor.climb
	return finding{
		"Live data keeps growing",
		fmt.Sprintf("What full collections leave has risen %d times in a row, from %s to %s. That is a leak, or data that is still loading.",
			c.steps-1, size(c.from), size(c.to)),
		"-XX:+HeapDumpOnOutOfMemoryError",
	}, c.steps >= 5 && 2*c.to >= 3*c.from && l.OutOfMemory == 0
}

func (l *Log) lateCMS() (finding, bool) {
	n := l.count(parse.ConcurrentModeFailure)
	f := finding{
		Title:  "CMS began its cycle too late",
		Detail: fmt.Sprintf("Old filled up before the cycle ended (%s), and a full collection had to take over.", counted(n, "concurrent mode failure")),
	}
	if begins := cmp.Or(l.setting("-XX:CMSInitiatingOccupancyFraction="), 92); begins > 50 {
		f.Detail += " Begin earlier."
		f.Try = fmt.Sprintf("-XX:CMSInitiatingOccupancyFraction=%d -XX:+UseCMSInitiatingOccupancyOnly", min(60, begins-15))
	} else {
		f.Title, f.Try = "CMS cannot keep up", l.largerHeap()
		f.Detail += fmt.Sprintf(" Cycles begin at %d%% already, so old needs more room.", begins)
	}
	return f, n > 0
}

func (l *Log) g1Fallbacks() (count int, total time.Duration) {
	if !slices.Equal(l.Collectors, []string{parse.G1}) {
		return 0, 0
	}
	return l.caused(isFull, "G1 Compaction Pause", "G1 Evacuation Pause", "G1 Humongous Allocation", "Allocation Failure")
}

func (l *Log) lateG1() (finding, bool) {
	if failures := l.count(parse.EvacuationFailed); failures > 0 {
		try := l.largerHeap()
		if l.setting("-XX:G1ReservePercent=") < 20 {
			try += " -XX:G1ReservePercent=20"
		}
		return finding{
			"G1 ran out of room to copy into",
			fmt.Sprintf("%s found no free region for survivors. Such pauses are slow, and often lead to a full collection.", counted(failures, "pause")),
			try,
		}, true
	}
	n, total := l.g1Fallbacks()
	return finding{
		"G1 fell back on full collections",
		fmt.Sprintf("The heap filled up before marking could free any of it, which cost %s and %s.", counted(n, "full collection"), span(total)),
		l.largerHeap(),
	}, n > 0
}

func (l *Log) stalls() (finding, bool) {
	var costs []string
	if d := &l.spans.lengths[parse.Stall]; d.longest > 10*time.Millisecond || d.total > l.Elapsed/100 {
		costs = append(costs, fmt.Sprintf("%s of up to %s", counted(d.count, "stall"), span(d.longest)))
	}
	if d := &l.spans.lengths[parse.Pacing]; d.total > l.Elapsed/100 {
		costs = append(costs, span(d.total)+" of pacing")
	}
	if l.Refused > 0 {
		costs = append(costs, counted(l.Refused, "failed allocation"))
	}
	if d := &l.kinds[parse.Degenerated]; d.count > 0 {
		costs = append(costs, counted(d.count, "degenerated cycle"))
	}
	if 2*l.spans.cleanups > l.spans.lengths[parse.Stall].total {
		return finding{
			"Threads waited for cleanups",
			"Cleanups hold memory until they have run, and were made faster than they ran, which cost " + strings.Join(costs, " and ") + ".",
			"",
		}, len(costs) > 0
	}
	return finding{
		"Threads waited for the collector",
		"The program allocated faster than cycles freed memory, which cost " + strings.Join(costs, " and ") + ".",
		l.largerHeap(),
	}, len(costs) > 0
}

func (l *Log) promotionFailures() (finding, bool) {
	n := l.count(parse.PromotionFailed)
	return finding{
		"Old had no room for survivors",
		fmt.Sprintf("Promotion failed in %s. That wastes the young collection, and forces a full one.", counted(n, "pause")),
		l.largerHeap(),
	}, n > 0
}

// explicitCollections never advises DisableExplicitGC: the JDK itself calls System.gc()
// when direct buffers reach their limit, and fails if nothing happens.
func (l *Log) explicitCollections() (finding, bool) {
	n, total := l.caused(isFull, explicitCauses()...)
	f := finding{
		Title: "The program asks for full collections",
		Detail: fmt.Sprintf("System.gc() caused %s, which took %s of the %s spent in pauses. If the program does not call it, RMI does on a timer, "+
			"or direct buffers do at MaxDirectMemorySize.", counted(n, "full collection"), span(total), span(l.all.total)),
	}
	if l.uses(parse.G1) || l.uses(parse.CMS) {
		f.Try = "-XX:+ExplicitGCInvokesConcurrent"
	}
	return f, n > 0 && (total >= l.all.total/10 || total >= longPause*time.Duration(n))
}

func (l *Log) metadataCollections() (finding, bool) {
	n, total := l.caused(isFull, "Metadata GC Threshold")
	wanted := max(256*megabyte, 2*l.setting("-XX:MetaspaceSize="), 2*l.peakMetaspace)
	try := "-XX:MetaspaceSize=" + flagSize(wanted)
	if most := l.setting("-XX:MaxMetaspaceSize="); most > 0 && most < wanted {
		try += " -XX:MaxMetaspaceSize=" + flagSize(wanted)
	}
	return finding{
		"Loading classes causes full collections",
		fmt.Sprintf("Metaspace grew only after %s, which took %s. Let it begin larger.", counted(n, "full collection"), span(total)),
		try,
	}, n > 0
}

func (l *Log) longPauses() (finding, bool) {
	var worst group
	var longest time.Duration
	for g, d := range l.groups {
		// G1's goal governs only young pauses, and lateG1 has the cure for its full ones.
		curable := g.kind != parse.Other && !slices.Contains(askedCauses(), g.cause) && (!l.uses(parse.G1) || g.kind < parse.Full)
		if curable && cmp.Or(cmp.Compare(d.longest, longest), cmp.Compare(title(g.kind, g.cause), title(worst.kind, worst.cause))) > 0 {
			worst, longest = g, d.longest
		}
	}
	f := finding{Title: "Some pauses are long", Detail: fmt.Sprintf("A pause, %s, took %s.", title(worst.kind, worst.cause), span(longest))}
	switch goal := l.goalMillis(); {
	case l.movesConcurrently():
	case !l.uses(parse.G1):
		f.Detail += " G1 collects old in small steps, and keeps to a goal."
		f.Try = l.switchToG1()
	case l.fixedYoung() > 0:
		f.Detail += " With the young generation's size fixed, G1 cannot keep to its goal."
		f.Try = "leaving out -Xmn and -XX:NewSize"
	case goal > 0 && goal <= 100:
		f.Detail += fmt.Sprintf(" The goal is %d ms already, so look at the pause's phases, and at whether the machine was busy.", goal)
	default:
		f.Detail += " A lower goal makes G1 collect less at a time."
		f.Try = "-XX:MaxGCPauseMillis=100"
	}
	return f, longest > longPause && longest.Milliseconds() > l.goalMillis()
}

func (l *Log) overhead() (finding, bool) {
	share, ok := l.pausedShare()
	_, asked := l.caused(anyKind, askedCauses()...)
	cure, try := "With more room, collections come less often and find more dead.", l.moreRoom()
	// A larger heap does nothing if the young generation is kept from using this one.
	switch {
	case l.movesConcurrently():
	case l.uses(parse.G1) && 2*l.peak < l.peakCapacity && l.fixedYoung() > 0:
		cure, try = "Half of the heap went unused, because the young generation's size is fixed.", "leaving out -Xmn and -XX:NewSize"
	case l.uses(parse.G1) && 2*l.peak < l.peakCapacity:
		cure = "Half of the heap went unused. A low pause goal keeps eden small, and so does a fixed -Xmn."
		// The log may not give the goal, so never name one below the default.
		try = fmt.Sprintf("-XX:MaxGCPauseMillis=%d", max(2*l.goalMillis(), max(longPause, 2*l.all.longest).Milliseconds()))
	case 4*l.peak < l.peakCapacity && l.fixedYoung() < l.peakCapacity/2 && l.peakCapacity >= 32*megabyte:
		cure = "Most of the heap went unused. With a larger young generation, collections come less often."
		try = "-Xmn" + flagSize(l.peakCapacity/2)
	}
	return finding{
		"Pauses take much of the time",
		fmt.Sprintf("The program stood still for %s of %s. %s", percent(share), span(l.Elapsed), cure),
		try,
	}, ok && l.all.count >= 10 && l.all.total-asked >= l.Elapsed/10
}

func (l *Log) humongous() (finding, bool) {
	const largestRegion, fewestRegions = 32 * megabyte, 16
	n, _ := l.caused(anyKind, "G1 Humongous Allocation")
	heap, region := max(l.MaxHeap, l.peakCapacity), l.RegionSize
	if region < megabyte/2 { // G1 aims at 2,048 regions
		for region = megabyte; region*2048 < heap; {
			region *= 2
		}
	}
	f := finding{
		"Large objects start collections",
		fmt.Sprintf("Objects of half a region or more caused %s. In larger regions, more of them are ordinary objects.", counted(n, "pause")),
		l.largerHeap(),
	}
	if larger := min(4*region, largestRegion); larger > region && larger*fewestRegions <= heap {
		f.Try = fmt.Sprintf("-XX:G1HeapRegionSize=%dm", larger/megabyte)
	}
	return f, n >= 3 && n >= l.all.count/20
}

func (l *Log) earlyPromotion() (finding, bool) {
	share, ok := l.flows.survival.value()
	try := l.moreRoom()
	switch young := l.fixedYoung(); {
	case l.uses(parse.G1):
	case young > 0:
		if try = "a higher -Xmn, and -Xmx by as much"; l.higherLimit() >= l.limit()+young {
			try = l.largerHeap() + " -Xmn" + flagSize(2*young)
		}
	case l.setting("-XX:NewRatio=") != 1 && l.floor.highest > 0 && 3*l.floor.highest < max(l.MaxHeap, l.peakCapacity): // old can spare the room
		try = "-XX:NewRatio=1"
	}
	// Promotion is a cost only if old then has to be collected.
	oldCollections := l.kinds[parse.Full].count + l.kinds[parse.Remark].count
	return finding{
		"Much of what is allocated reaches old",
		fmt.Sprintf("Young pauses promoted %s of the bytes allocated. In a larger young generation, more would die first.", percent(min(share, 1))),
		try,
	}, ok && share >= 0.2 && l.kinds[parse.Young].count >= 10 && oldCollections >= 2
}
