package tenure_test

import (
	"errors"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

type vertexTable = tenure.Handle[tenure.WeakTable[Vertex]]

// intern hashes badly on purpose, so that chains have several entries of one hash.
func intern(m *tenure.Mutator, table vertexTable, key int64) *Vertex {
	found, _ := table.Get().Find(m, uint32(key/3), func(v *Vertex) bool { return v.Key == key })
	if found != nil {
		return found
	}
	return tenure.Scope(m, func() *Vertex {
		made := tenure.Keep(m, NewVertex(m, key))
		table.Get().Put(m, uint32(key/3), made.Get(), tenure.Int(key))
		return made.Get()
	})
}

func TestWeakTableInternsWhileKeysDie(t *testing.T) {
	const window = 500
	heaptest.Each(t, SteppedSetups(), func(t *testing.T, cfg tenure.Config) {
		h, stepper := heaptest.OpenStepped(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			table, live := tenure.Keep(m, tenure.NewWeakTable[Vertex](m)), tenure.Keep(m, NewVertexArray(m, window))
			for key := range int64(12 * window) {
				v := intern(m, table, key)
				live.Get().At(int(key%window)).Set(m, v)
				if earlier := key - key%97; intern(m, table, earlier) != live.Get().At(int(earlier%window)).Get(m) {
					t.Fatalf("key %d was interned twice", earlier)
				}
				switch key % 1500 {
				case 300:
					heaptest.StartCycle(m)
				case 200, 900:
					m.CollectYoung()
				case 1400:
					stepper.Finish(m)
				}
			}
			m.Collect()
			seen := map[int64]int{}
			for key, value := range table.Get().All(m) {
				Equal(t, "the value", value, tenure.Int(key.Key))
				seen[key.Key]++
			}
			Equal(t, "the keys yielded", len(seen), window)
			Equal(t, "the length", table.Get().Len(), window)
		})
	})
}

func TestWeakTableLoopSurvivesResizing(t *testing.T) {
	heaptest.OpenUnverified(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		table, live := tenure.Keep(m, tenure.NewWeakTable[Vertex](m)), tenure.Keep(m, NewVertexArray(m, 50))
		for key := range 50 {
			v := intern(m, table, int64(key))
			live.Get().At(key).Set(m, v)
		}
		seen, extra := map[int64]int{}, int64(100)
		for key := range table.Get().All(m) {
			if seen[key.Key]++; key.Key >= 50 {
				continue
			}
			for range 100 {
				extra++
				intern(m, table, extra)
			}
			if extra%1000 == 0 {
				m.Collect()
			}
		}
		for key := range int64(50) {
			Equal(t, "the times that a key was yielded", seen[key], 1)
		}
	})
}

func TestWeakTableIsWholeAfterAnInterruptedResize(t *testing.T) {
	const full = 1 << 15
	h := heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 32 * MB})
	var table tenure.Global[tenure.WeakTable[Vertex]]
	interrupted := errors.New("interrupted")
	WantError(t, Do(h, func(m *tenure.Mutator) {
		kept, live := tenure.Keep(m, tenure.NewWeakTable[Vertex](m)), tenure.Keep(m, NewVertexArray(m, full))
		table = tenure.NewGlobal(m, kept.Get())
		tenure.NewGlobal(m, live.Get())
		for key := range full {
			v := intern(m, kept, int64(key))
			live.Get().At(key).Set(m, v)
		}
		interrupt := m.Interrupter()
		defer h.SampleAllocations(0, func(_ *tenure.Mutator, obj tenure.ObjectInfo) {
			if obj.Size > full {
				interrupt(interrupted)
			}
		})()
		Litter(m, 64*KB) // for the sampler to take effect
		intern(m, kept, full)
	}), interrupted)
	h.Run(func(m *tenure.Mutator) {
		for key := range int64(full) {
			if found, _ := table.Get(m).Find(m, uint32(key/3), func(v *Vertex) bool { return v.Key == key }); found == nil {
				t.Fatalf("key %d is lost", key)
			}
		}
	})
}

func TestPaddedEphemeronIsNoEntry(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{Memory: config.Memory{Alignment: 64}})
	h.Run(func(m *tenure.Mutator) {
		e := tenure.Keep(m, tenure.NewEphemeron(m, NewVertex(m, 1), tenure.Int(7), nil))
		m.Collect()
		if got := e.Get().Value(m); got == tenure.Int(7) {
			t.Error("the value outlived its key")
		}
	})
}
