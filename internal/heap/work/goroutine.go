package work

import (
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// A Goroutine is Go's number for one. A call that would wait for its own caller can be
// told by nothing else.
type Goroutine uint64

// Self returns the calling goroutine. It takes a few microseconds.
func Self() Goroutine {
	var head [40]byte // "goroutine 7 [running]:"
	id, _ := strconv.ParseUint(strings.Fields(string(head[:runtime.Stack(head[:], false)]))[1], 10, 64)
	return Goroutine(id)
}

// A Section knows which goroutines are inside some piece of code.
type Section struct {
	mu     sync.Mutex
	inside map[Goroutine]bool
}

// Run calls f, unless the caller is inside the section already.
func (s *Section) Run(f func()) {
	self := Self()
	s.mu.Lock()
	nested := s.inside[self]
	if s.inside == nil {
		s.inside = map[Goroutine]bool{}
	}
	s.inside[self] = true
	s.mu.Unlock()
	if nested {
		return
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.inside, self)
	}()
	f()
}

// IsCaller reports whether the caller is inside.
func (s *Section) IsCaller() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.inside) > 0 && s.inside[Self()]
}
