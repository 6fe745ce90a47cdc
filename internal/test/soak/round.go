package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/internal/test/model"
)

// A round is one heap's life. Its seed decides everything about it.
type round struct {
	seed    uint64
	setup   string
	config  config.Config
	threads int         // GOMAXPROCS: above the number of cores, the system preempts anywhere
	crowd   model.Crowd // or zero, for a program alone
	bursts  []uint64    // of that program
}

func newRound(seed uint64) round {
	setups, r := heaptest.All(), rand.New(rand.NewPCG(0, seed))
	setup := setups[seed%uint64(len(setups))]
	o := round{seed: seed, setup: setup.Name, config: model.Vary(setup.Config, seed), threads: []int{1, 2, 2, 4, 8}[r.IntN(5)]}
	if r.IntN(4) == 0 {
		for range 150 {
			o.bursts = append(o.bursts, r.Uint64())
		}
		return o
	}
	o.crowd = model.Crowd{Residents: r.IntN(4), Visitors: 2 + r.IntN(2<<r.IntN(6)), Scarce: r.IntN(3) == 0, Unverified: r.IntN(4) == 0}
	o.crowd.Bursts = 300 / (o.crowd.Residents + o.crowd.Visitors)
	return o
}

func (o round) programs() int { return 1 + o.crowd.Residents }

func (o round) String() string {
	c, who, threshold := &o.config, "alone", "default"
	if o.bursts == nil {
		who = fmt.Sprintf("%+v", o.crowd)
	}
	if age := c.Generations.MaxTenuringThreshold; age != nil {
		threshold = strconv.Itoa(*age)
	}
	return fmt.Sprintf("seed %d: %s, %s, GOMAXPROCS %d, heap %d to %d MB, alignment %d, tenuring threshold %s, pretenure size %d, "+
		"TLABs %t, soft references last %t, young collection every %d safepoints",
		o.seed, o.setup, who, o.threads, c.InitialHeap/config.MB, c.MaxHeap/config.MB, c.Memory.Alignment, threshold, c.Generations.PretenureSize,
		!c.TLAB.Off, c.SoftLifetimePerMB == nil, c.Checks.YoungEvery)
}

// patience is how long a round, which takes about a second, may take before it counts as hung.
const patience = 2 * time.Minute

func (o round) run() error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(o.threads))
	defer time.AfterFunc(patience, func() {
		debug.SetTraceback("all")
		panic("the round hangs")
	}).Stop()

	var v verdict
	v.judge(func() {
		if o.bursts != nil {
			model.Alone(&v, o.config, o.seed, o.bursts, func(...any) {})
		} else {
			model.Together(&v, o.config, o.seed, o.crowd)
		}
	})
	return v.err
}

// A verdict stands in for a test.
type verdict struct {
	mu       sync.Mutex
	err      error
	cleanups []func()
}

// judge runs f, and then its cleanups.
func (v *verdict) judge(f func()) {
	defer func() {
		if fault := recover(); fault != nil {
			v.Errorf("%v\n%s", fault, debug.Stack())
		}
		for _, cleanup := range slices.Backward(v.cleanups) {
			cleanup()
		}
	}()
	f()
}

func (v *verdict) Helper()          {}
func (v *verdict) Cleanup(f func()) { v.cleanups = append(v.cleanups, f) }

func (v *verdict) Errorf(format string, args ...any) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.err = errors.Join(v.err, fmt.Errorf(format, args...))
}

func (v *verdict) Fatalf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }
