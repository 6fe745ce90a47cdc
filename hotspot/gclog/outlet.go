package gclog

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// patience is how long one write may take before its destination counts as blocked.
	patience = 2 * time.Second
	// largestBacklog bounds the text that is kept for a blocked destination.
	largestBacklog = 16 << 20
)

// An outlet writes to one destination in order. If that may block, it does so on a
// goroutine of its own, so that a pipe without a reader holds up only its own log.
type outlet struct {
	name       string
	to         io.Writer
	file       logFile // to, if the log opened it
	mayBlock   bool
	complaints *outlet
	complained atomic.Bool
	midLine    bool // a failed write stopped inside a line; only the writer uses it

	mu      sync.Mutex
	backlog []passage
	size    int           // of the backlog's text
	idle    chan struct{} // closed when the writer ends, and nil while there is none
	since   time.Time     // when the write under way began
	closed  bool          // with a writer at work, which then has to close the file
}

// A passage is the text of one event.
type passage struct {
	text []byte
	at   time.Time
}

// post copies text, and sees to its writing. It never waits for a destination that may block.
func (o *outlet) post(text []byte, at time.Time) {
	o.mu.Lock()
	if o.size > largestBacklog {
		o.mu.Unlock()
		o.complain(errBlocked)
		return
	}
	o.backlog, o.size = append(o.backlog, passage{slices.Clone(text), at}), o.size+len(text)
	isFirst := o.idle == nil
	if isFirst {
		o.idle, o.since = make(chan struct{}), time.Now()
	}
	o.mu.Unlock()
	switch {
	case isFirst && o.mayBlock:
		go o.drain()
	case isFirst:
		o.drain()
	}
}

func (o *outlet) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.backlog) > 0 {
		next := o.backlog[0]
		o.backlog[0] = passage{}
		o.backlog, o.size, o.since = o.backlog[1:], o.size-len(next.text), time.Now()
		o.mu.Unlock()
		o.write(next)
		o.mu.Lock()
	}
	if o.closed && o.file != nil {
		_ = o.file.Close() // nobody is left to tell
	}
	close(o.idle)
	o.idle = nil
}

func (o *outlet) write(p passage) {
	if o.midLine {
		p.text = slices.Insert(p.text, 0, '\n')
	}
	n, err := o.to.Write(p.text)
	if n > 0 {
		o.midLine = p.text[n-1] != '\n'
	}
	if err == nil && o.file != nil {
		err = o.file.rotateIfFull(p.at)
	}
	if err != nil {
		o.complain(err)
	}
}

var errBlocked = errors.New("nothing is reading it")

func (o *outlet) complain(err error) {
	if !o.complained.Swap(true) {
		o.complaints.post(fmt.Appendf(nil, "Could not write log: %s (%s)\n", oneLine(o.name), oneLine(err.Error())), time.Now())
	}
}

// writer returns the channel that the present writer will close, or nil, and how much
// longer its write may take.
func (o *outlet) writer() (idle chan struct{}, left time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.idle, patience - time.Since(o.since)
}

// wait returns once all is written, or the destination is blocked.
func (o *outlet) wait() {
	for idle, left := o.writer(); idle != nil && left > 0; idle, left = o.writer() {
		select {
		case <-idle:
		case <-time.After(left):
		}
	}
}

// drained returns once all is written.
func (o *outlet) drained() {
	if idle, _ := o.writer(); idle != nil {
		<-idle
	}
}

// reportBacklog says so if the end of the log is about to be lost.
func (o *outlet) reportBacklog() {
	if idle, left := o.writer(); idle != nil && left <= 0 {
		o.complain(errBlocked)
	}
}

// close drops what a blocked destination has not taken.
func (o *outlet) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.backlog, o.size = nil, 0
	if o.closed = o.idle != nil; o.closed || o.file == nil {
		return nil
	}
	return o.file.Close()
}
