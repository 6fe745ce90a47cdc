package gc

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// A Provider is a client's group of roots.
type Provider struct {
	Name  string
	Weak  bool
	Visit func(roots.Visitor)
	// Aged, if set, is what collections call instead. Unless all is set, it may leave out the roots
	// for which isYoung was false the last time. A nil isYoung is always true.
	Aged func(v roots.Visitor, all bool, isYoung func(mem.Addr) bool)

	place int // among the providers, or -1 once it is removed
}

type providers struct {
	mu  sync.Mutex
	all []*Provider
	// omitted names a group of roots that collections leave out.
	omitted string
}

// OmitRoots breaks the heap on purpose, for a test that a group of roots is needed. The
// caller must be a running mutator.
func (c *Core) OmitRoots(group string) { c.providers.omitted = group }

// AddProvider registers p, and returns the function that removes it. Neither may
// be called inside a pause.
func (c *Core) AddProvider(p *Provider) (remove func()) {
	change := func(f func()) {
		c.HoldPauses()
		defer c.Stopped.RUnlock()
		c.providers.mu.Lock()
		defer c.providers.mu.Unlock()
		f()
	}
	all := &c.providers.all
	change(func() { p.place, *all = len(*all), append(*all, p) })
	return func() {
		change(func() {
			if last := len(*all) - 1; p.place >= 0 {
				moved := (*all)[last]
				(*all)[p.place], moved.place = moved, p.place
				(*all)[last], *all, p.place = nil, (*all)[:last], -1
			}
		})
	}
}

// A scope says which roots a collection needs.
type scope int

const (
	youngRoots   scope = iota // those that may refer to young objects
	mixedRoots                // all, in an evacuation, but for handles that have not been woken
	everyRoot                 // all, only to be read
	cycleRoots                // markingRoots, for a concurrent cycle, which surveys the handles
	markingRoots              // all, with the owners of layouts weak unless they are to be kept
)

// threadsPerGroup is how many threads' handles a worker claims at a time.
const threadsPerGroup = 64

func (c *Core) roots(s scope) *roots.Set {
	set := new(roots.Set)
	add := func(name string, weak bool, visit func(roots.Visitor)) {
		if name != "" && name == c.providers.omitted {
			return
		}
		if group := (roots.Group{Name: name, Visit: visit}); weak {
			set.Weak = append(set.Weak, group)
		} else {
			set.Strong = append(set.Strong, group)
		}
	}
	for threads := range slices.Chunk(c.World.Stopped(), threadsPerGroup) {
		add("Threads", false, func(v roots.Visitor) {
			for _, t := range threads {
				t.Owner.visitLocals(v)
			}
		})
	}
	var isYoung func(mem.Addr) bool
	var rank roots.Ranker
	if s <= mixedRoots {
		isYoung, rank = c.evacuator.IsYoung, c.evacuator.Rank
	}
	type aged func(v roots.Visitor, all bool, isYoung func(mem.Addr) bool)
	either := func(inspect func(roots.Visitor), visit aged) func(roots.Visitor) {
		if s == everyRoot {
			return inspect
		}
		return func(v roots.Visitor) { visit(v, s != youngRoots, isYoung) }
	}
	handles := func(table *roots.Table) func(roots.Visitor) {
		switch s {
		case everyRoot:
			return table.Inspect
		case cycleRoots:
			return func(v roots.Visitor) { table.VisitRanked(v, doubtful) }
		}
		return func(v roots.Visitor) { table.Visit(v, s == markingRoots, rank) }
	}
	if s != cycleRoots { // see [Cycle.mark]
		add("Global handles", false, handles(&c.Globals))
	}
	for _, table := range c.weakTables() {
		if table == &c.Weaks || !table.IsEmpty() {
			add("Weak handles", true, handles(table))
		}
	}
	keep := c.Config.Permanent.KeepOwners || s == cycleRoots && c.Config.Permanent.CyclesKeepOwners
	add("Layout owners", s >= cycleRoots && !keep, either(c.Perm.InspectOwners, c.Perm.VisitOwners))
	for _, p := range c.providers.all {
		if p.Aged != nil {
			add(p.Name, p.Weak, either(p.Visit, p.Aged))
			continue
		}
		add(p.Name, p.Weak, func(v roots.Visitor) {
			// A panic can be stopped here. A Goexit cannot, so the gang and the pause allow for it.
			returned := false
			defer func() {
				if fault := recover(); fault != nil {
					c.World.Break(fmt.Errorf("%w: the root provider %q panicked: %v", ErrBroken, p.Name, fault))
				} else if !returned {
					c.World.Break(fmt.Errorf("%w: the root provider %q ended its goroutine", ErrBroken, p.Name))
				}
			}()
			p.Visit(v)
			returned = true
		})
	}
	return set
}

// tables returns those of the global handles, the strong one first.
func (c *Core) tables() []*roots.Table {
	return []*roots.Table{&c.Globals, &c.Weaks, &c.Hosts, &c.Cleanups}
}

func (c *Core) weakTables() []*roots.Table { return c.tables()[1:] }

// RankHandles returns the steps of a [roots.Survey] of all the global handles.
func (c *Core) RankHandles(rank roots.Ranker) func() (done bool) {
	return roots.Survey(rank, c.tables()...)
}

// WakeHandles has the step's evacuation visit those of the given rank or less.
func (s *Step) WakeHandles(rank roots.Rank) {
	for _, table := range s.pause.core.tables() {
		table.Wake(rank)
	}
}

// AgeHandles is [roots.Table.Age], for a step that has made everything old without tracing it.
func (s *Step) AgeHandles() {
	for _, table := range s.pause.core.tables() {
		table.Age()
	}
}

// Keep adds a scoped handle for an object, nil or a tagged value, and returns its
// place and stamp. It is not a safepoint.
func (t *Thread) Keep(ref mem.Addr) (index int, stamp mem.Addr) {
	if len(t.Locals.Cells) == cap(t.Locals.Cells) {
		t.growLocals()
	}
	return t.Locals.Push(ref)
}

func (t *Thread) growLocals() {
	t.MustBeRunning()
	t.overdraw(t.Locals.Growth())
	t.Locals.Grow()
}

// TrimHandles stops the thread being charged for handles that it has released.
func (t *Thread) TrimHandles() {
	if refund := t.Locals.Trim(); refund > 0 {
		t.Core.Refund(refund)
	}
}

// AddGlobal adds a handle to one of the core's tables. It is not a safepoint.
func (t *Thread) AddGlobal(table *roots.Table, ref mem.Addr, attached roots.Attachment) roots.Global {
	t.MustBeRunning()
	return table.Add(ref, attached, t.overdraw)
}

// trimTables refunds released handles, in a pause, and reports whether it left any. Compacting
// a table makes its handles slower, so unless thorough is set it has to gain a lot.
func (c *Core) trimTables(thorough bool) (left bool) {
	for _, table := range c.tables() {
		c.Refund(table.Trim())
		worthwhile := 256*mem.KB + c.Limit()/32 // more than one chunk
		switch unused := table.Unused(); {
		case unused < c.Limit()/32:
		case thorough || unused > c.Limit()/8:
			table.Compact()
			c.Refund(table.Trim())
		default:
			left = left || unused >= worthwhile
		}
	}
	return left
}
