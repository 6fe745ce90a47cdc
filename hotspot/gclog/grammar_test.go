package gclog_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A rule is a line as it is printed, but for # (a whole number), #.3 (one with
// three decimals), _ (padding), @ (an address), ~ (any text), {a|b} and {a}? or
// {a}*, and the $names below. ‹ and › stand for real braces.
type rule struct {
	text string
	re   *regexp.Regexp
}

var (
	abbreviations = strings.NewReplacer(
		"$cause", "{Allocation Failure|System.gc()|Ergonomics|Heap Inspection Initiated GC|Metadata GC Threshold|CMS Initial Mark|CMS Final Remark|G1 {Evacuation Pause|Compaction Pause|Preventive Collection|Periodic Collection|Humongous Allocation}}",
		"$both", "#K(#K)->#K(#K)",
		"$change", "#K->#K(#K)",
		"$stamp", "{#-#-#T#:#:#.3{+|-}#: }?{#.3: }?",
		"$secs", ", #.7 secs]",
		"$times", " [Times: user=#.2 sys=#.2, real=#.2 secs] ",
		"$whole", "#{B|K|M|G}",
		"$size", "#.1{B|K|M|G}",
		"$perm", "{, [Metaspace|, [Perm |, [CMS Perm | [PSPermGen|, [Perm}: #K->#K(#K)]",
		"$mode", "{32-bit|Zero based|Non-zero disjoint base|Non-zero based}",
		"$tlab", "TLAB: gc thread: @ [id: _#] desired_size: #KB slow allocs: #  refill waste: #B alloc: #.5 _#KB refills: # waste _#.1% gc: #B slow: #B",
		"$totals", "TLAB totals: thrds: #  refills: # max: # slow allocs: # max # waste: _#.1% gc: #B max: #B slow: #B max: #B",
	)
	symbols = strings.NewReplacer(
		`#\.1`, `\d+\.\d`, `#\.2`, `\d+\.\d\d`, `#\.3`, `\d+\.\d{3}`, `#\.5`, `\d+\.\d{5}`, `#\.6`, `\d+\.\d{6}`, `#\.7`, `\d+\.\d{7}`,
		"#", `\d+`, "desired_size", "desired_size", "_", " *", "@", "0x[0-9a-f]{16}", "~", ".+",
		`\{`, "(?:", `\}\?`, ")?", `\}\*`, ")*", `\}`, ")", `\|`, "|", "‹", `\{`, "›", `\}`,
	)
)

func rules(texts ...string) []rule {
	var list []rule
	for _, text := range texts {
		pattern := symbols.Replace(regexp.QuoteMeta(abbreviations.Replace(text)))
		list = append(list, rule{text, regexp.MustCompile("^" + pattern + "$")})
	}
	return list
}

func under(prefix string, texts ...string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = prefix + texts[i]
	}
	return texts
}

// A grammar is every line of one format.
type grammar struct {
	sample string
	// Each of the shared rules matches a line of the real JDK's sample. The own
	// rules are for what that JDK cannot be made to print.
	shared, own []rule
	split       func(log string) []string
}

var spaceRules = []string{
	" {def new generation  |par new generation  |tenured generation  |concurrent mark-sweep generation|PSYoungGen     |ParOldGen      |PSOldGen       } total #K, used #K [@, @, @)",
	"  {eden|from|to  } space #K, _#% used [@, @, @)",
	"  {eden|from|to  |object} space #K, #% used [@,@,@)",
	"   the space #K, _#% used [@, @, @, @)",
	"  region size #K, # young (#K), # survivors (#K)",
}

const pauseTitle = "Pause {{Young{ ({Normal|Concurrent Start|Prepare Mixed|Mixed})}?|Full} ($cause)|Remark|Cleanup}"

var decorations = regexp.MustCompile(`(?m)^\[\d+\.\d{3}s *\]\[(\w+) *\]\[([\w,]+) *\] `)

