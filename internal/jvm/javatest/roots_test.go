//go:build linux

package javatest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/agent"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

var rootGroups = []string{
	"Universe", "Global handles", "Weak handles", "Threads", "Monitors", "Management", "Tool interface",
	"System dictionary", "String table", "Code cache", "Unloadable classes",
}

// dropped is printed once a group is hidden, so that no other failure passes for that.
const dropped = "dropped\n"

// dropRoots acts on -Ddrop=GROUP. It makes Runtime.gc a native that holds objects in global
// handles and in an agent's tags, and hides the group from the first call on.
func dropRoots(machine *vm.VM) {
	const native = "java/lang/Runtime.gc"
	group, collect := machine.Properties["drop"], machine.Natives[native]
	if group == "" {
		return
	}
	tool := agent.Attach(machine.Heap, agent.Callbacks{})
	var check func(*vm.Thread) bool
	machine.Natives[native] = func(t *vm.Thread, a vm.Args) vm.Value {
		if check == nil {
			check = hold(t, tool)
			heaptest.CoreOf(machine.Heap).OmitRoots(group)
			if slices.Contains(rootGroups, group) {
				fmt.Print(dropped)
				// A broken VM may hang. The whole program takes a tenth of this.
				time.AfterFunc(2*time.Second, func() { panic("hung") })
			}
		}
		if collect(t, a); !check(t) {
			t.Throw("java/lang/AssertionError", "a handle or a tag")
		}
		return vm.Void
	}
}

// hold makes objects that only handles and tags refer to, and returns their test.
func hold(t *vm.Thread, tool *agent.Agent) func(*vm.Thread) bool {
	global := tenure.NewGlobal(t.M, t.NewString("global"))
	live := tenure.NewWeakGlobal(t.M, global.Get(t.M))
	dead := tenure.NewWeakGlobal(t.M, t.NewString("weak"))
	tool.Hold(t.M, t.NewString("held"), 1)
	tool.SetTag(t.M, t.NewString("tagged"), 2)
	return func(t *vm.Thread) bool {
		held := tool.Tagged(t.M, 1)
		return live.Get(t.M) == global.Get(t.M) && t.GoString(global.Get(t.M)) == "global" && dead.Get(t.M) == nil &&
			len(held) == 1 && t.GoString(held[0].Get()) == "held" && len(tool.Tagged(t.M, 2)) == 0
	}
}

func checkRootGroups(t *testing.T, classes string) {
	t.Parallel()
	without := func(t *testing.T, group string, flags ...string) string {
		t.Parallel()
		_, got := onTenure(t, slices.Concat(stress("1000000"), flags, []string{"-Xmx16m", "-Ddrop=" + group, "-cp", classes, "Roots"})...)
		return got
	}
	t.Run("without nothing", func(t *testing.T) { compare(t, without(t, "nothing", "-XX:+UseSerialGC"), "ok\n"+succeeded) })
	for _, group := range rootGroups {
		t.Run("without "+group, func(t *testing.T) {
			if got := without(t, group, "-XX:+UseSerialGC"); !strings.HasPrefix(got, dropped) || strings.HasSuffix(got, succeeded) {
				t.Errorf("the program did not miss the group:\n%s", got)
			}
		})
	}
	for _, c := range collectors {
		t.Run("times under "+c.name, func(t *testing.T) {
			log := without(t, "nothing", c.flag(), "-Xmn2m", "-Xlog:gc+phases=debug")
			if !strings.HasSuffix(log, succeeded) {
				t.Fatal(log)
			}
			for _, group := range rootGroups {
				if !regexp.MustCompile(` ` + group + `:? [\d.]+ms\n`).MatchString(log) {
					t.Errorf("the log has no time for %s", group)
				}
			}
		})
	}
}
