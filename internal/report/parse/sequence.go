package parse

import (
	"slices"
	"time"
)

// A record is a pause as one of the formats gave it.
type record struct {
	Pause
	stamp      stamp // of the end in a unified record, and otherwise of the start
	unified    bool
	concurrent bool // of ZGC or Shenandoah, whose threads may log a little out of order
}

func (r *record) collects() bool { return r.Kind <= Full }

// A sequence divides records into runs, drops those that repeat others, and puts
// the rest on one axis of time.
type sequence struct {
	facts     *Facts
	visit     func(Pause)
	visitSpan func(Span)

	held  []record // a doubtful stamp waits for the next sound one
	sound bool     // there has been a sound one

	begun  bool  // a header has come since the last record or span
	header stamp // its time
	lost   bool

	// These describe the current run.
	fresh       bool // it has had only spans
	headed      bool // it began with a header
	fromStart   bool // its part of the axis begins where the process did
	first, last record
	lastID      int64         // of a collection
	latest      stamp         // of a record
	reached     time.Duration // the highest reading of a span
	origin      time.Duration // the reading at which the run's part of the axis begins
	offset      time.Duration // where that part begins
	unstamped   int           // pauses in a row
	echoed      bool          // every pause comes in both formats
}

// begin notes the start of a process.
func (s *sequence) begin(header stamp) {
	s.flush()
	s.begun, s.header = true, header
}

// lose notes that a pause could not be read.
func (s *sequence) lose() { s.lost = true }

// extend notes that the current run was still going at the given time.
func (s *sequence) extend(now stamp) {
	if !s.begun && s.facts.Runs > 0 && now.clock == s.latest.clock {
		s.facts.Elapsed = max(s.facts.Elapsed, s.position(now.reading))
	}
}

func (s *sequence) position(reading time.Duration) time.Duration {
	return min(s.offset+reading-s.origin, 2*maxUptime)
}

func (s *sequence) add(r record) {
	const maxHeld = 256
	r.AfterGap, s.lost = s.lost, false
	if r.stamp.doubtful || len(s.held) > 0 && r.stamp.clock == noClock {
		if s.held = append(s.held, r); len(s.held) == maxHeld {
			s.flush()
		}
		return
	}
	if r.stamp.clock == uptimeClock {
		s.sound = true
		s.release(r.stamp.reading)
	}
	s.flush()
	s.place(r)
}

// flush releases the held records when there is no later stamp to judge them by.
// If no stamp has been sound, the text ahead of them is a prefix such as syslog's.
func (s *sequence) flush() {
	if len(s.held) > 0 {
		s.release(s.plausibleUptime())
	}
}

// plausibleUptime is the most that a doubtful stamp is believed to be.
func (s *sequence) plausibleUptime() time.Duration {
	if s.sound && !s.begun && s.latest.clock == uptimeClock {
		return s.latest.reading + max(s.latest.reading, 9*time.Second) // one more digit adds more
	}
	return maxUptime
}

// release mends the held stamps, none of which can be later than limit or than
// the one after it.
func (s *sequence) release(limit time.Duration) {
	var floor time.Duration
	if !s.begun && s.latest.clock == uptimeClock {
		floor = s.latest.reading
	}
	for i := range slices.Backward(s.held) {
		if doubted := &s.held[i].stamp; doubted.clock == uptimeClock {
			if mended := trimmed(doubted.reading, limit); floor <= mended && mended <= limit {
				doubted.reading = mended
			}
			limit = doubted.reading
		}
	}
	for _, r := range s.held {
		s.place(r)
	}
	s.held = s.held[:0]
}

// repeats reports whether r has been seen already, as it has when two logs of one
// process go to one place.
func (s *sequence) repeats(r *record) bool {
	if r.unified == s.first.unified {
		return r.unified && r.ID == s.last.ID && r.Kind == s.last.Kind && r.Cause == s.last.Cause && r.Length == s.last.Length && r.Heap == s.last.Heap &&
			(!r.concurrent || r.stamp.clock != s.last.stamp.clock || r.stamp.reading == s.last.stamp.reading)
	}
	same := func(other *record) bool { return (r.Length - other.Length).Abs() <= time.Microsecond }
	s.echoed = s.echoed || same(&s.first) || same(&s.last)
	return s.echoed
}

// disorder is how far the stamps of different threads may go back within a run.
const disorder = time.Second

// restarts reports whether r cannot belong to the current run.
func (s *sequence) restarts(r *record) bool {
	var slack time.Duration
	if r.concurrent {
		slack = disorder
	}
	return r.unified != s.first.unified ||
		r.collects() && r.ID < s.lastID ||
		r.stamp.clock != noClock && r.stamp.clock != s.latest.clock && (r.unified || s.latest.clock == noClock) ||
		r.stamp.clock == s.latest.clock && r.stamp.clock > wallClock && r.stamp.reading+slack < s.latest.reading
}

