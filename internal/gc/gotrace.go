package gc

import (
	"context"
	"runtime/trace"

	"github.com/tenure-gc/tenure/event"
)

// A traceRegion is a region of Go's execution trace, or nil if none was being taken at its start.
type traceRegion struct{ *trace.Region }

// startTraceRegion must be matched by an end on the same goroutine. The name comes in two
// parts, so that they are joined only for a trace.
func startTraceRegion(prefix, name string) traceRegion {
	if !trace.IsEnabled() {
		return traceRegion{}
	}
	return traceRegion{trace.StartRegion(context.Background(), "tenure: "+prefix+name)}
}

func (r traceRegion) end() {
	if r.Region != nil {
		r.End()
	}
}

// logStep puts in the trace what is particular to one step. Were that in the name of
// its region, the viewer could not group the regions.
func logStep(s *event.Step) {
	if trace.IsEnabled() {
		trace.Logf(context.Background(), "tenure", "GC(%d) %v (%s) %dK->%dK(%dK)",
			s.ID, s.Kind, s.Cause, s.Before.Used>>10, s.After.Used>>10, s.After.Capacity>>10)
	}
}
