package bytecode

import "slices"

// Inside a subroutine the type of a local depends on the caller, so no single
// map could tell a collector where the references are. Each call therefore gets
// a copy: jsr pushes null and jumps to it, and ret jumps back. Verification
// comes afterwards, so it judges the very code that will run.

// maxInlined bounds the copies, which can grow exponentially with nesting.
const maxInlined = 1 << 18

// HasSubroutines reports whether there is a Jsr or a Ret.
func (b *Body) HasSubroutines() bool {
	return slices.ContainsFunc(b.Instructions, func(in Instruction) bool { return in.Op == Jsr || in.Op == Ret })
}

// A call is one copy of a subroutine, or the method itself.
type call struct {
	caller   *call
	entry    int
	returnTo int
	reaches  []bool
	copies   map[int]int // old position to new
}

// owner returns the copy of an instruction that c uses. Code that a caller also
// reaches is the caller's: the subroutine has left by a jump or an exception.
func (c *call) owner(at int) *call {
	owner := c
	for ; c != nil; c = c.caller {
		if c.reaches[at] {
			owner = c
		}
	}
	return owner
}

// A place is an instruction as seen from a call.
type place struct {
	call *call
	at   int
}

func (p place) position() int { return p.call.owner(p.at).copies[p.at] }

type inliner struct {
	old, new *Body
	calls    []*call
	fixups   []func() // run once every instruction has its position
}

func inline(old *Body) (*Body, error) {
	l := inliner{old: old, new: new(Body)}
	l.call(nil, 0, 0)
	for i := 0; i < len(l.calls); i++ { //nolint:intrange // copying adds calls
		if err := l.copyCall(l.calls[i]); err != nil {
			return nil, err
		}
		if len(l.new.Instructions)+len(l.fixups) > maxInlined {
			return nil, errTooComplex
		}
	}
	for _, fix := range l.fixups {
		fix()
	}
	return l.new, nil
}

var errTooComplex = &Error{0, "Subroutines are too complex"}

// call finds what entry reaches if every subroutine on the way returns. The
// position past the last instruction counts as one.
func (l *inliner) call(caller *call, entry, returnTo int) *call {
	c := &call{caller, entry, returnTo, make([]bool, len(l.old.Instructions)+1), map[int]int{}}
	for work := []int{entry}; len(work) > 0; {
		at := work[len(work)-1]
		if work = work[:len(work)-1]; c.reaches[at] {
			continue
		}
		if c.reaches[at] = true; at == len(l.old.Instructions) {
			continue
		}
		in := l.old.Instructions[at]
		if in.Op != Jsr {
			work = slices.AppendSeq(work, l.old.Targets(in))
		}
		if in.Op == Jsr || in.Op.FallsThrough() {
			work = append(work, at+1)
		}
		for _, h := range l.old.Handlers {
			if h.Start <= at && at < h.End && !c.reaches[h.Target] {
				work = append(work, h.Target)
			}
		}
	}
	l.calls = append(l.calls, c)
	return c
}

func (l *inliner) emit(in Instruction) { l.new.Instructions = append(l.new.Instructions, in) }

func (l *inliner) branch(op Op, pc uint16, to place) {
	i := len(l.new.Instructions)
	l.emit(Instruction{Op: op, PC: pc})
	l.fixups = append(l.fixups, func() { l.new.Instructions[i].A = int32(to.position()) })
}

func (l *inliner) copyCall(c *call) error {
	first := make([]int, len(c.reaches)) // where the copies from each old position on begin
	for at, reached := range c.reaches {
		first[at] = len(l.new.Instructions)
		if !reached || c.owner(at) != c {
			continue
		}
		c.copies[at] = first[at]
		if at == len(l.old.Instructions) {
			// Falling off the end must not run into the next copy. This fails
			// verification if it can be reached.
			l.emit(Instruction{Op: Wide})
		} else if err := l.copyInstruction(c, at); err != nil {
			return err
		}
	}
	for _, h := range l.old.Handlers {
		target := place{c, h.Target}
		if h.Start, h.End = first[h.Start], first[h.End]; h.Start < h.End {
			l.fixups = append(l.fixups, func() {
				h.Target = target.position()
				l.new.Handlers = append(l.new.Handlers, h)
			})
		}
	}
	return nil
}

func (l *inliner) copyInstruction(c *call, at int) error {
	in := l.old.Instructions[at]
	switch {
	case in.Op == Jsr:
		for active := c; active.caller != nil; active = active.caller {
			if active.entry == int(in.A) {
				return &Error{int(in.PC), "Recursive call to jsr entry"}
			}
		}
		if len(l.calls)*len(c.reaches) > 64*maxInlined {
			return errTooComplex
		}
		l.emit(Instruction{Op: AconstNull, PC: in.PC})
		l.branch(Goto, in.PC, place{l.call(c, int(in.A), at+1), int(in.A)})
	case in.Op == Ret:
		from := l.returning(c, in.A)
		if from.caller == nil {
			return &Error{int(in.PC), "Return from outside a subroutine"}
		}
		l.branch(Goto, in.PC, place{from.caller, from.returnTo})
	case in.Op.Branches():
		l.branch(in.Op, in.PC, place{c, int(in.A)})
	case in.Op.Switches():
		old, i := l.old.Switches[in.A], len(l.new.Switches)
		l.new.Switches = append(l.new.Switches, Switch{Keys: old.Keys})
		l.emit(Instruction{Op: in.Op, PC: in.PC, A: int32(i)})
		l.fixups = append(l.fixups, func() { l.new.Switches[i].Default = int32(place{c, int(old.Default)}.position()) })
		for _, target := range old.Targets {
			l.fixups = append(l.fixups, func() {
				s := &l.new.Switches[i]
				s.Targets = append(s.Targets, int32(place{c, int(target)}.position()))
			})
		}
	default:
		l.emit(in)
	}
	if in.Op.FallsThrough() && c.owner(at+1) != c {
		l.branch(Goto, in.PC, place{c, at + 1})
	}
	return nil
}

// returning picks the call whose return address is in a local: a ret may leave
// several subroutines at once.
func (l *inliner) returning(c *call, local int32) *call {
	for outer := c; outer.caller != nil; outer = outer.caller {
		if in := l.old.Instructions[outer.entry]; in.Op == Astore && in.A == local {
			return outer
		}
	}
	return c
}
