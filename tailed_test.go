package tenure_test

import (
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

type closureHead struct {
	code  int16
	owner tenure.WideField[Vertex]
	name  tenure.ValueField
}

type (
	closure   = tenure.Tailed[closureHead, tenure.ValueField]
	namedText = tenure.Tailed[closureHead, byte]
)

// newClosures returns a closure whose values are texts and numbers in turn.
func newClosures(m *tenure.Mutator, length int) *closure {
	closures, texts := Must(tenure.TailedLayoutOf[closureHead, tenure.ValueField](m.Heap())), Must(tenure.TailedLayoutOf[closureHead, byte](m.Heap()))
	return tenure.Scope(m, func() *closure {
		c, text := tenure.Keep(m, closures.New(m, length)), tenure.Keep[namedText](m, nil)
		m.Collect() // so that its slots refer to younger objects
		for i := range length {
			text.Set(texts.New(m, i%700))
			copy(tenure.ViewTail(text.Get()), "text")
			owner := NewVertex(m, int64(i))
			text.Get().Head.owner.Set(m, owner)
			c.Get().At(i).Set(m, []tenure.Value{tenure.ValueOf(text.Get()), tenure.Int(int64(i))}[i%2])
		}
		name := NewVertex(m, -1)
		c.Get().Head.name.Set(m, tenure.ValueOf(name))
		c.Get().Head.code = 7
		return c.Get()
	})
}

func checkClosures(t *testing.T, m *tenure.Mutator, c *closure, length int) {
	t.Helper()
	texts, vertices := Must(tenure.TailedLayoutOf[closureHead, byte](m.Heap())), Must(tenure.LayoutOf[Vertex](m.Heap()))
	Equal(t, "the head", c.Head.code == 7 && vertices.CastValue(c.Head.name.Get()).Key == -1 && c.Len() == length, true)
	for i := range length {
		text := texts.CastValue(c.At(i).Get())
		if (text == nil) != (i%2 == 1) || text != nil && (text.Head.owner.Get(m).Key != int64(i) || text.Len() != i%700 || text.Len() > 0 && *text.At(0) != 't') {
			t.Fatalf("element %d is wrong", i)
		}
	}
}

func TestHeadsAndTailsSurviveCollectionsAndImages(t *testing.T) {
	heaptest.Each(t, SteppedSetups(), func(t *testing.T, cfg tenure.Config) {
		h, stepper := heaptest.OpenStepped(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			c := tenure.Keep[closure](m, nil)
			for _, length := range []int{0, 3, 1500} {
				c.Set(newClosures(m, length))
				m.CollectYoung()
				heaptest.StartCycle(m)
				c.Set(tenure.Clone(m, c.Get()))
				stepper.Finish(m)
				m.Collect()
				checkClosures(t, m, c.Get(), length)
			}
			image := Must(tenure.Capture(m, c.Get()))
			defer func() { _ = image.Close() }()
			m.Blocking(func() {
				other := tenure.Config{}
				other.Memory.WideReferences = true
				heaptest.Open(t, other).Run(func(m *tenure.Mutator) {
					loaded := tenure.Keep(m, Must(tenure.LoadImage[closure](m, image)))
					m.Collect()
					checkClosures(t, m, loaded.Get(), 1500)
				})
			})
		})
	})
}

func TestValuesAreCopiedInBulk(t *testing.T) {
	InEach(t, heaptest.Collectors(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
		c := tenure.Keep(m, newClosures(m, 4))
		m.Collect()
		young := NewVertex(m, 5)
		m.SetValues(tenure.RefOf(c.Get()), 1, []tenure.Value{tenure.ValueOf(young), tenure.Float(0.5)})
		m.CollectYoung()
		var got [3]tenure.Value
		m.GetValues(tenure.RefOf(c.Get()), 1, got[:])
		Equal(t, "the values", heaptest.Layout[Vertex](h).CastValue(got[0]).Key == 5 && got[1] == tenure.Float(0.5) && got[2] == tenure.Int(3), true)
		Equal(t, "casts of other things", heaptest.Layout[Vertex](h).CastValue(tenure.Value{}) == nil && heaptest.ArrayLayout[byte](h).CastValue(got[0]) == nil, true)

		WantPanic(t, "too many", "out of range", func() { m.SetValues(tenure.RefOf(c.Get()), 2, got[:]) })
		WantPanic(t, "a foreign object", "not to an object", func() { m.SetValues(tenure.RefOf(c.Get()), 0, []tenure.Value{tenure.ValueOf(goNode)}) })
		WantPanic(t, "scalars", "are not Values", func() { m.GetValues(tenure.RefOf(tenure.NewArray[int64](m, 3)), 0, nil) })
		_, err := tenure.TailedLayoutOf[[40]tenure.ValueField, byte](h.Heap)
		WantRefusal(t, err, "above the limit of 256")
	})
}
