package parse

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
	"github.com/tenure-gc/tenure/internal/workload"
)

var rounds = flag.Int("rounds", 1, "how many combinations of logging flags to try under each collector")

const (
	commonLegacyFlags = `-XX:+PrintGCDetails -XX:+PrintGCTimeStamps -XX:+PrintGCDateStamps -XX:-PrintGCCause
		-XX:+PrintTenuringDistribution -XX:+PrintTLAB -XX:+PrintHeapAtGC -XX:+PrintGCApplicationStoppedTime`
	jdk8Flags = commonLegacyFlags + ` -XX:+PrintGCID -XX:+PrintReferenceGC -XX:+PrintAdaptiveSizePolicy -XX:PrintFLSStatistics=1
		-XX:PrintCMSStatistics=1 -XX:+CMSScavengeBeforeRemark -XX:+PrintPLAB -XX:+PrintOldPLAB -XX:+PrintGCTaskTimeStamps
		-XX:+PrintParallelOldGCPhaseTimes -XX:+PrintClassHistogramBeforeFullGC -XX:+PrintClassHistogramAfterFullGC
		-XX:+PrintGCApplicationConcurrentTime -XX:+PrintCMSInitiationStatistics -XX:+PrintCommandLineFlags -XX:+TraceClassUnloading
		-XX:+G1PrintRegionLivenessInfo -XX:+G1PrintHeapRegions -XX:+UseStringDeduplication
		-XX:+PrintStringDeduplicationStatistics -XX:+PrintSafepointStatistics`
	// Old never fills up, so each collection has a record of its own. Cycles begin at once.
	roomy = "-Xms160m -Xmx160m -Xmn8m -XX:InitiatingHeapOccupancyPercent=2 -XX:CMSInitiatingOccupancyFraction=2 -XX:+UseCMSInitiatingOccupancyOnly"
)

// some picks each word with even odds.
func some(random *rand.Rand, words string) []string {
	return slices.DeleteFunc(strings.Fields(words), func(string) bool { return random.IntN(2) == 0 })
}

func randomXlog(random *rand.Rand) []string {
	selections := some(random, "gc*=debug gc+age=trace gc+phases=debug gc+ref*=debug gc+tlab=trace gc+heap=debug safepoint")
	decorators := some(random, "time utctime uptime timemillis uptimemillis timenanos uptimenanos hostname pid tid level tags")
	if len(decorators) == 0 {
		decorators = []string{"none"}
	}
	return []string{"-Xlog:" + strings.Join(append([]string{"gc", "gc+phases"}, selections...), ",") + ":stdout:" + strings.Join(decorators, ",")}
}

func eachRound(t *testing.T, collectors string, test func(t *testing.T, random *rand.Rand, collector string)) {
	t.Helper()
	for i, collector := range strings.Fields(collectors) {
		for round := range *rounds {
			t.Run(fmt.Sprint(collector, round), func(t *testing.T) {
				test(t, rand.New(rand.NewPCG(uint64(len(t.Name())+i), uint64(round))), collector)
			})
		}
	}
}

// tally reads a log that must need no note, and adds up the pauses that count.
func tally(t *testing.T, log string, counts func(Pause) int) (count int, total time.Duration) {
	t.Helper()
	pauses, facts := parse(t, log)
	if facts.Runs != 1 || facts.Damaged+facts.Missing > 0 || facts.CutOff || facts.Continues || len(pauses) < 3 {
		t.Errorf("%d pauses, %+v", len(pauses), facts)
	}
	for _, p := range pauses {
		if n := counts(p); n > 0 {
			count, total = count+n, total+p.Length
		}
	}
	return count, total
}

func TestTenuresLogsAgreeWithItsCounters(t *testing.T) {
	t.Parallel()
	eachRound(t, "Serial Parallel ConcMarkSweep G1", func(t *testing.T, random *rand.Rand, collector string) {
		for _, logging := range [][]string{randomXlog(random), append(some(random, commonLegacyFlags), "-XX:+PrintGC")} {
			var log strings.Builder
			vm, err := hotspot.Start(slices.Concat(strings.Fields(roomy), logging, []string{"-XX:+Use" + collector + "GC"}),
				hotspot.Options{Stdout: &log, Getenv: func(string) string { return "" }})
			if err != nil {
				t.Fatal(err)
			}
			cache, _ := workload.Find("cache")
			if err := cache.Run(vm.Heap, []string{"50000", "500000"}, new(strings.Builder)); err != nil {
				t.Fatal(err)
			}
			// A full collection ends any cycle, so no pause follows it.
			if err := vm.Do(func(m *tenure.Mutator) error { m.Collect(); return nil }); err != nil {
				t.Fatal(err)
			}
			if err := vm.Close(); err != nil {
				t.Fatal(err)
			}
			want := vm.Totals()
			count, total := tally(t, log.String(), func(Pause) int { return 1 })
			wantCount, wantTotal := want.Young.Count+want.Full.Count+want.CyclePauses.Count, want.Young.Time+want.Full.Time+want.CyclePauses.Time
			if count != wantCount || (total-wantTotal).Abs() > time.Duration(count)*time.Microsecond {
				t.Errorf("%v: read %d pauses of %v, and the heap counted %d of %v", logging, count, total, wantCount, wantTotal)
			}
		}
	})
}

