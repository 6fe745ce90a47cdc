package hotspot

import (
	"io"
	"os"
	"sync"
	"time"
)

// shared lets logs and messages be written from several goroutines. A file allows
// that already.
func shared(w io.Writer) io.Writer {
	if _, ok := w.(*os.File); ok {
		return w
	}
	return &lockedWriter{to: w}
}

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(text)
}

// awaitLogs puts the log's lines so far ahead of a message. It gives up after a while,
// since a log may be blocked, and the caller may be the listener or a cleanup.
func (vm *VM) awaitLogs() { awaitBriefly(vm.AwaitStdout) }

// awaitBriefly leaves f running if it takes long.
func awaitBriefly(f func()) {
	done := make(chan struct{})
	go func() {
		f()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(2 * time.Second):
	}
}
