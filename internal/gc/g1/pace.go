package g1

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A pacer asks for brief pauses before eden is full. The rest of eden is then a reserve: for when
// the world cannot be stopped at once, and for when brief pauses would cost too much.
type pacer struct {
	// at is the use of the heap at which a pause is due, or is to be considered again.
	at atomic.Int64

	// retry is when an attempt that was given up has been paid for.
	retry atomic.Pointer[time.Time]

	// These change only in a pause.
	goal time.Duration // of a brief pause, or zero if there are none
	eden mem.Bytes     // that such a pause can collect
	// notBefore is when the last pause has been paid for.
	notBefore time.Time
	count     int // of traced pauses
	wasBrief  bool
	inPlace   bool // the next pause has been planned to promote in place
}

// longGoal is the least goal that is kept by eden's size alone. A shorter one has that as its fallback.
const longGoal = config.BriefGoal

// The time that the program gets between pauses, as a multiple of the last. If a brief pause would
// come sooner it is put off, and so becomes longer.
const (
	restOfBatch   = 40  // with no goal, and calls that run for long: nobody is waiting for one
	restOfServer  = 4   // with no goal, and many calls
	restUnderGoal = 0.7 // asking for less must not starve the program
)

// restAfterAttempt is four times what one costs that is given up.
const restAfterAttempt = 400 * time.Microsecond

func (h *Heap) initPacer() {
	switch cfg := &h.Config; {
	case cfg.Generations.InitialYoung != 0:
	case !cfg.HasPauseGoal():
		h.pace.goal = time.Millisecond
	case h.model.Goal < longGoal:
		h.pace.goal, h.model.Goal = h.model.Goal, longGoal
	}
	h.planBrief()
}

// paced notes a young pause.
func (h *Heap) paced(s *gc.Step, brief bool, interval time.Duration) {
	rest := restOfBatch * 1.0
	if h.Config.HasPauseGoal() {
		rest = restUnderGoal
	} else if time.Duration(h.Calls)*time.Millisecond > interval && h.Calls > 1 {
		rest = restOfServer
	}
	h.pace.wasBrief, h.pace.notBefore = brief, time.Now().Add(time.Duration(rest*float64(s.Working())))
}

// planBrief sets when the next brief pause is due, at the end of any step.
func (h *Heap) planBrief() {
	t, p := &h.regions, &h.pace
	p.inPlace = h.remembered.state != mixing && h.mayPromoteInPlace(h.edenTarget)
	if p.goal == 0 || t.available() < 4 { // each pause takes a region or two to copy into
		p.at.Store(math.MaxInt64 / 2) // humongous objects add to it
		return
	}
	var survivors, inEden mem.Bytes
	for r := range t.of(eden, survivor) {
		if t.kind(r) == eden {
			inEden += r.Used().Size()
		} else {
			survivors += r.Used().Size()
		}
	}
	young, _ := h.model.Brief(p.goal, h.remembered.state == mixing)
	p.eden = max(min(mem.Less(young, survivors), 2*max(p.eden, 256*mem.KB)), 32*mem.KB)
	due := min(p.eden, t.bytes(h.edenTarget))
	if p.inPlace {
		due = t.bytes(h.edenTarget)
	}
	// What is left has to last through a round of Go's scheduler, unless pauses have been left to
	// the end of eden anyway.
	if due = min(due, t.bytes(h.edenTarget)/4*3); !p.wasBrief && due < p.eden {
		due = max(due, t.bytes(h.edenTarget)/8*7)
	}
	p.at.Store(h.used.Load() + int64(mem.Less(due, inEden)))
}

// isDue reports whether a request is to fail for the sake of a brief pause.
func (h *Heap) isDue(req gc.Request) bool {
	if h.used.Load() < h.pace.at.Load() {
		return false
	}
	if now, retry := time.Now(), h.pace.retry.Load(); now.Before(h.pace.notBefore) || retry != nil && now.Before(*retry) {
		h.putOff()
		return false
	}
	// A region that is promoted in place had better be full. Under NUMA several are open.
	current := h.allocating.Load()
	return h.homes != nil || current != nil && (current.Free().Size() < req.Need || !h.pace.inPlace)
}

// IsEarly implements [gc.Pacer].
func (h *Heap) IsEarly(req gc.Request) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.isHumongous(req) && h.isDue(req)
}

// Postpone implements [gc.Pacer].
func (h *Heap) Postpone() {
	h.pace.retry.Store(new(time.Now().Add(restAfterAttempt)))
	h.putOff()
}

func (h *Heap) putOff() {
	h.pace.at.Store(h.used.Load() + int64(min(max(h.pace.eden/8, 16*mem.KB), h.regions.size/4)))
}

// IsBrief implements [gc.Pacer].
func (h *Heap) IsBrief() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return (h.pace.wasBrief || h.Config.Sizing.PauseGoal < longGoal) && h.regions.available() > h.regions.most/16
}
