package system

import (
	"errors"
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// A poller lets a goroutine wait for a file without a thread of the system's, and in a way
// that closing the channel can end. Go's own poller takes only files that Go owns and that
// never block. So this has an epoll of its own, which is one such file.
type poller struct {
	mu      sync.Mutex //tenure:leaf
	epoll   int        // zero until the first wait
	watches map[int]watch
	signals map[int64]chan struct{} // of the threads that wait
}

// A watch is shared by all who wait for one file. They all wake, and so must look again.
type watch struct {
	events uint32
	fired  chan struct{}
}

func newPoller() *poller {
	return &poller{watches: map[int]watch{}, signals: map[int64]chan struct{}{}}
}

var (
	// errSignalled is not EINTR, which would be retried.
	errSignalled = errors.New("signalled")
	errTimeout   = errors.New("timed out")
)

// forever is a deadline that never comes.
var forever time.Time

// deadlineIn takes a negative timeout for none.
func deadlineIn(millis int64) time.Time {
	if millis < 0 {
		return forever
	}
	return time.Now().Add(time.Duration(min(millis, 1<<42)) * time.Millisecond)
}

func threadID(t *vm.Thread) int64 { return int64(uintptr(unsafe.Pointer(t))) }

// Closing a channel signals the threads that use it. A signal that comes before the wait is
// lost, as in C: the library repeats it, or has first made the file one that is always ready.
func (p *poller) addSignals(all vm.Natives) {
	all.Add("sun/nio/ch/NativeThread", vm.Natives{
		"init": vm.Nothing, "supportPendingSignals0": vm.Nothing,
		"current": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Long(threadID(t)) },
		"signal": vm.Do(func(_ *vm.Thread, a vm.Args) {
			p.mu.Lock()
			defer p.mu.Unlock()
			if signal := p.signals[a.Long(0)]; signal != nil {
				close(signal)
				delete(p.signals, a.Long(0))
			}
		}),
	})
}

// await leaves the heap until a file may have one of some events, which are poll's. If fd is
// negative, only the deadline or a signal ends the wait.
func (p *poller) await(t *vm.Thread, fd int, events int16, deadline time.Time) (err error) {
	var timeout <-chan time.Time
	if !deadline.IsZero() {
		left := time.Until(deadline)
		if left <= 0 {
			return errTimeout
		}
		timeout = time.After(left)
	}
	t.M.Blocking(func() {
		var fired, signal chan struct{}
		if fired, signal, err = p.enlist(threadID(t), fd, events); err != nil {
			return
		}
		select {
		case <-fired:
		case <-timeout:
			err = errTimeout
		case <-signal:
			err = errSignalled
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.signals, threadID(t))
	})
	return err
}

func (p *poller) enlist(thread int64, fd int, events int16) (fired, signal chan struct{}, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if fd >= 0 {
		if fired, err = p.arm(fd, events); err != nil {
			return nil, nil, err
		}
	}
	signal = make(chan struct{})
	p.signals[thread] = signal
	return fired, signal, nil
}

// arm asks the kernel each time, since a watch may be left from an earlier file with this number.
func (p *poller) arm(fd int, events int16) (fired chan struct{}, err error) {
	if p.epoll == 0 {
		if err := p.start(); err != nil {
			return nil, err
		}
	}
	w := p.watches[fd]
	if w.events |= uint32(events); w.fired == nil {
		w.fired = make(chan struct{})
	}
	event := unix.EpollEvent{Events: w.events | unix.EPOLLONESHOT, Fd: int32(fd)}
	if err = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_MOD, fd, &event); errors.Is(err, unix.ENOENT) {
		err = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, fd, &event)
	}
	if p.watches[fd] = w; errors.Is(err, unix.EPERM) { // a file that is always ready
		p.fire(fd)
		return w.fired, nil
	}
	return w.fired, err
}

func (p *poller) start() error {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	if err := unix.SetNonblock(epoll, true); err != nil {
		return errors.Join(err, unix.Close(epoll))
	}
	file, err := os.NewFile(uintptr(epoll), "epoll").SyscallConn()
	if err != nil {
		return err
	}
	p.epoll = epoll
	go func() {
		events := make([]unix.EpollEvent, 128)
		panic(file.Read(func(uintptr) bool { // it returns only if the program has closed a file that is not its own
			for p.dispatch(events) == len(events) {
				continue
			}
			return false
		}))
	}()
	return nil
}

func (p *poller) dispatch(events []unix.EpollEvent) int {
	n, _ := readyEvents(p.epoll, unsafe.Pointer(&events[0]), len(events)) // nothing can be wrong with these
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, event := range events[:n] {
		p.fire(int(event.Fd))
	}
	return n
}

// fire is for a caller that holds mu.
func (p *poller) fire(fd int) {
	if w, watched := p.watches[fd]; watched {
		close(w.fired)
		delete(p.watches, fd)
	}
}

// wake is for a number that has come to stand for another file, of which epoll says nothing.
func (p *poller) wake(fd int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fire(fd)
}

// instant makes a system call that never waits. The thread stays in the heap, and keeps its
// processor. Any arguments after the four are zero.
func instant(call uintptr, fd int, data unsafe.Pointer, third, fourth int) (int, error) {
	for {
		switch n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(data), uintptr(third), uintptr(fourth), 0, 0); errno {
		case 0:
			return int(n), nil
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}

func readyEvents(epoll int, events unsafe.Pointer, room int) (int, error) {
	return instant(unix.SYS_EPOLL_PWAIT, epoll, events, room, 0)
}

// poll returns those of some events that a file has by the deadline, or errors that it has.
func (p *poller) poll(t *vm.Thread, fd int, events int16, deadline time.Time) (int16, error) {
	for {
		asked := []unix.PollFd{{Fd: int32(fd), Events: events}}
		if _, err := unix.Poll(asked, 0); errors.Is(err, unix.EINTR) {
			continue
		} else if asked[0].Revents != 0 || err != nil || fd < 0 {
			return asked[0].Revents, err
		}
		if err := p.await(t, fd, events, deadline); err != nil {
			return 0, err
		}
	}
}

// inTurns calls try outside the heap while it gives EAGAIN. It is for what epoll cannot watch.
func (p *poller) inTurns(t *vm.Thread, try func() error) error {
	const turnMillis = 20
	for {
		if err := attempt(t, try); !errors.Is(err, unix.EAGAIN) {
			return err
		}
		if err := p.await(t, -1, 0, deadlineIn(turnMillis)); !errors.Is(err, errTimeout) {
			return err
		}
	}
}
