package gclog_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenure-gc/tenure/event"
)

// A pipe takes nothing until its reader is there, and then takes a while for each write.
type pipe struct {
	reader chan struct{}
	delay  time.Duration
	text   strings.Builder
}

func (p *pipe) Write(text []byte) (int, error) {
	<-p.reader
	time.Sleep(p.delay)
	return p.text.Write(text)
}

const blocked = "Could not write log: stdout (nothing is reading it)\n"

func TestBlockedPipeIsWaitedForOnceAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var want strings.Builder
		out, start := &pipe{reader: make(chan struct{}), delay: time.Second}, time.Now()
		log := open(t, xlog("-Xlog:gc::none", "-Xlog:gc:stderr:none"), out, &want)
		for id := range 100 {
			log.Listen(youngPause(id))
		}
		if waited, logged := time.Since(start), len(lines(want.String())); waited != 2*time.Second || logged != 100 {
			t.Errorf("waited %v, and the other log has %d lines", waited, logged)
		}
		close(out.reader)
		time.Sleep(3 * time.Second)
		log.Listen(event.Exit{}) // a reader that is only slow is waited for
		wantText(t, out.text.String(), want.String())
	})
}

func TestTextThatABlockedPipeLosesIsReported(t *testing.T) {
	huge := event.SlowSafepoint{Stacks: strings.Repeat("x", 9<<20)}
	for name, events := range map[string][]event.Event{
		"at exit":            {youngPause(0), event.Exit{}},
		"beyond the backlog": {youngPause(0), huge, huge, youngPause(1)},
	} {
		synctest.Test(t, func(t *testing.T) {
			var errs strings.Builder
			out := &pipe{reader: make(chan struct{})}
			defer close(out.reader)
			log := open(t, xlog("-Xlog:gc"), out, &errs)
			for _, e := range events {
				log.Listen(e)
			}
			must(t, log.Close())
			if errs.String() != blocked {
				t.Errorf("%s: stderr has %q", name, errs.String())
			}
		})
	}
}
