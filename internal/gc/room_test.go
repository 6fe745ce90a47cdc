package gc_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	. "github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/monitor"
)

type byteArrays = tenure.Array[tenure.WideField[tenure.Array[byte]]]

func stamped(m *tenure.Mutator, size tenure.Bytes, stamp int) *tenure.Array[byte] {
	a := tenure.NewArray[byte](m, int(size))
	*a.At(0), *a.At(a.Len() - 1) = byte(stamp), byte(stamp)
	return a
}

func checkStamps(t *testing.T, m *tenure.Mutator, all *byteArrays) {
	for i := range all.Len() {
		if a := all.At(i).Get(m); a != nil && (*a.At(0) != byte(i) || *a.At(a.Len() - 1) != byte(i)) {
			t.Errorf("array %d is damaged", i)
		}
	}
}

func TestArraysOfAnySizeFillTheHeap(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		for _, limit := range []tenure.Bytes{2 * MB, 16 * MB} {
			for _, size := range []tenure.Bytes{4 * KB, 350 * KB, 512 * KB, MB, limit * 35 / 100, limit * 80 / 100} {
				cfg.MaxHeap, cfg.Sizing.StartSmall = limit, new(size == MB)
				h := heaptest.Open(t, cfg)
				var alarms atomic.Int32
				Must(monitor.OnLowMemory(h.Heap, 0.8, func(monitor.Alarm) { alarms.Add(1) }))
				h.Run(func(m *tenure.Mutator) {
					all, n := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Array[byte]]](m, int(limit/size)+1)), 0
					for range 2 { // the second round starts from what the first has packed
						WantError(t, Try(m, func() {
							for n = 0; ; n++ {
								if all.Get().At(n).IsNil() {
									a := stamped(m, size, n)
									all.Get().At(n).Set(m, a)
								}
							}
						}), tenure.ErrOutOfMemory)
						if tenure.Bytes(n+1)*size < limit*92/100 {
							t.Errorf("only %d arrays of %d bytes fit in %d MB", n, size, limit/MB)
						}
						checkStamps(t, m, all.Get())
						for i := 0; i < n; i += 3 {
							all.Get().At(i).Set(m, nil)
						}
						m.CollectYoung()
						heaptest.CollectConcurrently(m)
					}
				})
				Eventually(t, "the alarm", func() bool { return alarms.Load() > 0 })
				WantError(t, h.Close(), nil)
			}
		}
	})
}

func TestAFixedBoundaryStays(t *testing.T) {
	heaptest.Each(t, Generational(heaptest.Collectors()), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap, cfg.Generations.MaxYoung = 16*MB, 6*MB
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			WantOutOfMemory(t, Try(m, func() { stamped(m, 12*MB, 0) }), HeapSpace)
			NewChain(m).Grow(m, 13*MB).Check(t, m)
			Equal(t, "young's limit", h.Usage().Young.Reserved, 6*MB)
		})
	})
}

// Arrays of all sizes, buffers and the limit itself come and go, in a heap that is verified.
func TestTheLimitMovesUnderARandomLoad(t *testing.T) {
	heaptest.Each(t, heaptest.Combinations(), func(t *testing.T, cfg tenure.Config) {
		random := rand.New(rand.NewPCG(uint64(*seed), uint64(cfg.Collector)))
		cfg.MaxHeap, cfg.Ceiling, cfg.Sizing.StartSmall = 8*MB, 16*MB, new(random.IntN(2) == 0)
		if random.IntN(4) == 0 && cfg.Collector != config.G1 {
			cfg.Generations.MaxYoung = 3 * MB
		}
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			all := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Array[byte]]](m, 40))
			buffer, chain := tenure.Keep[tenure.External](m, nil), NewChain(m)
			for range 400 {
				i, size := random.IntN(40), 1+tenure.Bytes(random.IntN(1<<random.IntN(23)))
				_ = Try(m, func() {
					switch random.IntN(12) {
					case 0:
						before, limit := h.Usage().Limit, tenure.Bytes(1+random.IntN(8))*2*MB
						var err error
						m.Blocking(func() { err = h.SetLimit(limit) })
						if u := h.Usage(); err != nil {
							Equal(t, "the limit after a refusal", u.Limit, before)
							Between(t, "what a refused limit could not hold", u.Used+u.External, limit*85/100, before)
						} else {
							Between(t, "bytes within the limit", u.Used+u.External, 0, limit)
						}
					case 1:
						buffer.Set(nil)
						buffer.Set(tenure.NewExternal(m, size))
					case 2:
						if chain.Check(t, m); chain.Size() > MB {
							chain.Drop()
						}
						chain.Grow(m, size/8)
					case 3:
						heaptest.StartCycle(m)
					case 4:
						Litter(m, size)
					case 5:
						m.Reserve(min(size, tenure.MaxReserve))
					default:
						all.Get().At(i).Set(m, nil)
						a := stamped(m, size, i)
						all.Get().At(i).Set(m, a)
					}
				})
				checkStamps(t, m, all.Get())
			}
		})
	})
}

