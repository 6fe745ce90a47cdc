// Package gclog writes a heap's events as HotSpot's logs.
package gclog

import (
	"errors"
	"io"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// ErrHelp is what [Open] returns after it has answered -Xlog:help. A launcher
// then exits with status 0.
var ErrHelp = errors.New("-Xlog:help was requested")

// A Log writes the events of one heap.
type Log struct{}

// Open checks opts and creates the files they name. cfg is the heap's resolved
// configuration. The text of an error is what HotSpot prints ahead of "Error:
// Could not create the Java Virtual Machine.", and may span lines.
func Open(opts Options, cfg config.Config, stdout, stderr io.Writer) (*Log, error) {
	return &Log{}, nil
}

// Listen logs e. It is meant for [config.Config.Listener].
func (l *Log) Listen(e event.Event) {}

// Enabled reports whether more than warnings are logged. Without a listener,
// a heap's warnings go unseen.
func (l *Log) Enabled() bool { return false }

// TracesAllocations reports whether the log needs [config.Checks.TraceAllocations].
func (l *Log) TracesAllocations() bool { return false }

// Close closes the log's files. Close the heap first, so that its last events
// are written.
func (l *Log) Close() error { return nil }
