package mem

import (
	"slices"
	"testing"
)

// The Go twins do nothing, so the assembly must have no effect either, whatever it is
// given. With -tags purego this tests the twins.
func TestPrefetchingChangesNothingAndNeverFaults(t *testing.T) {
	v := reserved(t, Request{Size: 3 * PageSize, Align: PageSize})
	// The pages on both sides cannot be read, which catches a loop that overruns its list.
	page := v.Start.Plus(PageSize).Span(PageSize)
	if err := v.Commit(page); err != nil {
		t.Fatal(err)
	}
	targets := []Addr{0, 1, v.Start, page.Start, page.End - 1, page.End, 1 << 47, ^Addr(0)}
	list := Slice[Addr](page)
	for i := range list {
		list[i] = targets[i%len(targets)]
	}
	before := slices.Clone(list)

	Prefetch(nil)
	for _, n := range []int{0, 1, 2, 63, 64, 65, len(list)} {
		Prefetch(list[:n])
		Prefetch(list[len(list)-n:])
	}
	for _, a := range targets {
		Prefetch512(a)
	}
	if !slices.Equal(list, before) {
		t.Error("prefetching changed memory")
	}
}
