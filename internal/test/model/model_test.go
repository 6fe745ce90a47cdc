package model

import (
	"flag"
	"hash/crc32"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func seedOf(t *testing.T) uint64 {
	t.Helper()
	return uint64(crc32.ChecksumIEEE([]byte(t.Name())))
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
			"in place":       heaptest.InPlace(step),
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
		defaultFlag(t, "rapid.seed", strconv.FormatUint(seedOf(t), 10))
		defaultFlag(t, "rapid.checks", "2")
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

func runProgram(t *rapid.T, cfg tenure.Config) *heaptest.Heap {
	// rapid favours small numbers, so what it draws are seeds. It shrinks a failure
	// by leaving out bursts of operations.
	seed := rapid.Uint64Min(1<<32).Draw(t, "seed")
	bursts := rapid.SliceOfN(rapid.Uint64(), 100, 100).Draw(t, "bursts")
	seed ^= bursts[0]
	return Alone(t, Vary(cfg, seed), seed, bursts, t.Log)
}

func TestProgramsGoOnFromTheirImages(t *testing.T) {
	setups := heaptest.Combinations()
	heaptest.Each(t, setups, func(t *testing.T, last tenure.Config) {
		for round := range *migrations {
			seed := seedOf(t) + uint64(round)
			configs := []tenure.Config{setups[seed%uint64(len(setups))].Config, last, last}
			for i, cfg := range configs {
				cfg.Memory.WideReferences = seed%5 == 0
				configs[i] = Vary(cfg, seed+uint64(i))
			}
			t.Log("seed", seed)
			Migrating(t, configs, seed, 30)
		}
	})
}

var migrations = flag.Int("migrations", 1, "how many programs go on from their images under each collector")

func TestConcurrentProgramsAgreeWithTheirModels(t *testing.T) {
	heaptest.Each(t, heaptest.Combinations(), func(t *testing.T, cfg tenure.Config) {
		seed := seedOf(t)
		cfg.Memory.WideReferences = seed%3 == 0
		Together(t, Vary(cfg, seed), seed, Crowd{Residents: 2, Visitors: 3, Bursts: 30, Scarce: seed%2 == 0})
	})
}
