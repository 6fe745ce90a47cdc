// Package heaptest opens small, verified heaps for tests, and lists the
// configurations that a test should hold under.
package heaptest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/config"
)

// A Setup is a named configuration. It leaves the heap's size open.
type Setup struct {
	Name   string
	Config config.Config
}

// Collectors returns one setup for each collector, with compressed references and,
// where the collector has workers, two.
func Collectors() []Setup {
	var setups []Setup
	for c := config.Serial; c <= config.G1; c++ {
		setups = append(setups, Setup{c.String(), config.Config{Collector: c, Workers: new(2)}})
	}
	return setups
}

// Combinations returns [Collectors], and the variants of them that decide
// differently when to collect, or with what.
func Combinations() []Setup {
	adaptive := config.Sizing{Adaptive: new(true)}
	return append(Collectors(),
		Setup{"AdaptiveCMS", config.Config{Collector: config.CMS, Workers: new(2), Sizing: adaptive}},
		Setup{"ParNewNoThreads", config.Config{Collector: config.ParNew, Workers: new(0)}},
		Setup{"CMSNoThreads", config.Config{Collector: config.CMS, Workers: new(0)}},
		Setup{"AdaptiveCMSNoThreads", config.Config{Collector: config.CMS, Workers: new(0), Sizing: adaptive}},
		Setup{"G1AlwaysMarking", config.Config{Collector: config.G1, Workers: new(2), G1: config.G1Tuning{InitiatingPercent: new(0)}}},
		Setup{"G1Goal1ms", config.Config{Collector: config.G1, Workers: new(2), Sizing: config.Sizing{PauseGoal: time.Millisecond}}},
	)
}

// All returns [Combinations] in both widths of reference and, where there are
// workers, with 1, 2 and 7. Half of these refuse a layout that has a Field.
func All() []Setup {
	var setups []Setup
	for _, s := range Combinations() {
		counts := []int{2, 1, 7}
		if s.Config.Collector == config.Serial || *s.Config.Workers == 0 {
			counts = []int{min(*s.Config.Workers, 1)}
		}
		for _, workers := range counts {
			for _, width := range []string{"narrow", "wide"} {
				cfg := s.Config
				cfg.Workers, cfg.Memory.WideReferences = new(workers), width == "wide"
				setups = append(setups, Setup{fmt.Sprintf("%s-%s-%d", s.Name, width, workers), cfg})
			}
		}
	}
	return setups
}

// Only returns the setups that have one of the given collectors.
func Only(setups []Setup, collectors ...config.Collector) []Setup {
	return slices.DeleteFunc(slices.Clone(setups), func(s Setup) bool { return !slices.Contains(collectors, s.Config.Collector) })
}

// Each runs f as a subtest for each setup, one after another. With -short, which is for
// emulators, it takes only the first of each collector in each width.
func Each(t *testing.T, setups []Setup, f func(t *testing.T, cfg config.Config)) {
	t.Helper()
	for i, s := range setups {
		if testing.Short() && slices.ContainsFunc(setups[:i], s.isLike) {
			continue
		}
		t.Run(s.Name, func(t *testing.T) { f(t, s.Config) })
	}
}

func (s Setup) isLike(other Setup) bool {
	return s.Config.Collector == other.Config.Collector && s.Config.Memory.WideReferences == other.Config.Memory.WideReferences
}
