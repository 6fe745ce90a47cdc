package flags

import (
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot/gclog"
)

const unlock = "-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions "

// A run is the outcome of parsing and resolving.
type run struct {
	*Settings
	resolved       config.Config
	stdout, stderr string
	err            error
}

func runWith(variables map[string]string, args ...string) (r run) {
	var stdout, stderr strings.Builder
	r.Settings, r.err = Parse(args, Env{Getenv: func(name string) string { return variables[name] }, Stdout: &stdout, Stderr: &stderr})
	if r.err == nil {
		r.resolved, r.err = r.Resolve()
	}
	r.stdout, r.stderr = stdout.String(), stderr.String()
	return r
}

func runLine(line string) run { return runWith(nil, strings.Fields(line)...) }

func (r run) must(t *testing.T) run {
	t.Helper()
	if r.err != nil {
		t.Fatal(r.err)
	}
	return r
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func TestFlagsReachTheirFields(t *testing.T) {
	const mb = config.MB
	for line, want := range map[string]config.Config{
		"":                                    {},
		"-Xmx1G -Xms0x10m":                    {MaxHeap: 1024 * mb, InitialHeap: 16 * mb, MinHeap: 16 * mb},
		"-Xmx1g -XX:MaxHeapSize=8192k":        {MaxHeap: 8 * mb},
		"-Xms8m -Xms0":                        {},
		"-Xmn4m -XX:NewSize=2m":               {Generations: config.Generations{InitialYoung: 2 * mb, MaxYoung: 4 * mb}},
		"-XX:NewRatio=1k":                     {Generations: config.Generations{OldRatio: 1024}},
		"-XX:+NeverTenure -XX:+AlwaysTenure":  {Generations: config.Generations{MaxTenuringThreshold: new(0)}},
		"-XX:+NeverTenure -XX:-AlwaysTenure":  {Generations: config.Generations{MaxTenuringThreshold: new(16)}},
		"-XX:+NeverTenure -XX:-NeverTenure":   {},
		"-XX:MaxRAMFraction=8":                {Machine: config.Machine{MaxRAMPercent: new(12.5)}},
		"-XX:ActiveProcessorCount=-1":         {},
		"-XX:MaxGCPauseMillis=10":             {Sizing: config.Sizing{PauseGoal: 10 * time.Millisecond}},
		"-XX:SoftRefLRUPolicyMSPerMB=0":       {SoftLifetimePerMB: new(time.Duration(0))},
		"-XX:-UseTLAB -XX:-UseCompressedOops": {TLAB: config.TLAB{Off: true}, Memory: config.Memory{WideReferences: true}},
		"-XX:-UseLargePages":                  {Memory: config.Memory{HugePages: new(false)}},
		"-XX:MaxPermSize=8m":                  {Permanent: config.Permanent{Max: 8 * mb, PermGen: true}},

		"-XX:MaxPermSize=8m -XX:MaxMetaspaceSize=9m":                                  {Permanent: config.Permanent{Max: 9 * mb}},
		"-XX:CMSInitiatingOccupancyFraction=70":                                       {CMS: config.CMSTuning{InitiatingPercent: new(70)}},
		"-XX:CMSInitiatingOccupancyFraction=70 -XX:CMSInitiatingOccupancyFraction=-1": {},

		unlock + "-XX:+ScavengeALot -XX:FullGCALotInterval=5": {Checks: config.Checks{YoungEvery: 1}},
		unlock + "-XX:FullGCALotInterval=5 -XX:+FullGCALot":   {Checks: config.Checks{FullEvery: 5}},
		unlock + "-XX:+VerifyAfterGC -XX:FailAllocationAt=3":  {Checks: config.Checks{VerifyAfter: true, FailAllocation: 3}},
	} {
		equal(t, line, runLine(line).must(t).Config, want)
	}
}

// A flag that is bound to nothing, or by a slip to another's field, fails here.
func TestEachFlagHasItsOwnEffect(t *testing.T) {
	aliases := []string{"G1UseReferencePrecleaning", "UseLargePages", "MinPermHeapExpansion", "MaxPermHeapExpansion"}
	env := Env{Getenv: func(string) string { return "" }, Stdout: io.Discard, Stderr: io.Discard}
	parse := func(options ...string) Settings {
		s, err := Parse(options, env)
		if err != nil {
			t.Fatal(err)
		}
		return Settings{Config: s.Config, Log: s.Log, Tools: s.Tools, switches: s.switches}
	}
	names, effects := []string{"no flag"}, []Settings{{Tools: defaultTools}}
	for _, f := range defaults().flags() {
		option := "-XX:" + f.name + "=" + strconv.FormatInt(min(f.high, 12), 10)
		switch {
		case f.name == "ObjectAlignmentInBytes":
			option = "-XX:ObjectAlignmentInBytes=16"
		case f.name == "G1ConcRefinementThreads":
			option = "-XX:G1ConcRefinementThreads=0"
		case f.name == "VerifySubSet":
			option = "-XX:VerifySubSet=threads"
		case f.typ == boolType:
			option = map[string]string{"true": "-XX:-", "false": "-XX:+"}[f.get()] + f.name
		}
		got := parse(append(strings.Fields(unlock), option)...)
		got.Log.CommandLine = nil
		got.switches.unlockDiagnostic = f.name == "UnlockDiagnosticVMOptions"
		got.switches.unlockExperimental = f.name == "UnlockExperimentalVMOptions"
		got.Log.UseGCLogFileRotation = f.name == "UseGCLogFileRotation" // alone, it is turned off again
		i := slices.IndexFunc(effects, func(s Settings) bool { return reflect.DeepEqual(s, got) })
		if i >= 0 && !slices.Contains(aliases, f.name) {
			t.Errorf("%s has the same effect as %s", option, names[i])
		}
		names, effects = append(names, f.name), append(effects, got)
	}
}

func TestCollectors(t *testing.T) {
	for line, want := range map[string]config.Collector{
		"-XX:+UseSerialGC":                                config.Serial,
		"-XX:+UseParNewGC":                                config.ParNew,
		"-XX:+UseParNewGC -XX:ParallelGCThreads=0":        config.Serial,
		"-XX:+UseParNewGC -XX:+UseConcMarkSweepGC":        config.CMS,
		"-XX:+UseConcMarkSweepGC":                         config.CMS,
		"-XX:-UseParNewGC -XX:+UseConcMarkSweepGC":        config.CMSSerialYoung,
		"-XX:+UseConcMarkSweepGC -XX:ParallelGCThreads=0": config.CMSSerialYoung,
		"-XX:+UseParallelGC":                              config.Parallel,
		"-XX:+UseParallelOldGC":                           config.Parallel,
		"-XX:+UseParallelGC -XX:-UseParallelOldGC":        config.ParallelSerialOld,
		"-XX:+UseSerialGC -XX:+UseG1GC -XX:-UseSerialGC":  config.G1,
		"-Xmx64m -XX:-UseG1GC":                            config.Serial,
	} {
		equal(t, line, runLine(line).must(t).resolved.Collector, want)
	}
}

// The errors that JDK 17 shares are compared with it in package hotspot.
func TestErrors(t *testing.T) {
	const conflict = "Conflicting collector combinations in option list; please refer to the release notes for the combinations allowed"
	for line, want := range map[string]config.Error{
		"-XX:+UseSerialGC -XX:+UseG1GC":              {Message: conflict},
		"-XX:+UseParNewGC -XX:+UseParallelOldGC":     {Message: conflict},
		"-Xmx64m -XX:-UseSerialGC":                   {Stage: config.Building, Message: "Garbage collector not selected (default collector explicitly disabled)"},
		"-XX:+UseParallelGC -XX:ParallelGCThreads=0": {Message: "The Parallel GC can not be combined with -XX:ParallelGCThreads=0"},
		"-XX:PermSize=0":                             {Stage: config.Building, Message: "Too small initial permanent heap"},
		"-Xmx99999999t":                              {Message: "Invalid maximum heap size: -Xmx99999999t"},
		"-Xloggc:":                                   {Message: "Invalid file name for use with -Xloggc: it is empty"},
		"-XX:MaxRAMPercentage=NaN":                   {Message: "Improperly specified VM option 'MaxRAMPercentage=NaN'"},
		"-XX:+IgnoreUnrecognizedVMOptions -foo":      {Message: "Unrecognized option: -foo"},
		"-XX:MaxPermSiz=1m":                          {Message: "Unrecognized VM option 'MaxPermSiz=1m'\nDid you mean 'MaxPermSize=<value>'?"},
		"-XX:NewRatio=0": {Message: "uintx NewRatio=0 is outside the allowed range [ 1 ... 2147483647 ]\n" +
			"Improperly specified VM option 'NewRatio=0'"},
		"-XX:+FullGCALot " + unlock: {Message: "Error: VM option 'FullGCALot' is diagnostic and must be enabled via -XX:+UnlockDiagnosticVMOptions.\n" +
			"Error: The unlock option must precede 'FullGCALot'."},
	} {
		equal[error](t, line, runLine(line).err, &want)
	}
}

func TestWarnings(t *testing.T) {
	ignoring := func(name string) string {
		return "Tenure VM warning: Ignoring option " + name + "; it has no effect in Tenure\n"
	}
	const (
		rotate = "-XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=2 "
		off    = "To enable GC log rotation, use -Xloggc:<filename> -XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=<num_of_files> " +
			"-XX:GCLogFileSize=<num_of_size>\nwhere num_of_file > 0 and num_of_size > 0\nGC log rotation is turned off\n"
		young = "MaxNewSize (65536k) is equal to or greater than the entire heap (32768k).  A new max generation size of 32704k will be used.\n"
	)
	for line, want := range map[string]struct{ stdout, stderr string }{
		"-XX:+UseZGC -XX:-UseZGC -Xshare:off":             {stderr: ignoring("UseZGC") + ignoring("-Xshare")},
		"-XX:ErrorFile=x -Dpassword=secret -server":       {stderr: ignoring("ErrorFile") + ignoring("-Dpassword") + ignoring("-server")},
		"-XX:+UseNUMA -XX:-PrintWarnings":                 {},
		"-XX:+Foo -Xfoo -XX:+IgnoreUnrecognizedVMOptions": {},
		"-XX:+UseG1GC -Xmn8m -XX:NewRatio=3":              {stdout: "[0.000s][warning][gc,ergo] -XX:NewSize and -XX:MaxNewSize override -XX:NewRatio\n"},
		"-Xmx40g":                                         {},
		"-Xmx40g -XX:+UseCompressedOops":                  {stderr: "Tenure VM warning: Max heap size too large for Compressed Oops\n"},
		"-Xmx32m -XX:MaxNewSize=64m":                      {stdout: "[0.000s][warning][gc,ergo] " + young},
		"-Xmx32m -XX:MaxNewSize=64m -Xlog:disable":        {stderr: "Tenure VM warning: " + young},
		rotate + "-XX:GCLogFileSize=1m":                   {stdout: off},
		rotate + "-Xloggc:f":                              {stdout: off},
		rotate + "-Xloggc:f -XX:GCLogFileSize=8k":         {},
		rotate + "-Xloggc:f -XX:GCLogFileSize=1k":         {stdout: "GCLogFileSize changed to minimum 8K\n"},
	} {
		r := runLine(line).must(t)
		equal(t, line+": stdout", r.stdout, want.stdout)
		equal(t, line+": stderr", r.stderr, want.stderr)
	}
}

func TestLogOptionsAndRest(t *testing.T) {
	options := strings.Fields("-Xlog -Xlog:gc*:f -verbose:gc -Xloggc:a -Xloggc:b -XX:-PrintGCCause " +
		"-XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=3 -XX:GCLogFileSize=1")
	rest := []string{"main", "-Xfoo", "@file"}
	r := runWith(nil, slices.Concat(options, rest)...).must(t)
	equal(t, "rest", r.Args, rest)
	equal(t, "log", r.Log, gclog.Options{
		Xlog: options[:2], VerboseGC: true, Xloggc: "b", NoGCCause: true, CommandLine: options,
		UseGCLogFileRotation: true, NumberOfGCLogFiles: 3, GCLogFileSize: 8 * config.KB,
	})
}

var finalLine = regexp.MustCompile(`(?m)^ *(\w+) (\w+) +:?= (\S*) +\{([^}]*)\}(?: \{(.*)\})?$`)

type final struct{ typ, value, kind, origin string }

// parseFinal reads the output of -XX:+PrintFlagsFinal.
func parseFinal(text string) map[string]final {
	flags := map[string]final{}
	for _, m := range finalLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\r", ""), -1) {
		flags[m[2]] = final{m[1], m[3], m[4], m[5]}
	}
	return flags
}

