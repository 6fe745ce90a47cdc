package agent_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/agent"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

type box struct{ n int64 }

func newBox(m *tenure.Mutator, n int64) tenure.Ref {
	b := tenure.NewObject[box](m)
	b.n = n
	return tenure.RefOf(b)
}

func TestTagsFollowTheirObjectsAndReportDeaths(t *testing.T) {
	heaptest.Each(t, heaptest.Combinations(), func(t *testing.T, cfg tenure.Config) {
		cfg.IgnoreExplicit = true
		h := heaptest.Open(t, cfg)
		var freed []agent.Tag
		a := agent.Attach(h.Heap, agent.Callbacks{ObjectFreed: func(tag agent.Tag) { freed = append(freed, tag) }})
		defer a.Detach()
		boxes := heaptest.Layout[box](h)
		h.Run(func(m *tenure.Mutator) {
			kept := tenure.Keep(m, newBox(m, 1))
			a.SetTag(m, kept.Get(), 9)
			a.SetTag(m, kept.Get(), 1)
			a.Hold(m, newBox(m, 2), 2)
			a.SetTag(m, newBox(m, 3), 3)
			untagged := newBox(m, 4)
			a.SetTag(m, untagged, 4)
			a.SetTag(m, untagged, 0)
			a.ForceCollection(m)

			if tag := a.Tag(m, kept.Get()); tag != 1 {
				t.Errorf("the kept object has the tag %d", tag)
			}
			if held := a.Tagged(m, 2); len(held) != 1 || boxes.Cast(held[0].Get()).n != 2 {
				t.Errorf("%d objects are held, or the wrong one", len(held))
			}
			seen := map[int64]agent.Tag{}
			a.Iterate(m, true, func(obj tenure.ObjectInfo, tag agent.Tag) bool {
				seen[boxes.Cast(obj.Ref).n] = tag
				return true
			})
			if want := (map[int64]agent.Tag{1: 1, 2: 2}); !maps.Equal(seen, want) {
				t.Errorf("the walk saw %v, want %v", seen, want)
			}
		})
		h.Flush()
		if !slices.Equal(freed, []agent.Tag{3}) {
			t.Errorf("freed: got %v, want [3]", freed)
		}
	})
}

func TestCollectionsAndExhaustionAreReportedUntilDetach(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	var told []string
	a := agent.Attach(h.Heap, agent.Callbacks{
		CollectionStarted:  func(s event.Step) { told = append(told, "start "+string(s.Cause)) },
		CollectionFinished: func(s event.Step) { told = append(told, "finish "+string(s.Cause)) },
		ResourceExhausted:  func(err error) { told = append(told, err.Error()) },
	})
	err := h.Do(func(m *tenure.Mutator) error {
		a.ForceCollection(m)
		tenure.NewArray[int64](m, 1<<40)
		return nil
	})
	h.Flush()
	a.Detach()
	h.Run((*tenure.Mutator).Collect)
	h.Flush()
	want := []string{"start JvmtiEnv ForceGarbageCollection", "finish JvmtiEnv ForceGarbageCollection", "Requested array size exceeds VM limit"}
	if !errors.Is(err, tenure.ErrOutOfMemory) || !slices.Equal(told, want) {
		t.Errorf("got %v and %q, want %q", err, told, want)
	}
}

func TestSamplesAreInProportionToBytes(t *testing.T) {
	const rounds = 200_000 // of 16 bytes of box and 48 of array
	for interval, want := range map[tenure.Bytes][2]float64{0: {rounds, rounds}, 1024: {rounds * 16 / 1024, rounds * 48 / 1024}} {
		t.Run(fmt.Sprint(interval), func(t *testing.T) {
			h := heaptest.OpenUnverified(t, tenure.Config{})
			bySize := map[tenure.Bytes]float64{}
			a := agent.Attach(h.Heap, agent.Callbacks{
				SampleInterval:  interval,
				ObjectAllocated: func(m *tenure.Mutator, obj tenure.ObjectInfo) { bySize[m.SizeOf(obj.Ref)]++ },
			})
			h.Run(func(m *tenure.Mutator) {
				for range rounds {
					m.Reserve(64)
					newBox(m, 0)
					tenure.NewArray[int64](m, 4)
				}
				a.Detach()
				tenure.NewArray[int64](m, 100)
			})
			// The bound is eight standard deviations.
			for i, size := range []tenure.Bytes{16, 48} {
				if got := bySize[size]; len(bySize) != 2 || got < 0.85*want[i] || got > 1.15*want[i] || interval == 0 && got != want[i] {
					t.Errorf("got %v, want about %v of %d bytes", bySize, want[i], size)
				}
			}
		})
	}
}
