// Package gclog writes a heap's events as HotSpot's logs: JDK 17's unified log
// (-Xlog) and JDK 8's (-XX:+PrintGCDetails and its family). Both can be on at
// once.
//
// Times come from the events, so a line says when something happened and not
// when it was written. All the text of one event reaches each destination in
// one write, and a log rotates only between events.
package gclog

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// ErrHelp is what [Open] returns after it has answered -Xlog:help. A launcher
// then exits with status 0.
var ErrHelp = errors.New("-Xlog:help was requested")

// A Log writes the events of one heap.
type Log struct {
	mu      sync.Mutex // orders Close with Listen
	heap    *heap
	unified unified
	legacy  legacy
	sinks   []*sink // nil once closed
}

// Open checks opts and creates the files they name. cfg is the heap's resolved
// configuration. The text of an error is what HotSpot prints ahead of "Error:
// Could not create the Java Virtual Machine.", and may span lines.
func Open(opts Options, cfg config.Config, stdout, stderr io.Writer) (*Log, error) {
	stdout, stderr = survivePipe(stdout), survivePipe(stderr)
	// Nothing is created until every option has been read, so that a mistyped
	// one does not cost the previous run's log.
	settings, err := parseXlog(opts.Xlog)
	if errors.Is(err, ErrHelp) {
		return nil, errors.Join(ErrHelp, writeHelp(stdout))
	}
	if err != nil {
		return nil, err
	}
	h, err := newHeap(cfg)
	if err != nil {
		return nil, err
	}
	opts = opts.withImplied()
	if opts.VerboseGC && !opts.PrintGC {
		level := &settings.outputs[stdoutIndex].levels[gc]
		*level = min(*level, info)
	}

	console := &sink{name: "stdout", to: stdout}
	l := &Log{
		heap:    h,
		unified: unified{heap: h, outputs: settings.outputs},
		legacy:  legacy{heap: h, opts: opts, out: console, console: console},
		sinks:   []*sink{stdoutIndex: console, stderrIndex: {name: "stderr", to: stderr}},
	}
	if err := l.openFiles(time.Now()); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	for _, s := range l.sinks {
		s.complaints = stderr
	}
	for _, w := range settings.warnings {
		l.sinks[stderrIndex].printf("%s\n", startupLine(warning, w))
	}
	l.flush(time.Now())
	return l, nil
}

func (l *Log) openFiles(now time.Time) error {
	for i, o := range l.unified.outputs {
		if i > stderrIndex {
			f, err := openArchiving(expandName(o.file.name, "", now), o.file)
			if err != nil {
				return o.file.failed(err)
			}
			l.sinks = append(l.sinks, &sink{name: f.path, to: f, file: f})
		}
		o.sink = l.sinks[i]
	}
	if opts := l.legacy.opts; opts.Xloggc != "" {
		f, err := openRing(opts, l.legacy.fileHeader(), now)
		if err != nil {
			return err
		}
		l.legacy.out = &sink{name: f.base, to: f, file: f}
		l.sinks = append(l.sinks, l.legacy.out)
	}
	return nil
}

// Listen logs e. It is meant for [config.Config.Listener]. The first failure to
// write to each destination is reported on stderr, and later events are still
// tried.
func (l *Log) Listen(e event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sinks == nil {
		return
	}
	if init, ok := e.(event.Init); ok {
		l.heap.init = init
	}
	l.unified.log(e)
	l.legacy.log(e)
	l.flush(e.Time())
}

func (l *Log) flush(at time.Time) {
	for _, s := range l.sinks {
		s.flush(at)
	}
}

// Enabled reports whether more than warnings are logged. Without a listener,
// a heap's warnings go unseen.
func (l *Log) Enabled() bool {
	for tags := range tagSetCount {
		if l.unified.enabled(info, tags) {
			return true
		}
	}
	o := l.legacy.opts
	return o.printsPauses() || o.PrintGCApplicationStoppedTime || o.PrintCompressedOopsMode
}

// TracesAllocations reports whether the log needs [config.Checks.TraceAllocations].
func (l *Log) TracesAllocations() bool { return l.unified.enabled(trace, gcAlloc) }

// Close closes the log's files. Close the heap first, so that its last events
// are written.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	for _, s := range l.sinks {
		if s.file != nil {
			errs = append(errs, s.file.Close())
		}
	}
	l.sinks = nil
	return errors.Join(errs...)
}
