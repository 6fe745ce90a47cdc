// Package model runs seeded random programs on a heap and on plain Go values at once,
// and fails where the two differ. The quick tests run a few, and internal/test/soak runs
// them for hours.
package model

import (
	"math/rand/v2"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

const (
	kb = config.KB
	mb = config.MB
)

// burstLength is how many operations a program runs at a stretch.
const burstLength = 8

// Vary chooses the settings that a [heaptest.Setup] leaves open.
func Vary(cfg tenure.Config, seed uint64) tenure.Config {
	r := rand.New(rand.NewPCG(seed, seed))
	cfg.MaxHeap = 16 * mb
	cfg.InitialHeap = []tenure.Bytes{4 * mb, cfg.MaxHeap}[r.IntN(2)]
	cfg.Memory.Alignment = []tenure.Bytes{8, 8, 8, 16, 64}[r.IntN(5)]
	cfg.Generations.MaxTenuringThreshold = []*int{nil, new(0), new(1), new(2)}[r.IntN(4)]
	cfg.Generations.PretenureSize = []tenure.Bytes{0, 0, 0, 100, 4 * kb}[r.IntN(5)]
	cfg.SoftLifetimePerMB = []*time.Duration{nil, new(time.Duration(0))}[r.IntN(2)]
	cfg.TLAB.Off = r.IntN(8) == 0
	if r.IntN(2) == 0 {
		cfg.Checks.YoungEvery = 500 // for the poison, above all
	}
	cfg.Sizing.SoftMaxHeap = []tenure.Bytes{0, 0, 0, 6 * mb}[r.IntN(4)]
	if r.IntN(4) == 0 {
		cfg.InitialHeap, cfg.Sizing.StartSmall = 0, new(true)
	}
	if cfg.Sizing.PauseGoal == time.Millisecond && r.IntN(2) == 0 {
		cfg.Sizing.PauseGoal = 50 * time.Microsecond // as many brief pauses as there can be
	}
	return cfg
}

// Alone runs a program as the only mutator of a verified heap, whose cycles it mostly
// steps itself. Each burst is the seed of some operations, or zero for none. log is
// told the name of each operation before it runs. A mismatch is a panic.
func Alone(t heaptest.T, cfg tenure.Config, seed uint64, bursts []uint64, log func(...any)) (h *heaptest.Heap) {
	t.Helper()
	p := &program{rand: rand.New(rand.NewPCG(seed, 0)), alone: true, largeBytes: 3 * mb}
	if p.chance(4) {
		h = heaptest.Open(t, cfg)
	} else {
		h, p.stepper = heaptest.OpenStepped(t, cfg)
	}
	p.species = speciesOf(h)
	h.Run(func(m *tenure.Mutator) {
		p.start(m, 4*mb)
		p.addHandles()
		for _, burst := range bursts {
			if burst != 0 {
				p.rand = rand.New(rand.NewPCG(seed, burst))
				p.burst(log)
			}
		}
		p.audit()
	})
	return h
}

func (p *program) burst(log func(...any)) {
	for range burstLength {
		p.step(log)
	}
}
