package parse

import (
	"slices"
	"time"
)

// A record is a pause as one of the formats gave it.
type record struct {
	Pause
	stamp   stamp // of the end in a unified record, and otherwise of the start
	unified bool
}

func (r *record) collects() bool { return r.Kind <= Full }

// A sequence divides records into runs, drops those that repeat others, and puts
// the rest on one axis of time.
type sequence struct {
	facts *Facts
	visit func(Pause)

	held  []record // a doubtful stamp waits for the next sound one
	sound bool     // there has been a sound one

	begun  bool  // a header has come since the last pause
	header stamp // its time
	lost   bool

	// These describe the current run.
	first, last record
	lastID      int64 // of a collection
	latest      stamp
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
	if len(s.held) == 0 {
		return
	}
	limit := maxUptime
	if s.sound && !s.begun && s.latest.clock == uptimeClock {
		limit = s.latest.reading + max(s.latest.reading, 9*time.Second) // one more digit adds more
	}
	s.release(limit)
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
		return r.unified && r.ID == s.last.ID && r.Kind == s.last.Kind && r.Length == s.last.Length && r.Heap == s.last.Heap
	}
	same := func(other *record) bool { return (r.Length - other.Length).Abs() <= time.Microsecond }
	s.echoed = s.echoed || same(&s.first) || same(&s.last)
	return s.echoed
}

// restarts reports whether r cannot belong to the current run.
func (s *sequence) restarts(r *record) bool {
	return r.unified != s.first.unified ||
		r.collects() && r.ID < s.lastID ||
		r.stamp.clock != noClock && r.stamp.clock != s.latest.clock && (r.unified || s.latest.clock == noClock) ||
		r.stamp.clock == s.latest.clock && r.stamp.clock > wallClock && r.stamp.reading < s.latest.reading
}

func (s *sequence) place(r record) {
	r.First = s.begun || s.facts.Runs == 0
	if !r.First {
		if s.repeats(&r) {
			return
		}
		// Up to JDK 11, a young pause that fails encloses the full one, and ends after it.
		if r.Kind == Young && s.last.Kind == Full && r.unified && r.ID == s.last.ID-1 && r.Length >= s.last.Length {
			r.Length -= s.last.Length
			r.ID, r.Heap, r.Young, r.Promoted = s.last.ID, noChange, noChange, Unknown
		}
		r.First = s.restarts(&r)
	}
	var lead time.Duration // from the start of the pause to its stamp
	if r.unified {
		lead = r.Length
	}
	if r.First {
		s.startRun(&r, lead)
	}

	r.At, r.RunAt, r.Uptime = max(s.last.At, s.offset), s.offset, Unknown
	if r.stamp.clock != noClock && r.stamp.clock == s.latest.clock {
		s.latest, s.unstamped = r.stamp, 0
		r.At = max(r.At, s.position(r.stamp.reading-lead))
	} else if s.unstamped++; s.unstamped > 2 { // more than other output would garble
		s.facts.Untimed = true
	}
	if r.stamp.clock == uptimeClock {
		r.Uptime = max(r.stamp.reading-lead, 0)
	}
	if !r.stamp.date.IsZero() {
		r.Date = r.stamp.date.Add(-lead)
	}
	if r.collects() {
		s.lastID = r.ID
	}
	s.facts.Elapsed = max(s.facts.Elapsed, min(r.At+r.Length, 2*maxUptime))
	s.last = r
	s.visit(r.Pause)
}

func (s *sequence) startRun(r *record, lead time.Duration) {
	r.FromStart = s.begun || r.ID == 0
	switch {
	case r.FromStart && r.stamp.clock == uptimeClock:
		s.origin = 0
	case s.begun && s.header.clock == r.stamp.clock:
		s.origin = s.header.reading
	default:
		s.origin = r.stamp.reading - lead
		r.FromStart = r.FromStart && r.stamp.clock == noClock // how long it took to get here is not known
	}
	f := s.facts
	if f.Runs++; f.Runs == 1 && r.unified {
		f.Continues = !s.begun && r.ID > 0
	}
	f.Untimed = f.Untimed || r.stamp.clock == noClock
	f.Unified, f.Legacy = f.Unified || r.unified, f.Legacy || !r.unified
	s.first, s.latest, s.lastID, s.offset = *r, r.stamp, Unknown, f.Elapsed
	s.begun, s.echoed = false, false
}