func (s *sequence) place(r record) {
	starts := s.begun || s.facts.Runs == 0
	if !starts && !s.fresh {
		if s.repeats(&r) {
			return
		}
		// Up to JDK 11, a young pause that fails encloses the full one, and ends after it.
		if r.Kind == Young && s.last.Kind == Full && r.unified && r.ID == s.last.ID-1 && r.Length >= s.last.Length {
			r.Length -= s.last.Length
			r.ID, r.Heap, r.Young, r.Promoted = s.last.ID, noChange, noChange, Unknown
		}
		starts = s.restarts(&r)
	}
	var lead time.Duration // from the start of the pause to its stamp
	if r.unified {
		lead = r.Length
	}
	if starts {
		s.startRun(r.stamp, lead, r.ID == 0)
	}
	if s.fresh {
		s.firstRecord(&r, lead)
	}

	r.At, r.RunAt = max(s.last.At, s.offset), s.offset
	if r.stamp.clock != noClock && r.stamp.clock == s.latest.clock {
		s.latest, s.unstamped = r.stamp, 0
		r.At = max(r.At, s.position(r.stamp.reading-lead))
	} else if s.unstamped++; s.unstamped > 2 { // more than other output would garble
		s.facts.Untimed = true
	}
	r.date(r.stamp, lead)
	if r.collects() {
		s.lastID = r.ID
	}
	s.facts.Elapsed = max(s.facts.Elapsed, min(r.At+r.Length, 2*maxUptime))
	s.last = r
	s.visit(r.Pause)
}

// date says when something began that was stamped lead later.
func (m *Moment) date(s stamp, lead time.Duration) {
	if m.Uptime = Unknown; s.clock == uptimeClock {
		m.Uptime = max(s.reading-lead, 0)
	}
	if !s.date.IsZero() {
		m.Date = s.date.Add(-lead)
	}
}

// startRun begins a new part of the axis. The caller knows from its numbering whether
// what has this stamp is the first of its process.
func (s *sequence) startRun(first stamp, lead time.Duration, numberedFirst bool) {
	s.facts.Runs++
	s.fresh, s.headed, s.begun, s.echoed, s.offset = true, s.begun, false, false, s.facts.Elapsed
	s.useClock(first, lead, numberedFirst)
}

func (s *sequence) useClock(first stamp, lead time.Duration, numberedFirst bool) {
	s.latest, s.reached, s.fromStart = first, first.reading, s.headed || numberedFirst
	switch {
	case s.fromStart && first.clock == uptimeClock:
		s.origin = 0
	case s.headed && s.header.clock == first.clock:
		s.origin = s.header.reading
	default:
		s.origin = first.reading - lead
		s.fromStart = s.fromStart && first.clock == noClock // how long it took to get here is not known
	}
}

func (s *sequence) firstRecord(r *record, lead time.Duration) {
	if r.stamp.clock != s.latest.clock { // the records' clock counts, not that of the spans
		s.useClock(r.stamp, lead, r.ID == 0)
	}
	f := s.facts
	if f.Runs == 1 && r.unified {
		f.Continues = !s.headed && r.ID > 0
	}
	f.Untimed = f.Untimed || r.stamp.clock == noClock
	f.Unified, f.Legacy = f.Unified || r.unified, f.Legacy || !r.unified
	r.First, r.FromStart = true, s.fromStart
	s.first, s.lastID, s.fresh = *r, Unknown, false
}

// addSpan places a span by the stamp of its end. It is in order if no record that began
// before it is still being read, and only then can it begin a run.
func (s *sequence) addSpan(span Span, end stamp, inOrder bool) {
	if end.doubtful && end.reading > s.plausibleUptime() {
		end = stamp{}
	}
	if inOrder && end.clock == uptimeClock && !end.doubtful {
		s.release(end.reading)
	}
	if inOrder && end.clock != noClock {
		if s.begun || s.facts.Runs == 0 {
			s.flush()
		}
		wentBack := end.clock == s.latest.clock && end.clock > wallClock && end.reading+disorder < max(s.reached, s.latest.reading)
		if s.begun || s.facts.Runs == 0 || wentBack && !end.doubtful {
			s.flush()
			s.startRun(end, span.Length, false)
		}
	}
	span.At = max(s.facts.Elapsed-span.Length, s.offset)
	if !s.begun && end.clock != noClock && end.clock == s.latest.clock {
		span.At, s.reached = max(s.position(end.reading-span.Length), s.offset), max(s.reached, end.reading)
		if inOrder {
			s.extend(end)
		}
	}
	span.date(end, span.Length)
	s.visitSpan(span)
}
