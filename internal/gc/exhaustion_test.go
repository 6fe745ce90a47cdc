package gc_test

import (
	"fmt"
	"sync"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestLiveDataCanFillMostOfTheHeap(t *testing.T) {
	const size = 16 * MB
	for _, initial := range []tenure.Bytes{2 * MB, size} {
		t.Run(fmt.Sprintf("from %d MB", initial/MB), func(t *testing.T) {
			heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
				cfg.InitialHeap, cfg.MaxHeap = initial, size
				h := heaptest.Open(t, cfg)
				h.Run(func(m *tenure.Mutator) {
					c := NewChain(m)
					WantError(t, Try(m, func() {
						for c.Size() < size*85/100 {
							c.Grow(m, 3*KB)
							Litter(m, KB)
						}
					}), nil)
					WantOutOfMemory(t, c.Exhaust(m), HeapSpace)
					Between(t, "live bytes", c.Size(), size*85/100, size)
					c.Check(t, m)
					c.Drop()
					c.Grow(m, size/2).Check(t, m)
				})
			})
		})
	}
}

func TestOneArrayCanTakeMostOfTheOldGeneration(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.InitialHeap, cfg.MaxHeap = 2*MB, 16*MB
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for range 3 { // each needs the room of the last
				bytes := tenure.View(tenure.NewArray[byte](m, int(10*MB)))
				for i := 0; i < len(bytes); i += 100_000 {
					Equal(t, "a new byte", bytes[i], 0)
					bytes[i] = 1
				}
			}
		})
	})
}

func TestManyGoroutinesExhaustTheHeapAndRecover(t *testing.T) {
	const goroutines = 8
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		var failed, dropped, done sync.WaitGroup
		failed.Add(goroutines)
		dropped.Add(goroutines)
		for range goroutines {
			done.Go(func() {
				WantError(t, Do(h, func(m *tenure.Mutator) {
					c := NewChain(m)
					WantError(t, c.Exhaust(m), tenure.ErrOutOfMemory)
					failed.Done()
					m.Blocking(failed.Wait)
					c.Check(t, m)
					c.Drop()
					dropped.Done()
					m.Blocking(dropped.Wait)
					c.Grow(m, 500*KB).Check(t, m)
				}), nil)
			})
		}
		done.Wait()
		// At worst each fails alone, after a collection and then a last-ditch one.
		futile := CountSteps(h, func(s event.Step) bool { return s.Kind == event.Full && s.After.Used > heaptest.DefaultSize*85/100 })
		Between(t, "collections of the full heap", futile, 1, 2*goroutines+6)
	})
}

func TestSimultaneousFailuresShareOneCollection(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, FullEdens(Fixed(cfg, 8*MB), 3*MB))
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() { WantError(t, Do(h, func(m *tenure.Mutator) { Litter(m, 8*MB) }), nil) })
		}
		wg.Wait()
		steps := h.Steps(event.Young, event.YoungConcurrentStart, event.YoungPrepareMixed, event.YoungMixed)
		Between(t, "young collections", len(steps), 16, 140)
		for _, s := range steps {
			if eden := s.Before.Eden; eden.Used < eden.Capacity/2 {
				t.Errorf("GC(%d) found only %d of eden's %d bytes in use", s.ID, eden.Used, eden.Capacity)
			}
		}
	})
}

func TestRefusedCommitIsAnError(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.InitialHeap, cfg.MaxHeap = 4*MB, 16*MB
		h := heaptest.Open(t, cfg)
		refuse := &heaptest.CoreOf(h.Heap).Reservation.Refuse
		h.Run(func(m *tenure.Mutator) {
			refuse.Store(true)
			c := NewChain(m)
			WantOutOfMemory(t, c.Exhaust(m), HeapSpace)
			Between(t, "live bytes", c.Size(), 2*MB, 4*MB)
			WantOutOfMemory(t, Try(m, func() { tenure.NewArray[byte](m, int(5*MB)) }), HeapSpace)
			WantOutOfMemory(t, Try(m, func() { m.AllocatePermanent(MB, nil) }), "Metaspace")
			c.Check(t, m)

			refuse.Store(false)
			c.Grow(m, 6*MB).Check(t, m)
		})
	})
}

