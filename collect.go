package tenure

import (
	"cmp"

	"github.com/tenure-gc/tenure/event"
)

// Collect collects the whole heap, as System.gc() does. It is a safepoint.
func (m *Mutator) Collect() {
	switch c := m.t.Core; {
	case c.Config.IgnoreExplicit:
	case c.Config.ExplicitConcurrent:
		c.CollectConcurrently(&m.t, event.Explicit)
	default:
		c.CollectFull(&m.t, event.Explicit)
	}
	m.Poll()
}

// CollectFor runs a full collection on behalf of a tool, whatever the configuration
// says about explicit ones. It is a safepoint.
func (m *Mutator) CollectFor(cause event.Cause) {
	m.t.Core.CollectFull(&m.t, cmp.Or(cause, event.Explicit))
	m.Poll()
}

// CollectYoung collects the young generation. It is a safepoint.
func (m *Mutator) CollectYoung() {
	if c := m.t.Core; !c.Config.IgnoreExplicit {
		c.CollectYoung(&m.t, event.ExplicitYoung)
	}
	m.Poll()
}
