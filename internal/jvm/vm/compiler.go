package vm

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/jit"
	"github.com/tenure-gc/tenure/internal/jvm/verifier"
)

// Compilation says when methods are compiled. Its zero value is never.
type Compilation struct {
	// Threshold is how many calls of a method are interpreted.
	Threshold int32
	// Wait makes a thread wait for the code that it asks for.
	Wait      bool
	CacheSize tenure.Bytes
	// Print writes a line for each compilation, and Stress makes compiled code trap at random.
	Print, Stress bool
}

// DefaultCompilation is what a command line starts from.
var DefaultCompilation = Compilation{Threshold: 600, CacheSize: 240 << 20}

// A compiler decides what to compile, and has a goroutine that does it. That starts with the first
// request, so that a short program pays nothing.
type compiler struct {
	Compilation
	vm      *VM
	created time.Time
	cache   *jit.Cache // set before any code is published
	// interpreter is the address at which compiled code calls the methods that have none.
	interpreter atomic.Uintptr
	spent       atomic.Int64 // nanoseconds
	unloaded    atomic.Bool  // some classes, since the goroutine last looked
	booted      atomic.Bool
	wake        chan struct{}

	mu         sync.Mutex //tenure:leaf
	started    bool
	queue      []task
	installed  map[*jit.Code]int // with its number
	dependents map[*Method][]*jit.Code
	retired    []*jit.Code // never entered again, but perhaps on a stack
	stuck      int         // how many of those were, at the last sweep
	lines      []byte      // for Print
	full       bool        // and nothing has been freed since

	// These are the goroutine's.
	count     int
	warned    bool
	constants map[*Class]map[constantKey]constant
}

// A task is a method, or one of its loops.
type task struct {
	method *Method
	loop   int           // see [jit.Request]
	done   chan struct{} // nil unless a thread waits
}

// A history is what has become of a method's compilations.
type history struct {
	code    atomic.Pointer[jit.Code]
	loops   atomic.Pointer[[]*jit.Code]
	turns   atomic.Int32 // of its loops, in samples, since code for one was last asked for
	doubted atomic.Bool  // see [jit.Method]
	// compiled counts the compilations of the method, and of its loops.
	compiled [2]atomic.Int32
	queued   [2]bool // guarded by compiler.mu
}

const (
	// never is the heat of a method whose calls are not counted.
	never = -1
	// turnsPerSample is how often a thread's loops go round for one to be looked at. A turn is a
	// tenth as hot as a call.
	turnsPerSample, turnsPerCall = 250, 10
	// A trap costs about a thousandth of a compilation, and each one adds to the profile that the next
	// is made from. So code is replaced only after this many, and twice as many each time.
	trapsTolerated = 100
	// waryAfter is the number of compilations after which a method's profile is not believed.
	waryAfter = 4
)

func (c *compiler) init(vm *VM) {
	c.Compilation, c.vm, c.created, c.wake = vm.Options.Compilation, vm, time.Now(), make(chan struct{}, 1)
	c.installed, c.dependents, c.constants = map[*jit.Code]int{}, map[*Method][]*jit.Code{}, map[*Class]map[constantKey]constant{}
}

// isOpen is false during boot, which is over before compiling would pay. A run whose threads wait for
// code is a test, and starts once the classes that the compiler knows are loaded.
func (c *compiler) isOpen() bool { return c.booted.Load() || c.Wait && c.vm.modular.Load() }

func (c *compiler) firstHeat(m *Method) int32 {
	if c.Threshold == 0 || m.isPrivileged() {
		return never
	}
	return c.Threshold
}

// warm counts some calls, and reports whether the method is still not hot. Threads race here, which
// can only delay a compilation or ask for it twice.
//
//go:norace
func (m *Method) warm(calls int32) bool {
	heat := m.heat
	if heat > 0 {
		m.heat = max(heat-calls, 0)
	}
	return heat != 0
}

//go:norace
func (m *Method) setHeat(heat int32) { m.heat = heat }

// skipsLeaf lets a few calls run the bytecode of a method with a [Leaf], to give the compiler a profile.
//
//go:norace
func (m *Method) skipsLeaf(p *prepared) bool {
	return m.heat >= 0 && p.body != nil && p.history.code.Load() == nil && (m.heat%16 == 0 || !m.warm(1))
}

