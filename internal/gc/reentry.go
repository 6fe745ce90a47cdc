package gc

import (
	"errors"
	"runtime"
	"strings"
)

var errInPause = errors.New("tenure: a root provider, a watcher, or a function that inspects a stopped heap called into a heap, which would wait for ever")

// HoldPauses takes Stopped for reading, on behalf of a client.
func (c *Core) HoldPauses() {
	if !c.Stopped.TryRLock() {
		mustNotBeInPause()
		c.Stopped.RLock()
	}
}

// arriving spares those who come while the world is only stopping, who may be very many.
func (c *Core) arriving() {
	if c.performing.Load() {
		mustNotBeInPause()
	}
}

// mustNotBeInPause panics if the caller, which is about to wait for a pause, is a part of it.
// Only the stack can tell, so this is for slow paths.
func mustNotBeInPause() {
	var calls [128]uintptr
	for _, pc := range calls[:runtime.Callers(2, calls[:])] {
		_, name, _ := strings.Cut(runtime.FuncForPC(pc-1).Name(), "tenure/internal/")
		switch name {
		case "gc.(*Pause).run", "heap/work.(*job).help", "gc.(*View).showTo", "gc.show":
			panic(errInPause)
		}
	}
}
