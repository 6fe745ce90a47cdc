package code

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A Source is a method that is well typed.
type Source struct {
	Class *classfile.Class
	Flags classfile.Flags
	Code  *classfile.Code
	// Pinned makes each frame hold the mirror of the class, which keeps that loaded.
	Pinned bool
	// Depth returns the size of the operand stack at an instruction. It is asked only
	// about code that no earlier instruction leads to, which javac does not write.
	Depth func(position int) (slots int, reachable bool)
}

type translator struct {
	Source
	decoded *bytecode.Body
	body    *Body
	labels  []label // by position in decoded
	jumps   []int   // the instructions whose L is still such a position

	stack []operand
	depth int

	at       int  // the position being translated
	site     Site // its origin
	before   int  // the depth before it
	fence    int  // instructions before this one must not be merged with later ones
	produced int  // the number of instructions when the last result was pushed
}

type label struct {
	isTarget, isReached bool
	isLate              bool // something other than an earlier instruction leads here
	depth, instr        int32
}

// spare is the registers beyond the stack: for swap, or the appendix of a call site.
const spare = 1

// A scratch is the memory that translating needs, which is several times that of the result.
type scratch struct {
	translator
	decoded bytecode.Body
	instrs  []Instr
	sites   []Site
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Translate returns the method in the interpreter's form.
func Translate(src Source) (*Body, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	decoded, err := s.decoded.Reload(src.Code)
	if err != nil {
		return nil, err
	}
	n := len(decoded.Instructions)
	b := &Body{Locals: src.Code.MaxLocals, Instrs: s.instrs[:0], Sites: s.sites[:0]}
	b.class, b.bytes = src.Class, src.Code.Bytes
	x := &s.translator
	*x = translator{
		Source: src, decoded: decoded, body: b, jumps: x.jumps[:0],
		labels: append(x.labels[:0], make([]label, n+1)...), stack: append(x.stack[:0], make([]operand, src.Code.MaxStack+spare+1)...),
	}
	x.prologue()
	if b.Registers = b.Stack + src.Code.MaxStack + spare; b.Registers > math.MaxUint16 {
		return nil, errors.New("its locals and operand stack are above 65535 slots")
	}
	x.findTargets()
	for live := true; x.at < n; x.at++ {
		if x.labels[x.at].isTarget {
			live = x.join(live)
		}
		if live {
			in := decoded.Instructions[x.at]
			x.site, x.before = Site{Position: int32(x.at), PC: in.PC, Index: uint16(in.A)}, x.depth
			x.instruction(in)
			live = in.Op.FallsThrough()
		}
	}
	s.instrs, s.sites, b.Sites = b.Instrs, b.Sites, slices.Clone(b.Sites)
	b.Instrs = append(make([]Instr, 1, 1+len(b.Instrs)), b.Instrs...)[1:] // for Instr.Previous
	for _, i := range x.jumps {
		b.Instrs[i].L = (x.labels[b.Instrs[i].L].instr - int32(i)) * int32(Size)
	}
	for _, h := range decoded.Handlers {
		if l := x.labels[h.Target]; l.isReached {
			b.Handlers = append(b.Handlers, Handler{h.Start, h.End, uint16(h.Class), &b.Instrs[l.instr]})
		}
	}
	return b, nil
}

func (x *translator) prologue() {
	b := x.body
	b.Stack, b.Synchronized = b.Locals, x.Flags.Has(classfile.Synchronized)
	hide := func(op Op) {
		x.emit(Instr{Op: op, A: Reg(b.Stack)})
		b.Stack++
	}
	if x.Pinned || b.Synchronized && x.Flags.Has(classfile.Static) {
		hide(Mirror)
	}
	if b.Synchronized {
		if !x.Flags.Has(classfile.Static) {
			hide(Move)
		}
		x.emit(Instr{Op: MonitorEnter, B: Reg(b.Stack - 1)})
	}
	x.fence = len(b.Instrs)
}

func (x *translator) findTargets() {
	for at, in := range x.decoded.Instructions {
		if in.Op.Branches() || in.Op.Switches() {
			for target := range x.decoded.Targets(in) {
				l := &x.labels[target]
				l.isTarget, l.isLate = true, l.isLate || target <= at
			}
		}
	}
	for _, h := range x.decoded.Handlers {
		// The verifier of old classes does not look at a handler that nothing reaches.
		x.labels[h.Target] = label{isTarget: true, isLate: true, isReached: x.Class.Major >= classfile.Java7, depth: 1}
	}
}

// join starts a block, and reports whether anything reaches it.
func (x *translator) join(fallsInto bool) bool {
	l := &x.labels[x.at]
	if fallsInto {
		x.writeRange(0, x.depth)
		l.depth, l.isReached = int32(x.depth), true
	} else if !l.isReached && l.isLate {
		depth, reachable := x.Depth(x.at)
		l.depth, l.isReached = int32(depth), reachable
	}
	if x.fence = len(x.body.Instrs); l.isReached {
		l.instr = int32(x.fence)
		x.assume(int(l.depth))
	}
	return l.isReached
}

// emit returns the instruction in its place, where it stays until the next emit.
func (x *translator) emit(in Instr) *Instr {
	site := x.site
	for slot := range min(x.before, lazySlots) {
		if !x.isWritten(slot) {
			site.Unwritten |= 1 << slot
		}
	}
	b := x.body
	b.Instrs, b.Sites = append(b.Instrs, in), append(b.Sites, site)
	return &b.Instrs[len(b.Instrs)-1]
}

// last returns the instruction that always runs just before the next, or nil.
func (x *translator) last() *Instr {
	if n := len(x.body.Instrs); n > x.fence {
		return &x.body.Instrs[n-1]
	}
	return nil
}

// jumpTo points the last instruction at a position in the bytecode.
func (x *translator) jumpTo(target int32) {
	x.fence = len(x.body.Instrs)
	x.body.Instrs[x.fence-1].L, x.jumps = target, append(x.jumps, x.fence-1)
	x.labels[target].depth, x.labels[target].isReached = int32(x.depth), true
}

// jump polls if it goes backwards, so that every loop has a safepoint.
func (x *translator) jump(target int32) {
	x.writeRange(0, x.depth)
	switch last := x.last(); {
	case int(target) > x.at:
		x.emit(Instr{Op: Goto})
	case last != nil && last.Op == AddK:
		last.Op = AddLoop
	default:
		x.emit(Instr{Op: Loop})
	}
	x.jumpTo(target)
}

// branch compares two slots that have been popped, or the first with zero if they are
// the same.
func (x *translator) branch(op Op, left, right int, target int32) {
	x.writeRange(0, x.depth)
	in := Instr{Op: op + IfEqK - IfEq, B: x.read(left)}
	if k, ok := x.immediate(right); left != right && ok {
		in.K = k
	} else if left != right {
		in.Op, in.C = op, x.read(right)
	}
	if int(target) <= x.at {
		in.Op, in.L = in.Op.opposite(), int32(2*Size)
		x.emit(in)
		in = Instr{Op: Loop}
	}
	x.emit(in)
	x.jumpTo(target)
}

func (x *translator) choose(op bytecode.Op, s bytecode.Switch) {
	key := x.read(x.pop(1))
	x.writeRange(0, x.depth)
	backwards := int(s.Default) <= x.at
	for _, target := range s.Targets {
		backwards = backwards || int(target) <= x.at
	}
	if backwards {
		x.emit(Instr{Op: Poll})
	}
	if in := x.emit(Instr{Op: LookupSwitch, B: key, L: int32(len(s.Keys))}); op == bytecode.Tableswitch {
		in.Op, in.K = TableSwitch, s.Keys[0]
	}
	for i, target := range s.Targets {
		x.emit(Instr{Op: Goto, K: s.Keys[i]})
		x.jumpTo(target)
	}
	x.emit(Instr{Op: Goto})
	x.jumpTo(s.Default)
}
