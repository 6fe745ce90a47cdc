package internals

import (
	"cmp"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const signalClass = "jdk/internal/misc/Signal"

// The handlers of Signal.handle0.
const (
	defaultHandler = iota
	ignoreHandler
	javaHandler
	refused = -1
)

type signals struct {
	mu       sync.Mutex //tenure:leaf
	handlers map[syscall.Signal]int64
	arrived  chan os.Signal
}

func addSignals(n vm.Natives) {
	s := &signals{handlers: map[syscall.Signal]int64{}, arrived: make(chan os.Signal, 8)}
	n.Add(signalClass, vm.Natives{
		"findSignal0": func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Value(cmp.Or(signalNumber(a.String(0)), refused)) },
		"handle0": func(t *vm.Thread, a vm.Args) vm.Value {
			old, first := s.handle(syscall.Signal(a.Int(0)), a.Long(1))
			if first {
				t.VM.StartDaemon(t, "Signal Dispatcher", s.dispatch)
			}
			return vm.Long(old)
		},
		"raise0": vm.Do(func(t *vm.Thread, a vm.Args) {
			self, err := os.FindProcess(os.Getpid())
			if err == nil {
				err = self.Signal(syscall.Signal(a.Int(0)))
			}
			if err != nil {
				t.Throw("java/lang/IllegalArgumentException", err.Error())
			}
		}),
	})
}

func (s *signals) handle(number syscall.Signal, handler int64) (old int64, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, known := s.handlers[number]
	switch {
	case number == syscall.SIGSEGV || number == syscall.SIGFPE || number == syscall.SIGILL || number == syscall.SIGKILL,
		number == syscall.SIGQUIT: // it asks for a thread dump
		return refused, false
	case !known && signal.Ignored(number): // as under nohup
		return ignoreHandler, false
	case handler == javaHandler:
		signal.Notify(s.arrived, number)
	case handler == ignoreHandler:
		signal.Ignore(number)
	default:
		signal.Reset(number)
	}
	first = len(s.handlers) == 0
	s.handlers[number] = handler
	return old, first
}

func (s *signals) dispatch(t *vm.Thread) {
	for {
		var number syscall.Signal
		t.M.Blocking(func() { number, _ = (<-s.arrived).(syscall.Signal) })
		t.Catch(func() { t.CallStatic(signalClass, "dispatch", "(I)V", vm.Value(number)) })
	}
}
