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
	console, complaints := newSink("stdout", stdout), newSink("stderr", stderr)
	// Nothing is created until every option has been read, so that a mistyped
	// one does not cost the previous run's log.
	settings, err := parseXlog(opts.Xlog)
	if errors.Is(err, ErrHelp) {
		return nil, errors.Join(ErrHelp, writeHelp(console.to))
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

	l := &Log{
		heap:    h,
		unified: unified{heap: h, outputs: settings.outputs},
		legacy:  legacy{heap: h, opts: opts, out: console, console: console},
		sinks:   []*sink{stdoutIndex: console, stderrIndex: complaints},
	}
	if err := l.openFiles(time.Now()); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	for _, s := range l.sinks {
		s.complaints = &complaints.outlet
	}
	for _, s := range l.sinks[stderrIndex+1:] {
		s.post(nil, time.Now()) // opens a named pipe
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
			l.sinks = append(l.sinks, newFileSink(f.path, f))
		}
		o.sink = l.sinks[i]
	}
	if opts := l.legacy.opts; opts.Xloggc != "" {
		f, header, err := openRing(opts, l.legacy.fileHeader(), now)
		if err != nil {
			return err
		}
		l.legacy.out = newFileSink(f.base, f)
		l.legacy.out.printf("%s", header)
		l.sinks = append(l.sinks, l.legacy.out)
	}
	return nil
}

// Listen logs e. It is meant for [config.Config.Listener]. The first failure to
// write to each destination is reported on stderr, and later events are still
// tried. A pipe or a terminal that has taken nothing for two seconds is no longer
// waited for: its text is kept, up to 16 MB, and written if it moves again.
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
	if _, last := e.(event.Exit); last {
		for _, s := range l.sinks {
			s.reportBacklog()
		}
		l.sinks[stderrIndex].wait()
	}
}

func (l *Log) flush(at time.Time) {
	for _, s := range l.sinks {
		s.flush(at)
	}
	for _, s := range l.sinks {
		s.wait()
	}
	l.sinks[stderrIndex].wait() // for the others' complaints
}

// AwaitStdout waits, however long it takes, until the lines so far have reached stdout.
// A program that prints there calls it first, to keep the order.
func (l *Log) AwaitStdout() { l.legacy.console.drained() }

// TracesAllocations reports whether the log needs [config.Checks.TraceAllocations].
func (l *Log) TracesAllocations() bool { return l.unified.enabled(trace, gcAlloc) }

// Close closes the log's files. Close the heap first, so that its last events
// are written.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	for _, s := range l.sinks {
		errs = append(errs, s.close())
	}
	l.sinks = nil
	return errors.Join(errs...)
}
