package gc

import (
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
)

// A buffer is a thread's TLAB, apart from the Top and Limit of the fast path.
// Start <= Top <= zeroed <= End.
type buffer struct {
	mem.Range
	zeroed mem.Addr
	// promised is where the memory ends that Reserve vouched for.
	promised mem.Addr
	// before is all that the thread has allocated other than in this buffer.
	before mem.Bytes
	size   sizing.TLAB
	stats  event.TLAB // since the last collection
}

func (b *buffer) allocated(top mem.Addr) mem.Bytes { return b.before + top.Minus(b.Start) }

// zeroStep is how much is cleared at a time: little enough to be still in cache
// when it is used. Each step is also a safepoint.
const zeroStep = 16 * mem.KB

// prepare makes the next size bytes of the buffer zero.
func (t *Thread) prepare(size mem.Bytes) {
	b, c := &t.buffer, t.Core
	if need := t.Top.Plus(size); need > b.zeroed {
		// A heap that is hardly used should touch hardly any memory.
		step := min(zeroStep, max(mem.KB, b.allocated(t.Top)))
		end := min(mem.RoundDown(need.Plus(step), 64), b.End)
		if c.Config.TLAB.ZeroWhole {
			end = b.End
		}
		mem.Range{Start: b.zeroed, End: end}.Zero()
		b.zeroed = end
	}
	t.open(size)
}

// open lets the fast path use what is zero, up to a step beyond size bytes.
func (t *Thread) open(size mem.Bytes) {
	t.publish()
	t.Limit = min(t.buffer.zeroed, t.Top.Plus(size+zeroStep))
	if !t.Core.samplers.isEmpty() {
		t.Limit = min(t.Limit, t.Top.Plus(mem.Less(t.sampling.at, t.buffer.allocated(t.Top))))
	}
	if l := &t.limits; t.Core.instrumented || l.failAfter != 0 || t.Attention.Load()&interruptBit != 0 {
		t.Limit = 0
	} else if l.budgeted {
		t.Limit = min(t.Limit, t.Top.Plus(min(mem.Less(l.budget, t.Allocated()), size+zeroStep)))
	}
}

// adopt makes r the thread's buffer.
func (t *Thread) adopt(r mem.Range) {
	b := &t.buffer
	b.stats.RefillWaste += t.retire()
	b.Range, b.zeroed, t.Top = r, r.Start, r.Start
	b.stats.Refills++
	b.stats.Allocated += r.Size()
	b.size.Refilled(&t.Core.Config.TLAB)
}

// retire gives up the buffer, and returns how much of it was unused.
func (t *Thread) retire() mem.Bytes {
	b := &t.buffer
	unused := b.End.Minus(t.Top)
	t.makeParsable()
	t.publish()
	b.before = b.allocated(t.Top)
	b.Range, b.zeroed, t.Top = mem.Range{}, 0, 0
	return unused
}

// makeParsable covers the rest of the buffer with a filler, which the next
// allocation clears again.
func (t *Thread) makeParsable() {
	b := &t.buffer
	object.Fill(mem.Range{Start: t.Top, End: b.End})
	b.zeroed, b.promised, t.Limit = t.Top, 0, 0
}

// bufferRequest returns the request for a buffer that starts with size bytes.
func (t *Thread) bufferRequest(size mem.Bytes) Request {
	c, b := t.Core, &t.buffer
	if c.Config.TLAB.Off {
		return Request{Need: size, Want: size}
	}
	eden, largest := c.Policy.Limits()
	if b.size.Desired == 0 {
		b.size.Start(&c.Config.TLAB, eden, largest, max(c.allocators.Mean, float64(c.newAllocators.Add(1))))
	}
	want := b.size.Desired
	if c.World.IsCrowded() {
		// Most of these threads are waiting for a lock, and will make an object or two. Their
		// shares of eden from before the crowd came would add up to many times all of it.
		want = min(want, max(c.Config.TLAB.MinSize, b.stats.Allocated))
	}
	// A reservation needs room to spare, or the next would take another buffer.
	largest = max(largest, min(2*size, 2*MaxReserve))
	return Request{Need: size, Want: max(size, min(mem.Bytes(c.Align(mem.Addr(want)))+size, largest))}
}

// retireBuffers takes every thread's buffer before a collection, and returns
// those that were used, for resizeBuffers.
func (c *Core) retireBuffers(before event.Space) (users []*Thread) {
	c.Calls = 0
	for _, s := range c.World.Stopped() {
		t := s.Owner
		c.Calls, t.calls = c.Calls+t.calls, 0
		b := &t.buffer
		b.stats.PauseWaste = t.retire()
		t.closeAbandoned()
		if b.stats.Refills > 0 {
			b.size.Sample(&c.Config.TLAB, b.stats.Allocated, before.Used, before.Capacity)
			users = append(users, t)
		}
	}
	if len(users) > 0 {
		c.allocators.Add(float64(len(users)), float64(*c.Config.TLAB.AllocationWeight)/100)
	}
	c.newAllocators.Store(0)
	c.trimThreads()
	return users
}

// resizeBuffers sizes the next buffers to suit eden, and reports on the last.
func (c *Core) resizeBuffers(users []*Thread) (report []event.TLAB) {
	eden, largest := c.Policy.Limits()
	for _, t := range users {
		b := &t.buffer
		b.stats.Mutator, b.stats.Desired, b.stats.WasteLimit = t.ID, b.size.Desired, b.size.WasteLimit
		b.size.Resize(&c.Config.TLAB, eden, largest)
		b.stats.NextDesired, b.stats.Share = b.size.Desired, b.size.Share.Mean
		if c.events.on() {
			report = append(report, b.stats)
		}
		b.stats = event.TLAB{}
	}
	return report
}
