package vm

import (
	"time"

	"github.com/tenure-gc/tenure"
)

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// block leaves the heap until a signal or a deadline, and reports which it was. There is
// no deadline if it is zero.
func (t *Thread) block(status int32, c chan struct{}, deadline time.Time) (signalled bool) {
	var timeout <-chan time.Time
	if deadline.IsZero() {
		status |= forever * int32(Bool(status != blocked))
	} else {
		status, timeout = status|timed, time.After(time.Until(deadline))
	}
	delay := &t.waited
	if status == blocked {
		delay = &t.blocked
	}
	if t.VM.TimesContention.Load() {
		delay.since = time.Now()
	}
	t.setStatus(status)
	t.M.Blocking(func() {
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

// Unpark may be called by any thread.
func (t *Thread) Unpark() { signal(t.permit) }

// Interrupt makes the thread look at its flag, which the library has set. Any thread may
// call it.
func (t *Thread) Interrupt() {
	signal(t.wake)
	signal(t.permit)
}
