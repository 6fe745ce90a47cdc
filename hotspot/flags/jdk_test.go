package flags

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// bothFinal returns the flags that a JDK and this package resolve line to.
func bothFinal(t *testing.T, major int, line string) (ours, theirs map[string]final) {
	t.Helper()
	line = "-XX:+PrintFlagsFinal -XX:MaxRAM=1g -XX:ActiveProcessorCount=2 " + line
	java := exec.Command(jdktest.Need(t, major).Tool("java"), append(strings.Fields(line), "-Xint", "-version")...)
	java.Env = []string{} // no JAVA_TOOL_OPTIONS
	out, err := java.CombinedOutput()
	if err != nil {
		t.Fatalf("java %s: %v\n%s", line, err, out)
	}
	return parseFinal(runLine(line).must(t).stdout), parseFinal(string(out))
}

func TestErgonomicsAgreeWithTheJDK(t *testing.T) {
	const (
		heap        = "MaxHeapSize InitialHeapSize UseCompressedOops MinHeapFreeRatio MaxHeapFreeRatio MaxTenuringThreshold GCTimeRatio MinHeapDeltaBytes "
		generations = heap + "NewSize MaxNewSize OldSize "
	)
	for _, group := range []struct {
		major            int
		collector, names string
		lines            []string
	}{
		{17, "Serial", generations + "MinHeapSize", []string{
			"", "-XX:MaxRAM=128m", "-XX:MaxRAM=400m -XX:InitialRAMPercentage=10", "-XX:MaxRAMFraction=8",
			"-Xms99m -Xmx99m -XX:NewRatio=3", "-Xms20m -Xmx20m -Xmn10m", "-Xms16m -Xmx256m -XX:+AlwaysTenure",
			"-Xmx32m -Xmn64m", "-Xmx64m -XX:MaxNewSize=0", "-Xms64m -XX:OldSize=50m", "-Xms16m -Xmx32766m", "-Xms16m -Xmx32g",
			"-Xminf0.1 -Xmaxf.35", "-ms64m -mx128m", "-XX:ErgoHeapSizeLimit=100m", "-XX:ErgoHeapSizeLimit=100m -Xms120m",
		}},
		{17, "Parallel", generations + "MinHeapSize ParallelGCThreads InitialSurvivorRatio MinSurvivorRatio InitialTenuringThreshold", []string{
			"", "-Xms64m -Xmx64m -XX:SurvivorRatio=8", "-Xms20m -Xmx99m -Xmn10m -XX:ActiveProcessorCount=16",
			"-XX:InitialSurvivorRatio=5", "-XX:InitialSurvivorRatio=5 -XX:SurvivorRatio=8 -XX:-UseAdaptiveSizePolicy",
		}},
		{17, "G1", heap + "MinHeapSize G1HeapRegionSize ParallelGCThreads ConcGCThreads MaxGCPauseMillis", []string{
			"", "-Xms16m -Xmx2050m", "-Xms17m -Xmx6g -XX:ActiveProcessorCount=16", "-Xmx99m -XX:G1HeapRegionSize=3m",
		}},
		{8, "ParNew", generations + "UseParNewGC ParallelGCThreads", []string{"", "-Xms64m -Xmx64m", "-Xms20m -Xmx99m -Xmn10m"}},
		{8, "ConcMarkSweep", generations + "UseParNewGC", []string{
			"", "-Xmx23m", "-Xms1g -Xmx1g", "-Xms64m -Xmx64m -XX:-UseParNewGC", "-Xms1g -Xmx1g -XX:NewRatio=3", "-Xms32m -Xmx1g -XX:SurvivorRatio=4",
		}},
	} {
		for _, line := range group.lines {
			t.Run(group.collector+" "+line, func(t *testing.T) {
				t.Parallel()
				ours, theirs := bothFinal(t, group.major, "-XX:+Use"+group.collector+"GC "+line)
				for name := range strings.FieldsSeq(group.names) {
					if got, want := ours[name].value, theirs[name].value; got != want || want == "" {
						t.Errorf("%s is %q; JDK %d has %q", name, got, group.major, want)
					}
				}
			})
		}
	}
}

