package config

import "cmp"

// Split divides a young generation into eden and two survivor spaces of equal
// size. young must be a multiple of c's grain, and at least three grains.
func (g Generations) Split(young Bytes, c Collector) (eden, survivor Bytes) {
	survivor = max(roundDown(young/(Bytes(g.survivorRatio(c))+2), c.Grain()), c.Grain())
	return young - 2*survivor, survivor
}

func (g Generations) survivorRatio(c Collector) int {
	if c.IsParallel() {
		return cmp.Or(g.SurvivorRatio, 6)
	}
	return cmp.Or(g.SurvivorRatio, 8)
}

// A division is the generations' sizes while they are being reconciled. The
// requests may contradict each other and the heap's bounds; which one yields is
// HotSpot's choice, so that the same flags give the same spaces.
type division struct {
	*resolver
	grain      Bytes
	leastYoung Bytes // a grain each for eden and the survivors
	young, old Bytes // initial sizes
	maxYoung   Bytes // zero while it is left to OldRatio
}

func (r *resolver) sizeGenerations(unroundedMin, unroundedMax Bytes) {
	g, grain := &r.Generations, r.Collector.Grain()
	d := division{
		resolver: r, grain: grain, leastYoung: 3 * grain,
		young: cmp.Or(g.InitialYoung, modestYoung), maxYoung: g.MaxYoung,
		old: min(cmp.Or(g.InitialOld, modestOld), LargestHeap),
	}
	if r.Collector.IsCMS() && g.MaxYoung == 0 && r.given.Generations.OldRatio == 0 {
		d.capForCMS(unroundedMin, unroundedMax)
	}
	d.fitYoung()
	d.fitBoth()
	d.settleYoung()
	d.settleOld()
	g.InitialYoung, g.MaxYoung, g.InitialOld = d.young, d.maxYoung, d.old
}

func (d *division) youngGiven() bool { return d.given.Generations.InitialYoung != 0 }
func (d *division) oldGiven() bool   { return d.given.Generations.InitialOld != 0 }

// byRatio is young's share of a heap of the given size.
func (d *division) byRatio(heap Bytes) Bytes {
	return max(roundDown(heap/(Bytes(d.Generations.OldRatio)+1), d.grain), d.grain)
}

// capForCMS keeps young pauses short by allowing 83.2 MB for each worker.
func (d *division) capForCMS(minHeap, maxHeap Bytes) {
	const page = 4 * KB
	limit := roundUp(min(roundDown(maxHeap, heapGrain)/3, roundDown(64*MB*Bytes(*d.Workers)*13/10, 8)), page)
	d.maxYoung = limit
	if d.youngGiven() {
		d.maxYoung = max(limit, d.young)
	} else if minHeap > limit {
		d.young = limit
	}
}

// fitYoung makes each of young's sizes leave a grain for old.
func (d *division) fitYoung() {
	if d.youngGiven() && d.given.InitialHeap != 0 && d.young >= d.InitialHeap {
		d.warnf("NewSize was set larger than initial heap size, will use initial heap size.")
		d.young = d.InitialHeap - d.grain
	}
	d.young = clamp(roundDown(d.young, d.grain), d.leastYoung, d.MaxHeap-d.grain)
	switch {
	case d.maxYoung == 0:
	case d.maxYoung >= d.MaxHeap:
		d.warnf("MaxNewSize (%dk) is equal to or greater than the entire heap (%dk).  A new max generation size of %dk will be used.",
			d.maxYoung/KB, d.MaxHeap/KB, (d.MaxHeap-d.grain)/KB)
		d.maxYoung = d.MaxHeap - d.grain
	default:
		d.maxYoung = max(roundDown(d.maxYoung, d.grain), d.young)
	}
}

// fitBoth makes the two initial sizes fit in the largest heap, by growing a
// heap that nobody sized, or else shrinking both in proportion.
func (d *division) fitBoth() {
	d.old = max(roundDown(d.old, d.grain), d.grain)
	if sum := d.young + d.old; sum > d.MaxHeap {
		if d.given.MaxHeap == 0 && sum <= d.compressedReach() {
			d.MaxHeap = roundUp(sum, heapGrain)
		} else {
			shrunk := Bytes(float64(d.young) * (float64(d.MaxHeap) / float64(sum)))
			d.young = max(roundDown(shrunk, d.grain), d.leastYoung)
			d.old = d.MaxHeap - d.young
		}
	}
	if d.oldGiven() && !d.youngGiven() && d.old < d.InitialHeap {
		if rest := d.InitialHeap - d.old; rest >= d.leastYoung && (d.maxYoung == 0 || rest <= d.maxYoung) {
			d.young = rest
		}
	}
}

// settleYoung applies OldRatio to whichever of young's sizes is still open.
// From here on leastYoung is what young keeps if old wants more than there is.
func (d *division) settleYoung() {
	if d.maxYoung == 0 {
		d.maxYoung = max(d.byRatio(d.MaxHeap), d.young)
	}
	switch {
	case d.InitialHeap == d.MaxHeap:
		if d.youngGiven() {
			d.maxYoung = d.young
		}
		d.young = d.maxYoung
	case d.youngGiven():
		d.leastYoung = min(d.young, d.MinHeap-d.grain)
	default:
		d.young = clamp(d.byRatio(d.InitialHeap), d.young, d.maxYoung)
	}
}

// settleOld makes the two initial sizes add up to InitialHeap. Old has the last
// word, within young's bounds.
func (d *division) settleOld() {
	maxOld := d.MaxHeap - d.maxYoung
	switch {
	case !d.oldGiven() && d.young <= d.InitialHeap:
		d.old = clamp(d.InitialHeap-d.young, d.grain, maxOld)
	case !d.oldGiven():
		d.old = maxOld
	case d.old > maxOld:
		d.warnf("Inconsistency between maximum heap size and maximum generation sizes: using maximum heap = %d, -XX:OldSize flag is being ignored", d.MaxHeap)
		d.old = maxOld
	}
	if d.young+d.old != d.InitialHeap {
		d.warnf("Inconsistency between generation sizes and heap size, resizing the generations to fit the heap.")
		d.young = clamp(d.InitialHeap-min(d.old, d.InitialHeap), d.leastYoung, d.maxYoung)
		d.old = d.InitialHeap - d.young
	}
}

// boundG1Young turns what the user said about young into whole regions. Sizes
// outrank OldRatio, and either outranks G1's own percentages.
func (r *resolver) boundG1Young() {
	g, region := &r.Generations, r.G1.RegionSize
	g.InitialOld = 0
	if g.InitialYoung == 0 && g.MaxYoung == 0 && g.OldRatio != 0 {
		parts := Bytes(g.OldRatio) + 1
		g.InitialYoung, g.MaxYoung = r.InitialHeap/parts+1, r.MaxHeap/parts+1 // never zero, which is "unset"
	}
	if g.MaxYoung != 0 && g.InitialYoung > g.MaxYoung {
		r.warnf("NewSize (%dk) is greater than the MaxNewSize (%dk). A new max generation size of %dk will be used.",
			g.InitialYoung/KB, g.MaxYoung/KB, g.InitialYoung/KB)
		g.MaxYoung = g.InitialYoung
	}
	for _, size := range []*Bytes{&g.InitialYoung, &g.MaxYoung} {
		if *size != 0 {
			*size = clamp(roundDown(*size, region), region, r.MaxHeap)
		}
	}
}
