package tenure_test

import (
	"errors"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func moving(every int) tenure.Config { return tenure.Config{Checks: config.Checks{MoveEvery: every}} }

//go:noinline
func readKey(v *Vertex) int64 { return v.Key }

//tenure:ignore the mistakes are deliberate
func TestEveryUseOfAStalePointerPanics(t *testing.T) {
	uses := map[string]func(m *tenure.Mutator, stale, good *Vertex){
		"a read":          func(_ *tenure.Mutator, stale, _ *Vertex) { readKey(stale) },
		"a write":         func(_ *tenure.Mutator, stale, _ *Vertex) { stale.Key = 1 },
		"a store in it":   func(m *tenure.Mutator, stale, good *Vertex) { stale.Next.Set(m, good) },
		"a store of it":   func(m *tenure.Mutator, stale, good *Vertex) { good.Next.Set(m, stale) },
		"a handle for it": func(m *tenure.Mutator, stale, _ *Vertex) { tenure.Keep(m, stale) },
		"a coroutine's read": func(m *tenure.Mutator, stale, _ *Vertex) {
			next, _ := tenure.Pull(m, func(yield func(int64) bool) { yield(readKey(stale)) })
			next()
		},
	}
	for _, wide := range []bool{false, true} {
		cfg := moving(1)
		cfg.Memory.WideReferences = wide
		h := heaptest.Open(t, cfg)
		for what, use := range uses {
			for _, safepoints := range []int{1, 2, 64} {
				WantPanic(t, what, "stale", func() {
					h.Run(func(m *tenure.Mutator) {
						kept := tenure.Keep(m, NewVertex(m, 1))
						m.Collect() // which would make it old
						stale := kept.Get()
						for range safepoints {
							m.Poll()
						}
						use(m, stale, kept.Get())
					})
				})
			}
		}
		h.Run(func(m *tenure.Mutator) { Equal(t, "a new key", NewVertex(m, 3).Key, 3) })
	}
}

//tenure:ignore the mistake is deliberate
func TestOverrunReserveIsReportedAtItsLine(t *testing.T) {
	h := heaptest.Open(t, moving(1000))
	var stack string
	WantPanic(t, "the read", "overran a Reserve by", func() {
		defer func() { stack = string(debug.Stack()) }()
		h.Run(func(m *tenure.Mutator) {
			m.Reserve(heaptest.Layout[Vertex](h).Size())
			first := NewVertex(m, 1)
			NewVertex(m, 2)
			readKey(first)
		})
	})
	Equal(t, "the stack has the line", strings.Contains(stack, "readKey"), true)
}

func TestStaleRootIsReportedWithItsPlace(t *testing.T) {
	h := Must(tenure.New(tenure.Config{MaxHeap: 8 * MB, Checks: config.Checks{MoveEvery: 1}}))
	stack, top := make([]tenure.Value, 4), 2
	h.AddRoots("registers", func(v tenure.RootVisitor) { v.Values(stack[:1]); v.Values(stack[1:top]) })
	WantRefusal(t, h.Do(func(m *tenure.Mutator) error {
		stack[3] = tenure.ValueOf(NewVertex(m, 1))
		m.Poll()
		top = 4
		m.Poll()
		return nil
	}), `"registers" has a stale pointer at index 3`)
	WantError(t, h.Close(), tenure.ErrBroken)
}

func TestCorrectProgramsRunWhileEverythingMoves(t *testing.T) {
	cfg := moving(500)
	cfg.MaxHeap = 4 * MB
	heaptest.OpenUnverified(t, cfg).Run(func(m *tenure.Mutator) {
		chain, bytes := NewChain(m), tenure.Keep(m, tenure.NewArray[byte](m, 8))
		WantError(t, chain.Exhaust(m), tenure.ErrOutOfMemory)
		Between(t, "what fits", chain.Size(), 3*MB, 4*MB)
		for range 80 { // once round the reservation
			m.Collect()
		}
		chain.Check(t, m)
		tenure.Critical(m, bytes.Get(), func(elements []byte) { elements[0] = 7 })
		Equal(t, "the byte", *bytes.Get().At(0), 7)
	})
}

//tenure:ignore the mistake is deliberate
func TestObjectsOfAnImageMoveToo(t *testing.T) {
	var image *tenure.Image
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) { image = Must(tenure.Capture(m, NewVertex(m, 5))) })
	h := Must(image.NewHeap(moving(1)))
	defer func() { WantError(t, errors.Join(h.Close(), image.Close()), nil) }()
	WantPanic(t, "the read", "stale", func() {
		_ = h.Do(func(m *tenure.Mutator) error {
			root := Must(tenure.ImageRoot[Vertex](m))
			Equal(t, "the key", root.Key, 5)
			m.Poll()
			readKey(root)
			return nil
		})
	})
}

//tenure:ignore the mistakes are deliberate
func TestCallsThatSeldomReachASafepointAlwaysMove(t *testing.T) {
	h := heaptest.Open(t, moving(1))
	h.Run(func(m *tenure.Mutator) {
		list, sorted := tenure.Keep(m, container.NewList[int](m)), tenure.Keep(m, container.NewSortedMap[int, int](m))
		ints, texts := tenure.Keep(m, container.NewIntMap[int, int](m)), tenure.Keep(m, container.NewStringMap[int](m))
		values := tenure.Keep(m, container.NewValueMap[int](m))
		for what, call := range map[string]func(n int){
			"Lock":          func(int) { m.Lock(new(sync.Mutex)) },
			"RLock":         func(int) { m.RLock(new(sync.RWMutex)) },
			"Push":          func(int) { list.Get().Push(m) },
			"Insert":        func(int) { list.Get().Insert(m, 0) },
			"SortedMap.Put": func(n int) { sorted.Get().Put(m, n) },
			"IntMap.Put":    func(n int) { ints.Get().Put(m, n) },
			"StringMap.Put": func(n int) { texts.Get().Put(m, strings.Repeat("k", n)) },
			"ValueMap.Put":  func(n int) { values.Get().Put(m, tenure.Int(int64(n))) },
		} {
			for n := range 3 {
				before := Address(list.Get())
				call(n)
				Equal(t, "the objects move at "+what, Address(list.Get()) != before, true)
			}
		}
	})
}

func TestPackTakesAView(t *testing.T) {
	heaptest.Open(t, moving(1)).Run(func(m *tenure.Mutator) {
		text := strings.Repeat("view", 2000)
		packed := Must(tenure.Pack(m, container.NewString(m, text).View()))
		Equal(t, "the copy is whole", string(packed.Unpack()) == text, true)
	})
}
