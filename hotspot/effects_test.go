package hotspot_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/monitor"
)

// under runs a program under flags, and returns its log and its steps.
func under(t *testing.T, flags string, program func(*hotspot.VM, *tenure.Mutator)) (log string, steps []event.Step) {
	t.Helper()
	var out strings.Builder
	vm, err := hotspot.Start(strings.Fields("-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions "+flags), hotspot.Options{
		Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" },
		Adjust: func(cfg *tenure.Config) {
			cfg.Listener = func(e event.Event) {
				if p, ok := e.(event.Pause); ok {
					steps = append(steps, p.Steps...)
				}
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := vm.Do(func(m *tenure.Mutator) error { program(vm, m); return nil }); err != nil {
		t.Error(err)
	}
	if err := vm.Close(); err != nil {
		t.Error(err)
	}
	return out.String(), steps
}

func TestVerificationFlagsAndTheirLog(t *testing.T) {
	const during = "During GC (Remark before); During GC (Remark after); During GC (Cleanup before); During GC (Cleanup after)"
	for flags, want := range map[string]string{
		"": "",
		"-XX:+VerifyBeforeGC -XX:VerifyGCType=full,young-normal":            "Before GC; Before GC",
		"-XX:+VerifyAfterGC -XX:VerifyGCStartAt=3 -XX:VerifySubSet=threads": "After GC",
		"-XX:+VerifyDuringGC": during,
		"-XX:+VerifyDuringStartup -XX:+VerifyBeforeExit -XX:+VerifyAfterGC -XX:VerifyGCType=full": "; After GC; ",
	} {
		log, _ := under(t, "-Xmx32m -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent -Xlog:gc+verify::none "+flags, func(_ *hotspot.VM, m *tenure.Mutator) {
			m.CollectYoung()
			m.Collect()
			m.CollectFor(event.HeapInspection)
		})
		var got []string
		for _, line := range regexp.MustCompile(`(?m)^GC\(\d\) Verifying (.*) \d+\.\d{3}ms$`).FindAllStringSubmatch(log, -1) {
			got = append(got, line[1])
		}
		if strings.Join(got, "; ") != want || len(got) != strings.Count(log, "\n") {
			t.Errorf("%s: got\n%swant %s", flags, log, want)
		}
	}
}

func TestDetailedLogsOfG1(t *testing.T) {
	program := func(_ *hotspot.VM, m *tenure.Mutator) {
		kept := tenure.Keep(m, fixture.AllocateBytes(m, 3<<20))
		fixture.AllocateBytes(m, 2<<20)
		m.CollectYoung()
		fixture.AllocateBytes(m, 14<<20)
		if kept.Get().Len() == 0 {
			t.Error("the live one is lost")
		}
	}
	const flags = "-Xms32m -Xmx64m -XX:+UseG1GC -Xlog:gc+humongous=debug,gc+ergo*=debug,gc+phases+ref=debug::none "
	log, _ := under(t, flags, program)
	for _, want := range []string{
		`GC\(0\) Humongous region \d+ \(object size 3145728 @ 0x[0-9a-f]{16}\) reclaim candidate 1 type array 1`,
		`GC\(0\) Reclaimed humongous region \d+ \(object size 2097152 @ 0x[0-9a-f]{16}\)`,
		`GC\(1\) Request concurrent cycle initiation \(occupancy higher than threshold\) occupancy: 3145728B allocation request: 14680064B threshold: 15099494B \(45.00\) source: concurrent humongous allocation`,
		`GC\(0\)     Reference Processing: \d+\.\dms`,
	} {
		if !regexp.MustCompile("(?m)^" + want + "$").MatchString(log) {
			t.Errorf("no line %s in\n%s", want, log)
		}
	}
	if strings.Count(log, "GC(0) Reclaimed") != 1 {
		t.Error(log)
	}
	if log, _ = under(t, flags+"-XX:-G1EagerReclaimHumongousObjects", program); strings.Contains(log, "Reclaimed") || !strings.Contains(log, "candidate 0") {
		t.Error(log)
	}
}

func TestShrinkingFlags(t *testing.T) {
	for flags, atOnce := range map[string]bool{
		"-XX:+UseSerialGC":                                          false,
		"-XX:+UseSerialGC -XX:-ShrinkHeapInSteps":                   true,
		"-XX:+UseParallelGC -XX:+UseAdaptiveSizePolicyWithSystemGC": true,
	} {
		_, steps := under(t, "-Xms8m -Xmx128m -Xminf0.1 -Xmaxf0.2 "+flags, func(_ *hotspot.VM, m *tenure.Mutator) {
			chain := fixture.NewChain(m).Grow(m, 40<<20)
			m.Collect()
			chain.Drop()
			m.Collect()
		})
		if last := steps[len(steps)-1]; last.Before.Old.Capacity < 40<<20 || last.After.Old.Capacity < 10<<20 != atOnce {
			t.Errorf("%s: old went from %d MB to %d", flags, last.Before.Old.Capacity>>20, last.After.Old.Capacity>>20)
		}
	}
}

func TestAdaptingToARequestShrinksBothGenerations(t *testing.T) {
	_, steps := under(t, "-Xms8m -Xmx256m -XX:+UseParallelGC -XX:+UseAdaptiveSizePolicyWithSystemGC", func(_ *hotspot.VM, m *tenure.Mutator) {
		fixture.NewChain(m).Grow(m, 8<<20)
		fixture.NewChain(m).Grow(m, 100<<20).Drop()
		m.Collect()
	})
	if last := steps[len(steps)-1]; last.After.Capacity > 40<<20 {
		t.Errorf("the heap went from %d MB to %d", last.Before.Capacity>>20, last.After.Capacity>>20)
	}
}

func TestFlagsThatSizeYoung(t *testing.T) {
	eden := func(flags string) tenure.Bytes {
		_, steps := under(t, "-Xms8m -Xmx256m "+flags, func(_ *hotspot.VM, m *tenure.Mutator) {
			fixture.NewChain(m).Grow(m, 8<<20)
			fixture.Litter(m, 30<<20)
			m.Collect()
		})
		return steps[len(steps)-1].After.Eden.Capacity
	}
	if plain, more := eden("-XX:+UseSerialGC"), eden("-XX:+UseSerialGC -XX:NewSizeThreadIncrease=10m"); more < plain+7<<20 {
		t.Errorf("eden has %d KB with 10 MB for each thread, and %d without", more>>10, plain>>10)
	}
}

func TestThresholdOfSixteenFallsUnlessNeverTenure(t *testing.T) {
	for flags, want := range map[string]string{"-XX:MaxTenuringThreshold=16": "1 false", "-XX:+NeverTenure": "16 true", "-XX:+NeverTenure -XX:MaxTenuringThreshold=16": "1 false"} {
		log, steps := under(t, "-Xms32m -Xmx32m -XX:+UseSerialGC -XX:+PrintFlagsFinal "+flags, func(_ *hotspot.VM, m *tenure.Mutator) {
			fixture.NewChain(m).Grow(m, 800<<10)
			m.CollectYoung()
		})
		if got := fmt.Sprint(steps[0].Tenuring.Threshold, " ", regexp.MustCompile(`NeverTenure += (\w+)`).FindStringSubmatch(log)[1]); got != want {
			t.Errorf("%s: the threshold and NeverTenure are %s, want %s", flags, got, want)
		}
	}
}

func TestMetaspaceHasAMaximumOnlyIfGivenOne(t *testing.T) {
	for flags, want := range map[string]tenure.Bytes{"": 0, "-XX:MaxMetaspaceSize=1g": 1 << 30, "-XX:MaxPermSize=8m": 8 << 20} {
		under(t, "-Xmx128m "+flags, func(vm *hotspot.VM, _ *tenure.Mutator) {
			if got := monitor.Read(vm.Heap).Pools[event.PermanentPool].Usage.Max; got != want {
				t.Errorf("%s: got %d", flags, got)
			}
		})
	}
}

func TestUnloadingFlags(t *testing.T) {
	for flags, want := range map[string]string{"": "false false", "-XX:-ClassUnloadingWithConcurrentMark": "true false", "-Xnoclassgc": "true true"} {
		under(t, "-Xmx32m -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent "+flags, func(_ *hotspot.VM, m *tenure.Mutator) {
			owner := tenure.Keep(m, fixture.NewVertex(m, 1))
			if _, err := m.DefineLayout(tenure.Spec{Name: "owned", Owner: tenure.RefOf(owner.Get())}); err != nil {
				t.Fatal(err)
			}
			weak := tenure.Keep(m, tenure.NewReference(m, tenure.Weak, owner.Get(), nil))
			m.CollectFor(event.HeapInspection) // makes them old
			owner.Set(nil)
			m.Collect()
			afterCycle := weak.Get().Get(m) != nil
			m.CollectFor(event.HeapInspection)
			if got := fmt.Sprint(afterCycle, weak.Get().Get(m) != nil); got != want {
				t.Errorf("%s: the owner is alive after a cycle and after a full collection: %s", flags, got)
			}
		})
	}
}

func TestReferenceCountsPrecleaningAndHistograms(t *testing.T) {
	program := func(_ *hotspot.VM, m *tenure.Mutator) {
		for i := range int64(5) {
			tenure.Keep(m, tenure.NewReference(m, tenure.Weak, fixture.NewVertex(m, i), nil))
		}
		fixture.NewChain(m).Grow(m, 7<<10)
		m.CollectFor(event.HeapInspection)
		m.Collect()
	}
	const flags = "-Xmx32m -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent -Xlog:gc+phases+ref=debug,gc+marking,gc+classhisto=trace::none "
	log, _ := under(t, flags, program)
	want := `(?s) 5 +\d+  \S*Vertex.*Class Histogram \(before full gc\).*WeakReference:\nGC\(1\)     Discovered: 5\nGC\(1\)     Cleared: 0\n` +
		`.* 7 +7168  \S*Link.*Class Histogram \(after full gc\).*Concurrent Preclean`
	if !regexp.MustCompile(want).MatchString(log) {
		t.Error(log)
	}
	if log, _ = under(t, flags+"-XX:-G1UseReferencePrecleaning -XX:-ParallelRefProcEnabled", program); strings.Contains(log, "Preclean") || !strings.Contains(log, "Concurrent Mark") {
		t.Error(log)
	}
}

func TestForecastSetsAndCardsOfG1(t *testing.T) {
	program := func(_ *hotspot.VM, m *tenure.Mutator) {
		fixture.NewChain(m).Grow(m, 100<<10)
		for range 2 {
			m.Collect()
			m.CollectYoung()
		}
	}
	const flags = "-Xms32m -Xmx32m -XX:+UseG1GC -XX:MaxGCPauseMillis=50 -XX:+ExplicitGCInvokesConcurrent -Xlog:gc+ihop=debug,gc+ergo+cset=trace,gc+refine=debug::none "
	for more, want := range map[string]string{
		"":                                      "false true true true",
		"-XX:G1AdaptiveIHOPNumInitialSamples=2": "false false false true",
		"-XX:-G1UseAdaptiveIHOP":                "",
	} {
		log, _ := under(t, flags+more, program)
		var got []string
		for _, line := range regexp.MustCompile(`prediction active: (\w+)`).FindAllStringSubmatch(log, -1) {
			got = append(got, line[1])
		}
		lines := `(?s)^GC\(0\) Added young regions to CSet. Eden: 1 regions, Survivors: 0 regions, target pause time: 50.00ms\n` +
			`GC\(0\) Basic information \(value update\), threshold: 15099494B \(45.00\), target occupancy: 33554432B.*GC\(0\) Concurrent refinement: refined cards: 0,`
		if strings.Join(got, " ") != want || !regexp.MustCompile(lines).MatchString(log) {
			t.Errorf("%s: got\n%s", more, log)
		}
	}
}

func TestRefinementFlags(t *testing.T) {
	const eager = "-XX:G1RSetUpdatingPauseTimePercent=0 "
	for flags, want := range map[string]bool{"": false, eager: true, eager + "-XX:G1ConcRefinementThreads=0": false} {
		_, steps := under(t, "-Xmx32m -XX:+UseG1GC -XX:MaxGCPauseMillis=100000 "+flags, func(_ *hotspot.VM, m *tenure.Mutator) {
			old := tenure.Keep(m, fixture.NewVertexArray(m, 10))
			m.Collect()
			young := fixture.NewVertex(m, 1)
			old.Get().At(0).Set(m, young)
			m.CollectYoung()
		})
		if got := steps[len(steps)-1].Refinement; got.Wanted != want || got.InPause == 0 {
			t.Errorf("%s: %+v", flags, got)
		}
	}
}

func TestSurvivorsAdaptUnlessFixed(t *testing.T) {
	for flags, fixed := range map[string]bool{"": false, "-XX:-UsePSAdaptiveSurvivorSizePolicy": true} {
		_, steps := under(t, "-Xms64m -Xmx128m -XX:+UseParallelGC "+flags, func(_ *hotspot.VM, m *tenure.Mutator) { fixture.Litter(m, 100<<20) })
		first, last := steps[0], steps[len(steps)-1]
		if (last.After.To.Capacity == first.Before.To.Capacity) != fixed || (last.Tenuring.Threshold == 7) != fixed {
			t.Errorf("%s: from %d KB to %d, with the threshold %d", flags, first.Before.To.Capacity>>10, last.After.To.Capacity>>10, last.Tenuring.Threshold)
		}
	}
}

func TestBuffersForCopiesOfAnySize(t *testing.T) {
	for _, collector := range []string{"Parallel", "ConcMarkSweep", "G1"} {
		for _, sizes := range []string{"-XX:YoungPLABSize=257 -XX:OldPLABSize=1g", "-XX:YoungPLABSize=1g -XX:OldPLABSize=257"} {
			_, steps := under(t, "-Xms32m -Xmx32m -XX:ObjectAlignmentInBytes=64 -XX:+VerifyAfterGC -XX:+Use"+collector+"GC "+sizes, func(_ *hotspot.VM, m *tenure.Mutator) {
				fixture.NewChain(m).Grow(m, 5<<20)
				m.CollectYoung()
			})
			if last := steps[len(steps)-1]; last.After.Used < 5<<20 || last.After.Used > 8<<20 || last.Failure != event.NoFailure {
				t.Errorf("%s %s: %+v", collector, sizes, last)
			}
		}
	}
}

func TestAWaitForCriticalIsLogged(t *testing.T) {
	log, _ := under(t, "-Xmx32m -XX:+UseSerialGC -Xlog:gc+jni=debug::none", func(vm *hotspot.VM, m *tenure.Mutator) {
		for waited := false; !waited; { // until the request has come in time to wait
			done := make(chan bool)
			tenure.Critical(m, tenure.NewArray[byte](m, 8), func([]byte) {
				go func() {
					_ = vm.Do(func(m *tenure.Mutator) error { m.CollectYoung(); return nil })
					done <- monitor.Read(vm.Heap).Pauses.Longest >= 10*time.Millisecond
				}()
				time.Sleep(50 * time.Millisecond)
			})
			m.Blocking(func() { waited = <-done })
		}
	})
	if !regexp.MustCompile(`(?m)^Performing GC after exiting critical section. Waited \d+\.\d{3}ms$`).MatchString(log) {
		t.Error(log)
	}
}