func TestOverheadLimit(t *testing.T) {
	// Any collection takes more than none of the time, so these tests need no clock.
	open := func(t *testing.T, cfg tenure.Config) *heaptest.Heap {
		t.Helper()
		cfg.Sizing.OverheadTimePercent, cfg.Sizing.OverheadFreePercent = new(0), new(50)
		cfg.Generations.OldRatio = 2 // or young would give way, and collections would not be full ones
		return heaptest.Open(t, Fixed(cfg, 8*MB))
	}
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Parallel, config.ParallelSerialOld), func(t *testing.T, cfg tenure.Config) {
		h := open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			c := NewChain(m)
			soft := tenure.Keep(m, tenure.NewReference(m, tenure.Soft, NewVertex(m, 1), nil))
			c.GrowOld(m, 6*MB)
			for range 10 {
				m.Collect()
				m.Walk(true, func(tenure.ObjectInfo) bool { return false })
			}
			Equal(t, "the soft reference is cleared", soft.Get().Get(m) == nil, false)
			before := len(h.Steps(event.Full))
			WantOutOfMemory(t, Try(m, func() { Litter(m, 30*MB) }), "GC overhead limit exceeded")
			Equal(t, "full collections up to the limit", len(h.Steps(event.Full))-before, 5)
			Equal(t, "the soft reference is cleared", soft.Get().Get(m) == nil, true)
			c.Check(t, m)
			c.Drop()
			Litter(m, 16*MB)
		})
	})
	heaptest.Each(t, []heaptest.Setup{
		{Name: "turned off", Config: tenure.Config{Collector: config.Parallel, Sizing: config.Sizing{NoOverheadLimit: true}}},
		{Name: "Serial", Config: tenure.Config{Collector: config.Serial}},
	}, func(t *testing.T, cfg tenure.Config) {
		h := open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			NewChain(m).Grow(m, 6*MB)
			Litter(m, 16*MB)
		})
		Between(t, "full collections", len(h.Steps(event.Full)), 6, 100)
	})
}

func TestSoftReferencesGoBeforeTheError(t *testing.T) {
	InEach(t, heaptest.All(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		cache := NewChain(m).Grow(m, 3*MB)
		soft := tenure.Keep(m, tenure.NewReference(m, tenure.Soft, cache.Head.Get(), nil))
		cache.Drop()
		m.Collect()
		Equal(t, "cleared while there is room", soft.Get().RefersTo(m, nil), false)
		c := NewChain(m)
		WantOutOfMemory(t, Try(m, func() {
			for {
				c.Grow(m, KB)
				soft.Get().Get(m) // so that age alone does not clear it
			}
		}), HeapSpace)
		Equal(t, "cleared by the time of the error", soft.Get().RefersTo(m, nil), true)
		Between(t, "live bytes", c.Size(), heaptest.DefaultSize*85/100, heaptest.DefaultSize)
	})
}

func TestImpossibleRequestsFailAfterOneCollection(t *testing.T) {
	InEach(t, heaptest.All(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
		WantOutOfMemory(t, Try(m, func() { tenure.NewArray[[1024]byte](m, 1<<30) }), HeapSpace)
		WantOutOfMemory(t, Try(m, func() { tenure.NewArray[byte](m, tenure.MaxArrayLength) }), HeapSpace)
		WantOutOfMemory(t, Try(m, func() { tenure.NewExternal(m, 1<<40) }), HeapSpace)
		WantOutOfMemory(t, Try(m, func() { tenure.NewHost(m, 0, ^tenure.Bytes(0)) }), HeapSpace)
		WantOutOfMemory(t, Try(m, func() { m.AllocatePermanent(^tenure.Bytes(0), nil) }), "Metaspace")
		for _, length := range []int{tenure.MaxArrayLength + 1, 1 << 32, 1 << 61, 1<<63 - 1} {
			WantOutOfMemory(t, Try(m, func() { tenure.NewArray[int64](m, length) }), "Requested array size exceeds VM limit")
		}
		Equal(t, "collections", len(h.Steps()), 5)
	})
}

func TestInjectedFailure(t *testing.T) {
	// Each of these is one request.
	requests := []func(*tenure.Mutator){
		func(m *tenure.Mutator) { NewVertex(m, 0) },
		func(m *tenure.Mutator) { tenure.NewArray[byte](m, 10) },
		func(m *tenure.Mutator) { tenure.NewArray[byte](m, 600_000) },
		func(m *tenure.Mutator) { m.Reserve(64); NewVertex(m, 0); NewVertex(m, 0) },
		func(m *tenure.Mutator) { m.AllocatePermanent(8, nil) },
		func(m *tenure.Mutator) { NewVertex(m, 0) },
	}
	failures := func(m *tenure.Mutator) (failed []int) {
		for i, request := range requests {
			if err := Try(m, func() { request(m) }); err != nil {
				WantOutOfMemory(t, err, HeapSpace)
				failed = append(failed, i+1)
			}
		}
		return failed
	}
	for n := 1; n <= len(requests); n++ {
		heaptest.Open(t, tenure.Config{Checks: config.Checks{FailAllocation: n}}).Run(func(m *tenure.Mutator) {
			Equal(t, "failed by configuration", fmt.Sprint(failures(m)), fmt.Sprint([]int{n}))
		})
		heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
			Litter(m, 100*KB)
			m.FailAllocation(n)
			Equal(t, "failed by the mutator", fmt.Sprint(failures(m)), fmt.Sprint([]int{n}))
		})
	}

	h := heaptest.Open(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) {
		m.FailAllocation(1)
		m.FailAllocation(0)
		Equal(t, "failures once cancelled", len(failures(m)), 0)
		m.FailAllocation(2)
	})
	h.Run(func(m *tenure.Mutator) { Equal(t, "failures in the next Do", len(failures(m)), 0) })
}