var unifiedGrammar = grammar{
	sample: "testdata/jdk17.log",
	// A line without its decorators keeps no prefix, and so matches no rule.
	split: func(log string) []string { return lines(decorations.ReplaceAllString(log, "$1 $2: ")) },
	shared: rules(slices.Concat(
		under("info gc: ", "Using {Serial|Parallel|G1}",
			"GC(#) "+pauseTitle+" #M->#M(#M) #.3ms",
			"GC(#) Concurrent Mark Cycle{ #.3ms}?", "GC(#) To-space exhausted"),
		under("info gc,init: ", "CPUs: # total, # available", "Memory: $whole", "Large Page Support: {Disabled|Enabled (Transparent)}",
			"{NUMA Support|Pre-touch|Periodic GC}: {Enabled|Disabled}", "Compressed Oops: {Disabled|Enabled ($mode)}",
			"Heap {Region Size|{Min|Initial|Max} Capacity}: $whole", "{Parallel|Concurrent} Workers: #", "Periodic GC Interval: #ms"),
		under("info gc,heap: GC(#) ", "{DefNew|ParNew|PSYoungGen}: $both Eden: $both From: $both", "{Tenured|CMS|ParOldGen|PSOldGen}: $both",
			"{Eden|Survivor} regions: #->#(#)", "{Old|Humongous} regions: #->#"),
		under("{info gc,heap,exit: |debug gc,heap: GC(#) }", spaceRules...),
		under("{info gc,heap,exit: |debug gc,heap: GC(#) }", " garbage-first heap   total #K, used #K [@, @)", " Metaspace       used #K, committed #K, reserved #K"),
		under("debug gc,heap,coops: ", "Heap address: @, size: # MB, Compressed Oops mode: $mode{: @}?{, Oop shift amount: #}?",
			"Protected page at the reserved heap base: @ / # bytes"),
		under("debug gc,periodic: ", "Checking for periodic GC.", "Last GC occurred #ms before which is below threshold #ms. Skipping."),
		under("trace gc,age: GC(#) ", "Age table with threshold # (max threshold #)", "- age _#: _# bytes, _# total"),
		under("trace gc,tlab: GC(#) ", "$tlab", "TLAB new size: thread: @ [id: _#] refills #  alloc: #.6 desired_size: # -> #"),
		[]string{
			"info gc,start: GC(#) " + pauseTitle,
			"info gc,task: GC(#) Using # workers of # for {evacuation|full compaction}",
			"info gc,phases,start: GC(#) ~",
			"info gc,phases: GC(#) {~ #.3ms|  ~: #.1ms}",
			"info gc,marking: GC(#) Concurrent {Mark|Preclean|Rebuild Remembered Sets|Cleanup for Next Mark}{ #.3ms}?",
			"info gc,marking: GC(#) Concurrent Mark Abort",
			"info gc,metaspace: GC(#) Metaspace: $both",
			"info gc,promotion: GC(#) Promotion failed",
			"info gc,cpu: GC(#) User=#.2s Sys=#.2s Real=#.2s",
			"info gc,heap,exit: Heap",
			`info safepoint: Safepoint "~", Time since last: # ns, Reaching safepoint: # ns, Cleanup: # ns, At safepoint: # ns, Total: # ns`,
			"debug gc,heap: Minimum heap #  Initial heap #  Maximum heap #",
			"debug gc,heap: GC(#) Heap {before|after} GC invocations=# (full #):",
			"debug gc,age: GC(#) Desired survivor size # bytes, new threshold # (max threshold #)",
			"debug gc,tlab: GC(#) $totals",
		})...),
	own: rules(
		"info gc: Using {ParNew|Concurrent Mark Sweep}",
		"info gc,init: Version: Tenure (go~)",
		"info gc,start: GC(#) Pause {Initial Mark|Operation{ (~)}?}",
		"info gc: GC(#) Pause {Initial Mark|Operation{ (~)}?} #M->#M(#M) #.3ms",
		"info gc: GC(#) Concurrent {Mark|Preclean|Sweep|Reset}{ #.3ms}?",
		"info gc: GC(#) Concurrent mode {failure|interrupted}",
		"debug gc,task: GC(#) Using # workers of # for {evacuation|full compaction}",
		"debug gc,phases,start: GC(#) ~",
		"debug gc,phases: GC(#) {~ #.3ms|    ~: #.1ms}",
		"debug gc,phases,ref: GC(#) _{{Reference Processing|Notify ~}: #.1ms|{Soft|Weak|Final|Phantom}Reference:|{Discovered|Cleared}: #}",
		"debug gc,ergo,heap: GC(#) {Expand|Shrink} the heap. requested ~ amount: #B",
		"debug gc,ref: GC(#) Ref Counts: Soft: # Weak: # Final: # Phantom: #",
		"debug gc,periodic: {Load #.2 is higher than threshold #.2|Concurrent cycle in progress}. Skipping.",
		`trace gc,alloc: Allocation: mutator: # path: {TLAB|refill|outside|permanent} size: #B layout: "~"`,
	),
}

// PrintTenuringDistribution breaks into a line. Taking it out mends the line.
var tenuringBlock = regexp.MustCompile(`\nDesired survivor size \d+ bytes, new threshold \d+ \(max \d+\)\n(- age [ \d]{3}: [ \d]{10} bytes, [ \d]{10} total\n)*`)

