package flags

import (
	"slices"
	"strings"
	"time"
)

// Tools holds the flags that say how a heap shows itself to the JDK's tools, and what
// happens when it runs out of memory. Comments name the flags.
type Tools struct {
	NoCounters       bool          // -UsePerfData
	NoCounterFile    bool          // PerfDisableSharedMem
	SamplingInterval time.Duration // PerfDataSamplingInterval
	SaveCounters     bool          // PerfDataSaveToFile
	CounterPath      string        // PerfDataSaveFile
	NoAttach         bool          // DisableAttachMechanism
	LateAttach       bool          // -StartAttachListener

	PrintHistogram bool // PrintClassHistogram
	NoHeapAtQuit   bool // -PrintHeapAtSIGBREAK
	PrintLocks     bool // PrintConcurrentLocks
	NoCodeDetails  bool // -ShowCodeDetailsInExceptionMessages
	DumpBeforeFull bool // HeapDumpBeforeFullGC
	DumpAfterFull  bool // HeapDumpAfterFullGC

	DumpOnOutOfMemory  bool   // HeapDumpOnOutOfMemoryError
	DumpPath           string // HeapDumpPath
	DumpGzipLevel      int    // HeapDumpGzipLevel
	OnOutOfMemory      string // OnOutOfMemoryError, with a line for each time it was given
	CrashOnOutOfMemory bool   // CrashOnOutOfMemoryError
	NoCoreDump         bool   // -CreateCoredumpOnCrash
	ExitOnOutOfMemory  bool   // ExitOnOutOfMemoryError
}

var defaultTools = Tools{SamplingInterval: 50 * time.Millisecond}

func (t *Tools) toolFlags() []flag {
	return []flag{
		{"UsePerfData", boolean(not(&t.NoCounters)), 0, "Keeps the counters that `jps` and `jstat` read."},
		{"PerfDisableSharedMem", boolean(at(&t.NoCounterFile)), 0, "Keeps them out of `/tmp`, so that only `jcmd PID PerfCounter.print` shows them."},
		{"PerfDataSamplingInterval", millis("intx", at(&t.SamplingInterval), 10), 0, "Milliseconds between updates of the counter file."},
		{"PerfDataSaveToFile", boolean(at(&t.SaveCounters)), 0, "Saves them at exit in `hsperfdata_<pid>`, which `jstat` reads as a `file:` address."},
		{"PerfDataSaveFile", text(&t.CounterPath), 0, "Saves them in this file. `%p` is the process id."},
		{"DisableAttachMechanism", boolean(at(&t.NoAttach)), 0, "Keeps out `jcmd`, `jmap`, `jinfo` and `jstack`."},
		{"StartAttachListener", boolean(not(&t.LateAttach)), 0, "Opens their socket at the start, not when the first of them sends SIGQUIT."},
		{"PrintHeapAtSIGBREAK", boolean(not(&t.NoHeapAtQuit)), 0, "Adds the table of spaces to the threads that SIGQUIT prints."},
		{"PrintClassHistogram", boolean(at(&t.PrintHistogram)), manageable, "Adds the live objects by class to what SIGQUIT prints."},
		{"PrintConcurrentLocks", boolean(at(&t.PrintLocks)), manageable, "Adds the `java.util.concurrent` locks that each thread holds."},
		{"HeapDumpBeforeFullGC", boolean(at(&t.DumpBeforeFull)), manageable, "Writes an HPROF dump ahead of each full collection, at `HeapDumpPath` with a number added."},
		{"HeapDumpAfterFullGC", boolean(at(&t.DumpAfterFull)), manageable, "Writes one after each."},
		{"ShowCodeDetailsInExceptionMessages", boolean(not(&t.NoCodeDetails)), manageable, "A `NullPointerException` in `tenure java` says what was null."},
	}
}

func (t *Tools) exhaustionFlags() []flag {
	return []flag{
		{"HeapDumpOnOutOfMemoryError", boolean(at(&t.DumpOnOutOfMemory)), manageable, "Writes an HPROF dump."},
		{"HeapDumpPath", text(&t.DumpPath), manageable, "That dump's file, or the folder for `java_pid<pid>.hprof`. `%p` is the process id."},
		{"HeapDumpGzipLevel", integer("intx", at(&t.DumpGzipLevel), 0, 9), manageable, "Compresses that dump; 0 is off."},
		{"OnOutOfMemoryError", lines(&t.OnOutOfMemory), 0, "Runs shell commands, separated by `;`. `%p` is the process id."},
		{"CrashOnOutOfMemoryError", boolean(at(&t.CrashOnOutOfMemory)), 0, "Writes `hs_err_pid<pid>.log`, and ends the process with SIGABRT."},
		{"CreateCoredumpOnCrash", boolean(not(&t.NoCoreDump)), 0, "Turned off, that crash exits with 1 instead."},
		{"ExitOnOutOfMemoryError", boolean(at(&t.ExitOnOutOfMemory)), 0, "Exits with 3."},
	}
}

// ParseTools is [Parse] for a heap that is already running. It takes only the flags of
// [Tools], and reads neither files nor the environment.
func ParseTools(args []string, env Env) (*Settings, error) {
	s := newSettings(env)
	known := append(s.Tools.toolFlags(), s.Tools.exhaustionFlags()...)
	var options []option
	for _, arg := range args {
		text, isSetting := strings.CutPrefix(arg, "-XX:")
		if !isSetting || !slices.ContainsFunc(known, named(parseSetting(text).name)) {
			return nil, refuse("Option '%s' is not one of the flags for tools and for running out of memory", arg)
		}
		options = append(options, option{arg, fromCommandLine})
	}
	if err := s.applyAll(options); err != nil {
		return nil, err
	}
	return s, nil
}
