package tenure_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
	"github.com/tenure-gc/tenure/internal/mem"
	"github.com/tenure-gc/tenure/internal/object"
)

// wantBroken runs f in a verified heap that it must break.
func wantBroken(t *testing.T, cfg tenure.Config, message string, f func(m *tenure.Mutator)) {
	t.Helper()
	cfg.Checks.VerifyBefore, cfg.Checks.VerifyAfter = true, true
	h := must(tenure.New(fixed(cfg, 8*mb)))
	err := h.Do(func(m *tenure.Mutator) error {
		return try(m, func() { f(m) })
	})
	wantError(t, err, tenure.ErrBroken)
	wantRefusal(t, err, message)
	wantError(t, h.Do(func(*tenure.Mutator) error { return nil }), tenure.ErrBroken)
	wantError(t, h.Close(), tenure.ErrBroken)
}

func headerOf[T any](obj *T) *object.Header {
	return object.HeaderOf(mem.AddrOf(obj) - object.HeaderSize)
}

// bitsOf gives a way around a field's barrier.
func bitsOf(field *tenure.WideField[node]) *uint64 { return (*uint64)(unsafe.Pointer(field)) }

//tenure:ignore the damage is deliberate
func TestVerifierCatchesPlantedDamage(t *testing.T) {
	damages := map[string]func(m *tenure.Mutator, old, young *node){
		"card.covers":           func(_ *tenure.Mutator, old, young *node) { *bitsOf(&old.Next) = *bitsOf(&young.Next) },
		"+8 holds":              func(_ *tenure.Mutator, _, young *node) { *bitsOf(&young.Next) += 8 },
		"a root in \"Threads\"": func(m *tenure.Mutator, _, young *node) { tenure.Keep(m, &young.Key) },
		"has the header":        func(_ *tenure.Mutator, _, young *node) { *headerOf(young) = 0 },
		"space.parsable":        func(_ *tenure.Mutator, old, _ *node) { *headerOf(old) |= object.Forwarded },
		"a collector's flag":    func(_ *tenure.Mutator, old, _ *node) { *headerOf(old) |= object.Watched },
		"runs past the top":     func(m *tenure.Mutator, _, _ *node) { *(*uint32)(unsafe.Pointer(allocateBytes(m, 16))) = 1 << 30 },
		"card.guard": func(m *tenure.Mutator, _, _ *node) {
			c := heaptest.CoreOf(m.Heap())
			c.Cards.Mark(c.Heap.End)
		},
		"card.starts": func(m *tenure.Mutator, old, _ *node) {
			heaptest.CoreOf(m.Heap()).Starts.RecordSmall(mem.AddrOf(old))
		},
	}
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.G1), func(t *testing.T, cfg tenure.Config) {
		for message, damage := range damages {
			wantBroken(t, cfg, message, func(m *tenure.Mutator) {
				old := tenure.Keep(m, newNode(m, 1))
				newChain(m).grow(m, 4*kb)
				m.Collect()
				young := tenure.Keep(m, newNode(m, 2)).Get()
				young.Next.Set(m, young)
				damage(m, old.Get(), young)
				m.CollectYoung()
			})
		}
	})
}

func TestVerifierCatchesWhatMarkingMissed(t *testing.T) {
	heaptest.Each(t, concurrent(heaptest.Collectors()), func(t *testing.T, cfg tenure.Config) {
		wantBroken(t, cfg, "marking missed", func(m *tenure.Mutator) {
			core, kept := heaptest.CoreOf(m.Heap()), tenure.Keep(m, newNode(m, 1))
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
		cfg.MaxHeap, cfg.Checks.VerifyAfter = 8*mb, true
		for fatalCall := range int32(24) {
			h := must(tenure.New(cfg))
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
					wantRefusal(t, h.Do(func(m *tenure.Mutator) error {
						for c := newChain(m); ; c.drop() {
							c.grow(m, 50*kb)
							m.CollectYoung()
							m.Collect()
							heaptest.CollectConcurrently(m)
						}
					}), message)
				})
			}
			mutators.Wait()
			wantError(t, h.Do(func(*tenure.Mutator) error { return nil }), tenure.ErrBroken)
			wantRefusal(t, h.Close(), message)
		}
	})
}