const (
	youngPart = "$stamp[{DefNew{ (promotion failed) }?|ParNew{ (promotion failed)}?}: $change$secs"
	oldPart   = "$stamp[{Tenured|CMS{ (concurrent mode {failure|interrupted})}?}: $change$secs"
	gcOpen    = "$stamp[GC {($cause) }?"
	fullOpen  = "$stamp[Full GC {($cause) }?"
	g1Open    = "$stamp[GC pause {($cause) }?({young|mixed}){ (initial-mark)}?"
)

var legacyGrammar = grammar{
	sample: "testdata/jdk8.log",
	split:  func(log string) []string { return lines(tenuringBlock.ReplaceAllString(log, "")) },
	shared: rules(slices.Concat(spaceRules, []string{
		gcOpen + "{--}? $change$secs",
		gcOpen + youngPart + " $change$secs$times",
		gcOpen + youngPart + oldPart + " $change$perm$secs$times",
		gcOpen + "{--}?[PSYoungGen: $change] $change$secs$times",
		gcOpen + " #K(#K)$secs",
		gcOpen + "[1 CMS-initial-mark: #K(#K)] #K(#K)$secs$times",
		gcOpen + "[YG occupancy: # K (# K)]{$stamp[~$secs}*[1 CMS-remark: #K(#K)] #K(#K)$secs$times",
		fullOpen + " $whole->$whole($whole)$secs",
		fullOpen + oldPart + " $change$perm$secs$times",
		fullOpen + "[PSYoungGen: $change] [{Par|PS}OldGen: $change] $change$perm$secs$times",
		"$stamp[CMS-concurrent-{mark|preclean|sweep|reset}{-start]|: #.3/#.3 secs]$times}",
		g1Open + "{--}? $whole->$whole($whole)$secs",
		g1Open + "{ (to-space exhausted)}?$secs",
		"{   }?   [~: #.1 ms]",
		"   [Eden: $size($size)->$size($size) Survivors: $size->$size Heap: $size($size)->$size($size)]{$perm}?",
		"$times",
		"$stamp[GC remark{ $stamp[~$secs}*$secs",
		"$stamp[GC cleanup $whole->$whole($whole)$secs",
		"$stamp[GC concurrent-{mark|cleanup}-{start]|abort]|end$secs}",
		"$stampTotal time for which application threads were stopped: #.7 seconds, Stopping threads took: #.7 seconds",
		"$tlab fast: #B",
		"$totals fast: #B max: #B",
		"{Heap|{‹Heap before|Heap after} GC invocations=# (full #):|›}",
		" garbage-first heap   total #K, used #K [@, @, @)",
		" Metaspace       used #K, capacity #K, committed #K, reserved #K",
		"heap address: @, size: # MB, Compressed Oops mode: $mode{: @}?{, Oop shift amount: #}?",
		"#-#-# #:#:# GC log file {created|has reached the maximum size. Saved as} ~",
	})...),
	own: rules(
		"$stamp[Operation {(~) }? $change$secs{$times}?",
		" {compacting perm gen |concurrent-mark-sweep perm gen|PSPermGen      } total #K, used #K [@, @, @)",
	),
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func accepts(rules []rule, line string) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return r.re.MatchString(line) })
}

func (g grammar) check(t *testing.T, log string) {
	t.Helper()
	if !strings.HasSuffix(log, "\n") {
		t.Errorf("the log does not end a line: %q", log)
	}
	for _, line := range g.split(log) {
		if !accepts(g.shared, line) && !accepts(g.own, line) {
			t.Errorf("no rule accepts %q", line)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestGrammarsDescribeRealLogs(t *testing.T) {
	for _, g := range []grammar{unifiedGrammar, legacyGrammar} {
		sample := g.split(read(t, g.sample))
		for _, line := range sample {
			if !accepts(g.shared, line) {
				t.Errorf("%s: no rule accepts %q", g.sample, line)
			}
		}
		for _, r := range g.shared {
			if !slices.ContainsFunc(sample, r.re.MatchString) {
				t.Errorf("%s: no line bears out %q", g.sample, r.text)
			}
		}
	}
}

func TestGrammarsRefuseNearMisses(t *testing.T) {
	for _, tt := range []struct {
		grammar
		line string
	}{
		{unifiedGrammar, "[0.137s][info][gc] GC(0) Pause Young (Allocation Failure) 8M->3M(30M) 4.72ms"},
		{unifiedGrammar, "[0.137s][debug][gc] GC(0) Pause Young (Allocation Failure) 8M->3M(30M) 4.726ms"},
		{unifiedGrammar, "Using Serial"},
		{legacyGrammar, "[GC (Allocation Failure) 8704K->2990K(31680K), 0.0078490 secs]"},
		{legacyGrammar, " [Times: user=0.00 sys=0.01, real=0.01 secs]"},
	} {
		if line := tt.split(tt.line)[0]; accepts(tt.shared, line) || accepts(tt.own, line) {
			t.Errorf("accepted %q", tt.line)
		}
	}
}
