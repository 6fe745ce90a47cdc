package gclog

import (
	"fmt"
	"strings"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// Summary returns the table of spaces that jcmd's GC.heap_info prints. cfg is the heap's
// resolved configuration.
func Summary(cfg config.Config, placement event.Init, u event.Usage) (string, error) {
	h, err := newHeap(cfg)
	if err != nil {
		return "", err
	}
	h.init = placement
	return strings.Join(h.summary(u, jdk17), "\n") + "\n", nil
}

// A dialect is a JDK whose wording a summary follows.
type dialect int

const (
	jdk7 dialect = iota
	jdk8
	jdk17
)

// A summary is the table of spaces that is printed at exit, and on request
// around each collection.
type summary struct {
	*heap
	lines []string
}

func (h *heap) summary(u event.Usage, d dialect) []string {
	s := summary{heap: h}
	switch {
	case h.isG1():
		s.regions(u, d)
	case h.isParallel():
		s.youngGeneration(h.young, u)
		s.generation(h.old, u.Old)
		s.space("object", u.Old)
	default:
		youngName := "def new generation"
		if h.young == "ParNew" {
			youngName = "par new generation"
		}
		s.youngGeneration(youngName, u)
		if h.isCMS() {
			s.generation("concurrent mark-sweep generation", u.Old)
		} else {
			s.compactingGeneration("tenured generation", u.Old)
		}
	}
	s.permanent(u.Permanent, d)
	return s.lines
}

func (s *summary) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *summary) regions(u event.Usage, d dialect) {
	extent := []event.Bytes{u.Capacity, s.init.Size}
	if d == jdk17 {
		extent = extent[1:]
	}
	s.total("garbage-first heap", u.Capacity, u.Used, addresses(", ", s.init.Address, extent...))
	size := kb(s.cfg.G1.RegionSize)
	youngCount, survivors := event.Bytes(u.Eden.Regions+u.From.Regions), event.Bytes(u.From.Regions)
	s.add("  region size %dK, %d young (%dK), %d survivors (%dK)", size, youngCount, youngCount*size, survivors, survivors*size)
}

func (s *summary) youngGeneration(name string, u event.Usage) {
	y := young(u)
	s.total(name, y.Capacity, y.Used, addresses(", ", u.Young.Start, u.Young.Capacity, u.Young.Reserved))
	s.space("eden", u.Eden)
	s.space("from", u.From)
	s.space("to  ", u.To)
}

func (s *summary) generation(name string, g event.Space) {
	s.total(name, g.Capacity, g.Used, addresses(", ", g.Start, g.Capacity, g.Reserved))
}

func (s *summary) total(name string, capacity, used event.Bytes, where string) {
	width := 20
	if s.isParallel() {
		width = 15
	}
	s.add(" %-*s total %dK, used %dK %s", width, name, kb(capacity), kb(used), where)
}

func (s *summary) space(name string, sp event.Space) {
	width, separator := 3, ", "
	if s.isParallel() {
		width, separator = 1, ","
	}
	s.add("  %s space %dK, %*d%% used %s", name, kb(sp.Capacity), width, int(percent(sp.Used, sp.Capacity)),
		addresses(separator, sp.Start, sp.Used, sp.Capacity))
}

// compactingGeneration has a fourth address: the end of the card that holds
// the top.
func (s *summary) compactingGeneration(name string, g event.Space) {
	const card = 512
	s.generation(name, g)
	s.add("   the space %dK, %3d%% used %s", kb(g.Capacity), int(percent(g.Used, g.Capacity)),
		addresses(", ", g.Start, g.Used, min((g.Used/card+1)*card, g.Capacity), g.Capacity))
}

func (s *summary) permanent(p event.Space, d dialect) {
	switch {
	case d == jdk17:
		s.add(" Metaspace       used %dK, committed %dK, reserved %dK", kb(p.Used), kb(p.Capacity), kb(p.Reserved))
	case d == jdk8:
		s.add(" Metaspace       used %dK, capacity %dK, committed %[2]dK, reserved %dK", kb(p.Used), kb(p.Capacity), kb(p.Reserved))
	case s.isParallel():
		s.generation("PSPermGen", p)
		s.space("object", p)
	case s.isCMS():
		s.generation("concurrent-mark-sweep perm gen", p)
	default:
		s.compactingGeneration("compacting perm gen", p)
	}
}

// addresses lists start, and the address at each offset from it.
func addresses(separator string, start uintptr, offsets ...event.Bytes) string {
	list := []string{fmt.Sprintf("0x%016x", start)}
	for _, offset := range offsets {
		list = append(list, fmt.Sprintf("0x%016x", uint64(start)+uint64(offset)))
	}
	return "[" + strings.Join(list, separator) + ")"
}
