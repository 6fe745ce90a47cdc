package page

import (
	"fmt"
	"slices"
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// A finding is something in a log that deserves a change, and the flag to try.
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
		l.outOfMemory, l.crowded, l.climbing, l.lateCMS, l.lateG1, l.promotionFailures,
		l.explicitCollections, l.metadataCollections, l.longPauses, l.overhead, l.humongous, l.earlyPromotion,
	} {
		if f, ok := rule(); ok && len(found) < maxFindings {
			found = append(found, f)
		}
	}
	return found
}

func (l *Log) uses(collector string) bool { return slices.Contains(l.Collectors, collector) }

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

// twice writes a size for a flag: twice b, rounded up to a multiple of 8 MB.
func twice(b parse.Bytes) string {
	mb := (2*b + 8*megabyte - 1) / (8 * megabyte) * 8
	if mb > 0 && mb%1024 == 0 {
		return fmt.Sprintf("%dg", mb/1024)
	}
	return fmt.Sprintf("%dm", max(mb, 8))
}

func (l *Log) largerHeap() string { return "-Xmx" + twice(max(l.MaxHeap, l.peakCapacity)) }

// moreRoom is the flag that gives the collector more memory to work in. A higher
// limit does nothing for a heap that has kept well below the one that it has.
func (l *Log) moreRoom() string {
	if l.MaxHeap >= 2*l.peakCapacity+8*megabyte {
		return "-Xms" + twice(l.peakCapacity)
	}
	return "-Xms" + twice(max(l.MaxHeap, l.peakCapacity)) + " " + l.largerHeap()
}

func (l *Log) outOfMemory() (finding, bool) {
	return finding{
		"The heap ran out",
		"The log has an OutOfMemoryError. If a larger heap only puts it off, the program leaks, and a heap dump will show what it keeps.",
		l.largerHeap() + " -XX:+HeapDumpOnOutOfMemoryError",
	}, l.OutOfMemory > 0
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
	return finding{
		"CMS began its cycle too late",
		fmt.Sprintf("Old filled up before the cycle ended (%s), and a full collection had to take over. Begin earlier.", counted(n, "concurrent mode failure")),
		"-XX:CMSInitiatingOccupancyFraction=60 -XX:+UseCMSInitiatingOccupancyOnly",
	}, n > 0
}

func (l *Log) lateG1() (finding, bool) {
	if failures := l.count(parse.EvacuationFailed); failures > 0 {
		return finding{
			"G1 ran out of room to copy into",
			fmt.Sprintf("%s found no free region for survivors. Such pauses are slow, and often lead to a full collection.", counted(failures, "pause")),
			"-XX:G1ReservePercent=20 " + l.largerHeap(),
		}, true
	}
	n, total := l.caused(isFull, "G1 Compaction Pause", "G1 Evacuation Pause", "G1 Humongous Allocation", "Allocation Failure")
	return finding{
		"G1 fell back on full collections",
		fmt.Sprintf("The heap filled up before marking could free any of it, which cost %s and %s.", counted(n, "full collection"), span(total)),
		l.largerHeap(),
	}, n > 0 && slices.Equal(l.Collectors, []string{parse.G1})
}

func (l *Log) promotionFailures() (finding, bool) {
	n := l.count(parse.PromotionFailed)
	return finding{
		"Old had no room for survivors",
		fmt.Sprintf("Promotion failed in %s. That wastes the young collection, and forces a full one.", counted(n, "pause")),
		l.largerHeap(),
	}, n > 0
}

func (l *Log) explicitCollections() (finding, bool) {
	n, total := l.caused(isFull, "System.gc()")
	try := "-XX:+DisableExplicitGC"
	if l.uses(parse.G1) || l.uses(parse.CMS) {
		try = "-XX:+ExplicitGCInvokesConcurrent"
	}
	return finding{
		"The program asks for full collections",
		fmt.Sprintf("System.gc() caused %s, which took %s of the %s spent in pauses.", counted(n, "full collection"), span(total), span(l.all.total)),
		try,
	}, n > 0 && (total >= l.all.total/10 || total >= longPause*time.Duration(n))
}

