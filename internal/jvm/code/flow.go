package code

import (
	"iter"
	"math/bits"
	"slices"

	bc "github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A Set is a set of small numbers, such as registers.
type Set []uint64

// SetWords returns the length of a set of the numbers below n.
func SetWords(n int) int { return (n + 63) / 64 }

func (s Set) Has(i int) bool { return s[i>>6]>>(i&63)&1 != 0 }
func (s Set) Add(i int)      { s[i>>6] |= 1 << (i & 63) }
func (s Set) Remove(i int)   { s[i>>6] &^= 1 << (i & 63) }

// Len returns the number of members.
func (s Set) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Include adds the members of a set of the same length.
func (s Set) Include(other Set) {
	for i, word := range other {
		s[i] |= word
	}
}

// All yields the members in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// A Flow is what a compiler needs to know of a body. Resolving instructions leaves it right.
//
// Invariant code.live: a live register is read on some path before it is written, so the
// verifier has proved that all paths to it give it the same type. Nothing else about a
// register can be trusted: the second half of a long holds whatever was there before.
type Flow struct {
	body  *Body
	words int
	live  Set // before each instruction
	// Starts has the instructions that a jump leads to, or a branch falls into.
	Starts Set
	// Written has the registers that some instruction writes, other than the hidden ones.
	Written Set
}

// Flow is for one goroutine only.
func (b *Body) Flow() *Flow {
	if b.flow == nil {
		n, words := len(b.Instrs), SetWords(b.Registers)
		b.flow = &Flow{body: b, words: words, live: make(Set, n*words), Starts: make(Set, SetWords(n)), Written: make(Set, words)}
		for b.flow.sweep() {
			continue
		}
	}
	return b.flow
}

// Live returns the registers that are live before an instruction. Hidden ones always are.
func (f *Flow) Live(i int) Set { return f.live[i*f.words:][:f.words] }

// Target returns where the jump at i goes.
func (b *Body) Target(i int) int { return i + int(b.Instrs[i].L)/Size }

// Branches reports whether op is a jump on a condition.
func (op Op) Branches() bool { return IfEq <= op && op <= IfLeK }

// Ends reports whether op does anything but go on to the next instruction.
func (op Op) Ends() bool {
	return IfEq <= op && op <= LookupSwitch || Return <= op && op <= ReturnVoid || op == Throw
}

// Successors appends the instructions that can follow the one at i, unless it throws.
func (b *Body) Successors(to []int, i int) []int {
	switch op := b.Instrs[i].Load(); {
	case !op.Ends():
		return append(to, i+1)
	case op.Branches():
		return append(to, b.Target(i), i+1)
	case op == TableSwitch || op == LookupSwitch:
		for entry := range int(b.Instrs[i].L) + 1 {
			to = append(to, b.Target(i+1+entry))
		}
	case op <= AddLoop:
		return append(to, b.Target(i))
	}
	return to
}

// Caught adds the registers that are needed if the instruction at i throws, and reports
// whether any handler covers it.
func (f *Flow) Caught(live Set, i int) (covered bool) {
	b := f.body
	at, stacked := int(b.Sites[i].Position), live.Has(b.Stack)
	for _, h := range b.Handlers {
		if h.Start <= at && at < h.End {
			live.Include(f.Live(b.Index(h.Entry)))
			covered = true
		}
	}
	if !stacked {
		live.Remove(b.Stack) // a handler finds the exception there
	}
	for r := b.Locals; r < b.Stack; r++ {
		live.Add(r)
	}
	return covered
}

// sweep goes backwards over the body once, and reports whether it should again.
func (f *Flow) sweep() (changed bool) {
	b, live := f.body, make(Set, f.words)
	var next []int
	for i := len(b.Instrs) - 1; i >= 0; i-- {
		in := b.Read(i)
		clear(live)
		next = b.Successors(next[:0], i)
		for _, to := range next {
			live.Include(f.Live(to))
			if in.Op.Ends() {
				f.Starts.Add(to)
			}
		}
		f.undo(live, i, &in)
		if in.Op > Const {
			f.Caught(live, i)
		}
		for r := b.Locals; r < b.Stack; r++ {
			live.Add(r)
		}
		live.Include(f.Live(i)) // the instruction may have been resolved since the last sweep
		if !slices.Equal(live, f.Live(i)) {
			copy(f.Live(i), live)
			changed = true
		}
	}
	return changed
}

// Sources returns the registers that a move copies to A and those after it.
func (in *Instr) Sources() ([4]Reg, int) {
	return [4]Reg{in.B, in.C, Reg(in.K), Reg(in.L)}, int(in.Op-Move) + 1
}

func (f *Flow) write(live Set, r Reg) {
	live.Remove(int(r))
	if int(r) < f.body.Locals || int(r) >= f.body.Stack {
		f.Written.Add(int(r))
	}
}

// undo turns what is live after an instruction into what is live before it.
func (f *Flow) undo(live Set, i int, in *Instr) {
	read := func(regs ...Reg) {
		for _, r := range regs {
			live.Add(int(r))
		}
	}
	switch op, origin := in.Op, f.body.origin(i); {
	case Move <= op && op <= Move4:
		sources, n := in.Sources()
		for k := n - 1; k >= 0; k-- {
			needed := live.Has(int(in.A) + k)
			if f.write(live, in.A+Reg(k)); needed { // code.live
				read(sources[k])
			}
		}
	case op == Nop, op == Goto, op == Loop, op == Poll, op == ReturnK, op == ReturnVoid:
	case op == Const, op == Mirror, op == LoadRoot, op == Ldc, op == New, op == Allocate,
		GetStaticByte <= op && op <= GetStaticRef, op == GetStatic, op == ReadField && origin == bc.Getstatic:
		f.write(live, in.A)
	case PutStatic8 <= op && op <= PutStaticRef, op == PutStatic, op == WriteField && origin == bc.Putstatic:
		read(in.A)
	case Put8 <= op && op <= PutRef, op == PutField, op == WriteField:
		read(in.A, in.B)
	case Store8 <= op && op <= StoreRef:
		read(in.A, in.B, in.C)
	case IfEq <= op && op <= IfLe:
		read(in.B, in.C)
	case op.Ends() && op != AddLoop, op == Cast, op == CheckCast, op == Constructed, op == MonitorEnter, op == MonitorExit:
		read(in.B)
	case CallStatic <= op && op <= CallInterface, op == CallLinked, op >= InvokeStatic:
		f.undoCall(live, i, in)
	case op == NewMultiArray:
		f.write(live, in.A)
		for k := range in.C {
			read(in.B + k)
		}
	default:
		f.write(live, in.A)
		read(in.B)
		if in.isBinary() {
			read(in.C)
		}
	}
}

// isBinary is for an instruction that computes A from B.
func (in *Instr) isBinary() bool {
	switch op := in.Op; op {
	case AddK, MulK, AndK, ShlK, ShrK, UshrK, LongAddK, LongShlK, LongUshrK, ToByte, ToShort, ToInt, ToDouble:
		return false
	case Math:
		return forms[in.K].right != 0
	default:
		return op <= FloatCompare || LoadByte <= op && op <= LoadRef
	}
}

func (f *Flow) undoCall(live Set, i int, in *Instr) {
	b := f.body
	descriptor, slot := b.descriptor(i), 0
	if b.Returns(i) {
		f.write(live, in.A)
	}
	if origin := b.origin(i); origin != bc.Invokestatic && origin != bc.Invokedynamic {
		live.Add(int(in.B))
		slot++
	}
	for param := range classfile.Params(descriptor) {
		live.Add(int(in.Argument(slot)))
		slot += classfile.Slots(param)
	}
}

func (b *Body) descriptor(i int) string {
	return b.class.Pool.Descriptor(classfile.Index(b.Sites[i].Index))
}

// Returns reports whether the call at i has a result.
func (b *Body) Returns(i int) bool { return classfile.Result(b.descriptor(i)) != "V" }

// Argument returns the register in which a call finds a slot of its arguments.
func (in *Instr) Argument(slot int) Reg {
	if slot == 0 {
		return in.B
	}
	return in.C + Reg(slot)
}

// origin returns the bytecode that an instruction came from.
func (b *Body) origin(i int) bc.Op { return bc.Op(b.bytes[b.Sites[i].PC]) }
