package tenure_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

func TestLiveDataCanFillMostOfTheHeap(t *testing.T) {
	const size = 16 * mb
	for _, initial := range []tenure.Bytes{2 * mb, size} {
		t.Run(fmt.Sprintf("from %d MB", initial/mb), func(t *testing.T) {
			heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
				cfg.InitialHeap, cfg.MaxHeap = initial, size
				h := heaptest.Open(t, cfg)
				h.Run(func(m *tenure.Mutator) {
					c := newChain(m)
					wantError(t, try(m, func() {
						for c.size() < size*85/100 {
							c.grow(m, 3*kb)
							litter(m, kb)
						}
					}), nil)
					wantOutOfMemory(t, c.exhaust(m), heapSpace)
					between(t, "live bytes", c.size(), size*85/100, size)
					c.check(t, m)
					c.drop()
					c.grow(m, size/2).check(t, m)
				})
			})
		})
	}
}

func TestOneArrayCanTakeMostOfTheOldGeneration(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.InitialHeap, cfg.MaxHeap = 2*mb, 16*mb
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for range 3 { // each needs the room of the last
				bytes := tenure.View(tenure.NewArray[byte](m, int(10*mb)))
				for i := 0; i < len(bytes); i += 100_000 {
					equal(t, "a new byte", bytes[i], 0)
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
				wantError(t, do(h, func(m *tenure.Mutator) {
					c := newChain(m)
					wantError(t, c.exhaust(m), tenure.ErrOutOfMemory)
					failed.Done()
					m.Blocking(failed.Wait)
					c.check(t, m)
					c.drop()
					dropped.Done()
					m.Blocking(dropped.Wait)
					c.grow(m, 500*kb).check(t, m)
				}), nil)
			})
		}
		done.Wait()
		// At worst each fails alone, after a collection and then a last-ditch one.
		futile := countSteps(h, func(s event.Step) bool { return s.Kind == event.Full && s.After.Used > heaptest.DefaultSize*85/100 })
		between(t, "collections of the full heap", futile, 1, 2*goroutines+6)
	})
}

func TestSimultaneousFailuresShareOneCollection(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, fixed(cfg, 8*mb))
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() { wantError(t, do(h, func(m *tenure.Mutator) { litter(m, 8*mb) }), nil) })
		}
		wg.Wait()
		steps := h.Steps(event.Young, event.YoungConcurrentStart, event.YoungPrepareMixed, event.YoungMixed)
		between(t, "young collections", len(steps), 16, 140)
		for _, s := range steps {
			if eden := s.Before.Eden; eden.Used < eden.Capacity/2 {
				t.Errorf("GC(%d) found only %d of eden's %d bytes in use", s.ID, eden.Used, eden.Capacity)
			}
		}
	})
}

func TestRefusedCommitIsAnError(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.InitialHeap, cfg.MaxHeap = 4*mb, 16*mb
		h := heaptest.Open(t, cfg)
		refuse := &heaptest.CoreOf(h.Heap).Reservation.Refuse
		h.Run(func(m *tenure.Mutator) {
			refuse.Store(true)
			c := newChain(m)
			wantOutOfMemory(t, c.exhaust(m), heapSpace)
			between(t, "live bytes", c.size(), 2*mb, 4*mb)
			wantOutOfMemory(t, try(m, func() { tenure.NewArray[byte](m, int(5*mb)) }), heapSpace)
			wantOutOfMemory(t, try(m, func() { m.AllocatePermanent(mb, nil) }), "Metaspace")
			c.check(t, m)

			refuse.Store(false)
			c.grow(m, 6*mb).check(t, m)
		})
	})
}