// codeFor counts a call, and returns the code to run for it, or nil.
func (t *Thread) codeFor(m *Method, p *prepared, args regs) *jit.Code {
	if code := p.history.code.Load(); code != nil || m.warm(1) {
		return code
	}
	if !t.VM.compiler.isOpen() {
		m.setHeat(t.VM.compiler.Threshold)
		return nil
	}
	m.setHeat(never)
	if done := t.VM.compiler.request(m, 0); done != nil {
		t.asFrame(m, args, func() { t.M.Blocking(func() { <-done }) })
	}
	return p.history.code.Load()
}

// codeForLoop counts a sample of turns, and returns the code that takes over at an instruction, or nil.
func (t *Thread) codeForLoop(m *Method, loop int) *jit.Code {
	c, h := &t.VM.compiler, &m.prepared.Load().history
	if t.turns = min(turnsPerSample, c.Threshold*turnsPerCall); c.Threshold == 0 || !c.isOpen() {
		t.turns = turnsPerSample
		return nil
	}
	m.warm(turnsPerSample / turnsPerCall)
	if code := h.loopAt(loop); code != nil {
		return code
	}
	if int64(h.turns.Add(1)) < int64(1+c.Threshold*turnsPerCall/turnsPerSample)<<min(h.compiled[1].Load()/2, 20) {
		return nil
	}
	h.turns.Store(0)
	if done := c.request(m, loop+1); done != nil {
		t.M.Blocking(func() { <-done })
	}
	return h.loopAt(loop)
}

func (h *history) loopAt(loop int) *jit.Code {
	for _, code := range h.allLoops() {
		if code.Loop == loop+1 {
			return code
		}
	}
	return nil
}

func (h *history) allLoops() []*jit.Code {
	if all := h.loops.Load(); all != nil {
		return *all
	}
	return nil
}

// request returns what to wait for, or nil.
func (c *compiler) request(m *Method, loop int) (done chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	queued := &m.prepared.Load().history.queued[min(loop, 1)]
	if *queued {
		return nil
	}
	if c.Wait {
		done = make(chan struct{})
	}
	if *queued, c.queue = true, append(c.queue, task{m, loop, done}); !c.started {
		c.started = true
		go c.serve()
	}
	signal(c.wake)
	return done
}

// trapped follows a deoptimization in a scope of a method. It is not a safepoint.
func (c *compiler) trapped(code *jit.Code, in *Method, why jit.Reason) {
	if why == jit.Thrown {
		return
	}
	if why == jit.Hoisted {
		in.prepared.Load().history.doubted.Store(true)
	}
	m := methodOf(code.Method)
	compiled := m.prepared.Load().history.compiled[min(code.Loop, 1)].Load()
	if code.Traps.Add(1) != min(trapsTolerated, c.Threshold+1)<<min(compiled-1, 20) {
		return
	}
	if code.Loop == 0 && !c.Wait {
		c.request(m, 0)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retire(code)
}

func (c *compiler) serve() {
	compiler, err := c.start()
	if err != nil && c.Print {
		fmt.Println("Nothing is compiled:", err)
	}
	for range c.wake {
		for next, ok := c.next(); ok; next, ok = c.next() {
			if compiler != nil {
				warn(c.compile(compiler, next))
			}
			if c.flush(); next.done != nil {
				close(next.done)
			}
		}
		c.forgetUnloaded()
		c.flush()
	}
}

func warn(text string) {
	if text != "" {
		fmt.Fprint(os.Stderr, text)
	}
}

func (c *compiler) next() (next task, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		return next, false
	}
	next, c.queue[0] = c.queue[0], task{}
	c.queue = c.queue[1:]
	return next, true
}

// compile returns what to tell the user, which must not be written under the lock.
func (c *compiler) compile(compiler *jit.Compiler, t task) (warning string) {
	start, p := time.Now(), t.method.prepared.Load()
	h, which := &p.history, min(t.loop, 1)
	r := jit.Request{Method: viewOf(t.method), Loop: t.loop, Wary: h.compiled[which].Add(1) > waryAfter+4*int32(which), Stress: c.Stress}
	var code *jit.Code
	err := jit.ErrFull
	if t.loop != 0 {
		r.Kinds = p.localKinds(t.loop - 1)
	}
	if c.hasRoom() {
		code, err = compiler.Compile(r)
	}
	c.spent.Add(int64(time.Since(start)))
	c.mu.Lock()
	defer c.mu.Unlock()
	switch h.queued[which] = errors.Is(err, jit.ErrTooLarge); {
	case err == nil:
		c.install(code)
	case errors.Is(err, jit.ErrFull):
		if c.full = true; !c.warned {
			c.warned = true
			warning = "Tenure VM warning: CodeCache is full. Compiler has been disabled.\n" +
				"Tenure VM warning: Try increasing the code cache size using -XX:ReservedCodeCacheSize=\n"
		}
		const patience = 100_000 // calls, before it asks again
		if t.loop == 0 && h.code.Load() == nil {
			t.method.setHeat(patience)
		}
	}
	return warning
}

