package hotspot_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/internal/test/testkit"
)

var must = testkit.Must

func startVM(t *testing.T, stdout io.Writer, line string) *hotspot.VM {
	t.Helper()
	vm, err := hotspot.Start(strings.Fields(line), options(stdout, io.Discard))
	must(t, err)
	t.Cleanup(func() { must(t, vm.Close()) })
	return vm
}

func TestEveryManageableFlagCanBeSet(t *testing.T) {
	for _, collector := range []string{"Serial", "Parallel", "ConcMarkSweep", "G1"} {
		vm := startVM(t, io.Discard, "-Xmx8m -XX:+Use"+collector+"GC")
		before := vm.Flags()
		for i, f := range before {
			value := map[string]string{"true": "false", "false": "true"}[f.Text]
			switch {
			case f.Name == "HeapDumpGzipLevel":
				value = "5"
			case f.Type == "double":
				value = "55.000000"
			case value == "":
				value = "55"
			}
			err := vm.SetFlag(f.Name, value)
			if now := vm.Flags()[i]; f.IsManageable() && (err != nil || now.Text != value || now.Origin != "management") ||
				!f.IsManageable() && (!errors.Is(err, flags.ErrNotManageable) || now != f) {
				t.Errorf("%s: %+v became %+v, with the error %v", collector, f, now, err)
			}
		}
		c := vm.Config()
		if *c.Sizing.MinFreePercent != 55 || *c.Sizing.MaxFreePercent != 55 || c.G1.PeriodicMaxLoad != 55 ||
			c.G1.PeriodicInterval != 55*time.Millisecond || *c.CMS.Wait != 55*time.Millisecond {
			t.Errorf("%s: the heap has %+v", collector, c)
		}
	}
}

func TestRefusedValuesChangeNothing(t *testing.T) {
	vm := startVM(t, io.Discard, "-Xmx8m")
	before := vm.Flags()
	for setting, want := range map[string]string{
		"Nope=1":                              "flag Nope does not exist",
		"MinHeapFreeRatio=99":                 "MinHeapFreeRatio error: value violates its flag's constraint.",
		"MinHeapFreeRatio=199":                "MinHeapFreeRatio error: must have value in range [0...100]",
		"MinHeapFreeRatio=-1":                 "flag value must be an unsigned integer",
		"MinHeapFreeRatio=":                   "flag value is missing",
		"HeapDumpGzipLevel=x":                 "flag value must be an integer",
		"HeapDumpOnOutOfMemoryError=yes":      "flag value must be a boolean (1/0 or true/false)",
		"G1PeriodicGCSystemLoadThreshold=NaN": "flag value must be a double",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if err := vm.SetFlag(name, value); err == nil || err.Error() != want || !slices.Equal(vm.Flags(), before) {
			t.Errorf("%s: got %v, want %s", setting, err, want)
		}
	}
}

func exhaust(vm *hotspot.VM) error {
	return vm.Do(func(m *tenure.Mutator) error {
		for {
			tenure.Keep(m, tenure.NewArray[byte](m, 10_000))
		}
	})
}

func TestOneDumpComesBeforeEveryError(t *testing.T) {
	var stdout strings.Builder
	vm, path := startVM(t, &stdout, "-Xmx8m"), filepath.Join(t.TempDir(), "heap.hprof")
	if err := exhaust(vm); !errors.Is(err, tenure.ErrOutOfMemory) {
		t.Fatal(err)
	}
	must(t, errors.Join(vm.SetFlag("HeapDumpPath", path), vm.SetFlag("HeapDumpOnOutOfMemoryError", "true")))
	var sizes [4]int64
	var failing sync.WaitGroup
	for i := range sizes {
		failing.Go(func() {
			err := exhaust(vm)
			if info, missing := os.Stat(path); missing == nil && errors.Is(err, tenure.ErrOutOfMemory) {
				sizes[i] = info.Size()
			}
		})
	}
	failing.Wait()
	if slices.Min(sizes[:]) != slices.Max(sizes[:]) || sizes[0] < 4<<20 || strings.Count(stdout.String(), "Dumping") != 1 {
		t.Errorf("those that failed saw dumps of %v bytes:\n%s", sizes, &stdout)
	}
}

func TestDumpsAroundFullCollections(t *testing.T) {
	for _, collector := range []string{"Serial", "Parallel", "ConcMarkSweep", "G1"} {
		t.Chdir(t.TempDir())
		var stdout strings.Builder
		vm := startVM(t, &stdout, "-Xmx8m -XX:+UnlockDiagnosticVMOptions -XX:+VerifyAfterGC -XX:+PrintGCDetails -Xlog:gc* "+
			"-XX:-ScavengeBeforeFullGC -XX:+HeapDumpBeforeFullGC -XX:HeapDumpPath=d -XX:+Use"+collector+"GC")
		set := func(value string) {
			must(t, errors.Join(vm.SetFlag("HeapDumpBeforeFullGC", value), vm.SetFlag("HeapDumpAfterFullGC", value)))
		}
		must(t, vm.Do(func(m *tenure.Mutator) error {
			for _, next := range []string{"true", "false", "true"} {
				tenure.NewArray[byte](m, 100_000)
				m.CollectFor("")
				set(next)
			}
			return nil
		}))
		var garbage []bool
		names, _ := filepath.Glob("*")
		for _, name := range names {
			info, err := os.Stat(name)
			must(t, err)
			garbage = append(garbage, info.Size() > 100_000)
		}
		if !slices.Equal(names, []string{"d", "d.1", "d.2"}) || !slices.Equal(garbage, []bool{true, true, false}) {
			t.Errorf("%s: of %v, these hold the garbage: %v", collector, names, garbage)
		}

		// Now the collections come in the middle of pauses that have failed to make room.
		before := vm.Totals().Full.Count
		if err := exhaust(vm); !errors.Is(err, tenure.ErrOutOfMemory) {
			t.Fatal(err)
		}
		must(t, vm.Close())
		if got, want := strings.Count(stdout.String(), "Heap dump file created"), 3+2*(vm.Totals().Full.Count-before); got != want {
			t.Errorf("%s: %d dumps, want %d:\n%s", collector, got, want, &stdout)
		}
	}
}
