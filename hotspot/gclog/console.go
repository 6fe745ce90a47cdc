package gclog

import (
	"io"
	"strings"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// Summary returns the table of spaces that jcmd's GC.heap_info prints. cfg is the heap's
// resolved configuration.
func Summary(cfg config.Config, placement event.Init, u event.Usage) (string, error) {
	h, err := newHeap(cfg)
	if err != nil {
		return "", err
	}
	h.init = placement
	return strings.Join(h.summary(u, jdk17), "\n") + "\n", nil
}

// SurvivePipe returns a writer for other text that goes where a log does. A closed pipe
// is only an error for it, and does not end the process.
func SurvivePipe(w io.Writer) io.Writer { return survivePipe(w) }
