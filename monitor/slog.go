package monitor

import (
	"context"
	"log/slog"

	"github.com/tenure-gc/tenure/event"
)

// Logger returns a listener that writes a heap's events to logger. Pass it to
// [tenure.Heap.Subscribe], or make it the Listener of a configuration.
//
// Collections and cycles are at level Info, and their parts and other pauses at Debug.
// Whatever went wrong is at Warn. A record has the time of its event.
func Logger(logger *slog.Logger) func(event.Event) {
	return eventLogger{logger.Handler()}.listen
}

type eventLogger struct{ handler slog.Handler }

func (l eventLogger) listen(e event.Event) {
	switch e := e.(type) {
	case event.Init:
		l.log(e, slog.LevelDebug, "heap started", bytes("reserved", e.Size))
	case event.Exit:
		l.log(e, slog.LevelDebug, "heap closed", bytes("used", e.Usage.Used), bytes("committed", e.Usage.Capacity))
	case event.Pause:
		for i := range e.Steps {
			l.step(&e.Steps[i])
		}
	case event.Concurrent:
		l.concurrent(e)
	case event.Stall:
		l.log(e, slog.LevelInfo, "allocation stall", slog.Int("mutator", e.Mutator), slog.String("for", string(e.For)), slog.Duration("duration", e.Duration))
	case event.Exhausted:
		l.log(e, slog.LevelWarn, "out of memory", slog.Int("mutator", e.Mutator), slog.Any("error", e.Err))
	case event.SlowSafepoint:
		l.log(e, slog.LevelWarn, "slow safepoint",
			slog.Duration("waited", e.Waited), slog.Any("mutators", e.Mutators), slog.String("stacks", e.Stacks))
	case event.Dropped:
		l.log(e, slog.LevelWarn, "events dropped", slog.Int("count", e.Count))
	}
}

func (l eventLogger) step(s *event.Step) {
	level, attrs := slog.LevelInfo, []slog.Attr{
		slog.Int("id", s.ID), slog.String("kind", s.Kind.String()), slog.String("cause", string(s.Cause)),
		slog.Duration("duration", s.Duration), bytes("before", s.Before.Used), bytes("after", s.After.Used),
		bytes("committed", s.After.Capacity), bytes("promoted", s.Promoted), slog.Int("workers", s.Workers),
	}
	if s.Failure != event.NoFailure {
		level, attrs = slog.LevelWarn, append(attrs, slog.String("failure", s.Failure.String()))
	} else if s.Kind == event.Operation {
		level = slog.LevelDebug
	}
	l.log(s, level, "gc pause", attrs...)
}

func (l eventLogger) concurrent(e event.Concurrent) {
	if !e.Done {
		return
	}
	level := slog.LevelDebug
	if e.Phase == event.Cycle {
		level = slog.LevelInfo
	}
	l.log(e, level, "gc concurrent", slog.Int("id", e.ID), slog.String("phase", e.Phase.String()),
		slog.Duration("duration", e.Wall), slog.Bool("aborted", e.Aborted))
}

func (l eventLogger) log(e event.Event, level slog.Level, message string, attrs ...slog.Attr) {
	ctx := context.Background()
	if l.handler.Enabled(ctx, level) {
		record := slog.NewRecord(e.Time(), level, message, 0)
		record.AddAttrs(attrs...)
		_ = l.handler.Handle(ctx, record) // as in slog.Logger, there is nobody to tell
	}
}

func bytes(key string, n event.Bytes) slog.Attr { return slog.Uint64(key, uint64(n)) }
