package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// Advice is added to the end of the command line that wrote the log. It must not clash with
// what is there, take room away from the program, or ask for more than the machine has.
// Where the log says too little to be sure of that, the advice is in words.

// has reports whether the log's command line has exactly this flag.
func (l *Log) has(flag string) bool { return slices.Contains(strings.Fields(l.Flags), flag) }

// setting returns the number that follows the last flag with one of the prefixes, or 0.
func (l *Log) setting(prefixes ...string) (value parse.Bytes) {
	for flag := range strings.FieldsSeq(l.Flags) {
		for _, prefix := range prefixes {
			if text, ok := strings.CutPrefix(flag, prefix); ok {
				value, _ = parse.FlagSize(text)
			}
		}
	}
	return value
}

func (l *Log) fixedYoung() parse.Bytes { return l.setting("-Xmn", "-XX:NewSize=") }

func (l *Log) goalMillis() int64 { return int64(l.setting("-XX:MaxGCPauseMillis=")) }

// unlessSet drops the flags that the command line has already.
func (l *Log) unlessSet(try string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(try), l.has), " ")
}

// flagSize writes b, rounded up to a multiple of 8 MB.
func flagSize(b parse.Bytes) string {
	mb := (b + 8*megabyte - 1) / (8 * megabyte) * 8
	if mb > 0 && mb%1024 == 0 {
		return fmt.Sprintf("%dg", mb/1024)
	}
	return fmt.Sprintf("%dm", max(mb, 8))
}

// limit is the heap's, or 0 if the log neither gives it nor shows the heap at it.
func (l *Log) limit() parse.Bytes {
	fallbacks, _ := l.g1Fallbacks()
	switch {
	case l.MaxHeap > 0:
		return max(l.MaxHeap, l.peakCapacity)
	case fallbacks > 0 || l.count(parse.EvacuationFailed|parse.PromotionFailed) > 0:
		return l.peakCapacity
	}
	return 0
}

// higherLimit is twice the limit or what the machine can spare, or 0 if that is no gain.
func (l *Log) higherLimit() parse.Bytes {
	higher := 2 * l.limit()
	if l.RAM > 0 {
		higher = min(higher, l.RAM/4*3)
	}
	if higher < l.limit()/8*9 {
		return 0
	}
	return higher
}

func (l *Log) largerHeap() string {
	switch {
	case l.higherLimit() > 0:
		return "-Xmx" + flagSize(l.higherLimit())
	case l.limit() > 0:
		return "a machine with more memory"
	}
	return "a higher -Xmx"
}

// moreRoom gives the collector more memory to work in. A higher limit does nothing for a
// heap that has kept well below the one that it has.
func (l *Log) moreRoom() string {
	switch wanted := 2*l.peakCapacity + 8*megabyte; {
	case l.peakCapacity > 0 && l.MaxHeap >= wanted && (l.RAM == 0 || l.RAM/4*3 >= wanted):
		return "-Xms" + flagSize(2*l.peakCapacity)
	case l.higherLimit() > 0:
		return "-Xms" + flagSize(l.higherLimit()) + " " + l.largerHeap()
	case l.limit() == 0:
		return "a higher -Xms and -Xmx"
	}
	return l.largerHeap()
}

// switchToG1 turns the log's collector off, since a JVM refuses to start with two.
func (l *Log) switchToG1() string {
	var flags []string
	for _, c := range [...]struct{ flag, collector string }{
		{"UseSerialGC", parse.Serial}, {"UseParallelGC", parse.Parallel}, {"UseParallelOldGC", ""}, {"UseConcMarkSweepGC", parse.CMS}, {"UseParNewGC", ""},
	} {
		if l.uses(c.collector) || l.has("-XX:+"+c.flag) {
			flags = append(flags, "-XX:-"+c.flag)
		}
	}
	if len(flags) == 0 || l.Flags == "" && l.Legacy { // which may have any of them
		return "-XX:+UseG1GC in place of the collector's flags"
	}
	return strings.Join(flags, " ") + " -XX:+UseG1GC"
}
