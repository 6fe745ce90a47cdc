package verify_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// wantBroken runs f in a verified heap that it must break.
func wantBroken(t *testing.T, cfg tenure.Config, message string, f func(m *tenure.Mutator)) {
	t.Helper()
	cfg.Checks.VerifyBefore, cfg.Checks.VerifyAfter = true, true
	h := Must(tenure.New(Fixed(cfg, 8*MB)))
	err := h.Do(func(m *tenure.Mutator) error {
		return Try(m, func() { f(m) })
	})
	WantError(t, err, tenure.ErrBroken)
	WantRefusal(t, err, message)
	WantError(t, h.Do(func(*tenure.Mutator) error { return nil }), tenure.ErrBroken)
	WantError(t, h.Close(), tenure.ErrBroken)
}

func headerOf[T any](obj *T) *object.Header {
	return object.HeaderOf(mem.AddrOf(obj) - object.HeaderSize)
}

// bitsOf gives a way around a field's barrier.
func bitsOf(field *tenure.WideField[Vertex]) *uint64 { return (*uint64)(unsafe.Pointer(field)) }

//tenure:ignore the damage is deliberate
func TestVerifierCatchesPlantedDamage(t *testing.T) {
	damages := map[string]func(m *tenure.Mutator, old, young *Vertex){
		"card.covers":           func(_ *tenure.Mutator, old, young *Vertex) { *bitsOf(&old.Next) = *bitsOf(&young.Next) },
		"+8 holds":              func(_ *tenure.Mutator, _, young *Vertex) { *bitsOf(&young.Next) += 8 },
		"a root in \"Threads\"": func(m *tenure.Mutator, _, young *Vertex) { tenure.Keep(m, &young.Key) },
		"has the header":        func(_ *tenure.Mutator, _, young *Vertex) { *headerOf(young) = 0 },
		"space.parsable":        func(_ *tenure.Mutator, old, _ *Vertex) { *headerOf(old) |= object.Forwarded },
		"a collector's flag":    func(_ *tenure.Mutator, old, _ *Vertex) { *headerOf(old) |= object.Watched },
		"runs past the top":     func(m *tenure.Mutator, _, _ *Vertex) { *(*uint32)(unsafe.Pointer(AllocateBytes(m, 16))) = 1 << 30 },
		"card.guard": func(m *tenure.Mutator, _, _ *Vertex) {
			c := heaptest.CoreOf(m.Heap())
			c.Cards.Mark(c.Heap.End)
		},
		"card.starts": func(m *tenure.Mutator, old, _ *Vertex) {
			heaptest.CoreOf(m.Heap()).Starts.RecordSmall(mem.AddrOf(old))
		},
	}
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.G1), func(t *testing.T, cfg tenure.Config) {
		for message, damage := range damages {
			wantBroken(t, cfg, message, func(m *tenure.Mutator) {
				old := tenure.Keep(m, NewVertex(m, 1))
				NewChain(m).Grow(m, 4*KB)
				m.Collect()
				young := tenure.Keep(m, NewVertex(m, 2)).Get()
				young.Next.Set(m, young)
				damage(m, old.Get(), young)
				m.CollectYoung()
			})
		}
	})
}

func TestVerifierCatchesWhatMarkingMissed(t *testing.T) {
	heaptest.Each(t, Concurrent(heaptest.Collectors()), func(t *testing.T, cfg tenure.Config) {
		wantBroken(t, cfg, "marking missed", func(m *tenure.Mutator) {
			core, kept := heaptest.CoreOf(m.Heap()), tenure.Keep(m, NewVertex(m, 1))
			m.Collect()
			unrooted := kept.Get() // old, so the cycle leaves it where it is
			kept.Set(nil)
			held := make(chan struct{})
			core.Stepper = func(event.ConcurrentPhase) { <-held }
			heaptest.StartCycle(m)
			kept.Set(unrooted) //tenure:ignore this is the mistake that the verifier must find
			close(held)
			heaptest.CollectConcurrently(m)
		})
	})
}

func TestPanickingRootProviderBreaksTheHeap(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		wantBroken(t, cfg, `the root provider "Faulty" panicked: mine`, func(m *tenure.Mutator) {
			m.Heap().AddRoots("Faulty", func(tenure.RootVisitor) { panic("mine") })
			m.CollectYoung()
		})
	})
}

// The goroutine that exits may be a mutator or a helper, at any of the provider's calls.
func TestRootProviderThatExitsBreaksTheHeap(t *testing.T) {
	const message = `the root provider "Quitter" ended its goroutine`
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap, cfg.Checks.VerifyAfter = 8*MB, true
		for fatalCall := range int32(24) {
			h := Must(tenure.New(cfg))
			var calls atomic.Int32
			add := []func(string, func(tenure.RootVisitor)) func(){h.AddRoots, h.AddWeakRoots}[fatalCall%2]
			add("Quitter", func(tenure.RootVisitor) {
				if calls.Add(1) > fatalCall/2 {
					runtime.Goexit()
				}
			})
			var mutators sync.WaitGroup
			for range 2 {
				mutators.Go(func() {
					WantRefusal(t, h.Do(func(m *tenure.Mutator) error {
						for c := NewChain(m); ; c.Drop() {
							c.Grow(m, 50*KB)
							m.CollectYoung()
							m.Collect()
							heaptest.CollectConcurrently(m)
						}
					}), message)
				})
			}
			mutators.Wait()
			WantError(t, h.Do(func(*tenure.Mutator) error { return nil }), tenure.ErrBroken)
			WantRefusal(t, h.Close(), message)
		}
	})
}