var seed = flag.Int("seed", 1, "the seed of TestTheLimitMovesUnderARandomLoad")

// External memory squeezes young until it has no survivor spaces, while one holds objects.
func TestSurvivorsOutliveTheirSpace(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		for cfg.MaxHeap = 2 * MB; cfg.MaxHeap <= 4*MB; cfg.MaxHeap += 2 * MB {
			heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
				all := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Object]](m, 40_000))
				for _, hold := range []func() tenure.Ref{
					func() tenure.Ref { return tenure.RefOf(tenure.NewExternal(m, 200)) },
					func() tenure.Ref { return tenure.RefOf(tenure.NewHost(m, 0, 200)) },
				} {
					WantOutOfMemory(t, Try(m, func() {
						for i := 0; ; i++ {
							held := hold()
							all.Get().At(i).Set(m, held)
						}
					}), HeapSpace)
					all.Get().Clear(m, 0, 40_000)
				}
			})
		}
	})
}

func TestAFullHeapCanBeLentRoom(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap = 4 * MB
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			set := func(limit tenure.Bytes) (err error) {
				m.Blocking(func() { err = h.SetLimit(limit) })
				return err
			}
			chain := NewChain(m)
			WantError(t, chain.Exhaust(m), tenure.ErrOutOfMemory)
			WantRefusal(t, set(8*MB), "Ceiling")
			WantError(t, set(h.Config().Ceiling), nil)
			chain.Grow(m, MB)
			Litter(m, 8*MB)
			WantError(t, set(4*MB), tenure.ErrOutOfMemory)
			chain.Grow(m, 100*KB).Check(t, m)
			chain.Drop()
			WantError(t, set(2*MB), nil)
			WantError(t, chain.Exhaust(m), tenure.ErrOutOfMemory)
			Between(t, "live data under the lower limit", chain.Size(), 2*MB*85/100, 2*MB)
		})
	})
}

func TestSoftLimit(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap, cfg.Sizing.SoftMaxHeap = 64*MB, 12*MB
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			chain := NewChain(m)
			for range 20 {
				chain.Drop()
				chain.Grow(m, 5*MB)
				Between(t, "capacity", h.Usage().Capacity, 0, 16*MB) // a cycle may find both chains alive
			}
			chain.Drop()
			ring := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.External]](m, 20))
			for i := range 400 {
				buffer := tenure.NewExternal(m, 256*KB)
				ring.Get().At(i%20).Set(m, buffer)
				Between(t, "external bytes", h.Usage().External, 0, 16*MB)
			}
			ring.Set(nil)
			chain.Grow(m, 50*MB).Check(t, m)
			chain.Drop()
			m.Collect()
			Between(t, "capacity afterwards", h.Usage().Capacity, 0, 12*MB)
		})
	})
}

func TestSoftReferencesGoBeforeAHopelessRequestFails(t *testing.T) {
	InEach(t, heaptest.Collectors(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		for name, request := range map[string]func(){
			"array":     func() { stamped(m, 500*MB, 0) },
			"buffer":    func() { tenure.NewExternal(m, 500*MB) },
			"permanent": func() { m.AllocatePermanent(500*MB, nil) },
		} {
			soft := tenure.Keep(m, tenure.NewReference(m, tenure.Soft, NewVertex(m, 1), nil))
			WantError(t, Try(m, request), tenure.ErrOutOfMemory)
			Equal(t, "cleared by a huge "+name, soft.Get().RefersTo(m, nil), true)
		}
	})
}

func TestALeakEndsAfterAFewFullCollections(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap = 16 * MB
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			chain := NewChain(m)
			WantError(t, Try(m, func() {
				for {
					chain.Grow(m, KB)
					Litter(m, 20*KB)
				}
			}), tenure.ErrOutOfMemory)
			Between(t, "live data", chain.Size(), 16*MB*90/100, 16*MB)
		})
		Between(t, "full collections", len(h.Steps(event.Full)), 1, 45)
	})
}

func TestReleasedHandlesGiveTheirRoomBack(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			var all []tenure.Global[Vertex]
			for i := range 120_000 {
				all = append(all, tenure.NewGlobal(m, NewVertex(m, int64(i))))
			}
			for i, g := range all {
				if i%20 != 0 {
					g.Release()
				}
			}
			stamped(m, 7*MB, 0)
			for i := 0; i < len(all); i += 20 {
				Equal(t, "key", all[i].Get(m).Key, int64(i))
			}
			WantPanic(t, "a released handle", "released", func() { all[1].Get(m) })
		})
	})
}

