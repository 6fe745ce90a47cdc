package gc

import (
	"context"
	"runtime/trace"

	"github.com/tenure-gc/tenure/event"
)

// A region is one of Go's execution trace, or nil if none was being taken at its start.
type region struct{ *trace.Region }

// startRegion must be matched by an end on the same goroutine. The name comes in two
// parts, so that they are joined only for a trace.
func startRegion(prefix, name string) region {
	if !trace.IsEnabled() {
		return region{}
	}
	return region{trace.StartRegion(context.Background(), "tenure: "+prefix+name)}
}

func (r region) end() {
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
