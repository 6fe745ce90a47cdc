package gc_test

import (
	"slices"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestPermanentMemoryStaysPutAndDiesWithItsOwner(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap = 4 * MB
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			owner := tenure.Keep(m, NewVertex(m, 1))
			forever := m.AllocatePermanent(100, nil)
			before := h.Usage().Permanent.Used
			owned := m.AllocatePermanent(8*MB, tenure.RefOf(owner.Get())) // twice the heap
			Equal(t, "misalignment", Address(&owned[0])%64, 0)
			forever[99], owned[0] = 1, 2
			m.CollectYoung()
			m.Collect()
			Between(t, "used", h.Usage().Permanent.Used, before+8*MB, before+8*MB+256)
			Equal(t, "the owned byte", owned[0], 2)

			owner.Set(nil)
			m.Collect()
			Equal(t, "used once the owner is dead", h.Usage().Permanent.Used, before)
			Between(t, "committed", h.Usage().Permanent.Capacity, before, 128*KB)
			Equal(t, "the other byte", forever[99], 1)
			Equal(t, "reused memory", slices.Max(m.AllocatePermanent(KB, nil)), 0)
		})
	})
}

func TestFullPermanentSpace(t *testing.T) {
	for _, c := range []struct {
		permGen        bool
		message        string
		due, lastDitch event.Cause
	}{
		{false, "Metaspace", event.MetadataThreshold, event.MetadataClearSoft},
		{true, "PermGen space", event.PermGenFull, event.LastDitch},
	} {
		t.Run(c.message, func(t *testing.T) {
			heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
				cfg.Permanent = config.Permanent{Initial: MB, Max: 2 * MB, PermGen: c.permGen}
				h := heaptest.Open(t, cfg)
				h.Run(func(m *tenure.Mutator) {
					for range 50 {
						m.AllocatePermanent(100*KB, tenure.RefOf(NewVertex(m, 0)))
					}
					Between(t, "collections at the threshold", CountSteps(h, CausedBy(c.due)), 4, 5)

					soft := tenure.Keep(m, tenure.NewReference(m, tenure.Soft, NewVertex(m, 0), nil))
					m.AllocatePermanent(MB, tenure.RefOf(soft.Get().Get(m)))
					blocks := 0
					WantOutOfMemory(t, Try(m, func() {
						for owner := tenure.Keep(m, NewVertex(m, 0)); ; blocks++ {
							m.AllocatePermanent(100*KB, tenure.RefOf(owner.Get()))
						}
					}), c.message)
					Between(t, "blocks", blocks, 19, 20)
					Equal(t, "the soft owner", soft.Get().Get(m), nil)
					Equal(t, "last-ditch collections", CountSteps(h, CausedBy(c.lastDitch)), 1)
					m.AllocatePermanent(MB, nil)
				})
			})
		})
	}
}

func TestLayoutLivesAsLongAsItsInstances(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
			owner := tenure.NewWeakGlobal(m, NewVertex(m, 5))
			l := Must(m.DefineLayout(tenure.Spec{Name: "Owned", Element: tenure.RefKind, Owner: tenure.RefOf(owner.Get(m))}))
			instance := tenure.Keep(m, l.NewArray(m, 2))
			for _, collect := range []func(){m.CollectYoung, func() { heaptest.CollectConcurrently(m) }, m.Collect} {
				collect()
				Equal(t, "the owner's key", owner.Get(m).Key, 5)
			}
			instance.Set(nil)
			m.Collect()
			Equal(t, "the owner", owner.Get(m), nil)
			WantPanic(t, "the layout", "freed when its owner died", func() { l.NewArray(m, 1) })
		})
	})
}

func TestLayoutsCanBeDefinedWithoutEnd(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.Permanent.Max = 64 * KB
		heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
			ids := map[tenure.LayoutID]bool{}
			for i := range 3000 {
				l := Must(m.DefineLayout(tenure.Spec{Element: tenure.Kind(1 + i%6), Owner: tenure.RefOf(NewVertex(m, 0))}))
				ids[m.LayoutID(l.NewArray(m, i%50))] = true
			}
			Between(t, "distinct ids", len(ids), 50, 1024)
		})
	})
}

func TestFullPermanentSpaceRefusesATypedLayout(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{Permanent: config.Permanent{Max: 64 * KB}})
	h.Run(func(m *tenure.Mutator) {
		m.AllocatePermanent(60*KB-h.Usage().Permanent.Used, nil)
		for _, refusal := range []func(*heaptest.Heap) error{Refusal[int8], Refusal[int16], Refusal[int32], Refusal[int64]} {
			WantError(t, refusal(h), nil) // the last 4 KB are for Go's types
		}
		WantOutOfMemory(t, Refusal[Vertex](h), "Metaspace")
		WantOutOfMemory(t, Try(m, func() { NewVertex(m, 0) }), "Metaspace")
		WantOutOfMemory(t, Try(m, func() { tenure.NewQueue(m) }), "Metaspace")
	})
}

func TestConcurrentCycleFreesLayouts(t *testing.T) {
	type maker = func(*tenure.Mutator, *tenure.DynamicLayout) tenure.Ref
	instance := func(m *tenure.Mutator, l *tenure.DynamicLayout) tenure.Ref { return l.New(m) }
	array := func(m *tenure.Mutator, l *tenure.DynamicLayout) tenure.Ref { return l.NewArray(m, 3) }
	for name, c := range map[string]struct {
		element        tenure.Kind
		before, during maker
	}{
		"with only dead instances":  {},
		"not with a young instance": {before: instance},
		"not with a new instance":   {during: instance},
		"not with a new array":      {element: tenure.Scalar8, during: array},
	} {
		t.Run(name, func(t *testing.T) {
			heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.CMS, config.G1), func(t *testing.T, cfg tenure.Config) {
				h, stepper := heaptest.OpenStepped(t, cfg)
				h.Run(func(m *tenure.Mutator) {
					kept := tenure.Keep(m, tenure.RefOf(NewVertex(m, 5)))
					owner, empty := tenure.NewWeakGlobal(m, kept.Get()), h.Usage().Permanent.Used
					l := Must(m.DefineLayout(tenure.Spec{Name: "Owned", Element: c.element, Owner: kept.Get()}))
					if c.element == 0 {
						kept.Set(l.New(m))
					}
					m.Collect() // which makes them old
					if kept.Set(nil); c.before != nil {
						kept.Set(c.before(m, l))
					}
					heaptest.StartCycle(m)
					if c.during != nil {
						NewVertex(m, 0) // so that there is a buffer for the fast path
						kept.Set(c.during(m, l))
					}
					stepper.Finish(m)
					live := kept.Get() != nil
					Equal(t, "whether the owner lives", owner.Get(m) != nil, live)
					Equal(t, "whether the layout takes room", h.Usage().Permanent.Used > empty, live)
					if !live {
						WantPanic(t, "the layout", "freed when its owner died", func() { l.New(m) })
					}
					m.CollectYoung()
				})
			})
		})
	}
}

func TestReusedLayoutIDNamesTheNewLayout(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		var ids []tenure.LayoutID
		for _, name := range []string{"First", "Second"} {
			l := Must(m.DefineLayout(tenure.Spec{Name: name, Owner: tenure.RefOf(NewVertex(m, 0))}))
			ids = append(ids, l.ID())
			WantPanic(t, "its length", "a "+name+" is not an array", func() { m.Length(l.New(m)) })
			m.Collect()
		}
		Equal(t, "the second id", ids[1], ids[0])
	})
}
