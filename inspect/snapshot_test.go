package inspect_test

import (
	"sync"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

type chained struct {
	Next tenure.WideField[chained]
	Key  int64
}

// keepChain makes a chain in which each link refers to the one before.
func keepChain(m *tenure.Mutator, count int64) tenure.Handle[chained] {
	head := tenure.Keep[chained](m, nil)
	for key := range count {
		l := tenure.NewObject[chained](m)
		l.Key = key
		l.Next.Set(m, head.Get())
		head.Set(l)
	}
	return head
}

func TestASnapshotHasNoStaleReferenceAtAnyStepOfACycle(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.CMS, config.G1), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap = 32 * config.MB
		h, stepper := heaptest.OpenStepped(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			// Survivors split the dead chain into runs, which are reclaimed in separate steps.
			const count, run = 50_000, 1000
			head, kept := keepChain(m, count), tenure.Keep(m, tenure.NewArray[tenure.WideField[chained]](m, count/run))
			m.Collect()
			for l := head.Get(); l != nil; l = l.Next.Get(m) {
				if next := l.Next.Get(m); l.Key%run == 1 {
					l.Next.Set(m, next.Next.Get(m))
					next.Next.Set(m, nil)
					kept.Get().At(int(l.Key/run)).Set(m, next)
				}
			}
			head.Set(nil)
			heaptest.StartCycle(m)
			reclaiming := 0
			for phase := stepper.Advance(m, 0); phase != event.Cycle; phase = stepper.Advance(m, 1) {
				if phase == event.Sweep || phase == event.Rebuild {
					reclaiming++
					if err := heaptest.CheckSnapshot(m); err != nil {
						t.Fatal(err)
					}
				}
			}
			if reclaiming < 2 {
				t.Errorf("the cycle reclaimed in %d steps", reclaiming)
			}
		})
	})
}

func TestGoroutinesShareASnapshotsObjects(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			const count = 30_000
			head := inspect.AddressOf(tenure.RefOf(keepChain(m, count).Get()))
			var mu sync.Mutex
			seen := map[inspect.Address]int{}
			inspect.Stop(m, false, event.HeapInspection, func(s *inspect.Snapshot) {
				var walking sync.WaitGroup
				for _, objects := range s.Objects(3) {
					walking.Go(func() {
						for obj := range objects {
							mu.Lock()
							seen[obj.Address()]++
							mu.Unlock()
						}
					})
				}
				walking.Wait()
				for _, nothing := range []inspect.Address{0, head + 1, head + 16, 1 << 47} {
					if s.Object(nothing) != nil {
						t.Errorf("there is an object at %#x, and the head is at %#x", nothing, head)
					}
				}
				links := 0
				for obj := s.Object(head); seen[obj.Address()] == 1; obj = s.Object(s.Target(obj[8:12])) {
					links++
				}
				if links != count {
					t.Errorf("%d links of %d were yielded once", links, count)
				}
			})
		})
	})
}