func TestOverheadLimit(t *testing.T) {
	// Any collection takes more than none of the time, so these tests need no clock.
	open := func(t *testing.T, cfg tenure.Config) *heaptest.Heap {
		t.Helper()
		cfg.Sizing.OverheadTimePercent, cfg.Sizing.OverheadFreePercent = new(0), new(50)
		return heaptest.Open(t, fixed(cfg, 8*mb))
	}
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Parallel, config.ParallelSerialOld), func(t *testing.T, cfg tenure.Config) {
		h := open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			c := newChain(m)
			soft := tenure.Keep(m, tenure.NewReference(m, tenure.Soft, newNode(m, 1), nil))
			c.growOld(m, 6*mb)
			for range 10 {
				m.Collect()
				m.Walk(true, func(tenure.ObjectInfo) bool { return false })
			}
			equal(t, "the soft reference is cleared", soft.Get().Get(m) == nil, false)
			before := len(h.Steps(event.Full))
			wantOutOfMemory(t, try(m, func() { litter(m, 30*mb) }), "GC overhead limit exceeded")
			equal(t, "full collections up to the limit", len(h.Steps(event.Full))-before, 5)
			equal(t, "the soft reference is cleared", soft.Get().Get(m) == nil, true)
			c.check(t, m)
			c.drop()
			litter(m, 16*mb)
		})
	})
	heaptest.Each(t, []heaptest.Setup{
		{Name: "turned off", Config: tenure.Config{Collector: config.Parallel, Sizing: config.Sizing{NoOverheadLimit: true}}},
		{Name: "Serial", Config: tenure.Config{Collector: config.Serial}},
	}, func(t *testing.T, cfg tenure.Config) {
		h := open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			newChain(m).grow(m, 6*mb)
			litter(m, 16*mb)
		})
		between(t, "full collections", len(h.Steps(event.Full)), 6, 100)
	})
}

func TestSoftReferencesGoBeforeTheError(t *testing.T) {
	inEach(t, heaptest.All(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		cache := newChain(m).grow(m, 3*mb)
		soft := tenure.Keep(m, tenure.NewReference(m, tenure.Soft, cache.head.Get(), nil))
		cache.drop()
		m.Collect()
		equal(t, "cleared while there is room", soft.Get().RefersTo(m, nil), false)
		c := newChain(m)
		wantOutOfMemory(t, try(m, func() {
			for {
				c.grow(m, kb)
				soft.Get().Get(m) // so that age alone does not clear it
			}
		}), heapSpace)
		equal(t, "cleared by the time of the error", soft.Get().RefersTo(m, nil), true)
		between(t, "live bytes", c.size(), heaptest.DefaultSize*85/100, heaptest.DefaultSize)
	})
}

func TestImpossibleRequestsFailAtOnce(t *testing.T) {
	inEach(t, heaptest.All(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
		wantOutOfMemory(t, try(m, func() { tenure.NewArray[[1024]byte](m, 1<<30) }), heapSpace)
		wantOutOfMemory(t, try(m, func() { tenure.NewArray[byte](m, tenure.MaxArrayLength) }), heapSpace)
		wantOutOfMemory(t, try(m, func() { tenure.NewExternal(m, 1<<40) }), heapSpace)
		wantOutOfMemory(t, try(m, func() { tenure.NewHost(m, 0, ^tenure.Bytes(0)) }), heapSpace)
		wantOutOfMemory(t, try(m, func() { m.AllocatePermanent(^tenure.Bytes(0), nil) }), "Metaspace")
		for _, length := range []int{tenure.MaxArrayLength + 1, 1 << 32, 1 << 61, 1<<63 - 1} {
			wantOutOfMemory(t, try(m, func() { tenure.NewArray[int64](m, length) }), "Requested array size exceeds VM limit")
		}
		equal(t, "collections", len(h.Steps()), 0)
	})
}

func TestInjectedFailure(t *testing.T) {
	// Each of these is one request.
	requests := []func(*tenure.Mutator){
		func(m *tenure.Mutator) { newNode(m, 0) },
		func(m *tenure.Mutator) { tenure.NewArray[byte](m, 10) },
		func(m *tenure.Mutator) { tenure.NewArray[byte](m, 600_000) },
		func(m *tenure.Mutator) { m.Reserve(64); newNode(m, 0); newNode(m, 0) },
		func(m *tenure.Mutator) { m.AllocatePermanent(8, nil) },
		func(m *tenure.Mutator) { newNode(m, 0) },
	}
	failures := func(m *tenure.Mutator) (failed []int) {
		for i, request := range requests {
			if err := try(m, func() { request(m) }); err != nil {
				wantOutOfMemory(t, err, heapSpace)
				failed = append(failed, i+1)
			}
		}
		return failed
	}
	for n := 1; n <= len(requests); n++ {
		heaptest.Open(t, tenure.Config{Checks: config.Checks{FailAllocation: n}}).Run(func(m *tenure.Mutator) {
			equal(t, "failed by configuration", fmt.Sprint(failures(m)), fmt.Sprint([]int{n}))
		})
		heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
			litter(m, 100*kb)
			m.FailAllocation(n)
			equal(t, "failed by the mutator", fmt.Sprint(failures(m)), fmt.Sprint([]int{n}))
		})
	}

	h := heaptest.Open(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) {
		m.FailAllocation(1)
		m.FailAllocation(0)
		equal(t, "failures once cancelled", len(failures(m)), 0)
		m.FailAllocation(2)
	})
	h.Run(func(m *tenure.Mutator) { equal(t, "failures in the next Do", len(failures(m)), 0) })
}

