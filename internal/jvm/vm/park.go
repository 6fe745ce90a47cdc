package vm

import (
	"runtime"
	"time"

	"github.com/tenure-gc/tenure"
)

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// The values of Thread.rest, which is only a hint for [Thread.Woke].
const (
	awake = iota
	resting
	roused // but Go has yet to run it
)

// rouse signals one of the thread's channels. Any thread may call it.
func (t *Thread) rouse(c chan struct{}) {
	t.rest.CompareAndSwap(resting, roused)
	signal(c)
	// This pairs with sleepInKernel: either that sees the signal, or this sees it asleep.
	if t.asleep.Load() != 0 && t.asleep.Swap(0) != 0 {
		futexWake(&t.asleep)
	}
}

// sleepInKernel waits for a signal as a thread of the system's, so that the kernel runs it as soon
// as it wakes. Go would first have to wake another thread, to find it.
func (t *Thread) sleepInKernel(c chan struct{}, deadline time.Time) (signalled bool) {
	defer t.asleep.Store(0)
	for {
		t.asleep.Store(1)
		select {
		case <-c:
			return true
		default:
		}
		left := time.Hour
		if !deadline.IsZero() {
			left = time.Until(deadline)
		}
		if left <= 0 {
			return false
		}
		futexWait(&t.asleep, 1, left)
	}
}

// block leaves the heap until a signal or a deadline, and reports which it was. There is
// no deadline if it is zero.
func (t *Thread) block(status int32, c chan struct{}, deadline time.Time) (signalled bool) {
	var timeout <-chan time.Time
	if deadline.IsZero() {
		status |= forever * int32(Bool(status != blocked))
	} else {
		left := time.Until(deadline)
		if status, timeout = status|timed, time.After(left); 0 < left && left < 2*time.Millisecond {
			defer setAlarm(left)()
		}
	}
	delay := &t.waited
	if status == blocked {
		delay = &t.blocked
	}
	if t.VM.TimesContention.Load() {
		delay.since = time.Now()
	}
	t.setStatus(status)
	t.hasWoken = false
	t.M.Blocking(func() {
		t.rest.Store(resting)
		defer t.rest.Store(awake)
		if t.VM.Crowded.Load() && t.wokenByBusy.Swap(false) && !t.virtual {
			signalled = t.sleepInKernel(c, deadline)
			return
		}
		select {
		case <-c:
			signalled = true
		case <-timeout:
		}
	})
	t.setStatus(runnable)
	*delay = delay.upToNow()
	t.meterIfWanted()
	return signalled
}

func after(timeout time.Duration) time.Time {
	if timeout == 0 {
		return time.Time{}
	}
	return time.Now().Add(timeout)
}

// await waits for a condition, whose changes are signalled on t.wake.
func (t *Thread) await(status int32, timeout time.Duration, done func() bool) {
	if status != blocked {
		t.waited.Count++
	} else if !done() {
		t.blocked.Count++
	}
	for deadline := after(timeout); !done() && t.block(status, t.wake, deadline); {
		continue
	}
}

func (t *Thread) isInterrupted() bool {
	return tenure.LoadScalar(at[bool](t.object, t.VM.threadInterrupted))
}

func (t *Thread) checkInterrupt(message string) {
	if t.isInterrupted() {
		tenure.StoreScalar(at[bool](t.object, t.VM.threadInterrupted), false)
		t.Throw("java/lang/InterruptedException", message)
	}
}

// Sleep is Thread.sleep.
func (t *Thread) Sleep(d time.Duration) {
	t.await(sleeping, max(d, 1), t.isInterrupted)
	t.checkInterrupt("sleep interrupted")
}

// Park is LockSupport.park. A timeout of zero is none.
func (t *Thread) Park(timeout time.Duration) {
	select {
	case <-t.permit:
	default:
		if timeout >= 0 && !t.isInterrupted() {
			t.waited.Count++
			t.block(parked, t.permit, after(timeout))
		}
	}
}

// Unpark is LockSupport.unpark.
func (t *Thread) Unpark(other *Thread) {
	other.wokenByBusy.Store(t.hasWoken)
	other.rouse(other.permit)
	t.Woke(other)
}

// Woke follows the waking of another thread. Go keeps that one for the waker's own processor,
// which is best if the waker is about to wait, and lets an idle one have it only after a nap of
// 50 µs or more. So a thread that wakes others without waiting in between gives way to them,
// as the kernel would make it.
// Once in 61 turns Go prefers the thread that gave way, so that may have to do it twice.
func (t *Thread) Woke(other *Thread) {
	for range 2 {
		if t.hasWoken && !t.VM.Crowded.Load() && other.rest.Load() == roused {
			t.M.Blocking(runtime.Gosched)
		}
	}
	t.hasWoken = true
}

// Interrupt makes the thread look at its flag, which the library has set. Any thread may
// call it.
func (t *Thread) Interrupt() {
	t.rouse(t.wake)
	t.rouse(t.permit)
}
