//go:build linux

package java_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/agent"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/hprof"
	"github.com/tenure-gc/tenure/hotspot/java"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// asLauncher makes the test binary act as java. A VM needs a process of its own.
const asLauncher = "TENURE_TEST_LAUNCHER"

func TestMain(m *testing.M) {
	if os.Getenv(asLauncher) != "" {
		os.Exit(watch(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// watch runs a program under an agent that numbers its items, and prints what that saw.
func watch(args []string) (status int) {
	var (
		heap                      *tenure.Heap
		language                  inspect.Language
		tool                      *agent.Agent
		made                      agent.Tag
		stack                     []java.Frame
		freed                     []agent.Tag
		started, finished, forced atomic.Int64
		exhausted                 error
	)
	status = java.Main(args, func(vm *java.VM) {
		heap, language = vm.Heap, vm.Language()
		tool = agent.Attach(heap, agent.Callbacks{
			ObjectAllocated: func(m *tenure.Mutator, obj tenure.ObjectInfo) {
				calls := vm.Stack(m) // of every object, to show that it is safe during the boot too
				if obj.Name == "Watched$Item" {
					made, stack = made+1, calls
					tool.SetTag(m, obj.Ref, made)
				}
			},
			ObjectFreed:       func(tag agent.Tag) { freed = append(freed, tag) },
			ResourceExhausted: func(err error) { exhausted = err },
			CollectionStarted: func(event.Step) { started.Add(1) },
			CollectionFinished: func(step event.Step) {
				if finished.Add(1); step.Cause == event.Agent {
					forced.Add(1)
				}
			},
		})
	})
	var live []agent.Tag
	arrays := 0
	err := heap.Do(func(m *tenure.Mutator) error {
		tool.ForceCollection(m)
		tool.Iterate(m, false, func(obj tenure.ObjectInfo, tag agent.Tag) bool {
			switch obj.Name {
			case "Watched$Item":
				live = append(live, tag)
			case "[LWatched$Item;":
				arrays++
			}
			return true
		})
		printHistogram(m, language)
		return nil
	})
	heap.Flush()
	slices.Sort(live)
	slices.Sort(freed)
	fmt.Println("made", made, "at", stack)
	fmt.Println("freed", freed, "live", live, "arrays", arrays, "error", err)
	fmt.Println("exhausted:", exhausted)
	fmt.Println("forced", forced.Load(), "others", finished.Load() > forced.Load(), "paired", started.Load() == finished.Load())
	return status
}

// printHistogram prints the rows that every run has, and any that HotSpot would not.
func printHistogram(m *tenure.Mutator, language inspect.Language) {
	var rows []string
	var bytes tenure.Bytes
	for _, row := range hprof.Count(m, hprof.Options{Language: language}) {
		bytes += row.Bytes
		switch module, _, _ := strings.Cut(row.Module, ".0."); {
		case strings.Contains(row.Name, "Watched"), strings.Contains(row.Name, "tenure"), strings.Contains(row.Name, " "):
			rows = append(rows, fmt.Sprintf("%s:%d:%s", row.Name, row.Instances, module))
		case row.Name == "[B", row.Name == "java.lang.Class":
			rows = append(rows, row.Name+":"+module)
		}
	}
	m.Walk(false, func(obj tenure.ObjectInfo) bool { bytes -= obj.Size; return true })
	slices.Sort(rows)
	fmt.Println(rows, "bytes left out", int64(bytes))
}

func TestAnAgentWatchesAProgram(t *testing.T) {
	const want = `caught
[Watched$Item:3: [B:java.base@17 [LWatched$Item;:1: java.lang.Class:java.base@17] bytes left out 0
made 10 at [Watched.make(Watched.java:8) Watched.main(Watched.java:12)]
freed [1 2 3 4 5 6 7] live [8 9 10] arrays 1 error <nil>
exhausted: Java heap space
forced 1 others true paired true
`
	jdk, classes := jdktest.Need(t, 17), t.TempDir()
	compile := exec.CommandContext(t.Context(), jdk.Tool("java"), "-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", classes, "testdata/Watched.java")
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, collector := range []string{"Serial", "Parallel", "ConcMarkSweep", "G1"} {
		t.Run(collector, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), self, "-XX:+Use"+collector+"GC", "-Xmx16m", "-XX:+DisableExplicitGC", "-cp", classes, "Watched")
			cmd.Env = append(jdktest.Environ(jdk), asLauncher+"=1")
			if got, err := cmd.CombinedOutput(); err != nil || string(got) != want {
				t.Errorf("%v: got\n%s\nwant\n%s", err, got, want)
			}
		})
	}
}
