package launcher

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// A wording is what a thread dump says of one state of a thread.
type wording struct{ doing, state, awaits string }

// wordings is keyed by Thread.threadStatus, whose values JVMTI defines.
var wordings = map[int32]wording{
	0x005: {"runnable", "RUNNABLE", ""},
	0x0e1: {"waiting on condition", "TIMED_WAITING (sleeping)", ""},
	0x191: {"in Object.wait()", "WAITING (on object monitor)", "waiting on"},
	0x1a1: {"in Object.wait()", "TIMED_WAITING (on object monitor)", "waiting on"},
	0x291: {"waiting on condition", "WAITING (parking)", "parking to wait for "},
	0x2a1: {"waiting on condition", "TIMED_WAITING (parking)", "parking to wait for "},
	0x401: {"waiting for monitor entry", "BLOCKED (on object monitor)", "waiting to lock"},
}

// A threadDump writes threads as jstack shows them. It reaches no safepoint, so an object
// has one address throughout.
type threadDump struct {
	t   *vm.Thread
	out *strings.Builder
}

func (d threadDump) print(all []vm.Inspection, synchronizers bool) {
	for i := range all {
		in := &all[i]
		words, alive := wordings[in.Status]
		if !alive {
			continue
		}
		thread, daemon := in.Object.Get(), ""
		if *vm.Scalar[bool](d.t, d.t.Details(thread), "daemon") {
			daemon = " daemon"
		}
		// Threads are goroutines. Programs that read dumps insist on the system's ids, so
		// the thread's own stands in.
		id := *vm.Scalar[int64](d.t, thread, "tid")
		fmt.Fprintf(d.out, "%s #%d%s prio=%d os_prio=0 tid=0x%016x nid=0x%x %s  [0x%016x]\n   java.lang.Thread.State: %s\n",
			d.name(thread), id, daemon, *vm.Scalar[int32](d.t, d.t.Details(thread), "priority"), id, id, words.doing, 0, words.state)
		d.stack(in)
		if synchronizers {
			d.synchronizers(in)
		}
		d.out.WriteString("\n")
	}
	cycles := vm.Deadlocks(all, true)
	for _, cycle := range cycles {
		d.deadlock(cycle)
	}
	if n := len(cycles); n == 1 {
		d.out.WriteString("\nFound 1 deadlock.\n\n")
	} else if n > 1 {
		fmt.Fprintf(d.out, "\nFound %d deadlocks.\n\n", n)
	}
}

func (d threadDump) name(thread vm.Ref) string {
	name := d.t.Get(thread, "name")
	if name == nil { // a visitor that has yet to run its constructor
		return `""`
	}
	return `"` + d.t.GoString(name) + `"`
}

func (d threadDump) stack(in *vm.Inspection) {
	monitors := map[int][]vm.Entered{}
	for _, m := range in.Monitors {
		frame := max(m.Frame, 0)
		monitors[frame] = append(monitors[frame], m)
	}
	for i, f := range in.Frames {
		fmt.Fprintf(d.out, "\tat %v.%s(%s)\n", f.Method.Class, f.Method.Name, source(f))
		if awaits := wordings[in.Status].awaits; i == 0 && awaits != "" && in.Blocker.Get() != nil {
			d.lock(awaits+" ", in.Blocker.Get())
		}
		for _, m := range monitors[i] {
			d.lock("locked ", m.Object.Get())
		}
	}
}

func source(f vm.Frame) string {
	class := f.Method.Class
	file := class.File.SourceFile()
	place := cmp.Or(file, "Unknown Source")
	if line := f.Line(); line == -2 {
		place = "Native Method"
	} else if line >= 0 && file != "" {
		place += ":" + strconv.Itoa(line)
	}
	if class.Module.Name == "" {
		return place
	}
	return strings.TrimSuffix(class.Module.Name+"@"+class.Module.Version, "@") + "/" + place
}

func (d threadDump) lock(relation string, obj vm.Ref) {
	d.mention(relation, vm.Glimpse{Address: inspect.AddressOf(obj), Class: d.class(obj)})
}

func (d threadDump) mention(relation string, obj vm.Glimpse) {
	fmt.Fprintf(d.out, "\t- %s<0x%016x> (a %s)\n", relation, obj.Address, obj.Class)
}

func (d threadDump) class(obj vm.Ref) string {
	class := d.t.ClassOf(obj)
	if class == d.t.VM.ClassClass {
		return class.String() + " for " + d.t.VM.Mirrored(obj).String()
	}
	return class.String()
}

func (d threadDump) synchronizers(in *vm.Inspection) {
	d.out.WriteString("\n   Locked ownable synchronizers:\n")
	for _, held := range in.Glimpsed {
		d.mention("", held)
	}
	if len(in.Glimpsed) == 0 {
		d.out.WriteString("\t- None\n")
	}
}

func (d threadDump) deadlock(cycle []vm.Inspection) {
	d.out.WriteString("\nFound one Java-level deadlock:\n=============================\n")
	for _, in := range cycle {
		address, class := inspect.AddressOf(in.Blocker.Get()), d.class(in.Blocker.Get())
		awaited := fmt.Sprintf("to lock monitor 0x%016x (object 0x%016x, a %s)", address, address, class)
		if in.IsParked() {
			awaited = fmt.Sprintf("for ownable synchronizer 0x%016x, (a %s)", address, class)
		}
		fmt.Fprintf(d.out, "%s:\n  waiting %s,\n  which is held by %s\n\n", d.name(in.Object.Get()), awaited, d.name(in.Owner.Get()))
	}
	d.out.WriteString("Java stack information for the threads listed above:\n===================================================\n")
	for i := range cycle {
		fmt.Fprintf(d.out, "%s:\n", d.name(cycle[i].Object.Get()))
		d.stack(&cycle[i])
	}
}
