package gc_test

import (
	"fmt"
	"testing"
	"unsafe"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A stage is an old generation that takes several steps to mark. It is a row of
// arrays, each far from the next and reached only through it, so that at some step the
// marker has done with the first and has yet to come to the last.
type stage struct {
	m           *tenure.Mutator
	first       tenure.Handle[ObjectArray]
	arrays      *tenure.ArrayLayout[tenure.WideField[tenure.Object]]
	nodes       *tenure.Layout[Vertex]
	h           *heaptest.Heap
	prizeIsKept bool
	then        func() // runs once the cycle is over
}

const (
	stageRows = 4
	prizeKey  = 4242
	linkSlot  = 3
)

func newStage(h *heaptest.Heap, m *tenure.Mutator) *stage {
	s := &stage{then: func() {}, m: m, h: h, first: tenure.Keep[ObjectArray](m, nil)}
	s.arrays, s.nodes = heaptest.ArrayLayout[tenure.WideField[tenure.Object]](h), heaptest.Layout[Vertex](h)
	for range stageRows {
		row := s.arrays.New(m, 4200) // more than one of the marker's pages
		row.At(linkSlot).Set(m, tenure.RefOf(s.first.Get()))
		s.first.Set(row)
	}
	return s
}

func (s *stage) near() *ObjectArray { return s.first.Get() }

func (s *stage) far() *ObjectArray {
	row := s.near()
	for range stageRows - 1 {
		row = s.arrays.Cast(row.At(linkSlot).Get(s.m))
	}
	return row
}

// prize returns an object that nothing refers to. It has a child, to show that it is
// traced as well as kept.
func (s *stage) prize() tenure.Ref {
	s.m.Reserve(64)
	n := NewVertex(s.m, prizeKey)
	n.Next.Set(s.m, NewVertex(s.m, -prizeKey))
	return tenure.RefOf(n)
}

func (s *stage) hide(obj tenure.Ref) { s.far().At(0).Set(s.m, obj) }
func (s *stage) hidden() tenure.Ref  { return s.far().At(0).Get(s.m) }

// spare keeps an object alive until just before the cycle.
func (s *stage) spare(obj tenure.Ref) { s.near().At(2).Set(s.m, obj) }

func (s *stage) keep(obj tenure.Ref) {
	s.near().At(0).Set(s.m, obj)
	s.prizeIsKept = obj != nil
}

// take moves the hidden object to the first array.
func (s *stage) take() {
	s.keep(s.hidden())
	s.hide(nil)
}

func (s *stage) weakly(strength tenure.Strength, queue *tenure.Queue) {
	kept := tenure.Keep(s.m, queue)
	prize := s.prize()
	if queue == nil {
		s.spare(prize)
	}
	s.hide(tenure.RefOf(tenure.NewReference(s.m, strength, prize, kept.Get())))
}

// An interleaving is what a mutator does between two steps of a cycle, after it has
// set the stage.
type interleaving func(s *stage) (act func())

var interleavings = map[string]interleaving{
	"store": func(s *stage) func() { s.hide(s.prize()); return s.take },
	"atomic store": func(s *stage) func() {
		s.hide(s.prize())
		return func() { s.keep(s.hidden()); s.far().At(0).Store(s.m, nil) }
	},
	"compare and swap": func(s *stage) func() {
		s.hide(s.prize())
		return func() { s.keep(s.hidden()); s.far().At(0).CompareAndSwap(s.m, s.hidden(), nil) }
	},
	"value store": func(s *stage) func() {
		values := heaptest.ArrayLayout[tenure.ValueField](s.h)
		s.hide(tenure.RefOf(values.New(s.m, 1)))
		prize := s.prize()
		values.Cast(s.hidden()).At(0).Set(s.m, tenure.ValueOf(prize))
		return func() {
			field := values.Cast(s.hidden()).At(0)
			s.keep(field.Get().Ref())
			field.Set(s.m, tenure.Int(1))
		}
	},
	"copy and clear": func(s *stage) func() {
		s.hide(s.prize())
		return func() { s.near().Copy(s.m, 0, s.far(), 0, 2); s.far().Clear(s.m, 0, 2); s.prizeIsKept = true }
	},
	"copy over": func(s *stage) func() {
		s.hide(s.prize())
		return func() { s.keep(s.hidden()); s.far().Copy(s.m, 0, s.far(), 1, 2) }
	},
	"swap within an array that is scanned in slices": func(s *stage) func() {
		prize := s.prize()
		s.near().At(4199).Set(s.m, prize)
		return func() { s.near().Swap(s.m, 0, 4199); s.prizeIsKept = true }
	},
	"promotion of its only holder": func(s *stage) func() {
		s.hide(s.prize())
		return func() {
			holder := tenure.Keep(s.m, s.arrays.New(s.m, 1))
			holder.Get().At(0).Set(s.m, s.hidden())
			s.hide(nil)
			s.m.CollectYoung()
			s.keep(holder.Get().At(0).Get(s.m))
		}
	},
	"promotion of the prize": func(s *stage) func() {
		return func() { s.keep(s.prize()); s.m.CollectYoung() }
	},
	"large allocation": func(s *stage) func() {
		s.hide(s.prize())
		return func() {
			large := s.arrays.New(s.m, 330_000)
			s.near().At(1).Set(s.m, tenure.RefOf(large))
			s.take()
		}
	},
	"get from a weak reference": func(s *stage) func() {
		s.weakly(tenure.Weak, nil)
		return func() { s.keep(s.m.AsReference(s.hidden()).Get(s.m)) }
	},
	"get from a weak reference and clear it": func(s *stage) func() {
		s.weakly(tenure.Weak, nil)
		return func() { r := s.m.AsReference(s.hidden()); s.keep(r.Get(s.m)); r.Clear(s.m) }
	},
	"get from a global, and release it": func(s *stage) func() {
		global := tenure.NewGlobal(s.m, s.prize())
		return func() { s.keep(global.Get(s.m)); global.Release() }
	},
	"set a global": func(s *stage) func() {
		global := tenure.NewGlobal[tenure.Object](s.m, nil)
		s.hide(s.prize())
		s.then = func() { s.keep(global.Get(s.m)); global.Release() }
		return func() { global.Set(s.m, s.hidden()); s.hide(nil) }
	},
	"get from a weak global": func(s *stage) func() {
		weak := tenure.NewWeakGlobal(s.m, s.prize())
		s.spare(weak.Get(s.m))
		return func() { s.keep(weak.Get(s.m)) }
	},
	"get from a weak provider": func(s *stage) func() {
		weak := []tenure.Ref{s.prize()}
		s.then = s.h.AddWeakRoots("weak", func(v tenure.RootVisitor) { tenure.VisitPointers(v, weak) })
		s.spare(weak[0])
		return func() { s.m.KeepAlive(weak[0]); s.keep(weak[0]) }
	},
	"value of an ephemeron whose key dies": func(s *stage) func() {
		value := tenure.Keep(s.m, s.prize())
		key := NewVertex(s.m, 0)
		s.spare(tenure.RefOf(key))
		s.hide(tenure.RefOf(tenure.NewEphemeron(s.m, key, tenure.ValueOf(value.Get()), nil)))
		return func() { s.keep((*tenure.Ephemeron[Vertex])(unsafe.Pointer(s.hidden())).Value(s.m).Ref()) }
	},
	"value of an ephemeron whose key is reached late": func(s *stage) func() {
		value := tenure.Keep(s.m, s.prize())
		s.hide(tenure.RefOf(NewVertex(s.m, 0)))
		e := tenure.NewEphemeron(s.m, s.hidden(), tenure.ValueOf(value.Get()), nil)
		s.near().At(1).Set(s.m, tenure.RefOf(e))
		s.then = func() { s.keep((*tenure.Ephemeron[Vertex])(unsafe.Pointer(s.near().At(1).Get(s.m))).Value(s.m).Ref()) }
		return func() {}
	},
	"poll a queue": func(s *stage) func() {
		queue := tenure.Keep(s.m, tenure.NewQueue(s.m))
		s.far().At(1).Set(s.m, tenure.RefOf(queue.Get()))
		s.weakly(tenure.Final, queue.Get())
		s.m.Collect()
		s.hide(nil)
		return func() { s.keep(asQueue(s.far().At(1).Get(s.m)).Poll(s.m).Get(s.m)) }
	},
	"enqueue over the head of a queue": func(s *stage) func() {
		queue := tenure.Keep(s.m, tenure.NewQueue(s.m))
		s.far().At(1).Set(s.m, tenure.RefOf(queue.Get()))
		s.weakly(tenure.Final, queue.Get())
		s.m.Collect()
		s.hide(nil)
		return func() {
			queue := func() *tenure.Queue { return asQueue(s.far().At(1).Get(s.m)) }
			referent := NewVertex(s.m, 0)
			tenure.Keep(s.m, tenure.NewReference(s.m, tenure.Phantom, referent, queue()))
			s.m.CollectYoung()
			s.then = func() {
				for r := queue().Poll(s.m); r != nil; r = queue().Poll(s.m) {
					if prize := r.Get(s.m); prize != nil {
						s.keep(prize)
					}
				}
			}
		}
	},
}

func asQueue(obj tenure.Ref) *tenure.Queue { return (*tenure.Queue)(unsafe.Pointer(obj)) }

// Each interleaving is tried before each step of a cycle in turn.
func TestMutatorBetweenTwoStepsOfACycle(t *testing.T) {
	for name, play := range interleavings {
		t.Run(name, func(t *testing.T) {
			heaptest.Each(t, SteppedSetups(), func(t *testing.T, cfg tenure.Config) {
				cfg.Generations.MaxTenuringThreshold = new(0)
				cfg.Checks.YoungEvery = 1 << 30 // poison, and no more collections
				h, stepper := heaptest.OpenStepped(t, Fixed(cfg, 8*MB))
				marking := 0
				for steps, phase := 0, event.Mark; phase != event.Cycle && !t.Failed(); steps++ {
					h.Run(func(m *tenure.Mutator) { phase = interleave(t, newStage(h, m), stepper, play, steps) })
					if phase == event.Mark {
						marking++
					}
				}
				Between(t, "steps of marking", marking, stageRows, 100)
			})
		})
	}
}

func interleave(t *testing.T, s *stage, stepper *heaptest.Stepper, play interleaving, steps int) event.ConcurrentPhase {
	t.Helper()
	m := s.m
	act := tenure.Scope(m, func() func() { return play(s) })
	m.Collect()
	s.spare(nil)
	stepper.Finish(m) // what is left of a cycle that the collection ended
	heaptest.StartCycle(m)
	phase := stepper.Advance(m, steps)
	m.Scope(act)
	stepper.Finish(m)
	s.then()
	m.CollectYoung() // G1 frees what it can in the pauses that follow
	m.CollectYoung()

	// Only what is held weakly may be gone, and only once marking is over.
	when := fmt.Sprintf("after %d steps, in phase %d", steps, phase)
	if prize := s.nodes.Cast(s.near().At(0).Get(m)); s.prizeIsKept && (prize == nil || prize.Key != prizeKey || prize.Next.Get(m).Key != -prizeKey) {
		t.Errorf("%s: the object was lost", when)
	} else if !s.prizeIsKept && (phase == event.Mark || phase == event.Preclean) {
		t.Errorf("%s: the reference was cleared before the remark", when)
	}
	return phase
}

func TestCycleClearsWhatWasDeadAtItsStart(t *testing.T) {
	heaptest.Each(t, Concurrent(heaptest.All()), func(t *testing.T, cfg tenure.Config) {
		h, stepper := heaptest.OpenStepped(t, Fixed(cfg, 16*MB))
		h.Run(func(m *tenure.Mutator) {
			live := NewChain(m).Grow(m, MB)
			m.Collect() // or two workers might copy both chains into the same regions
			garbage := NewChain(m).Grow(m, 4*MB)
			queue := tenure.Keep(m, tenure.NewQueue(m))
			weak := tenure.Keep(m, tenure.NewReference(m, tenure.Weak, garbage.Head.Get(), queue.Get()))
			m.Collect()
			stepper.Finish(m)
			garbage.Drop()
			fulls := len(h.Steps(event.Full))

			heaptest.StartCycle(m)
			stepper.Advance(m, 1)
			Equal(t, "cleared while marking", weak.Get().RefersTo(m, nil), false)
			stepper.Finish(m)
			Equal(t, "enqueued", tenure.RefOf(queue.Get().Poll(m)), tenure.RefOf(weak.Get()))
			Equal(t, "weak references of the remark", LastStep(t, h, event.Remark).References.Weak, 1)
			Between(t, "used", h.Usage().Used, MB, 3*MB+KB) // G1 frees only whole regions
			Equal(t, "full collections", len(h.Steps(event.Full)), fulls)
			live.Check(t, m)
		})
	})
}

func TestFullCollectionEndsACycleAtAnyStep(t *testing.T) {
	heaptest.Each(t, SteppedSetups(), func(t *testing.T, cfg tenure.Config) {
		h, stepper := heaptest.OpenStepped(t, Fixed(cfg, 8*MB))
		aborted := map[event.ConcurrentPhase]bool{}
		for steps, phase := 0, event.Mark; phase != event.Cycle; steps++ {
			h.Run(func(m *tenure.Mutator) {
				c := NewChain(m).Grow(m, 100*KB)
				garbage := NewChain(m).Grow(m, 300*KB)
				m.Collect()
				garbage.Drop()
				heaptest.StartCycle(m)
				phase = stepper.Advance(m, steps)
				m.Collect()
				if cfg.Collector == config.CMS && phase != event.Cycle {
					Equal(t, "failure", LastStep(t, h).Failure, event.ConcurrentModeInterrupted)
				}
				heaptest.StartCycle(m) // before the last has noticed its end
				stepper.Finish(m)
				c.Check(t, m)
			})
		}
		for _, e := range heaptest.Events[event.Concurrent](h) {
			aborted[e.Phase] = aborted[e.Phase] || e.Aborted
		}
		for _, phase := range []event.ConcurrentPhase{event.Cycle, event.Mark, event.Preclean, event.Reset} {
			Equal(t, fmt.Sprintf("phase %d was cut short", phase), aborted[phase], true)
		}
		Equal(t, "reclaiming was cut short", aborted[event.Sweep] || aborted[event.Rebuild], true)
	})
}

func TestConcurrentModeFailure(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.CMS, config.CMSSerialYoung), func(t *testing.T, cfg tenure.Config) {
		h, stepper := heaptest.OpenStepped(t, Fixed(cfg, 8*MB))
		h.Run(func(m *tenure.Mutator) {
			c := NewChain(m).Grow(m, MB)
			heaptest.StartCycle(m)
			stepper.Advance(m, 2)
			for range 4 { // the cycle never gets to free these
				m.Scope(func() { NewChain(m).Grow(m, 3*MB) })
			}
			Equal(t, "the first full collection", h.Steps(event.Full)[0].Failure, event.ConcurrentModeFailure)
			stepper.Finish(m)
			c.Check(t, m)
		})
	})
}