func TestHandlesCountAgainstTheLimit(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Serial, config.G1), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap = 4 * MB
		h := heaptest.OpenUnverified(t, cfg)
		const most = int((4*MB + MB) / 16) // with the overdraft, since there is no safepoint
		handles := 0
		WantOutOfMemory(t, Do(h, func(m *tenure.Mutator) {
			for n := NewVertex(m, 1); handles < 4*most; handles++ {
				tenure.Keep(m, n)
			}
		}), HeapSpace)
		Between(t, "scoped handles", handles, int(2*MB/16), most+100)
		Equal(t, "external bytes after Do", h.Usage().External, 0)

		var globals []tenure.Global[Vertex]
		WantOutOfMemory(t, Do(h, func(m *tenure.Mutator) {
			for n := NewVertex(m, 1); len(globals) < 4*most; {
				globals = append(globals, tenure.NewGlobal(m, n))
			}
		}), HeapSpace)
		Between(t, "global handles", len(globals), int(4*MB/20), most)
		WantOutOfMemory(t, Do(h, func(m *tenure.Mutator) { NewChain(m).Grow(m, MB) }), HeapSpace)
		for _, g := range globals {
			g.Release()
		}
		h.Run(func(m *tenure.Mutator) { NewChain(m).Grow(m, 3*MB).Check(t, m) })
	})
}

// A script that has run out of memory in a deep recursion catches that, and goes on.
func TestHandlesReleasedByTryAreRefunded(t *testing.T) {
	heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 4 * MB}).Run(func(m *tenure.Mutator) {
		WantOutOfMemory(t, Try(m, func() {
			for n := NewVertex(m, 1); ; {
				tenure.Keep(m, n)
			}
		}), HeapSpace)
		WantError(t, Try(m, func() { NewChain(m).Grow(m, 3*MB) }), nil)
	})
}

func TestDeadExternalMemoryLeavesRoomForHandles(t *testing.T) {
	heaptest.Open(t, tenure.Config{MaxHeap: 4 * MB}).Run(func(m *tenure.Mutator) {
		tenure.NewHost(m, "dead at once", 3800*KB)
		WantError(t, Try(m, func() {
			for n, i := NewVertex(m, 1), 0; i < 30_000; i++ {
				tenure.Keep(m, n)
			}
		}), nil)
	})
}

func TestOneHeapsTroubleLeavesAnotherAlone(t *testing.T) {
	full, other := heaptest.Open(t, tenure.Config{}), heaptest.Open(t, tenure.Config{})
	full.Run(func(m *tenure.Mutator) {
		WantOutOfMemory(t, NewChain(m).Exhaust(m), HeapSpace)
		m.Walk(false, func(tenure.ObjectInfo) bool { // the first heap is stopped throughout
			result := make(chan error)
			go func() { result <- Do(other, func(m *tenure.Mutator) { Litter(m, 16*MB) }) }()
			WantError(t, <-result, nil)
			return false
		})
	})
	Between(t, "collections of the other heap", len(other.Steps()), 2, 100)
}

// Once old is full, such objects go to eden. That must not take a collection each.
func TestPretenuredObjectsFillTheHeapInAFewCollections(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Serial, config.CMS), func(t *testing.T, cfg tenure.Config) {
		cfg.Generations.PretenureSize = 100
		h := heaptest.Open(t, Fixed(cfg, 8*MB))
		h.Run(func(m *tenure.Mutator) {
			c := NewChain(m)
			for len(h.Steps()) < 50 && Try(m, func() { c.Grow(m, 10*KB) }) == nil {
				continue
			}
			Between(t, "live bytes after at most 50 collections", c.Size(), 8*MB*85/100, 8*MB)
		})
	})
}

func TestOneLargePromotionDoesNotEndYoungCollections(t *testing.T) {
	h := heaptest.Open(t, Fixed(tenure.Config{Collector: config.Serial}, 12*MB))
	h.Run(func(m *tenure.Mutator) {
		live := NewChain(m).Grow(m, 6*MB+512*KB) // old has less room left than eden promoted
		Litter(m, 120*MB)
		live.Check(t, m)
	})
	Between(t, "full collections", len(h.Steps(event.Full)), 1, 15)
}
