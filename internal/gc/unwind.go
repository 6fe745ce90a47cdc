package gc

import "github.com/tenure-gc/tenure/event"

// An Unwind is the value of the panic that carries an error to the nearest Do or Try.
type Unwind struct {
	Thread *Thread
	Err    error
}

func (u *Unwind) Error() string { return u.Err.Error() }

// Unwrap returns the error.
func (u *Unwind) Unwrap() error { return u.Err }

// Fail unwinds with an error that Try can catch. It is a safepoint, or a loop of
// hopeless requests would never reach one.
func (t *Thread) Fail(err error) {
	t.Poll()
	t.Core.exhausted(t, err)
	if len(t.Core.failureHooks.all()) > 0 {
		t.Blocking(func() { t.Core.ReportFailure(err) })
	}
	t.unwind(err)
}

// exhausted records a failure, and shows it to the watchers.
func (c *Core) exhausted(t *Thread, err error) {
	c.stats.exhausted.Add(1)
	c.Grew()
	c.Emit(event.Exhausted{Stamp: now(), Mutator: t.ID, Err: err})
}

func (t *Thread) unwind(err error) {
	t.Failure = err
	panic(&Unwind{t, err})
}

func (t *Thread) check(err error) {
	if err != nil {
		t.abort(err)
	}
}

// abort unwinds with an error that stays raised until the call ends.
func (t *Thread) abort(err error) {
	t.Interrupter()(err)
	t.Limit, t.buffer.promised, t.Aborted = 0, 0, t.interrupted()
	panic(&Unwind{t, t.Aborted})
}

// Interrupter returns a function that any goroutine can use to interrupt the
// present call. It does nothing once that has ended.
func (t *Thread) Interrupter() func(error) {
	l := &t.limits
	l.armed = true
	call := l.call
	return func(err error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.call == call && l.interrupt == nil {
			l.interrupt = err
			t.Attention.Or(interruptBit)
		}
	}
}

// interrupted returns the interrupt that has been raised, if any.
func (t *Thread) interrupted() error {
	if t.Attention.Load()&interruptBit == 0 {
		return nil
	}
	t.limits.mu.Lock()
	defer t.limits.mu.Unlock()
	return t.limits.interrupt
}
