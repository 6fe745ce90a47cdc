package page

import (
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// A ratio is an amount, with the seconds or bytes over which it was measured. An
// interval in which the log does not give the amount adds to neither.
type ratio struct{ amount, over float64 }

func (r *ratio) add(other ratio) { r.amount, r.over = r.amount+other.amount, r.over+other.over }

func (r ratio) value() (v float64, ok bool) { return r.amount / r.over, r.over > 0 }

// flows is what happened in some stretch of a log.
type flows struct {
	allocation, promotion ratio // bytes over seconds
	paused                ratio // seconds over seconds
	survival              ratio // bytes promoted over bytes allocated
}

func (f *flows) add(other flows) {
	f.allocation.add(other.allocation)
	f.promotion.add(other.promotion)
	f.paused.add(other.paused)
	f.survival.add(other.survival)
}

// A meter works out the flows between pauses.
type meter struct {
	ended mark // the previous pause
	sized mark // the start of the last pause with sizes
	// heap and young are what that one left.
	heap, young parse.Bytes
	sweeping    bool // CMS may have freed some of heap since
	concurrent  bool // the collector is ZGC or Shenandoah

	emptied   mark    // the start of the last pause that emptied eden
	allocated float64 // since then
}

type mark struct {
	at    time.Duration
	known bool
}

func (m mark) until(now time.Duration) float64 { return max(0, now-m.at).Seconds() }

// measure returns the flows of the interval that p ends.
func (m *meter) measure(p *parse.Pause) (f flows) {
	if p.First || p.AfterGap {
		start := mark{p.RunAt, p.FromStart && !p.AfterGap}
		*m = meter{ended: start, sized: start, emptied: start}
	}
	end := max(p.At+p.Length, m.ended.at)
	if m.ended.known {
		f.paused = ratio{p.Length.Seconds(), m.ended.until(end)}
	}
	m.ended = mark{end, true}
	// These collectors free memory while the program allocates, so sizes give no rate.
	m.concurrent = m.concurrent || p.Kind == parse.Cycle || p.Kind == parse.Relocation || p.Kind == parse.Degenerated
	if !p.Heap.Known() || m.concurrent {
		m.sweeping = m.sweeping || p.Kind == parse.Remark
		return f
	}

	growth, known := p.Heap.Before-m.heap, m.sized.known
	if p.Young.Known() && m.young != parse.Unknown {
		// Young's growth misses large objects, and the heap's misses what a sweep hides.
		growth = max(growth, p.Young.Before-m.young)
	} else if m.sweeping && p.Kind != parse.Cleanup { // G1's remark has no sizes in JDK 8
		known = false
	}
	if known && growth >= 0 {
		f.allocation = ratio{float64(growth), m.sized.until(p.At)}
		m.allocated += float64(growth)
	}
	m.sized, m.heap, m.young, m.sweeping = mark{p.At, true}, p.Heap.After, p.Young.After, false

	if p.Kind <= parse.Full {
		if p.Promoted != parse.Unknown && m.emptied.known {
			f.promotion = ratio{float64(p.Promoted), m.emptied.until(p.At)}
			f.survival = ratio{float64(p.Promoted), m.allocated}
		}
		m.emptied, m.allocated = m.sized, 0
	}
	return f
}
