package jit

import (
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A kind says how a value is held. Like a register of the interpreter's, a value that is not
// a reference means 64 bits, whatever Java's type for it is. Any instruction takes any kind.
type kind uint8

// A phi has the greatest kind of its arguments.
const (
	narrow kind = iota // the bits are a sign-extended int, of which only the low half is held
	float              // the same, but best held in a vector register
	long
	double // the same as long, but best held in a vector register
	ref
	void
)

func (k kind) isNarrow() bool { return k <= float }
func (k kind) isVector() bool { return k == float || k == double }

func (k kind) size() amd64.Size {
	if k.isNarrow() {
		return 4
	}
	return 8
}

func kindOf(descriptor byte) kind {
	switch descriptor {
	case 'L', '[':
		return ref
	case 'J':
		return long
	case 'D':
		return double
	case 'F':
		return float
	case 'V':
		return void
	}
	return narrow
}

func resultKind(m Method) kind { return kindOf(classfile.Result(m.Declaration().Descriptor)[0]) }

// paramKinds appends the kinds of a method's parameters, the receiver included.
func paramKinds(kinds []kind, m Method) []kind {
	if !m.Declaration().Flags.Has(classfile.Static) {
		kinds = append(kinds, ref)
	}
	for p := range classfile.Params(m.Declaration().Descriptor) {
		kinds = append(kinds, kindOf(p[0]))
	}
	return kinds
}

type op uint8

const (
	// These two are in no block, and are made again wherever they are used.
	opConst  op = iota // k
	opObject           // object

	opParam  // number k, or register k of the frame that the code takes over
	opPhi    // an argument for each predecessor
	opPin    // a copy of a mirror in the frame, which keeps a class loaded
	opThread // the java.lang.Thread
	opLoad   // from args[0] + k, plus args[1]<<scale if there is that

	// These depend on their arguments alone.
	opAdd
	opSub
	opMul
	opAnd
	opOr
	opXor
	opShl
	opShr
	opUshr
	opMin
	opMax
	opExtend  // from the low bits, which cell describes
	opCount   // of bits, by the opcode k
	opCompare // -1, 0 or 1
	opFloat   // the opcode k, on one or two floats of the value's own kind
	opRound   // in the mode k
	opFloatRem
	opFloatCompare
	opConvert // from cell to the value's kind, one of which is a float
	opTest    // 1 or 0
	// So do these, but they are safe only behind the guards that come before them.
	opDiv
	opRem
	opLength
	opMirror // of the class of an object

	// These have effects.
	opGuard
	opStore // the last argument, to where opLoad would read
	opSwap  // the last argument, if the one before it is there
	opFence // a full one if k is 1, a pause if it is 2, and otherwise only for the compiler
	opKeep  // a use of a reference
	opPoll
	opNew // class, with a length if it is an array's
	opLock
	opUnlock
	opReferent
	opAssist // has Go do the instruction, on the arguments
	opCall   // method, by the dispatch k

	// One of these ends each block.
	opJump
	opIf
	opSwitch
	opReturn
	opTrap
)

func (o op) isPure() bool    { return opAdd <= o && o <= opMirror }
func (o op) hasEffect() bool { return o >= opGuard }

// A cell is the type of a field or an element: the first letter of its descriptor.
type cell = byte

// A test is the question that a guard, an opIf or an opTest asks. The first three compare
// two arguments by cond. For the others, cond is Equal for yes and NotEqual for no.
type test uint8

const (
	integers test = iota
	floats
	doubles
	instance // is args[0] an instance of class?
	castable // or null?
	exactly  // is class its very class?
	storable // may args[1] be stored in the array args[0]?
	plain    // is the byte at offset k in its class zero?
	assumed  // was args[0] made before anything in [Code.Assumes] was overridden?
	lucky    // usually
)

// The flags of a value.
const (
	nonNull  = 1 << iota
	exact    // class is the class of the object
	flexible // it is narrow if its arguments are
	volatile // of an access
	unsafely // the access may be to any field or element
	checked  // the first argument of this test is not null
	outside  // the access is to an address, and traps if that faults
	succeeds // the result of this swap is whether it happened, and not what it found
)

// A value is an instruction, and its result.
type value struct {
	op    op
	kind  kind
	test  test
	cond  amd64.Cond
	cell  cell
	scale uint8
	flags uint8
	why   Reason
	id    int32
	k     int64
	args  []*value

	class  Class
	method Method
	object *Object
	// state is where a trap goes on from, or what is needed if a safepoint throws.
	state *state
	block *block
	// same is a value to use instead. While the graph is built, this one may know more of it.
	same *value
	// chain links the values with one hash.
	chain *value
	// nonNullIn is the latest block to have a guard against null.
	nonNullIn *block

	placement
}

func (v *value) has(flag uint8) bool { return v.flags&flag != 0 }
func (v *value) isConst() bool       { return v.op == opConst }
func (v *value) isRemade() bool      { return v.op <= opObject }
func (v *value) is(k int64) bool     { return v.op == opConst && v.k == k }

// exactClass returns nil if the class is not known.
func (v *value) exactClass() Class {
	if v.has(exact) {
		return v.class
	}
	return nil
}

func (v *value) resolved() *value {
	for v.same != nil {
		v = v.same
	}
	return v
}

// A state is one frame of the interpreter's before an instruction, and those that called it.
type state struct {
	caller *state
	scope  int // in Code.Scopes
	at     int
	// catches says that one of the frames has a handler here, or a lock to release.
	catches bool
	regs    []code.Reg
	values  []*value
	visit   int32 // see graph.eachHeld
}

// A block is straight code. Its last value says which of succs comes next. A block with several
// successors is the only predecessor of each, so every edge has a place for its moves.
type block struct {
	phis, values []*value
	preds, succs []*block
	// frequency is how often it runs for each time that the method does.
	frequency float32
	dead      bool // nothing leads here
	repeats   bool // it may get more predecessors after it has been built
	// keys are those of an opSwitch, in order. Each has an entry in cases, which is an index
	// in succs. The default comes last there.
	keys, cases []int32
	// entry is the state at the start of a loop, for the guards that are hoisted out of it.
	entry *state

	index     int // in graph.blocks, or -1
	dominator *block
	depth     int   // in the tree of dominators
	loop      *loop // the innermost
	known     []known

	liveness
}

func (b *block) last() *value { return b.values[len(b.values)-1] }

// A graph is a method with what has been inlined into it.
type graph struct {
	*arenas
	machine *Machine
	code    *Code
	entry   *block
	blocks  []*block // each before its successors, other than the heads of loops
	loops   []*loop  // inner ones first
	count   int32    // of values
	visit   int32
	consts  map[int64]*value
	held    []*value // by id, once findLive has numbered them
}

func (g *graph) newValue(o op, k kind, args ...*value) *value {
	v := &g.valueArena.take(1)[0]
	g.count++
	v.op, v.kind, v.id, v.args = o, k, g.count, g.list(args...)
	return v
}

func (g *graph) list(values ...*value) []*value {
	list := g.listArena.take(len(values))
	copy(list, values)
	return list
}

func (g *graph) constant(k int64) *value {
	v := g.consts[k]
	if v == nil {
		v = g.newValue(opConst, long)
		if v.k = k; k == int64(int32(k)) {
			v.kind = narrow
		}
		g.consts[k] = v
	}
	return v
}

// eachHeld passes f the values of a state, other than those in frames that it has been given
// since visit last changed. Many states share their callers.
func (g *graph) eachHeld(s *state, f func(**value)) {
	for ; s != nil && s.visit != g.visit; s = s.caller {
		s.visit = g.visit
		for i := range s.values {
			f(&s.values[i])
		}
	}
}

// An arena hands out zeroed memory, and takes it all back at once. Go's collector would
// otherwise take as long as the compiler.
type arena[T any] struct {
	chunks      [][]T
	chunk, used int
}

const arenaChunk = 1024

func (a *arena[T]) take(n int) []T {
	if n > arenaChunk {
		return make([]T, n)
	}
	if a.used+n > arenaChunk {
		a.chunk, a.used = a.chunk+1, 0
	}
	if a.chunk == len(a.chunks) {
		a.chunks = append(a.chunks, make([]T, arenaChunk))
	}
	a.used += n
	return a.chunks[a.chunk][a.used-n : a.used : a.used]
}

func (a *arena[T]) reset() {
	for i := range a.chunk {
		clear(a.chunks[i])
	}
	if a.chunk < len(a.chunks) {
		clear(a.chunks[a.chunk][:a.used])
	}
	a.chunk, a.used = 0, 0
}

type arenas struct {
	valueArena arena[value]
	blockArena arena[block]
	stateArena arena[state]
	listArena  arena[*value]
	edgeArena  arena[*block]
	regArena   arena[code.Reg]
	wordArena  arena[uint64]
	useArena   arena[int32]
	knownArena arena[known]
}

func (a *arenas) reset() {
	for _, one := range []interface{ reset() }{
		&a.valueArena, &a.blockArena, &a.stateArena, &a.listArena, &a.edgeArena, &a.regArena, &a.wordArena, &a.useArena, &a.knownArena,
	} {
		one.reset()
	}
}
