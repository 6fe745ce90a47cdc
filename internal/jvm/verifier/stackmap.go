package verifier

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// check holds the code to the frames that its StackMapTable declares, in one pass.
func (m *machine) check() {
	m.checkHandlers()
	declared := m.stackMap()
	jump := func(target int) {
		pc, s := m.body.Instructions[target].PC, declared[target]
		if s == nil {
			reject("Expecting a stackmap frame at branch target %d", pc)
		}
		if m.unconstructed && !s.unconstructed || !slices.EqualFunc(m.slots, s.slots, m.assignable) {
			reject("Inconsistent stackmap frames at branch target %d", pc)
		}
	}
	fallsThrough := true
	for m.at = range m.body.Instructions {
		if s := declared[m.at]; s != nil {
			if fallsThrough {
				jump(m.at)
			}
			m.restore(s)
		} else if !fallsThrough {
			reject("Expecting a stack map frame")
		}
		fallsThrough = m.advance(jump)
	}
}

// The first byte of a frame says how it differs from the one before.
const (
	sameLocalsOneItem         = 64
	firstReserved             = 128
	sameLocalsOneItemExtended = 247
	sameExtended              = 251 // less by n drops n locals, more by n adds n
	fullFrame                 = 255
)

// stackMap returns the declared frames by position. The machine must be as
// enter left it.
func (m *machine) stackMap() []*state {
	declared := make([]*state, len(m.body.Instructions))
	r := mapReader{m, m.class.Attribute(m.code.Attributes, "StackMapTable")}
	if r.rest == nil {
		return declared
	}
	locals := slices.Clone(m.slots[:m.member.ArgumentSlots()])
	var slots, stack []vtype
	pc := -1
	for range r.u2() {
		var delta int
		delta, locals, stack = r.frame(locals)
		pc += delta + 1
		at := m.body.At(pc)
		if at < 0 || at == len(declared) {
			reject("StackMapTable error: bad offset")
		}
		if len(locals) > m.code.MaxLocals || len(stack) > m.code.MaxStack {
			reject("StackMapTable error: frame is too large")
		}
		slots = append(append(slots[:0], locals...), make([]vtype, m.code.MaxLocals-len(locals))...)
		slots = append(slots, stack...)
		declared[at] = state{slots, slices.Contains(slots, rawThis)}.clone()
	}
	if len(r.rest) != 0 {
		reject("StackMapTable error: wrong attribute size")
	}
	return declared
}

type mapReader struct {
	m    *machine
	rest []byte
}

func (r *mapReader) u1() int {
	if len(r.rest) == 0 {
		reject("StackMapTable error: wrong attribute size")
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return int(b)
}

func (r *mapReader) u2() int { return r.u1()<<8 | r.u1() }

func (r *mapReader) frame(previous []vtype) (delta int, locals, stack []vtype) {
	form := r.u1()
	switch {
	case form < sameLocalsOneItem:
		return form, previous, nil
	case form < firstReserved:
		return form - sameLocalsOneItem, previous, r.types(nil, 1)
	case form < sameLocalsOneItemExtended:
		reject("StackMapTable error: reserved frame type")
	case form == sameLocalsOneItemExtended:
		return r.u2(), previous, r.types(nil, 1)
	case form == fullFrame:
		return r.u2(), r.types(previous[:0], r.u2()), r.types(nil, r.u2())
	}
	for range sameExtended - form {
		if len(previous) == 0 {
			reject("StackMapTable error: bad chop")
		}
		if previous[len(previous)-1] == half {
			previous = previous[:len(previous)-1]
		}
		previous = previous[:len(previous)-1]
	}
	return r.u2(), r.types(previous, form-sameExtended), nil
}

func (r *mapReader) types(slots []vtype, n int) []vtype {
	for range n {
		slots = appendType(slots, r.item())
	}
	return slots
}

var simpleItems = [...]vtype{top, integer, float, double, long, null, rawThis}

const objectItem, uninitializedItem = 7, 8

func (r *mapReader) item() vtype {
	switch tag := r.u1(); {
	case tag < len(simpleItems):
		return simpleItems[tag]
	case tag == objectItem:
		return r.m.named(r.m.className(classfile.Index(r.u2())))
	case tag == uninitializedItem:
		code := r.m.body.Instructions
		if at := r.m.body.At(r.u2()); 0 <= at && at < len(code) && code[at].Op == bytecode.New {
			return rawAt(at)
		}
	}
	panic(rejection("StackMapTable error: bad verification type"))
}
