package gc

import (
	"fmt"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/verify"
)

// verifyIfAsked checks the heap before the step's work or after it, as the configuration says.
func (s *Step) verifyIfAsked(after bool) {
	checks := &s.pause.core.Config.Checks
	asked := checks.VerifyBefore && !after || checks.VerifyAfter && after ||
		checks.VerifyCycles && (s.Kind == event.InitialMark || s.Kind == event.Remark || s.Kind == event.Cleanup)
	asked = asked && s.ID >= checks.VerifyFrom && checks.SkipKinds&(1<<s.Kind) == 0
	if s.Cause == event.Verify {
		asked = !after
	}
	if asked {
		s.verify(after)
	}
}

func (s *Step) verify(after bool) {
	c, start := s.pause.core, now()
	h := c.describe()
	h.Roots, h.IsMarked, h.RootsOnly = c.roots(everyRoot), s.isMarked, c.Config.Checks.VerifyRootsOnly
	if err := verify.Check(h); err != nil {
		when := map[bool]string{false: "before", true: "after"}[after]
		panic(fmt.Errorf("verification %s GC(%d) failed: %w", when, s.ID, err))
	}
	s.Verifications = append(s.Verifications, event.Verification{Stamp: start, After: after, Duration: time.Since(start.At)})
}

// verifyNow checks the heap in a pause of its own, if wanted. A failure breaks the heap.
func (c *Core) verifyNow(wanted bool) {
	if wanted {
		c.Serve(func(t *Thread) {
			c.Pause(t, func() bool { return true }, func(p *Pause) { p.Step(event.Operation, event.Verify, func(*Step) {}) })
		})
	}
}
