package mem

import "time"

// A Populator has the system back memory ahead of its use, for one goroutine at a time.
//
// A huge page is usually the cheapest way to get memory, but can be the dearest by far:
// the kernel may have to compact memory for it, or a hypervisor may have taken the free
// ones back. So after a slow one, the heap makes do with small pages for a while. It asks
// for huge ones again afterwards, and the kernel then joins the small ones in its own time.
type Populator struct {
	// Huge is the memory for which huge pages have been asked, if any.
	Huge Range

	smallFor  Bytes // what is still to be backed with small pages
	suspended bool
}

const (
	// slowHugePage is more than the small pages that it replaces would take.
	slowHugePage = 1500 * time.Microsecond
	// smallStretch makes the slow pages that test the system a small part of the cost.
	smallStretch = 64 * MB
)

// Populate backs r, which is at most a few huge pages, and returns the processor time that
// this took.
func (p *Populator) Populate(r Range) time.Duration {
	p.suspend(p.smallFor > 0)
	took := timed(r.Touch)
	p.learn(r.Size(), took)
	return took
}

func (p *Populator) learn(size Bytes, took time.Duration) {
	if p.smallFor > 0 {
		p.smallFor = Less(p.smallFor, size)
	} else if !p.Huge.IsEmpty() && took > slowHugePage*time.Duration(RoundUp(size, TouchStep)/TouchStep) {
		p.smallFor = smallStretch
	}
}

// Rest must follow a run of calls to Populate.
func (p *Populator) Rest() { p.suspend(false) }

// suspend covers the whole heap: the mutators' own faults gain too, and no mapping is split.
func (p *Populator) suspend(on bool) {
	if on != p.suspended {
		p.suspended = on
		suspendHuge(p.Huge, on)
	}
}
