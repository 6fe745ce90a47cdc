package tenure_test

import (
	"flag"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

// soak returns how many times longer than usual the random tests run, from
// TENURE_SOAK. A soak also has new seeds each time.
func soak(t *testing.T) (factor int, seed uint64) {
	t.Helper()
	seed = uint64(crc32.ChecksumIEEE([]byte(t.Name())))
	text := os.Getenv("TENURE_SOAK")
	if text == "" {
		return 1, seed
	}
	factor, err := strconv.Atoi(text)
	if err != nil || factor < 1 {
		t.Fatalf("TENURE_SOAK=%s is not a positive number", text)
	}
	return factor, rand.Uint64()
}

// defaultFlag sets one of rapid's flags for the length of a test, unless the command
// line has.
func defaultFlag(t *testing.T, name, value string) {
	t.Helper()
	if f := flag.Lookup(name); f.Value.String() == f.DefValue {
		if err := f.Value.Set(value); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
	}
}

// vary changes the settings that a setup leaves open.
func vary(r *rand.Rand, cfg tenure.Config) tenure.Config {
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
	return cfg
}

// sights counts the things that happened in heaps.
type sights map[string]int

func (s sights) add(h *heaptest.Heap) {
	kinds := map[event.Kind]string{event.YoungMixed: "mixed", event.Full: "full", event.Remark: "remark"}
	family := "other"
	if c := h.Config().Collector; c == config.G1 {
		family = "G1"
	} else if c.IsCMS() {
		family = "CMS"
	}
	for _, step := range h.Steps() {
		for what, seen := range map[string]bool{
			kinds[step.Kind]: true,
			"promotion":      step.Kind.IsYoung() && step.After.Old.Used > step.Before.Old.Used,
			"in place":       inPlace(step),
			"humongous":      step.After.Humongous.Regions > 0,
			"failure":        step.Failure == event.PromotionFailed,
			"finalization":   step.References.Final > 0,
			"soft":           step.References.Soft > 0,
			"interrupted":    step.Failure == event.ConcurrentModeInterrupted,
		} {
			if seen {
				s[family+" "+what]++
			}
		}
	}
}

func TestRandomProgramsAgreeWithTheirModel(t *testing.T) {
	seen, setups := sights{}, heaptest.All()
	ran := 0
	heaptest.Each(t, setups, func(t *testing.T, cfg tenure.Config) {
		factor, seed := soak(t)
		defaultFlag(t, "rapid.seed", strconv.FormatUint(seed, 10))
		defaultFlag(t, "rapid.checks", strconv.Itoa(2*factor))
		defaultFlag(t, "rapid.shrinktime", "3s")
		defaultFlag(t, "rapid.nofailfile", "true")
		rapid.Check(t, func(t *rapid.T) { seen.add(runProgram(t, cfg)) })
		ran++
	})
	t.Log(seen)
	if ran < len(setups) {
		return
	}
	for _, what := range []string{
		"other promotion", "other full", "other failure", "other finalization", "other soft",
		"CMS promotion", "CMS remark", "CMS failure", "CMS interrupted",
		"G1 promotion", "G1 remark", "G1 mixed", "G1 failure", "G1 in place", "G1 humongous",
	} {
		if seen[what] == 0 {
			t.Errorf("no program brought about this: %s", what)
		}
	}
}

func runProgram(t *rapid.T, cfg tenure.Config) (h *heaptest.Heap) {
	// rapid favours small numbers, so what it draws are seeds. It shrinks a failure
	// by leaving out bursts of operations.
	seed := rapid.Uint64Min(1<<32).Draw(t, "seed")
	bursts := rapid.SliceOfN(rapid.Uint64(), 100, 100).Draw(t, "bursts")
	p := &program{rand: rand.New(rand.NewPCG(seed, bursts[0])), alone: true, largeBytes: 3 * mb}
	if cfg = vary(p.rand, cfg); p.chance(4) {
		h = heaptest.Open(t, cfg)
	} else {
		h, p.stepper = openStepped(t, cfg)
	}
	p.species = speciesOf(h)
	h.Run(func(m *tenure.Mutator) {
		p.start(m, 4*mb)
		for _, burst := range bursts {
			if burst != 0 {
				p.rand = rand.New(rand.NewPCG(seed, burst))
				for range 8 {
					p.step(t.Log)
				}
			}
		}
		p.audit()
	})
	return h
}

// Each goroutine has a graph of its own, and its operations are cut into by the
// others' pauses and by cycles that nothing holds back.
func TestConcurrentProgramsAgreeWithTheirModels(t *testing.T) {
	heaptest.Each(t, heaptest.Combinations(), func(t *testing.T, cfg tenure.Config) {
		factor, seed := soak(t)
		for round := range uint64(factor) {
			t.Run(strconv.FormatUint(seed+round, 10), func(t *testing.T) { runConcurrently(t, cfg, seed+round) })
		}
	})
}

func runConcurrently(t *testing.T, cfg tenure.Config, seed uint64) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	cfg.Memory.WideReferences = r.IntN(3) == 0
	h := heaptest.Open(t, vary(r, cfg))
	var wg sync.WaitGroup
	for i := range uint64(4) {
		p := &program{rand: rand.New(rand.NewPCG(seed, 1+i)), species: speciesOf(h), largeBytes: 700 * kb}
		wg.Go(func() {
			defer func() {
				if fault := recover(); fault != nil {
					t.Errorf("program %d: %v\n%s", i, fault, debug.Stack())
				}
			}()
			err := h.Do(func(m *tenure.Mutator) error {
				p.start(m, mb)
				for range 500 {
					p.step(func(...any) {})
				}
				p.check(true)
				return nil
			})
			if err != nil {
				t.Errorf("program %d: %v", i, err)
			}
		})
	}
	wg.Wait()
}
