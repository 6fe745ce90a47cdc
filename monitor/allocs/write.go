package allocs

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/tenure-gc/tenure"
)

// Write writes the profile so far, in the format and with the sample types of Go's
// heap profile. Each sample has its layout as the label "layout". What is in use is
// what the collections up to now have left; for an exact picture, collect first.
//
// Inside Do, call it under [tenure.Mutator.Blocking].
func (p *Profiler) Write(w io.Writer) error {
	program, _ := os.Executable() // only a title: the profile has its own symbols
	b := builder{functions: map[string]*profile.Function{}, locations: map[profile.Line]*profile.Location{}, Profile: &profile.Profile{
		SampleType: []*profile.ValueType{
			{Type: "alloc_objects", Unit: "count"}, {Type: "alloc_space", Unit: "bytes"},
			{Type: "inuse_objects", Unit: "count"}, {Type: "inuse_space", Unit: "bytes"},
		},
		PeriodType: &profile.ValueType{Type: "space", Unit: "bytes"}, Period: int64(p.interval),
		TimeNanos: p.started.UnixNano(), DurationNanos: int64(time.Since(p.started)),
		Mapping: []*profile.Mapping{{ID: 1, File: program, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}},
	}}
	sites := p.tally()
	slices.SortFunc(sites, func(a, b site) int { return cmp.Or(slices.Compare(a.stack, b.stack), cmp.Compare(a.layout, b.layout)) })
	for i := range sites {
		b.addSite(&sites[i])
	}
	// Profile.Write does not report a failure to write its last block.
	zipped := gzip.NewWriter(w)
	return errors.Join(b.WriteUncompressed(zipped), zipped.Close())
}

type builder struct {
	*profile.Profile
	functions map[string]*profile.Function
	locations map[profile.Line]*profile.Location
}

func (b *builder) addSite(s *site) {
	sample := &profile.Sample{Label: map[string][]string{"layout": {s.layout}}}
	for _, v := range [...]float64{s.allocated.objects, s.allocated.bytes, s.inUse.objects, s.inUse.bytes} {
		sample.Value = append(sample.Value, int64(math.Round(v)))
	}
	for f := range frames(s.stack) {
		if f.Function != "runtime.goexit" && (len(sample.Location) > 0 || !isAllocator(f)) {
			sample.Location = append(sample.Location, b.location(f))
		}
	}
	b.Sample = append(b.Sample, sample)
}

func (b *builder) location(f runtime.Frame) *profile.Location {
	function := b.functions[f.Function]
	if function == nil {
		function = &profile.Function{ID: uint64(len(b.Function) + 1), Name: f.Function, Filename: f.File}
		b.functions[f.Function], b.Function = function, append(b.Function, function)
	}
	line := profile.Line{Function: function, Line: int64(f.Line)}
	l := b.locations[line]
	if l == nil {
		l = &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{line}}
		b.locations[line], b.Location = l, append(b.Location, l)
	}
	return l
}

func frames(stack []uintptr) iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		for all := runtime.CallersFrames(stack); ; {
			if f, more := all.Next(); !yield(f) || !more {
				return
			}
		}
	}
}

var module = reflect.TypeFor[tenure.Heap]().PkgPath()

// isAllocator reports whether a frame is the heap's own. A stack starts with some, which
// would be the top of every profile.
func isAllocator(f runtime.Frame) bool {
	rest, ok := strings.CutPrefix(f.Function, module)
	return ok && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "/internal/gc."))
}
