package model

import (
	"errors"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A Crowd describes the goroutines that share a heap. They all take turns at one common
// program, and race in one market.
type Crowd struct {
	// Residents stay in one Do, and have a program of their own too. The heap has room
	// for three.
	Residents int
	// Visitors enter the heap anew for each burst, and some of their calls are interrupted.
	Visitors int
	// Bursts is how many each goroutine runs.
	Bursts int
	// Scarce has the first goroutine fill the heap now and then.
	Scarce bool
	// Unverified leaves the pauses as short, and their workers as lazy, as in production.
	Unverified bool
}

// A gathering is a crowd at work.
type gathering struct {
	Crowd
	t      heaptest.T
	heap   *heaptest.Heap
	seed   uint64
	market *market

	turn   sync.Mutex // at the common program
	common *program

	settled sync.WaitGroup // the residents have their roots, so memory may run out
	failed  atomic.Bool
}

// Together runs a crowd, whose operations are cut into by each other's pauses and by
// cycles that nothing holds back. The seed fixes what each does, but not their timing.
func Together(t heaptest.T, cfg tenure.Config, seed uint64, crowd Crowd) {
	t.Helper()
	open := heaptest.Open
	if crowd.Unverified {
		open = heaptest.OpenUnverified
	}
	g := &gathering{Crowd: crowd, t: t, heap: open(t, cfg), seed: seed}
	members := crowd.Residents + crowd.Visitors
	g.common = g.newProgram(members)
	g.do(func(m *tenure.Mutator) {
		g.common.start(m, mb)
		g.market = newMarket(m, members)
	})

	var all sync.WaitGroup
	g.settled.Add(crowd.Residents)
	for member := range members {
		if member < crowd.Residents {
			p := g.newProgram(member)
			all.Go(func() { g.reside(p, member) })
		} else {
			all.Go(func() { g.visit(member) })
		}
	}
	all.Wait()

	g.do(func(m *tenure.Mutator) {
		g.common.m = m
		g.common.audit()
		g.market.audit(m)
	})
}

func (g *gathering) random(member int) *rand.Rand {
	return rand.New(rand.NewPCG(g.seed, uint64(member)))
}

func (g *gathering) newProgram(member int) *program {
	return &program{rand: g.random(member), species: speciesOf(g.heap), largeBytes: 700 * kb, scarce: g.Scarce}
}

// do is a Do that reports what goes wrong. After that, no other begins.
func (g *gathering) do(f func(*tenure.Mutator)) {
	if g.failed.Load() {
		return
	}
	defer func() {
		if fault := recover(); fault != nil {
			g.failed.Store(true)
			g.t.Errorf("%v\n%s", fault, debug.Stack())
		}
	}()
	err := g.heap.Do(func(m *tenure.Mutator) error { f(m); return nil })
	if err != nil && !errors.Is(err, tenure.ErrBudget) && !errors.Is(err, tenure.ErrInterrupted) {
		g.failed.Store(true)
		g.t.Errorf("Do: %v", err)
	}
}

func (g *gathering) reside(p *program, member int) {
	settle := sync.OnceFunc(g.settled.Done)
	defer settle()
	g.do(func(m *tenure.Mutator) {
		p.start(m, mb)
		p.addHandles()
		settle()
		for i := 0; i < g.Bursts && !g.failed.Load(); i++ {
			p.burst(ignore)
			g.mingle(m, p.rand, member)
		}
		p.audit()
	})
}

func (g *gathering) visit(member int) {
	r := g.random(member)
	for range g.Bursts {
		g.do(func(m *tenure.Mutator) {
			switch r.IntN(8) {
			case 0:
				m.SetBudget(tenure.Bytes(r.IntN(1 << r.IntN(20))))
			case 1:
				interrupt := m.Interrupter()
				defer time.AfterFunc(time.Duration(r.IntN(1000))*time.Microsecond, func() { interrupt(nil) }).Stop()
			}
			g.mingle(m, r, member)
		})
	}
}

// mingle works on the objects that all members share.
func (g *gathering) mingle(m *tenure.Mutator, r *rand.Rand, member int) {
	for range r.IntN(200) {
		attempt(m, r, g.Scarce, func() { g.market.trade(m, r, member) })
	}
	if g.Scarce && member == 0 && r.IntN(16) == 0 {
		m.Blocking(g.settled.Wait)
		exhaust(m, r.IntN(2) == 0, func() { g.market.trade(m, r, member) })
	}
	if r.IntN(2) == 0 {
		m.Lock(&g.turn)
		defer g.turn.Unlock()
		g.common.m = m
		g.common.burst(ignore)
	}
}

func ignore(...any) {}
