package system

import (
	"errors"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// Closing a channel signals the threads that wait for it. A goroutine cannot be
// sent a signal, so it waits in short turns and looks between them. A signal that
// comes before the wait is lost, as in C; the library repeats it.
type waiters struct {
	threads sync.Map // the ids of those waiting and not yet signalled
}

const turnMillis = 20

func threadID(t *vm.Thread) int64 { return int64(uintptr(unsafe.Pointer(t))) }

func (w *waiters) addNatives(all vm.Natives) {
	const class = "sun/nio/ch/NativeThread."
	all[class+"init"] = vm.Nothing
	all[class+"supportPendingSignals0"] = constant(vm.Bool(false))
	all[class+"current"] = func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Long(threadID(t)) }
	all[class+"signal"] = func(_ *vm.Thread, a vm.Args) vm.Value {
		w.threads.Delete(a.Long(0))
		return vm.Void
	}
}

// retry calls try while it gives EAGAIN, each time after a turn of waiting for events.
func (w *waiters) retry(t *vm.Thread, events []unix.PollFd, try func() error) error {
	w.threads.Store(threadID(t), true)
	defer w.threads.Delete(threadID(t))
	for {
		if err := try(); !errors.Is(err, unix.EAGAIN) {
			return err
		}
		if _, err := unix.Poll(events, turnMillis); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		if _, waiting := w.threads.Load(threadID(t)); !waiting {
			return errSignalled
		}
	}
}

// await returns when a transfer can start. A regular file is always ready.
func (w *waiters) await(t *vm.Thread, fd int, event int16) error {
	events := []unix.PollFd{{Fd: int32(fd), Events: event}}
	ready := func() error {
		if n, err := unix.Poll(events, 0); n != 0 || fd < 0 {
			return err
		}
		return unix.EAGAIN
	}
	if err := ready(); !errors.Is(err, unix.EAGAIN) || hasFlag(fd, unix.O_NONBLOCK) {
		return err
	}
	return w.retry(t, events, ready)
}