func TestCollectorAndTenuringAgreeWithJDK17(t *testing.T) {
	for _, line := range []string{
		"-XX:+NeverActAsServerClassMachine", "-XX:+AlwaysActAsServerClassMachine -XX:ActiveProcessorCount=1 -Xmx32m",
		"-XX:+AlwaysActAsServerClassMachine -XX:+NeverActAsServerClassMachine", "-XX:+NeverActAsServerClassMachine -XX:+UseG1GC -XX:MaxTenuringThreshold=16",
		"-XX:+AggressiveHeap -Xmx1g", "-XX:+IgnoreUnrecognizedVMOptions -XX:+UseConcMarkSweepGC -XX:+UseG1GC -XX:+NeverTenure",
		"-XX:+UseParNewGC -XX:+UseParallelGC -XX:+IgnoreUnrecognizedVMOptions -XX:MaxTenuringThreshold=0",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			ours, theirs := bothFinal(t, 17, line)
			names := "UseSerialGC UseParallelGC UseG1GC NeverTenure AlwaysTenure MaxTenuringThreshold MaxHeapSize TLABSize ResizeTLAB"
			if strings.Contains(line, "Aggressive") {
				names += " NewSize MaxNewSize ScavengeBeforeFullGC"
			}
			for name := range strings.FieldsSeq(names) {
				equal(t, name, ours[name].value, theirs[name].value)
			}
		})
	}
}

func TestErrorsAgreeWithJDK17(t *testing.T) {
	for _, line := range []string{"-Xminf1.5", "-Xmaxfx", "-Xminf", "-Xminf0.8", "-ms1q", "-mx", unlock + "-XX:VerifySubSet=heap,foo", "-XX:MinMetaspaceFreeRatio=100",
		"-XX:+UseG1GC -XX:OldPLABSize=16", "-XX:G1ConfidencePercent=101", "-XX:MaxMetaspaceFreeRatio=101"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			theirs, _ := exec.Command(jdktest.Need(t, 17).Tool("java"), append(strings.Fields(line), "-version")...).CombinedOutput()
			if err := runLine(line).err; err == nil || !strings.Contains(string(theirs), err.Error()+"\n") {
				t.Errorf("got %v; JDK 17 says\n%s", err, theirs)
			}
		})
	}
}

func TestTableAgreesWithJDK17(t *testing.T) {
	ownDefault := strings.Fields(`G1NewSizePercent InitialTenuringThreshold MaxGCPauseMillis ScavengeBeforeFullGC
		UseAdaptiveSizePolicy MinMetaspaceExpansion MaxMetaspaceExpansion StartAttachListener NewSizeThreadIncrease SafepointTimeout
		G1AdaptiveIHOPNumInitialSamples G1RSetUpdatingPauseTimePercent`)
	unlocked := strings.Fields("UnlockDiagnosticVMOptions UnlockExperimentalVMOptions")
	ours, theirs := bothFinal(t, 17, unlock+"-XX:+UseSerialGC")
	for name, want := range theirs {
		got, ok := ours[name]
		if !ok {
			continue
		}
		equal(t, name+"'s type", got.typ, want.typ)
		if !slices.Contains(unlocked, name) && !strings.Contains(want.kind, got.kind) {
			t.Errorf("%s is %s; in JDK 17 it is %s", name, got.kind, want.kind)
		}
		if got.origin == "default" && !slices.Contains(ownDefault, name) {
			equal(t, name+"'s default", got.value, want.value)
		}
	}
	if len(theirs) < len(ours) {
		t.Errorf("only %d of the JDK's flags were read", len(theirs))
	}
}

func TestNoFlagIsBothOwnAndForeign(t *testing.T) {
	for _, f := range defaults().flags() {
		if _, ok := foreignFlags()[f.name]; ok {
			t.Errorf("%s is in the table and in foreign.txt", f.name)
		}
	}
}