func TestHandlesCountAgainstTheLimit(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Serial, config.G1), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap = 4 * mb
		h := heaptest.OpenUnverified(t, cfg)
		const most = int(4 * mb / 16)
		handles := 0
		wantOutOfMemory(t, do(h, func(m *tenure.Mutator) {
			for n := newNode(m, 1); handles < 4*most; handles++ {
				tenure.Keep(m, n)
			}
		}), heapSpace)
		between(t, "scoped handles", handles, most/2, most+100)
		equal(t, "external bytes after Do", h.Usage().External, 0)

		var globals []tenure.Global[node]
		wantOutOfMemory(t, do(h, func(m *tenure.Mutator) {
			for n := newNode(m, 1); len(globals) < 4*most; {
				globals = append(globals, tenure.NewGlobal(m, n))
			}
		}), heapSpace)
		between(t, "global handles", len(globals), most/2, most+100)
		wantOutOfMemory(t, do(h, func(m *tenure.Mutator) { newChain(m).grow(m, mb) }), heapSpace)
		for _, g := range globals {
			g.Release()
		}
		h.Run(func(m *tenure.Mutator) { newChain(m).grow(m, 3*mb).check(t, m) })
	})
}

// A script that has run out of memory in a deep recursion catches that, and goes on.
func TestHandlesReleasedByTryAreRefunded(t *testing.T) {
	heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 4 * mb}).Run(func(m *tenure.Mutator) {
		wantOutOfMemory(t, try(m, func() {
			for n := newNode(m, 1); ; {
				tenure.Keep(m, n)
			}
		}), heapSpace)
		wantError(t, try(m, func() { newChain(m).grow(m, 3*mb) }), nil)
	})
}

func TestDeadExternalMemoryLeavesRoomForHandles(t *testing.T) {
	heaptest.Open(t, tenure.Config{MaxHeap: 4 * mb}).Run(func(m *tenure.Mutator) {
		tenure.NewHost(m, "dead at once", 3800*kb)
		wantError(t, try(m, func() {
			for n, i := newNode(m, 1), 0; i < 30_000; i++ {
				tenure.Keep(m, n)
			}
		}), nil)
	})
}

func TestOneHeapsTroubleLeavesAnotherAlone(t *testing.T) {
	full, other := heaptest.Open(t, tenure.Config{}), heaptest.Open(t, tenure.Config{})
	full.Run(func(m *tenure.Mutator) {
		wantOutOfMemory(t, newChain(m).exhaust(m), heapSpace)
		m.Walk(false, func(tenure.ObjectInfo) bool { // the first heap is stopped throughout
			result := make(chan error)
			go func() { result <- do(other, func(m *tenure.Mutator) { litter(m, 16*mb) }) }()
			wantError(t, <-result, nil)
			return false
		})
	})
	between(t, "collections of the other heap", len(other.Steps()), 2, 100)
}

// Once old is full, such objects go to eden. That must not take a collection each.
func TestPretenuredObjectsFillTheHeapInAFewCollections(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Serial, config.CMS), func(t *testing.T, cfg tenure.Config) {
		cfg.Generations.PretenureSize = 100
		h := heaptest.Open(t, fixed(cfg, 8*mb))
		h.Run(func(m *tenure.Mutator) {
			c := newChain(m)
			for len(h.Steps()) < 50 && try(m, func() { c.grow(m, 10*kb) }) == nil {
				continue
			}
			between(t, "live bytes after at most 50 collections", c.size(), 8*mb*85/100, 8*mb)
		})
	})
}

func TestOneLargePromotionDoesNotEndYoungCollections(t *testing.T) {
	h := heaptest.Open(t, fixed(tenure.Config{Collector: config.Serial}, 12*mb))
	h.Run(func(m *tenure.Mutator) {
		live := newChain(m).grow(m, 6*mb+512*kb) // old has less room left than eden promoted
		litter(m, 120*mb)
		live.check(t, m)
	})
	between(t, "full collections", len(h.Steps(event.Full)), 1, 15)
}