func TestPrintFlagsFinal(t *testing.T) {
	r := runWith(map[string]string{"JAVA_TOOL_OPTIONS": "-XX:GCTimeLimit=90"},
		"-XX:Flags="+file(t, "+ZeroTLAB"), "-XX:+PrintFlagsFinal", "-XX:+UseParallelGC", "-Xmx99m", "-Xms8m").must(t)
	got := parseFinal(r.stdout)
	equal(t, "flags printed", len(got), len(r.flags()))
	for name, want := range map[string]final{
		"MaxHeapSize":      {"size_t", "104857600", "product", "command line, ergonomic"},
		"MinHeapSize":      {"size_t", "8388608", "product", "command line"},
		"GCTimeLimit":      {"uintx", "90", "product", "environment"},
		"ZeroTLAB":         {"bool", "true", "product", "config file"},
		"MaxHeapFreeRatio": {"uintx", "100", "manageable", "ergonomic"},
		"UseParallelOldGC": {"bool", "true", "product", "ergonomic"},
		"UseSerialGC":      {"bool", "false", "product", "default"},
		"G1NewSizePercent": {"uintx", "0", "experimental", "default"},
		"MaxRAMPercentage": {"double", "25.000000", "product", "default"},
	} {
		equal(t, name, got[name], want)
	}
}
