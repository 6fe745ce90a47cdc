package gc

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// maxBacklog bounds the memory that a stuck listener can cost.
const maxBacklog = 1 << 14

// events keeps the listeners apart from the heap, so that a log on a blocked pipe
// stops nobody.
type events struct {
	queue   work.Queue[event.Event]
	dropped atomic.Int64
	// order keeps what follows a pause from overtaking it.
	order sync.Mutex
	callbacks[event.Event]
}

func (e *events) init() { e.queue.Init(e.call) }

func (e *events) on() bool { return !e.isEmpty() }

// HasListeners reports whether events are wanted.
func (c *Core) HasListeners() bool { return c.events.on() }

// Subscribe adds a listener, and returns the function that removes it.
func (c *Core) Subscribe(listen func(event.Event)) (cancel func()) { return c.events.add(listen) }

// Emit sends an event to the listeners, without waiting for them.
func (c *Core) Emit(ev event.Event) {
	if c.events.on() {
		c.events.order.Lock()
		defer c.events.order.Unlock()
		c.emit(ev)
	}
}

func (c *Core) emit(ev event.Event) {
	e := &c.events
	if _, last := ev.(event.Exit); !last && e.queue.Backlog() >= maxBacklog {
		e.dropped.Add(1)
		return
	}
	if n := e.dropped.Swap(0); n > 0 {
		e.queue.Add(event.Dropped{Stamp: event.Stamp{At: ev.Time()}, Count: int(n)})
	}
	e.queue.Add(ev)
}

// reportSlow says who is holding up a pause, which would otherwise look like a hang.
func (c *Core) reportSlow(ids []int) {
	slow := event.SlowSafepoint{Stamp: now(), Waited: c.Config.SafepointTimeout, Mutators: ids, Stacks: mutatorStacks()}
	if c.events.on() {
		c.Emit(slow)
	} else {
		fmt.Fprintf(os.Stderr, "tenure: mutators %v have not reached a safepoint in %v\n\n%s", ids, slow.Waited, slow.Stacks)
	}
}

// mutatorStacks returns the stacks of the goroutines that are inside a heap and
// have not stepped out of it.
func mutatorStacks() string {
	all := make([]byte, 16<<20)
	all = all[:runtime.Stack(all, true)]
	var stacks []byte
	for stack := range bytes.SplitSeq(all, []byte("\n\n")) {
		// A goroutine that waits inside a second Do has stopped only the inner one.
		entered := bytes.Count(stack, []byte("tenure.(*Mutator).run("))
		left := bytes.Count(stack, []byte("gc.(*Thread).Blocking(")) + bytes.Count(stack, []byte("gc.(*Thread).Yield(")) +
			bytes.Count(stack, []byte("gc.(*Core).pause("))
		if entered > left {
			stacks = append(append(stacks, stack...), "\n\n"...)
		}
	}
	return string(stacks)
}
