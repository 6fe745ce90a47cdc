package perm_test

import (
	"slices"
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/perm"
	"github.com/tenure-gc/tenure/internal/test/memtest"
)

func newSpace(t *testing.T, sizes config.Permanent) *perm.Space {
	t.Helper()
	cfg := config.Config{MaxHeap: 2 * config.MB, Permanent: sizes}
	s, ok := perm.New(memtest.Map(t, &cfg), &cfg.Permanent)
	if !ok {
		t.Fatal("no permanent space")
	}
	return s
}

const fillers = mem.Bytes(object.FirstID) * object.ShapeGrain

func TestBlocksAreZeroDisjointAndReused(t *testing.T) {
	s, r := newSpace(t, config.Permanent{Max: 256 * config.KB}), memtest.Rand()
	live := map[mem.Addr]mem.Range{} // each block is named as its own owner
	sweep := func(dies func() bool) {
		s.VisitOwners(func(owners []mem.Addr) {
			for i := range owners {
				if dies() {
					owners[i] = 0
				}
			}
		}, true, nil)
		s.FollowOwners()
		s.Sweep()
	}
	refusals := 0
	for range 5000 {
		size := mem.Bytes(r.IntN(1 << r.IntN(15)))
		block := s.Allocate(size, 0, perm.Unable)
		if block.IsEmpty() {
			refusals++
			sweep(func() bool { return r.IntN(2) == 0 })
			continue
		}
		if block.Size() < size || block.Start%object.ShapeGrain != 0 || slices.Max(mem.Slice[byte](block.Range)) != 0 {
			t.Fatalf("%#x is not %d aligned bytes of zero", block, size)
		}
		used := fillers + block.Size()
		for _, other := range live {
			if used += other.Size(); other.Overlaps(block.Range) || *mem.At[byte](other.End - 1) == 0 {
				t.Fatalf("%#x overlaps %#x, or was cleared", other, block)
			}
		}
		if s.Usage().Used != used {
			t.Fatalf("%d bytes are used, not %d", s.Usage().Used, used)
		}
		block.Poison()
		live[block.Start] = block.Range
		s.Own(perm.Owned{Block: block, Died: func() { delete(live, block.Start) }}, block.Start)
	}

	sweep(func() bool { return true })
	if u := s.Usage(); refusals < 10 || len(live) != 0 || u.Capacity != 64*mem.KB || s.Allocate(u.Reserved-fillers, 0, perm.Unable).IsEmpty() {
		t.Errorf("after %d refusals, %d blocks are left and the space is not in one piece: %+v", refusals, len(live), u)
	}
}

func TestThresholdRisesByTheExpansionSizes(t *testing.T) {
	const initial, least, most = 128 * mem.KB, 256 * mem.KB, mem.MB
	for request, rise := range map[mem.Bytes]mem.Bytes{mem.KB: least, least + mem.KB: most, 2 * most: 2*most + least} {
		s := newSpace(t, config.Permanent{Initial: initial, MinExpansion: least, MaxExpansion: most})
		fits := func(size mem.Bytes, expand bool) bool {
			return !s.Allocate(size, 0, map[bool]perm.Urgency{true: perm.Collected}[expand]).IsEmpty()
		}
		if !fits(initial-fillers, false) || fits(request, false) || !fits(request, true) || !fits(rise-request, false) || fits(1, false) {
			t.Errorf("a request for %d bytes does not raise the threshold by %d", request, rise)
		}
	}
}

func TestASweepLowersTheThresholdToTheFreeRatio(t *testing.T) {
	for most, want := range map[int]bool{40: false, 80: true, 100: true} {
		s := newSpace(t, config.Permanent{Initial: 64 * mem.KB, MinExpansion: mem.MB, MaxFreePercent: &most})
		s.Allocate(128*mem.KB, 0, perm.Collected)
		s.Sweep()
		if fits := !s.Allocate(256*mem.KB, 0, perm.UntilDue).IsEmpty(); fits != want {
			t.Errorf("with at most %d%% free, twice as much again fits: %v", most, fits)
		}
	}
}

func TestYoungCollectionsSkipOldOwners(t *testing.T) {
	const young, old mem.Addr = 8, 16
	s, shapes := newSpace(t, config.Permanent{}), make([]object.Shape, 3)
	for i, owner := range []mem.Addr{old, young, old} {
		s.Own(perm.Owned{Shapes: []*object.Shape{&shapes[i]}}, owner)
	}
	var visited []int
	for pause, all := range []bool{false, false, false, true, false} {
		s.VisitOwners(func(owners []mem.Addr) {
			visited = append(visited, len(owners))
			for i := range owners {
				if pause == 1 && owners[i] == young || all {
					owners[i] += old
				}
			}
		}, all, func(a mem.Addr) bool { return a == young })
		s.FollowOwners()
	}
	if want := []int{3, 2, 0, 3, 0}; !slices.Equal(visited, want) {
		t.Errorf("visited %v owners, want %v", visited, want)
	}
	if shapes[0].Owner != 2*old || shapes[1].Owner != young+2*old || shapes[2].Owner != 2*old {
		t.Errorf("the shapes lost their owners: %+v", shapes)
	}
}