// savedCounter finds a number in the file of -XX:+PerfDataSaveToFile, where it follows
// its name at the next multiple of eight bytes.
func savedCounter(file []byte, name string) int64 {
	i := bytes.Index(file, []byte(name+"\x00"))
	if i < 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(file[(i+len(name)+8)&^7:]))
}

func TestTheJDKsLogsAgreeWithTheirCounters(t *testing.T) {
	t.Parallel()
	classes := t.TempDir()
	javac := exec.CommandContext(t.Context(), jdktest.Need(t, 8).Tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", classes, "../../../cmd/tenure/testdata/Churn.java")
	if out, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for major, collectors := range map[int]string{8: "Serial Parallel ConcMarkSweep G1", 17: "Serial Parallel G1 Z Shenandoah", 25: "Serial Parallel G1 Z Shenandoah"} {
		t.Run(fmt.Sprint("JDK", major), func(t *testing.T) {
			java := jdktest.Need(t, major).Tool("java")
			eachRound(t, collectors, func(t *testing.T, random *rand.Rand, collector string) {
				logging, saved := randomXlog(random), filepath.Join(t.TempDir(), "counters")
				if major == 8 {
					logging = append(some(random, jdk8Flags), "-XX:+PrintGC")
				}
				sizes := strings.Fields(roomy)
				if collector == "Z" || collector == "Shenandoah" {
					sizes = []string{"-Xmx96m"}
				}
				log, err := exec.CommandContext(t.Context(), java, slices.Concat(strings.Fields("-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:TieredStopAtLevel=1"),
					sizes, logging, []string{"-XX:+Use" + collector + "GC", "-XX:PerfDataSaveFile=" + saved, "-cp", classes, "Churn"})...).Output()
				counters, readErr := os.ReadFile(saved)
				if err != nil || readErr != nil {
					t.Fatalf("%v: %v, %v\n%s", logging, err, readErr, log)
				}
				if checkAgainstCounters(t, string(log), counters, major, collector, logging); t.Failed() {
					kept := filepath.Join(t.ArtifactDir(), "gc.log")
					t.Log(logging, "wrote", kept, os.WriteFile(kept, log, 0o600))
				}
			})
		})
	}
}

func checkAgainstCounters(t *testing.T, log string, counters []byte, major int, collector string, logging []string) {
	t.Helper()
	scavenges := collector == "ConcMarkSweep" && slices.Contains(logging, "-XX:+CMSScavengeBeforeRemark")
	count, total := tally(t, log, func(p Pause) int {
		switch {
		case p.Kind == Cycle, major == 8 && collector == "G1" && p.Kind > Full: // which has no counter for its cycle's pauses
			return 0
		case p.Kind == Remark && scavenges:
			return 2
		}
		return 1
	})
	var wantCount int
	var wantTotal time.Duration
	for i := range 3 {
		wantCount += int(savedCounter(counters, fmt.Sprintf("sun.gc.collector.%d.invocations", i)))
		wantTotal += time.Duration(savedCounter(counters, fmt.Sprintf("sun.gc.collector.%d.time", i)))
	}
	if collector == "Shenandoah" {
		wantCount, wantTotal = count, total // its counters take in cycles, so only the sum below applies
	}
	// The two clocks start and stop at different places, and the JVM may be descheduled between them.
	if count != wantCount || (total-wantTotal).Abs() > wantTotal/4+100*time.Millisecond {
		t.Errorf("read %d pauses of %v, and the JDK counted %d of %v", count, total, wantCount, wantTotal)
	}
	if major == 8 {
		return
	}
	wantCount, wantTotal = 0, 0
	for _, match := range regexp.MustCompile(`GC\(\d+\) (?:[YyO]: )?Pause .* (\d+)\.(\d{3})ms`).FindAllStringSubmatch(log, -1) {
		micros, _ := strconv.Atoi(match[1] + match[2])
		wantCount, wantTotal = wantCount+1, wantTotal+time.Duration(micros)*time.Microsecond
	}
	if count != wantCount || total != wantTotal {
		t.Errorf("read %d pauses of %v, and the lines add up to %d of %v", count, total, wantCount, wantTotal)
	}
}
