package work

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// Each task makes two smaller ones, so workers keep running out and being woken.
func TestGangDoesEveryTaskOnce(t *testing.T) {
	const depth = 9
	for _, size := range []int{1, 2, 7} {
		g := Gang{Size: size, Eager: true}
		for range 100 {
			var pool Pool[int]
			var done, inside atomic.Int32
			ids := make([]int, size)
			pool.Put(depth)
			workers := g.Run(func(id int) {
				inside.Add(1)
				defer inside.Add(-1)
				for ids[id]++; ; {
					if task, ok := pool.Steal(); ok {
						if done.Add(1); task > 0 {
							pool.Put(task - 1)
							pool.Put(task - 1)
							g.Wake()
						}
					} else if !g.Idle(func() bool { return !pool.IsEmpty() }) {
						return
					}
				}
			})
			if done.Load() != 2<<depth-1 || inside.Load() != 0 || slices.Min(ids[:workers]) != 1 || slices.Max(ids) != 1 {
				t.Fatalf("%d workers %v did %d tasks, and %d are still at it", workers, ids, done.Load(), inside.Load())
			}
		}
	}
}

func TestHelpersAreAskedForOnlyOnceAJobIsLarge(t *testing.T) {
	g := Gang{Size: 3}
	var joined sync.WaitGroup
	joined.Add(2)
	workers := g.Run(func(id int) {
		if id != 0 {
			joined.Done()
			return
		}
		if before := runtime.NumGoroutine(); g.Spent(soloEffort-1) || runtime.NumGoroutine() > before {
			t.Error("a small job is shared")
		}
		if !g.Spent(1) {
			t.Fatal("a large job is not")
		}
		joined.Wait()
	})
	if workers != 3 {
		t.Errorf("%d workers took part", workers)
	}
}

func TestGangDoesNotWaitForHelpersThatHaveNotStarted(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	g := Gang{Size: 4, Eager: true}
	var calls atomic.Int32
	workers := 0
	for range 100 {
		workers += g.Run(func(int) { calls.Add(1) })
	}
	for range 1000 {
		runtime.Gosched() // the helpers find their jobs over
	}
	if int(calls.Load()) != workers || workers > 200 {
		t.Errorf("100 empty jobs had %d workers and %d calls", workers, calls.Load())
	}
}

func TestEachIndexIsClaimedOnce(t *testing.T) {
	var claims Claims
	counts := make([]int, 10_000)
	claims.Reset(len(counts))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i, ok := claims.Next(); ok; i, ok = claims.Next() {
				counts[i]++
			}
		})
	}
	wg.Wait()
	if slices.Min(counts) != 1 || slices.Max(counts) != 1 {
		t.Errorf("indexes were claimed from %d to %d times", slices.Min(counts), slices.Max(counts))
	}
}

func TestQueueKeepsOrderAndNeverBlocks(t *testing.T) {
	var s Queue[int]
	var handled, want []int
	release := make(chan struct{})
	s.Init(func(item int) { <-release; handled = append(handled, item) })
	for i := range 5000 {
		if i == 1000 {
			if s.Backlog() != i {
				t.Errorf("the backlog is %d, not %d", s.Backlog(), i)
			}
			close(release)
		}
		s.Add(i)
		if want = append(want, i); i > 1000 && i%7 == 0 {
			s.Flush() // so that its goroutine ends, and starts again
		}
	}
	s.Flush()
	if !slices.Equal(handled, want) || s.Backlog() != 0 {
		t.Errorf("handled %d items of %d, or out of order", len(handled), len(want))
	}
}

func TestQueueOutlivesAHandlerThatEndsItsGoroutine(t *testing.T) {
	var s Queue[int]
	var got, want []int
	s.Init(func(i int) {
		if got = append(got, i); i%3 == 0 {
			runtime.Goexit()
		}
	})
	for i := range 100 {
		s.Add(i)
		want = append(want, i)
	}
	if s.Flush(); !slices.Equal(got, want) || s.Backlog() != 0 {
		t.Errorf("handled %v, with a backlog of %d", got, s.Backlog())
	}
}
