package mem

import (
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"unsafe"
)

// PageSize is the unit in which memory is committed.
var PageSize = Bytes(os.Getpagesize())

// HugePage returns the size of a transparent huge page: 2 MB, unless the kernel says otherwise.
var HugePage = sync.OnceValue(hugePageSize)

// TouchStep is how much memory is worth backing at a time.
const TouchStep = 2 * MB

// ErrQuota is how a commit fails once [Reservation.Refuse] is set.
var ErrQuota = errors.New("commit refused")

// A Reservation is a range of address space whose pages can be committed.
// Pages read as zero when they are first committed and after [Reservation.Discard].
type Reservation struct {
	Range
	// Refuse makes every commit fail, as it does on a system out of memory.
	Refuse atomic.Bool

	mapping Range // Range, with the slack that aligning it left over
	whole   bool  // mapped for reading and writing from the start
	// advise repeats for a part that has been mapped anew what was asked for the whole.
	advise []func(Range)
}

// A Request describes a reservation.
type Request struct {
	Size  Bytes
	Align Bytes // a multiple of the page size
	// Hint is the preferred address, or zero. When it is taken, the reservation
	// goes wherever the system likes.
	Hint Addr
	// Whole keeps the reservation a single mapping, however it is committed:
	// Linux allows a process only 65,530 of them.
	Whole bool
}

// Reserve sets address space aside.
func Reserve(req Request) (*Reservation, error) {
	size := RoundUp(req.Size, PageSize)
	start, err := reserve(req.Hint, size, req.Whole)
	mapping := start.Span(size)
	if err == nil && RoundUp(start, req.Align) != start {
		unreserve(mapping)
		start, err = reserve(0, size+req.Align, req.Whole)
		mapping = start.Span(size + req.Align)
	}
	if err != nil {
		return nil, err
	}
	return &Reservation{
		Range:   RoundUp(start, req.Align).Span(size),
		mapping: mapping,
		whole:   req.Whole && canMapWhole,
	}, nil
}

// Commit makes the pages that r touches usable.
func (v *Reservation) Commit(r Range) error {
	switch {
	case r.IsEmpty():
		return nil
	case v.Refuse.Load():
		return ErrQuota
	case v.whole:
		return nil
	}
	return commit(r.Outward(PageSize))
}

// Uncommit gives the pages that lie wholly in r back to the system.
func (v *Reservation) Uncommit(r Range) {
	if r = r.Inward(PageSize); r.IsEmpty() {
		return
	}
	if v.whole {
		discard(r)
	} else {
		uncommit(r)
		for _, advise := range v.advise {
			advise(r)
		}
	}
}

// Discard gives the memory of the pages that lie wholly in r back to the
// system, and leaves them usable.
func (v *Reservation) Discard(r Range) {
	if r = r.Inward(PageSize); !r.IsEmpty() {
		discard(r)
	}
}

// SetHugePages asks for r to be backed by huge pages, or not to be. It reports
// whether the system will use them.
func (v *Reservation) SetHugePages(r Range, on bool) bool {
	v.advise = append(v.advise, func(part Range) { adviseHuge(part.Clip(r), on) })
	return adviseHuge(r, on)
}

// Free returns the address space.
func (v *Reservation) Free() { unreserve(v.mapping) }

// Touch makes the system back r with memory now. It changes no byte, so others may be using
// r, and it stops at a page that is not committed.
func (r Range) Touch() {
	if r.IsEmpty() || populate(r.Outward(PageSize)) {
		return
	}
	// This reads a page before it writes, which on arm64 splits a huge one. So it is the
	// second choice.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	for a := r.Start; a < r.End; a = RoundDown(a, PageSize).Plus(PageSize) {
		At[atomic.Uint32](RoundDown(a, Word)).Add(0)
	}
}

// Forget gives the system the whole pages of s, which lies in Go's heap, without waiting
// for Go's collector. Whoever still holds s may use it, and finds zeros or what was there.
func Forget[T any](s []T) {
	s = s[:cap(s)]
	all := AddrOf(unsafe.SliceData(s)).Span(Bytes(len(s)) * Bytes(unsafe.Sizeof(*new(T))))
	if pages := all.Inward(PageSize); !pages.IsEmpty() {
		// Under -race, a pointer into Go's heap must be derived from another.
		forget(unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), pages.Start-all.Start)), pages.Size()))
	}
	runtime.KeepAlive(s)
}
