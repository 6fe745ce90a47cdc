package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/process"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestFailureIsReportedWithItsSeedAndConfiguration(t *testing.T) {
	var out strings.Builder
	err := soak(&out, 42, 0, func(args ...string) ([]byte, error) {
		return fmt.Appendln(nil, "crash with", args), errors.New("exit status 2")
	})
	for _, want := range []string{"FAIL seed 42: " + newRound(42).setup, "crash with [-for 0 -seed 42]", "soak -seed 42\n", " 1 failures"} {
		if err == nil || !strings.Contains(out.String(), want) {
			t.Errorf("got %v, and no %q in:\n%s", err, want, &out)
		}
	}
}

func TestConsecutiveSeedsCoverEverySetup(t *testing.T) {
	left := heaptest.All()
	for seed := range uint64(len(left)) {
		name := newRound(1000 + seed).setup
		left = slices.DeleteFunc(left, func(s heaptest.Setup) bool { return s.Name == name })
	}
	if len(left) > 0 {
		t.Errorf("never run: %v", left)
	}
}

func TestRoundPassesOrFailsWithItsHeap(t *testing.T) {
	for _, alone := range []bool{false, true} {
		r := newRound(1)
		for (r.bursts != nil) != alone {
			r = newRound(r.seed + 1)
		}
		var out strings.Builder
		if err := repeat(&out, r, 0); err != nil {
			t.Errorf("%v: %v", r, err)
		}
		r.config.Checks.FailAllocation = 1 // which no program expects
		if err := repeat(&out, r, 0); err == nil || !strings.Contains(err.Error(), "Java heap space") {
			t.Errorf("%v with a failed allocation: got %v", r, err)
		}
	}
}

func TestGrowthIsToldFromWarmingUp(t *testing.T) {
	for want, sizes := range map[bool][]config.Bytes{
		false: {10, 60, 100, 50, 100, 50, 104, 50},
		true:  {100, 50, 104, 50, 108, 50, 112, 50},
	} {
		if got := grows(peaksOf(sizes)); got != want {
			t.Errorf("%v: got %v", sizes, got)
		}
	}
}

// So short a run ends while the heap is still filling, and may count as growth.
func TestChurnMeasuresTheProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("resident memory is measured only on Linux")
	}
	if err := churn(t.Output(), "Serial", 0); err != nil && !strings.Contains(err.Error(), "grows") {
		t.Error(err)
	}
	if size, err := process.Resident(); err != nil || size < config.MB || size > config.GB {
		t.Errorf("got %d, %v", size, err)
	}
}