func TestLayoutsCostWhatTheyTakeInGo(t *testing.T) {
	var fields []tenure.FieldSpec
	for i := range 1000 {
		fields = append(fields, tenure.FieldSpec{Name: fmt.Sprint("field", i), Kind: tenure.RefKind})
	}
	for name, spec := range map[string]func(*tenure.DynamicLayout) tenure.Spec{
		"empty": func(*tenure.DynamicLayout) tenure.Spec { return tenure.Spec{} },
		"small": func(*tenure.DynamicLayout) tenure.Spec { return tenure.Spec{Fields: fields[:9]} },
		"large": func(*tenure.DynamicLayout) tenure.Spec { return tenure.Spec{Fields: fields} },
		"named": func(*tenure.DynamicLayout) tenure.Spec {
			script := string(make([]byte, 16*KB))
			return tenure.Spec{Name: script[:4], Fields: []tenure.FieldSpec{{Name: script[4:8], Kind: tenure.Scalar8}}}
		},
		"derived": func(base *tenure.DynamicLayout) tenure.Spec { return tenure.Spec{Base: base, Fields: fields[:1]} },
	} {
		h := heaptest.OpenUnverified(t, tenure.Config{Permanent: config.Permanent{Max: 4 * MB}})
		h.Run(func(m *tenure.Mutator) {
			base, before := Must(m.DefineLayout(tenure.Spec{Fields: fields})), goMemory()
			m.Scope(func() {
				owner := tenure.Keep(m, NewVertex(m, 0))
				WantOutOfMemory(t, Try(m, func() {
					for s := spec(base); ; {
						s.Owner = tenure.RefOf(owner.Get())
						Must(m.DefineLayout(s)) //tenure:ignore its only reference has just been set
					}
				}), "Metaspace")
				Between(t, name+" layouts in Go's heap", goMemory()-before, 0, 4*MB)
			})
			tenure.NewObject[Link](m)      // a new type, while the dead layouts still fill the space
			if m.Poll(); name == "empty" { // the others leave gaps that are large enough
				Between(t, "permanent bytes after the next safepoint", h.Usage().Permanent.Used, 0, 256*KB)
			}
		})
	}
}

func TestPermanentMemoryGrowsInFewCollections(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for range 600 {
				m.AllocatePermanent(100*KB, nil)
			}
		})
		Between(t, "full collections", len(h.Steps(event.Full)), 1, 3)
	})
}

func TestSlowCleanupsHoldAllocationBackAndThenFailIt(t *testing.T) {
	t.Parallel() // it waits for two seconds
	h := heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 4 * MB})
	var ran, failed atomic.Int64
	stuck := make(chan struct{})
	cleanup := func() {
		<-stuck
		if ran.Add(1)%1000 == 1 && Do(h, func(m *tenure.Mutator) { Litter(m, 64*KB) }) != nil {
			failed.Add(1)
		}
	}
	var added int64
	WantOutOfMemory(t, Do(h, func(m *tenure.Mutator) {
		for ; ; added++ {
			tenure.AddCleanup(m, NewVertex(m, 0), cleanup)
		}
	}), HeapSpace)
	Between(t, "cleanups", int(added), 50_000, 140_000)
	close(stuck)
	h.Run(func(m *tenure.Mutator) { // quick ones never fail it
		for range 500_000 {
			tenure.AddCleanup(m, NewVertex(m, 0), func() {})
		}
		m.Collect()
	})
	h.Flush()
	Equal(t, "cleanups that ran", ran.Load(), added)
	Equal(t, "cleanups that could not allocate", failed.Load(), 0)
}

func TestDeadBuffersAreSafeAndNeverHarmLiveOnes(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) {
		random := rand.New(rand.NewPCG(1, 2))
		ring := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.External]](m, 5000))
		stale := tenure.NewExternal(m, 64*KB).Get(m)
		for i := range 400_000 { // one in forty lives long, and would keep a page
			slot, size := random.IntN(5000), 64+random.IntN(32)
			external := tenure.NewExternal(m, tenure.Bytes(size))
			buffer := external.Get(m)
			if len(buffer) != size || cap(buffer) != size || slices.Max(buffer) != 0 {
				t.Fatalf("a new buffer of %d bytes is %v", size, buffer)
			}
			buffer[0], buffer[size-1], stale[i%len(stale)] = byte(slot), byte(slot), 0xFF
			if i%40 == 0 {
				ring.Get().At(slot).Set(m, external)
			}
		}
		for slot := range 5000 {
			if external := ring.Get().At(slot).Get(m); external != nil {
				buffer := external.Get(m)
				Equal(t, "the ends of a live buffer", [2]byte{buffer[0], buffer[len(buffer)-1]}, [2]byte{byte(slot), byte(slot)})
			}
		}
	})
}
