// Tenure runs workloads and Java programs on a managed heap, with HotSpot's flags
// and logs, and turns such logs into reports:
//
//	tenure run -Xmx512m -XX:+UseSerialGC -Xlog:gc binarytrees 18
//
// "tenure help" lists the commands and the workloads.
package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/tenure-gc/tenure/internal/jvm/launcher"
	"github.com/tenure-gc/tenure/internal/process"
	"github.com/tenure-gc/tenure/internal/workload"
)

func main() {
	if filepath.Base(os.Args[0]) == "java" {
		os.Exit(launcher.Main(os.Args[1:]))
	}
	os.Exit(dispatch(os.Args[1:]))
}

func dispatch(args []string) (status int) {
	switch {
	case len(args) == 0:
		_ = usage(os.Stderr) // there is nowhere left to report a failure
		return 1
	case isHelp(args[0]):
		return help(args[1:])
	case args[0] == "run" && len(args) > 1 && isHelp(args[1]):
		return help(nil)
	}
	switch args[0] {
	case "java":
		return launcher.Main(args[1:])
	case "run":
		return run(args[1:])
	case "report":
		return reportLogs(args[1:])
	case "version", "-version", "--version":
		return exitStatus(version(os.Stdout))
	}
	return exitStatus(unknownCommand(args[0]))
}

// help is "tenure help", which may name a command or a workload.
func help(topics []string) (status int) {
	if len(topics) == 0 {
		return exitStatus(usage(os.Stdout))
	}
	switch topic := topics[0]; {
	case topic == "java", topic == "report":
		return dispatch([]string{topic, "--help"})
	case topic == "run", topic == "version", isHelp(topic), isWorkload(topic):
		return help(nil)
	default:
		return exitStatus(unknownCommand(topic))
	}
}

func unknownCommand(word string) error {
	switch {
	case isWorkload(word):
		return fmt.Errorf(`%s is a workload; use "tenure run %[1]s"`, word)
	case strings.HasPrefix(word, "-"), strings.HasPrefix(word, "@"):
		return fmt.Errorf(`the command comes before %q, as in "tenure run -Xmx512m"; see "tenure help"`, word)
	}
	return fmt.Errorf(`unknown command %q; there are run, java, report, version and help`, word)
}

func isWorkload(name string) bool {
	_, err := workload.Find(name)
	return err == nil
}

func isHelp(arg string) bool {
	return arg == "help" || arg == "-h" || arg == "-help" || arg == "--help"
}

// exitStatus prints err, if there is one, and returns the exit status.
func exitStatus(err error) (status int) {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "tenure:", err)
	return 1
}

func usage(out io.Writer) error {
	page := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(page, `Tenure runs programs on a garbage-collected heap with a hard limit.

Usage:
  tenure run [flags] WORKLOAD ARGS	run a workload and print its checksum
  tenure run [flags]	run binarytrees for a few seconds and sum up
  tenure java [flags] CLASS ARGS	run a Java program; also -jar FILE
  tenure report FILE... -o PAGE	turn GC logs, also those of a JDK, into one HTML page
  tenure version	print the version
  tenure help [COMMAND]	print this text, or more about java or report

Workloads:
`)
	for _, w := range workload.All {
		fmt.Fprintf(page, "  %s %s\t%s\n", w.Name, w.Args, w.About)
	}
	fmt.Fprint(page, `
The flags are HotSpot's. JAVA_TOOL_OPTIONS is read too. The common ones:
  -Xmx512m, -Xms64m	the heap's limit, and its size at the start
  -XX:+UseSerialGC	the collector; or UseParallelGC, UseConcMarkSweepGC, UseG1GC
  -XX:MaxGCPauseMillis=10	a goal for the length of pauses
  -Xlog:gc	log each pause; -Xlog:help tells more
  -XX:+PrintFlagsFinal	list every flag with its value
  @FILE	read more arguments from a file
`)
	return page.Flush()
}

func version(out io.Writer) error {
	_, err := fmt.Fprintf(out, "tenure %s %s %s/%s\n", process.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
