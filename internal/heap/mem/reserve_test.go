package mem

import (
	"errors"
	"slices"
	"testing"
)

func reserved(t *testing.T, req Request) *Reservation {
	t.Helper()
	v, err := Reserve(req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Free)
	return v
}

func TestOnlyWholePagesAreGivenBackAndTheyReadAsZero(t *testing.T) {
	for _, whole := range []bool{false, true} {
		for name, giveBack := range map[string]func(*Reservation, Range){"Uncommit": (*Reservation).Uncommit, "Discard": (*Reservation).Discard} {
			v := reserved(t, Request{Size: 3 * PageSize, Align: TouchStep, Whole: whole})
			if v.Start%Addr(TouchStep) != 0 || v.Size() != 3*PageSize {
				t.Fatalf("reserved %#x", v.Range)
			}
			inner := Range{v.Start + 1, v.End - 1}
			if err := v.Commit(inner); err != nil {
				t.Fatal(err)
			}
			v.Poison()
			giveBack(v, inner)
			if err := v.Commit(inner); err != nil {
				t.Fatal(err)
			}
			for i, page := range slices.Collect(slices.Chunk(Slice[byte](v.Range), int(PageSize))) {
				if i == 1 && slices.Max(page) != 0 || i != 1 && slices.Min(page) == 0 {
					t.Errorf("%s, whole=%v: page %d is wrong", name, whole, i)
				}
			}
		}
	}
}

func TestTakenHintLeavesItsOccupantAlone(t *testing.T) {
	first := reserved(t, Request{Size: MB, Align: PageSize, Whole: true})
	if second := reserved(t, Request{Size: MB, Align: PageSize, Hint: first.Start}); second.Overlaps(first.Range) {
		t.Errorf("%#x overlaps %#x", second.Range, first.Range)
	}
}

func TestRefusals(t *testing.T) {
	if _, err := Reserve(Request{Size: 1 << 60, Align: PageSize}); err == nil {
		t.Error("reserved more than the address space")
	}
	v := reserved(t, Request{Size: MB, Align: PageSize, Whole: true})
	v.Refuse.Store(true)
	if err := v.Commit(v.Range); !errors.Is(err, ErrQuota) {
		t.Errorf("got %v, want %v", err, ErrQuota)
	}
}

// This matters under -race and -d=checkptr, which refuse a pointer into Go's heap that is made from a number.
func TestForgetLeavesPartialPagesAlone(t *testing.T) {
	all := make([]byte, 8*PageSize)
	for i := range all {
		all[i] = 1
	}
	last := len(all) - 2
	Forget(all[1 : last+1 : last+1])
	if all[1] != 1 || all[last] != 1 {
		t.Errorf("the ends are %d and %d", all[1], all[last])
	}
}
