// Package jit compiles Java methods to machine code for linux/amd64.
//
// Its input is the interpreter's own code (package code), in which everything that has
// ever run is resolved and counted. The rest is not compiled. Nor are handlers, or anything
// that throws. In their place is a trap: an exit to Go, with a record of how to turn the
// compiled frame into the interpreter's frames, which then do the unusual thing. A guard is
// a test that traps if it fails. So nothing here resolves a name or makes an exception.
//
// Each pass has a file:
//
//	build, translate, fold   make a graph in SSA form (ir), and fold constants meanwhile
//	call, intrinsic          choose the targets of calls, and inline them
//	order                    finds dominators and loops
//	phi, number, memory      remove repeated values, guards and loads
//	hoist                    moves what does not change out of loops
//	dead, kind               remove what is unused, and choose how the rest is held
//	live, allocate, shuffle  give values registers, while
//	emit, arithmetic, access, question, site   write the instructions and the reference maps
//
// The code runs on the Java thread's own stack (context), calls shared pieces of code (stub,
// routine, copy, bulk), and lies in a [Cache]. A [Frame] is what Go can read of it.
//
// In compiled code a reference is the distance of the object's header from the heap's base,
// so null is zero and decoding a slot is at most a shift.
package jit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A Request says what to compile.
type Request struct {
	Method Method
	// Loop is zero for code that is called. Otherwise it is one more than the instruction at which
	// the code takes over a frame of the interpreter's, and Kinds has the first letter of a
	// descriptor for each local.
	Loop  int
	Kinds []byte
	// Wary compiles the branches that have never been taken, too.
	Wary bool
	// Stress adds guards that fail at random.
	Stress bool
}

// A Compiler is for one goroutine at a time. It keeps its memory from one method to the next.
type Compiler struct {
	cache   *Cache
	runtime Runtime
	memory  arenas
	asm     amd64.Assembler
	sites   []site
	records []record
}

// NewCompiler returns a compiler that puts its code in a cache.
func NewCompiler(cache *Cache, runtime Runtime) *Compiler {
	return &Compiler{cache: cache, runtime: runtime}
}

// ErrTooLarge is for a method that is left to the interpreter.
var ErrTooLarge = errors.New("too large")

// Limits on a method. The interpreter runs those beyond them.
const (
	mostInstrs    = 8000
	mostRegisters = 512
	mostValues    = 30000
)

func fits(m Method) bool {
	body := m.Body()
	return len(body.Instrs) <= mostInstrs && body.Registers <= mostRegisters && len(paramKinds(nil, m)) <= MaxArgs
}

// hasOperands reports whether anything is on the operand stack, which javac never leaves there in a loop.
func hasOperands(body *code.Body, at int) bool {
	return slices.ContainsFunc(slices.Collect(body.Flow().Live(at).All()), func(reg int) bool { return reg >= body.Stack })
}

// Compile returns code that is in the cache, and that nothing calls yet. Its errors are
// [ErrTooLarge] and [ErrFull].
func (c *Compiler) Compile(r Request) (*Code, error) {
	if !fits(r.Method) || r.Loop != 0 && hasOperands(r.Method.Body(), r.Loop-1) {
		return nil, ErrTooLarge
	}
	defer c.memory.reset()
	g := build(c, r)
	if g.count > mostValues {
		return nil, ErrTooLarge
	}
	g.order()
	g.removePhis()
	g.number()
	g.hoist()
	g.removeDead()
	g.chooseKinds()
	g.findLive()
	c.asm.Reset()
	g.code.sites, g.code.records = c.sites[:0], c.records[:0]
	emit(g, &c.asm, c.cache)
	c.sites, c.records = g.code.sites, g.code.records
	g.code.sites, g.code.records = slices.Clone(c.sites), slices.Clone(c.records)
	return g.code, c.cache.add(g.code, &c.asm)
}

func unreachable(what any) string { return fmt.Sprintf("jit: cannot compile %v", what) }
