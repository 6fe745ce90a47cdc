package gc_test

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// defineOwned returns a layout of a random size, whose owner is now and then humongous.
func defineOwned(m *tenure.Mutator, random *rand.Rand) (*tenure.DynamicLayout, error) {
	spec, ownerSize := tenure.Spec{Name: "owned"}, 8
	for i := range 1 + random.IntN(12) {
		spec.Fields = append(spec.Fields, tenure.FieldSpec{Name: strconv.Itoa(i), Kind: tenure.RefKind})
	}
	if random.IntN(60) == 0 {
		ownerSize = 600 << 10
	}
	spec.Owner = tenure.RefOf(tenure.Keep(m, tenure.NewArray[byte](m, ownerSize)).Get())
	return m.DefineLayout(spec)
}

// replaceLayouts keeps layouts alive through one instance each, and nothing else.
func replaceLayouts(t *testing.T, m *tenure.Mutator, random *rand.Rand) (err error) {
	var layouts [32]*tenure.DynamicLayout
	var sizes [len(layouts)]tenure.Bytes
	instances := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Object]](m, len(layouts)))
	for step := 0; step < 2000 && err == nil; step++ {
		m.Scope(func() {
			i, choice := random.IntN(len(layouts)), random.IntN(100)
			switch {
			case layouts[i] == nil || choice < 10:
				if layouts[i], err = defineOwned(m, random); err != nil {
					return
				}
			case choice < 97:
				Litter(m, 4*KB)
				Equal(t, "an instance's size", m.SizeOf(instances.Get().At(i).Get(m)), sizes[i])
			case choice == 97:
				m.CollectYoung()
			default:
				heaptest.StartCycle(m)
			}
			obj := layouts[i].New(m)
			instances.Get().At(i).Set(m, obj)
			sizes[i] = m.SizeOf(obj)
		})
	}
	return err
}

func TestCyclesFreeLayoutsBesideMutatorsThatDefineThem(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.CMS, config.G1), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap, cfg.Generations.MaxTenuringThreshold = 32*MB, new(1)
		h := heaptest.Open(t, cfg)
		var mutators sync.WaitGroup
		for seed := range uint64(4) {
			mutators.Go(func() {
				WantError(t, h.Do(func(m *tenure.Mutator) error { return replaceLayouts(t, m, rand.New(rand.NewPCG(seed, 7))) }), nil)
			})
		}
		mutators.Wait()
		h.Run(func(m *tenure.Mutator) {
			for range 3 { // a young owner has to be promoted before a cycle can find it dead
				m.CollectYoung()
				heaptest.CollectConcurrently(m)
			}
		})
		Between(t, "the permanent space in use", h.Usage().Permanent.Used, 0, 4*KB)
	})
}
