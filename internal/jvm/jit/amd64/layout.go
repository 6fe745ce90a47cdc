package amd64

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// An Assembler collects pieces of code in any order, and then lays them out by rank. Jumps
// are encoded last, so it can drop those that are needless and shorten the rest.
type Assembler struct {
	code   []byte
	pieces []piece
	labels []int32 // the piece that each one names
	fixups []fixup
	order  []int32
	rank   int32
	open   bool // the last piece has no end yet
}

// A Label names the start of a piece. Zero is none.
type Label int32

// A piece is straight code, which may end with a branch, and then with a jump.
type piece struct {
	start, end, rank int32
	cond             Cond
	taken, next      Label
	sizes            [2]int32 // of the branch and of the jump
	offset           int32
}

// A Mark is a place in the code.
type Mark struct{ piece, at int32 }

// A fixup is the four bytes before a mark, which hold the distance to a label or an address.
type fixup struct {
	Mark
	label   Label
	address uintptr
}

// Cold is the rank of what [Assembler.Aside] emits.
const Cold = math.MaxInt32

// Reset forgets the code, keeps the memory, and starts the first piece.
func (a *Assembler) Reset() {
	*a = Assembler{code: a.code[:0], pieces: a.pieces[:0], labels: append(a.labels[:0], 0), fixups: a.fixups[:0], order: a.order[:0]}
	a.Bind(a.Label())
}

// Label returns a new label.
func (a *Assembler) Label() Label {
	a.labels = append(a.labels, -1)
	return Label(len(a.labels) - 1)
}

// Rank sets the rank of the pieces that are started from now on.
func (a *Assembler) Rank(rank int32) { a.rank = rank }

// Bind starts a piece. The one before goes on to it, unless that has ended.
func (a *Assembler) Bind(l Label) {
	if a.open {
		a.Jump(l)
	}
	a.labels[l], a.open = int32(len(a.pieces)), true
	a.pieces = append(a.pieces, piece{start: int32(len(a.code)), rank: a.rank})
}

// Here starts a piece with a new label.
func (a *Assembler) Here() Label {
	l := a.Label()
	a.Bind(l)
	return l
}

// Jump ends the piece with a jump.
func (a *Assembler) Jump(to Label) {
	p := &a.pieces[len(a.pieces)-1]
	p.end, p.next, a.open = int32(len(a.code)), to, false
}

// End ends a piece whose last instruction does not go on.
func (a *Assembler) End() { a.Jump(0) }

// Return ends the piece with a return.
func (a *Assembler) Return() {
	a.emit(0xC3)
	a.End()
}

// Choose ends the piece with a jump to one label if a condition holds, and else to the other.
func (a *Assembler) Choose(c Cond, yes, no Label) {
	p := &a.pieces[len(a.pieces)-1]
	p.cond, p.taken = c, yes
	a.Jump(no)
}

// Branch jumps if a condition holds.
func (a *Assembler) Branch(c Cond, to Label) {
	next := a.Label()
	a.Choose(c, to, next)
	a.Bind(next)
}

// Aside emits code out of the way, at a label. Both that and the present piece go on to
// what is emitted next, unless they have ended.
func (a *Assembler) Aside(l Label, emit func()) {
	rank, next := a.rank, a.Label()
	if a.open {
		a.Jump(next)
	}
	a.rank = Cold
	a.Bind(l)
	emit()
	a.rank = rank
	a.Bind(next)
}

// Mark returns the place after the last instruction.
func (a *Assembler) Mark() Mark { return Mark{int32(len(a.pieces) - 1), int32(len(a.code))} }

func (a *Assembler) relative(l Label, address uintptr) {
	a.emit32(0)
	a.fixups = append(a.fixups, fixup{a.Mark(), l, address})
}

// Call calls an address within 2 GB.
func (a *Assembler) Call(address uintptr) {
	a.emit(0xE8)
	a.relative(0, address)
}

// CallLabel calls a piece.
func (a *Assembler) CallLabel(l Label) {
	a.emit(0xE8)
	a.relative(l, 0)
}

// JumpFar ends the piece with a jump to an address within 2 GB.
func (a *Assembler) JumpFar(address uintptr) {
	a.emit(0xE9)
	a.relative(0, address)
	a.End()
}

// JumpTable ends the piece with a jump to the label that AX is the index of. It uses DX.
func (a *Assembler) JumpTable(targets []Label) {
	table, rank := a.Label(), a.rank
	a.emit(0x48, 0x8D, 0x15) // lea rdx, [rip + table]
	a.relative(table, 0)
	a.Op(Lea, 8, DX, Indexed(DX, AX, 2, 4))
	a.Op(LoadInt32, 8, AX, At(DX, -4))
	a.Op(Add, 8, AX, R(DX))
	a.Unary(JumpIndirect, 4, R(AX))
	a.End()
	a.rank = Cold
	a.Bind(table)
	for _, l := range targets {
		a.relative(l, 0)
	}
	a.End()
	a.rank = rank
}

