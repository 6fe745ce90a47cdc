package gclog

import "github.com/tenure-gc/tenure/event"

// Options holds HotSpot's logging flags. The zero value logs only warnings.
type Options struct {
	// Xlog holds whole options, such as "-Xlog:gc*:file=gc.log" or a bare
	// "-Xlog", in command-line order.
	Xlog []string
	// VerboseGC is -verbose:gc. It means -Xlog:gc, or PrintGC when another flag
	// asks for JDK 8's log.
	VerboseGC bool
	// PrintCompressedOopsMode reports the heap's address and reference encoding.
	PrintCompressedOopsMode bool

	// The -XX flags of these names write JDK 8's log.
	PrintGC                       bool
	PrintGCDetails                bool // implies PrintGC
	PrintGCTimeStamps             bool
	PrintGCDateStamps             bool
	PrintTenuringDistribution     bool
	PrintTLAB                     bool
	PrintGCApplicationStoppedTime bool
	PrintHeapAtGC                 bool
	// NoGCCause is -XX:-PrintGCCause.
	NoGCCause bool

	// Xloggc sends JDK 8's log to a file, and implies PrintGC and
	// PrintGCTimeStamps.
	Xloggc string
	// The file rotates if all three of these are set.
	UseGCLogFileRotation bool
	NumberOfGCLogFiles   int
	GCLogFileSize        event.Bytes

	// CommandLine is shown in the header of an Xloggc file.
	CommandLine []string
}

// withImplied turns on the flags that others imply.
func (o Options) withImplied() Options {
	if o.Xloggc != "" {
		o.PrintGC, o.PrintGCTimeStamps = true, true
	}
	onlyInJDK8 := o.PrintGCTimeStamps || o.PrintGCDateStamps || o.printsPauses() || o.PrintGCApplicationStoppedTime
	if o.PrintGCDetails || o.VerboseGC && onlyInJDK8 {
		o.PrintGC = true
	}
	return o
}

func (o Options) printsPauses() bool {
	return o.PrintGC || o.PrintTenuringDistribution || o.PrintTLAB || o.PrintHeapAtGC
}