// hasRoom frees what it can if the cache is full, without waiting for a collection to.
func (c *compiler) hasRoom() bool {
	c.mu.Lock()
	full, hope := c.full, len(c.retired) > c.stuck
	c.mu.Unlock()
	if full && hope {
		c.observe(func(t *Thread) { t.inPause(c.sweep) })
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.full
}

// observe does nothing once the heap is closed, when nothing that is compiled can run.
func (c *compiler) observe(f func(*Thread)) { _ = c.vm.Observe(f) }

func (p *prepared) localKinds(loop int) []byte {
	kinds := make([]byte, p.body.Locals)
	for i, kind := range p.types().Frame(int(p.body.Sites[loop].Position))[:len(kinds)] {
		kinds[i] = [...]byte{verifier.Int: 'I', verifier.Float: 'F', verifier.Long: 'J', verifier.Double: 'D', verifier.Reference: 'L'}[kind]
	}
	return kinds
}

// install needs mu.
func (c *compiler) install(code *jit.Code) {
	m := methodOf(code.Method)
	h := &m.prepared.Load().history
	if slices.ContainsFunc(code.Assumes, jit.Method.IsOverridden) {
		c.cache.Free(code)
		if old := h.code.Load(); old != nil {
			old.Traps.Store(0)
		} else if code.Loop == 0 {
			m.setHeat(1)
		}
		return
	}
	for _, assumed := range code.Assumes {
		c.dependents[methodOf(assumed)] = append(c.dependents[methodOf(assumed)], code)
	}
	c.count++
	c.installed[code] = c.count
	c.print(code, "")
	if code.Loop != 0 {
		h.loops.Store(new(append(slices.Clone(h.allLoops()), code)))
		return
	}
	old := h.code.Swap(code)
	m.address.Store(code.Entry)
	// Entering compiled code costs the interpreter as much as a few instructions do.
	const few = 6
	if m.setHeat(0); len(m.prepared.Load().body.Instrs) <= few && !c.Wait {
		m.setHeat(never)
	}
	c.retire(old)
}

// retire makes sure that code is not entered again. It needs mu.
func (c *compiler) retire(code *jit.Code) {
	if c.installed[code] == 0 {
		return
	}
	c.print(code, "   made not entrant")
	delete(c.installed, code)
	c.retired = append(c.retired, code)
	isIt := func(other *jit.Code) bool { return other == code }
	for _, assumed := range code.Assumes {
		m := methodOf(assumed)
		if c.dependents[m] = slices.DeleteFunc(c.dependents[m], isIt); len(c.dependents[m]) == 0 {
			delete(c.dependents, m)
		}
	}
	m := methodOf(code.Method)
	if h := &m.prepared.Load().history; code.Loop != 0 {
		h.loops.Store(new(slices.DeleteFunc(slices.Clone(h.allLoops()), isIt)))
	} else if h.code.CompareAndSwap(code, nil) {
		m.address.Store(c.interpreter.Load())
		m.setHeat(c.Threshold / 8)
	}
}

// override must come before the class that overrides m has an instance.
func (c *compiler) override(m *Method) {
	if m.overridden.Load() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, code := range slices.Clone(c.dependents[m]) {
		code.Invalidate()
		c.retire(code)
	}
	for _, code := range c.retired { // which may still be running
		if slices.Contains(code.Assumes, viewOf(m)) {
			code.Invalidate()
		}
	}
	m.overridden.Store(true)
}

// print writes a line of -XX:+PrintCompilation. It needs mu.
func (c *compiler) print(code *jit.Code, suffix string) {
	if !c.Print {
		return
	}
	m, kind, place := methodOf(code.Method), " ", ""
	p := m.prepared.Load()
	if code.Loop != 0 {
		kind, place = "%", fmt.Sprintf(" @ %d", p.body.Sites[code.Loop-1].PC)
	}
	c.lines = fmt.Appendf(c.lines, "%7d %4d %s           %v::%s%s (%d bytes)%s\n",
		time.Since(c.created).Milliseconds(), c.installed[code], kind, m.Class, m.Name, place, len(p.code.Bytes), suffix)
	signal(c.wake)
}

// flush writes without the lock, which a pause needs.
func (c *compiler) flush() {
	c.mu.Lock()
	lines := c.lines
	c.lines = nil
	c.mu.Unlock()
	if len(lines) > 0 {
		fmt.Printf("%s", lines)
	}
}