// A signpost is an instruction that does nothing, and holds the distance to a label.
const (
	SignpostSize = 8
	signpost     = 0x00841F0F // nop [rax + rax + distance]
)

// Signpost emits one.
func (a *Assembler) Signpost(to Label) {
	a.emit32(signpost)
	a.relative(to, 0)
}

// FollowSignpost changes the address in AX to where the signpost before it points, or jumps if there is
// none. It uses CX.
func (a *Assembler) FollowSignpost(none Label) {
	a.Imm(Cmp, 4, At(AX, -SignpostSize), signpost)
	a.Branch(NotEqual, none)
	a.Op(LoadInt32, 8, CX, At(AX, -4))
	a.Op(Add, 8, AX, R(CX))
}

// Patch changes the four bytes before a mark.
func (a *Assembler) Patch(m Mark, v int32) { binary.LittleEndian.PutUint32(a.code[m.at-4:], uint32(v)) }

func (p *piece) onlyJumps() bool { return p.start == p.end && p.taken == 0 && p.next != 0 }

// find returns the first piece from a label on that does something. Every loop has one.
func (a *Assembler) find(l Label) *piece {
	p := &a.pieces[a.labels[l]]
	for p.onlyJumps() {
		p = &a.pieces[a.labels[p.next]]
	}
	return p
}

// Layout gives each piece its offset, and returns the size of the code. The first piece
// comes first.
func (a *Assembler) Layout() int {
	for i := range a.pieces {
		if i == 0 || !a.pieces[i].onlyJumps() {
			a.order = append(a.order, int32(i))
		}
	}
	slices.SortFunc(a.order, func(i, j int32) int {
		return cmp.Or(cmp.Compare(a.pieces[i].rank, a.pieces[j].rank), cmp.Compare(i, j))
	})
	for n, i := range a.order {
		p := &a.pieces[i]
		follows := func(l Label) bool { return l != 0 && n+1 < len(a.order) && a.find(l) == &a.pieces[a.order[n+1]] }
		if follows(p.taken) {
			p.cond, p.taken, p.next = p.cond.Not(), p.next, p.taken
		}
		if p.taken != 0 {
			p.sizes[0] = 2
		}
		if p.next != 0 && !follows(p.next) {
			p.sizes[1] = 2
		}
	}
	for {
		var size int32
		for _, i := range a.order {
			p := &a.pieces[i]
			p.offset = size
			size += p.end - p.start + p.sizes[0] + p.sizes[1]
		}
		if !a.lengthen() {
			return int(size)
		}
	}
}

// lengthen gives the long form to the jumps that do not reach, and reports whether there were any.
func (a *Assembler) lengthen() (grew bool) {
	for _, i := range a.order {
		p := &a.pieces[i]
		end := p.offset + p.end - p.start
		for k, to := range [2]Label{p.taken, p.next} {
			end += p.sizes[k]
			if p.sizes[k] == 2 && !isByte(a.find(to).offset-end) {
				p.sizes[k], grew = 6-int32(k), true
			}
		}
	}
	return grew
}

// Offset returns where a mark lies, after [Assembler.Layout].
func (a *Assembler) Offset(m Mark) int32 {
	return a.pieces[m.piece].offset + m.at - a.pieces[m.piece].start
}

// Start returns where a label lies, after [Assembler.Layout].
func (a *Assembler) Start(l Label) int32 { return a.find(l).offset }

// Append appends the code as it must be to run at an address, after [Assembler.Layout].
func (a *Assembler) Append(out []byte, address uintptr) []byte {
	for _, f := range a.fixups {
		to := int32(f.address - address)
		if f.label != 0 {
			to = a.Start(f.label)
		}
		a.Patch(f.Mark, to-a.Offset(f.Mark))
	}
	for _, i := range a.order {
		p := &a.pieces[i]
		out = append(out, a.code[p.start:p.end]...)
		end := p.offset + p.end - p.start + p.sizes[0]
		switch p.sizes[0] {
		case 2:
			out = append(out, 0x70|byte(p.cond), byte(a.Start(p.taken)-end))
		case 6:
			out = binary.LittleEndian.AppendUint32(append(out, 0x0F, 0x80|byte(p.cond)), uint32(a.Start(p.taken)-end))
		}
		switch end += p.sizes[1]; p.sizes[1] {
		case 2:
			out = append(out, 0xEB, byte(a.Start(p.next)-end))
		case 5:
			out = binary.LittleEndian.AppendUint32(append(out, 0xE9), uint32(a.Start(p.next)-end))
		}
	}
	return out
}