func (l *Log) metadataCollections() (finding, bool) {
	n, total := l.caused(isFull, "Metadata GC Threshold")
	return finding{
		"Loading classes causes full collections",
		fmt.Sprintf("Metaspace grew only after %s, which took %s. Let it begin larger.", counted(n, "full collection"), span(total)),
		"-XX:MetaspaceSize=256m",
	}, n > 0
}

func (l *Log) longPauses() (finding, bool) {
	if l.all.longest <= longPause {
		return finding{}, false
	}
	worst := l.longest[0]
	f := finding{"Some pauses are long", fmt.Sprintf("The longest, %s, took %s.", title(worst.Kind, worst.Cause), span(worst.Length)), "-XX:+UseG1GC"}
	switch {
	case worst.Cause == "System.gc()", worst.Kind == parse.Other, slices.Contains(toolCauses(), worst.Cause):
		return f, false // no collector would have been spared it
	case !l.uses(parse.G1):
		f.Detail += " G1 collects old in small steps, and keeps to a goal."
	case worst.Kind == parse.Full:
		return f, false // lateG1 has the cure
	case worst.Kind > parse.Full:
		return f, false // the goal does not govern a remark
	default:
		f.Detail += " A lower goal makes G1 collect less at a time."
		f.Try = "-XX:MaxGCPauseMillis=100"
	}
	return f, true
}

func toolCauses() []string {
	return []string{"Heap Dump Initiated GC", "Heap Inspection Initiated GC", "Diagnostic Command", "JvmtiEnv ForceGarbageCollection"}
}

func (l *Log) overhead() (finding, bool) {
	share, ok := l.pausedShare()
	_, asked := l.caused(anyKind, append(toolCauses(), "System.gc()")...)
	cure, try := "With more room, collections come less often and find more dead.", l.moreRoom()
	// A larger heap does nothing if the young generation is kept from using this one.
	switch {
	case l.uses(parse.G1) && 2*l.peak < l.peakCapacity:
		cure = "Half of the heap went unused. A low pause goal keeps eden small, and so does a fixed -Xmn."
		// The log does not give the goal, so never name one below the default.
		try = fmt.Sprintf("-XX:MaxGCPauseMillis=%d", max(longPause, 2*l.all.longest).Milliseconds())
	case 4*l.peak < l.peakCapacity:
		cure = "Most of the heap went unused. With a larger young generation, collections come less often."
		try = "-Xmn" + twice(l.peakCapacity/4)
	}
	return finding{
		"Pauses take much of the time",
		fmt.Sprintf("The program stood still for %s of %s. %s", percent(share), span(l.Elapsed), cure),
		try,
	}, ok && l.all.count >= 10 && l.all.total-asked >= l.Elapsed/10
}

func (l *Log) humongous() (finding, bool) {
	n, _ := l.caused(anyKind, "G1 Humongous Allocation")
	// G1 aims at 2,048 regions; ask for four times its choice.
	region := parse.Bytes(megabyte)
	for region < 8*megabyte && region*2048 < max(l.MaxHeap, l.peakCapacity) {
		region *= 2
	}
	return finding{
		"Large objects start collections",
		fmt.Sprintf("Objects of half a region or more caused %s. In larger regions, more of them are ordinary objects.", counted(n, "pause")),
		fmt.Sprintf("-XX:G1HeapRegionSize=%dm", 4*region/megabyte),
	}, n >= 3 && n >= l.all.count/20
}

func (l *Log) earlyPromotion() (finding, bool) {
	share, ok := l.flows.survival.value()
	try := "-XX:NewRatio=1 -XX:SurvivorRatio=4"
	if l.uses(parse.G1) {
		try = l.moreRoom()
	}
	// Promotion is a cost only if old then has to be collected.
	oldCollections := l.kinds[parse.Full].count + l.kinds[parse.Remark].count
	return finding{
		"Much of what is allocated reaches old",
		fmt.Sprintf("Young pauses promoted %s of the bytes allocated. In a larger young generation, more would die first.", percent(min(share, 1))),
		try,
	}, ok && share >= 0.2 && l.kinds[parse.Young].count >= 10 && oldCollections >= 2
}
