package verifier

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A state is the types in a frame.
type state struct {
	slots         []vtype // every local, then the operand stack
	unconstructed bool    // a constructor has yet to call another, so it may not return
}

// A machine runs one method on types instead of values.
type machine struct {
	*universe
	state
	pool   *classfile.Pool
	member *classfile.Member
	code   *classfile.Code
	body   *bytecode.Body
	at     int      // the position of the current instruction
	frames [][]Kind // filled in if not nil
}

// maxCells stops a method of 64 KB from claiming gigabytes, here or in [Analyze],
// with tens of thousands of slots at each of as many instructions.
const maxCells = 1 << 27

func (s state) clone() *state { return &state{slices.Clone(s.slots), s.unconstructed} }

func (m *machine) restore(s *state) {
	m.slots, m.unconstructed = append(m.slots[:0], s.slots...), s.unconstructed
}

func appendType(slots []vtype, t vtype) []vtype {
	if t.wide() {
		return append(slots, t, half)
	}
	return append(slots, t)
}

// enter sets up the frame that the method starts with.
func (m *machine) enter() {
	if len(m.body.Instructions)*(m.code.MaxLocals+m.code.MaxStack) > maxCells {
		reject("Method is too complex to verify")
	}
	m.slots = make([]vtype, 0, m.code.MaxLocals+m.code.MaxStack+2)
	m.unconstructed = m.member.Name == classfile.Constructor && m.class.Super != "" && !m.kindsOnly()
	if m.unconstructed {
		m.slots = append(m.slots, rawThis)
	} else if !m.member.Flags.Has(classfile.Static) {
		m.slots = append(m.slots, m.this())
	}
	for param := range classfile.Params(m.member.Descriptor) {
		m.slots = appendType(m.slots, m.described(param))
	}
	m.slots = m.slots[:m.code.MaxLocals]
}

func (m *machine) depth() int { return len(m.slots) - m.code.MaxLocals }

func (m *machine) push(t vtype) {
	m.slots = appendType(m.slots, t)
	m.checkDepth()
}

func (m *machine) checkDepth() {
	if m.depth() > m.code.MaxStack {
		reject("Operand stack overflow")
	}
}

// peek returns the top n slots.
func (m *machine) peek(n int) []vtype {
	if m.depth() < n {
		reject("Operand stack underflow")
	}
	return m.slots[len(m.slots)-n:]
}

func (m *machine) popSlot() vtype {
	t := m.peek(1)[0]
	m.slots = m.slots[:len(m.slots)-1]
	return t
}

// pop removes a value that must be assignable to want, and returns its type.
func (m *machine) pop(want vtype) vtype {
	t := m.popSlot()
	if want.wide() && t == half {
		t = m.popSlot()
	}
	if !m.assignable(t, want) {
		m.badOperand(t, m.show(want))
	}
	return t
}

// popReference also accepts an object that has not been constructed.
func (m *machine) popReference() vtype {
	t := m.popSlot()
	if t.kind() != Reference {
		m.badOperand(t, "a reference")
	}
	return t
}

func (m *machine) badOperand(got vtype, want string) {
	reject("Bad type on operand stack: %s is not assignable to %s", m.show(got), want)
}

// values returns the top n slots, which must hold whole, usable values.
func (m *machine) values(n int) []vtype {
	slots := m.peek(n)
	if slots[0] == half || slices.Contains(slots, top) {
		reject("Bad type on operand stack: not a whole value")
	}
	return slots
}

// duplicate copies the top n slots to below the next skip slots.
func (m *machine) duplicate(n, skip int) {
	var copied [2]vtype
	copy(copied[:], m.values(n))
	m.values(n + skip)
	m.slots = slices.Insert(m.slots, len(m.slots)-n-skip, copied[:n]...)
	m.checkDepth()
}

func (m *machine) local(n int32) *vtype {
	if int(n) >= m.code.MaxLocals {
		reject("Illegal local variable number")
	}
	return &m.slots[n]
}

func (m *machine) read(n int32, want Kind) vtype {
	t := *m.local(n)
	if t.kind() != want || t.wide() && *m.local(n + 1) != half {
		reject("Bad local variable type: local %d is %s", n, m.show(t))
	}
	return t
}

func (m *machine) write(n int32, t vtype) {
	*m.local(n) = t
	if t.wide() {
		*m.local(n + 1) = half
	}
	if n > 0 && m.slots[n-1].wide() {
		m.slots[n-1] = top
	}
}

func (m *machine) replace(old, with vtype) {
	for i, t := range m.slots {
		if t == old {
			m.slots[i] = with
		}
	}
}

// caught returns the type on the stack when a handler starts.
func (m *machine) caught(h classfile.Handler) vtype {
	if h.Class == 0 {
		return m.named(throwable)
	}
	return m.named(m.pool.Text(h.Class))
}

const throwable = "java/lang/Throwable"

func (m *machine) checkHandlers() {
	for _, h := range m.body.Handlers {
		if m.code.MaxStack == 0 {
			reject("Operand stack overflow")
		}
		if !m.assignable(m.caught(h), m.named(throwable)) {
			reject("Catch type is not a subclass of Throwable")
		}
	}
}

// advance executes the current instruction. It calls jump, with the machine in
// the state that arrives there, for each handler and branch target.
func (m *machine) advance(jump func(target int)) (fallsThrough bool) {
	for _, h := range m.body.Handlers {
		if h.Start <= m.at && m.at < h.End {
			slots := m.slots
			m.slots = slots[:m.code.MaxLocals+1]
			bottom := &m.slots[m.code.MaxLocals]
			saved := *bottom
			*bottom = m.caught(h)
			jump(h.Target)
			*bottom, m.slots = saved, slots
		}
	}
	in := m.body.Instructions[m.at]
	m.execute(in)
	for target := range m.body.Targets(in) {
		jump(target)
	}
	if in.Op.FallsThrough() && m.at+1 == len(m.body.Instructions) {
		reject("Control flow falls through code end")
	}
	return in.Op.FallsThrough()
}
