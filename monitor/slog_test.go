package monitor_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/monitor"
)

func TestLoggerRecords(t *testing.T) {
	at := event.Stamp{At: time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)}
	var out strings.Builder
	listen := monitor.Logger(slog.New(slog.NewTextHandler(&out, nil)).With("heap", "cache"))
	for _, e := range []event.Event{
		event.Init{Stamp: at},
		event.Pause{Steps: []event.Step{
			{
				Stamp: at, ID: 3, Kind: event.YoungMixed, Cause: event.G1Evacuation, Duration: time.Millisecond, Workers: 2,
				Before: event.Usage{Used: 900}, After: event.Usage{Used: 400, Capacity: 1000}, Promoted: 100,
			},
			{Stamp: at, ID: 4, Kind: event.Full, Cause: event.AllocationFailure, Failure: event.ConcurrentModeFailure},
			{Stamp: at, Kind: event.Operation},
		}},
		event.Concurrent{Stamp: at, Phase: event.Cycle},
		event.Concurrent{Stamp: at, Phase: event.Mark, Done: true},
		event.Concurrent{Stamp: at, ID: 5, Phase: event.Cycle, Done: true, Wall: time.Second},
		event.Exhausted{Stamp: at, Mutator: 1, Err: errors.New("Java heap space")},
		event.SlowSafepoint{Stamp: at, Waited: time.Second, Mutators: []int{1, 2}, Stacks: "a\nb"},
		event.Dropped{Stamp: at, Count: 7},
	} {
		listen(e)
	}
	const want = `level=INFO msg="gc pause" heap=cache id=3 kind="Young (Mixed)" cause="G1 Evacuation Pause" duration=1ms before=900 after=400 committed=1000 promoted=100 workers=2
level=WARN msg="gc pause" heap=cache id=4 kind=Full cause="Allocation Failure" duration=0s before=0 after=0 committed=0 promoted=0 workers=0 failure="concurrent mode failure"
level=INFO msg="gc concurrent" heap=cache id=5 phase=Cycle duration=1s aborted=false
level=WARN msg="out of memory" heap=cache mutator=1 error="Java heap space"
level=WARN msg="slow safepoint" heap=cache waited=1s mutators="[1 2]" stacks="a\nb"
level=WARN msg="events dropped" heap=cache count=7
`
	if got := strings.ReplaceAll(out.String(), "time=2020-01-02T03:04:05.000Z ", ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
