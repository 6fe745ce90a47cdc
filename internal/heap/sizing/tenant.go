package sizing

import "github.com/tenure-gc/tenure/internal/heap/mem"

// A Tenant sizes a heap that is one of many, and should cost what it holds: young follows
// what survives in it, and old is looked at once nothing has been promoted for a while.
type Tenant struct {
	// Young is the size wanted, before any bounds.
	Young mem.Bytes

	quiet mem.Bytes // allocated since the last promotion or full collection
	// fruitless counts the looks in a row that found old still alive.
	fruitless int
	looking   bool
}

// AfterYoung takes the size of young, and the bytes that a collection copied within it and to old.
func (t *Tenant) AfterYoung(young, survived, promoted mem.Bytes) {
	switch copied := survived + promoted; {
	case copied > young/12:
		t.Young = 2 * young
	case copied < young/64:
		t.Young = young / 4 * 3
	default:
		t.Young = young
	}
	if t.quiet += young; promoted > young/256 {
		t.quiet = 0
	}
}

// IsIdle reports whether it is time for a full collection, to find out if what old holds is
// dead. The wait grows with what that costs, and fourfold each time that it was for nothing.
func (t *Tenant) IsIdle(old mem.Bytes) bool {
	t.looking = old > 256*mem.KB && t.quiet > old<<min(3+2*t.fruitless, 20)
	return t.looking
}

// AfterFull takes what old held before and after, and whether the heap is to shrink at once.
func (t *Tenant) AfterFull(before, after mem.Bytes, shrink bool) {
	if after < before/2 {
		t.fruitless = 0
	} else if t.looking {
		t.fruitless++
	}
	if t.quiet, t.looking = 0, false; shrink {
		t.Young = 0
	}
}
