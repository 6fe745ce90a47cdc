package jit

import "github.com/tenure-gc/tenure/internal/jvm/jit/amd64"

// stubs are the addresses of the code that all methods share. Unless it says otherwise, one
// changes only AX, CX and DX.
type stubs struct {
	enter, resume uintptr // for Go
	// These two are return addresses: at the end of a run of frames, and above saved registers.
	returned, restore uintptr

	// These stand in for a method, which is in AX. For selecting, it is in DX.
	interpret, selecting, overflow uintptr
	pollAtEntry                    uintptr // keeps AX

	fault uintptr // for the kernel
	stop  uintptr // saves the registers, and goes to Go
	poll  uintptr // does that if there is a reason to
	shade uintptr // takes a slot that is about to be overwritten in AX, and keeps that

	// These set the flags to Equal if they succeed.
	subtype      uintptr // is the class in AX a subtype of that in DX?
	referent     uintptr // turns the Reference in AX into its referent
	lock, unlock uintptr // the object in AX, for the frame whose key is in DX

	routines map[string]*uintptr
}

// Interpreter returns the address at which to call a method that has no code.
func (c *Cache) Interpreter() uintptr { return c.stubs.interpret }

// pollInterval is how many polls pass between two looks. A look is a mispredicted branch, and a
// pause waits for as long as that many turns of a loop take.
const pollInterval = 1000

// A stubWriter writes all the stubs as one piece of code.
type stubWriter struct {
	writer
	labels map[*uintptr]amd64.Label
	*stubs
	leave amd64.Label // goes to Go
}

func (w *stubWriter) label(stub *uintptr) amd64.Label {
	if w.labels[stub] == 0 {
		w.labels[stub] = w.Label()
	}
	return w.labels[stub]
}

func (w *stubWriter) begin(stub *uintptr) { w.Bind(w.label(stub)) }

func (c *Cache) addStubs() error {
	action, err := busAction(nil)
	if err != nil {
		return err
	}
	a := new(amd64.Assembler)
	a.Reset()
	c.stubs.routines = map[string]*uintptr{}
	w := &stubWriter{writer: writer{a, &c.machine}, labels: map[*uintptr]amd64.Label{}, stubs: &c.stubs, leave: a.Label()}
	for _, write := range []func(){w.crossings, w.calls, w.polls, w.barrier, w.subtypes, w.locking, w.unlocking, w.referents, w.addRoutines, w.addShortcuts} {
		write()
	}
	w.faults(c, action.handler)
	code := &Code{size: a.Layout()}
	if err := c.add(code, a); err != nil {
		return err
	}
	for stub, l := range w.labels {
		*stub = code.Entry + uintptr(a.Start(l))
	}
	action.handler = c.stubs.fault
	_, err = busAction(&action)
	return err
}

func (w writer) load(to amd64.Reg, from amd64.Operand)  { w.Op(amd64.Load, 8, to, from) }
func (w writer) store(to amd64.Operand, from amd64.Reg) { w.Op(amd64.Store, 8, from, to) }
func (w writer) exitFor(why Exit)                       { w.Imm(amd64.Store, 4, inContext(exitAt), int32(why)) }

func (w writer) branchIfZero(r amd64.Reg, to amd64.Label) {
	w.Op(amd64.Test, 8, r, amd64.R(r))
	w.Branch(amd64.Equal, to)
}

func (w writer) branchIf(x amd64.Reg, cond amd64.Cond, y amd64.Operand, to amd64.Label) {
	w.Op(amd64.Cmp, 8, x, y)
	w.Branch(cond, to)
}

func (w *stubWriter) crossings() {
	arrive := func() {
		w.store(inContext(goSPAt), amd64.SP)
		w.store(inContext(goBPAt), amd64.BP)
		w.load(amd64.SP, inContext(spAt))
		w.Op(amd64.Load, 4, countdownReg, inContext(countdownAt))
		w.Const(baseReg, int64(w.Heap.Base))
		w.load(amd64.AX, inContext(valueAt))
	}
	w.begin(&w.resume)
	arrive()
	w.Return()

	w.begin(&w.enter)
	arrive()
	for i, r := range argRegs {
		w.load(r, (firstArg + place(i)).operand())
	}
	w.Unary(amd64.CallIndirect, 4, inContext(targetAt))
	w.begin(&w.returned)
	w.exitFor(Returned)

	w.Bind(w.leave)
	w.store(inContext(valueAt), amd64.AX)
	w.store(inContext(spAt), amd64.SP)
	w.Op(amd64.Store, 4, countdownReg, inContext(countdownAt))
	w.load(amd64.SP, inContext(goSPAt))
	w.load(amd64.BP, inContext(goBPAt))
	w.Return()
}

func (w *stubWriter) calls() {
	pass := w.Label()
	w.begin(&w.selecting)
	w.Move(amd64.AX, amd64.DX)
	w.exitFor(Selecting)
	w.Jump(pass)

	w.begin(&w.overflow)
	w.exitFor(Overflowed)
	w.Jump(pass)

	due := w.Label()
	w.begin(&w.pollAtEntry)
	w.look(due)
	w.Bind(due)
	w.Pop(amd64.CX)
	w.exitFor(Polled)
	w.Jump(pass)

	w.begin(&w.interpret)
	w.exitFor(Called)
	w.Bind(pass)
	for i, r := range argRegs {
		w.store((firstArg + place(i)).operand(), r)
	}
	w.Jump(w.leave)
}

// look returns, unless the heap or Go wants the thread. Go says so as it does to its own functions,
// by giving the goroutine a stack guard that is negative. That is the third word of its record.
func (w *stubWriter) look(due amd64.Label) {
	const stackGuard = 16
	w.Const(countdownReg, pollInterval)
	w.load(amd64.CX, inContext(attentionAt))
	w.Imm(amd64.Cmp, 4, amd64.At(amd64.CX, 0), 0)
	w.Branch(amd64.NotEqual, due)
	w.load(amd64.CX, inContext(goroutineAt))
	w.Imm(amd64.Cmp, 8, amd64.At(amd64.CX, stackGuard), 0)
	w.Branch(amd64.Less, due)
	w.Return()
}

// saveAndLeave goes to Go, and then returns.
func (w *stubWriter) saveAndLeave(restore amd64.Label) {
	each := func(general, vector amd64.Opcode) {
		for s := generalRegs | vectorRegs; s != 0; s = s.rest() {
			op := general
			if s.first().IsVector() {
				op = vector
			}
			w.Op(op, 8, s.first(), amd64.At(amd64.SP, 8*int32(s.first())))
		}
	}
	w.Imm(amd64.Sub, 8, amd64.R(amd64.SP), int32(savedSize))
	each(amd64.Store, amd64.FromVector)
	w.CallLabel(w.leave)
	w.Bind(restore)
	each(amd64.Load, amd64.ToVector)
	w.Imm(amd64.Add, 8, amd64.R(amd64.SP), int32(savedSize))
	w.Return()
}

func (w *stubWriter) polls() {
	w.begin(&w.poll)
	w.look(w.label(&w.stop))
	w.begin(&w.stop)
	w.exitFor(Stopped)
	w.saveAndLeave(w.label(&w.restore))
}

func (w *stubWriter) barrier() {
	done := w.Label()
	w.begin(&w.shade)
	w.Move(amd64.CX, amd64.AX)
	w.Op(amd64.Sub, 8, amd64.CX, inContext(startAt))
	w.branchIf(amd64.CX, amd64.Below, inContext(spanAt), done)
	w.loadRef(amd64.DX, amd64.At(amd64.AX, 0))
	w.branchIfZero(amd64.DX, done)
	w.load(amd64.CX, inContext(shadedCountAt))
	w.store(amd64.Indexed(contextReg, amd64.CX, 3, int32(shadedAt)), amd64.DX)
	w.Imm(amd64.Add, 8, inContext(shadedCountAt), 1)
	w.Imm(amd64.Cmp, 4, amd64.R(amd64.CX), int32(len(Context{}.shaded)-1))
	w.Branch(amd64.Below, done)
	w.exitFor(overwrote)
	w.saveAndLeave(w.Label()) // AX comes back as Value
	w.Bind(done)
	w.Return()
}

// finish restores BX and SI, which the stub has pushed, and returns whether it succeeded.
func (w *stubWriter) finish(yes, no amd64.Label) {
	done := w.Label()
	w.Bind(no)
	w.Op(amd64.Test, 8, amd64.SP, amd64.R(amd64.SP))
	w.Jump(done)
	w.Bind(yes)
	w.Op(amd64.Cmp, 4, amd64.AX, amd64.R(amd64.AX))
	w.Bind(done)
	w.Pop(amd64.SI)
	w.Pop(amd64.BX)
	w.Return()
}

func (w *stubWriter) borrow(stub *uintptr) (yes, no amd64.Label) {
	w.begin(stub)
	w.Push(amd64.BX)
	w.Push(amd64.SI)
	return w.Label(), w.Label()
}

// search goes backwards through a slice of SI words at an address, for the one in a register.
func (w *stubWriter) search(slice, wanted amd64.Reg, missing amd64.Label) {
	next := w.Here()
	w.Unary(amd64.Decrement, 8, amd64.R(amd64.SI))
	w.Branch(amd64.Negative, missing)
	w.branchIf(wanted, amd64.NotEqual, amd64.Indexed(slice, amd64.SI, 3, 0), next)
}

func (w *stubWriter) subtypes() {
	yes, no := w.borrow(&w.subtype)
	array, supers, found := w.Label(), w.Label(), w.Label()
	w.lookInDisplay()
	w.Branch(amd64.Equal, yes)
	w.Imm(amd64.Cmp, 4, amd64.R(amd64.CX), w.Primaries)
	w.Branch(amd64.Below, no)
	w.Imm(amd64.Cmp, 8, amd64.At(amd64.DX, w.Element), 0)
	w.Branch(amd64.NotEqual, array)
	w.load(amd64.BX, amd64.At(amd64.AX, w.Interfaces))
	w.load(amd64.SI, amd64.At(amd64.AX, w.Interfaces+8))
	w.search(amd64.BX, amd64.DX, supers)
	w.Bind(found)
	w.store(amd64.Indexed(amd64.AX, amd64.CX, 3, w.Display), amd64.DX)
	w.Jump(yes)

	w.Bind(supers)
	w.Move(amd64.BX, amd64.AX)
	next := w.Here()
	w.branchIf(amd64.BX, amd64.Equal, amd64.R(amd64.DX), found)
	w.load(amd64.BX, amd64.At(amd64.BX, w.Super))
	w.branchIfZero(amd64.BX, no)
	w.Jump(next)

	w.Bind(array)
	w.Move(amd64.BX, amd64.AX)
	w.Move(amd64.SI, amd64.DX)
	w.load(amd64.AX, amd64.At(amd64.AX, w.Element))
	w.branchIfZero(amd64.AX, no)
	w.load(amd64.DX, amd64.At(amd64.DX, w.Element))
	w.CallLabel(w.label(&w.subtype))
	w.Branch(amd64.NotEqual, no)
	w.Move(amd64.AX, amd64.BX)
	w.Move(amd64.DX, amd64.SI)
	w.lookInDisplay()
	w.Jump(found)
	w.finish(yes, no)
}

// The parts of one of Go's slices, from the thread's context.
func sliceData(slice int32) amd64.Operand { return amd64.At(contextReg, slice) }
func sliceLen(slice int32) amd64.Operand  { return amd64.At(contextReg, slice+8) }
func sliceCap(slice int32) amd64.Operand  { return amd64.At(contextReg, slice+16) }

// locking does what the VM's own does, for a lock that is free or already the thread's.
func (w *stubWriter) locking() {
	yes, no := w.borrow(&w.lock)
	taken, record := w.Label(), w.Label()
	header, held := amd64.At(amd64.BX, -int32(w.Heap.HeaderSize)), int32(1)<<w.Heap.LockShift
	w.Move(amd64.BX, amd64.AX)
	w.Op(amd64.Add, 8, amd64.BX, inContext(bodyAt))
	w.load(amd64.SI, sliceLen(w.Locks))
	w.branchIf(amd64.SI, amd64.AboveEqual, sliceCap(w.Locks), no)
	w.branchIf(amd64.SI, amd64.AboveEqual, sliceCap(w.LockEntries), no)
	w.load(amd64.AX, header)
	w.Imm(amd64.Test, 1, amd64.R(amd64.AX), 3*held)
	w.Branch(amd64.NotEqual, taken)
	w.Op(amd64.Lea, 8, amd64.CX, amd64.At(amd64.AX, held))
	w.Op(amd64.CompareExchange, 8, amd64.CX, header)
	w.Branch(amd64.NotEqual, no)
	w.Const(amd64.CX, 0)

	w.Bind(record)
	w.load(amd64.AX, sliceData(w.Locks))
	w.store(amd64.Indexed(amd64.AX, amd64.SI, 3, 0), amd64.BX)
	w.Op(amd64.Lea, 8, amd64.AX, amd64.At(amd64.SI, 1))
	w.store(sliceLen(w.Locks), amd64.AX)
	w.store(sliceLen(w.LockEntries), amd64.AX)
	w.Shift(amd64.ShiftLeft, 8, amd64.SI, 4)
	w.Op(amd64.Add, 8, amd64.SI, sliceData(w.LockEntries))
	w.store(amd64.At(amd64.SI, 0), amd64.DX)
	w.store(amd64.At(amd64.SI, 8), amd64.CX)
	w.Jump(yes)

	w.Bind(taken)
	w.load(amd64.AX, sliceData(w.Locks))
	w.search(amd64.AX, amd64.BX, no)
	w.load(amd64.SI, sliceLen(w.Locks))
	w.Const(amd64.CX, 1)
	w.Jump(record)
	w.finish(yes, no)
}

// unlocking is for the latest lock, if no thread is waiting for it.
func (w *stubWriter) unlocking() {
	yes, no := w.borrow(&w.unlock)
	forget := w.Label()
	header, held := amd64.At(amd64.BX, -int32(w.Heap.HeaderSize)), int32(1)<<w.Heap.LockShift
	w.Move(amd64.BX, amd64.AX)
	w.Op(amd64.Add, 8, amd64.BX, inContext(bodyAt))
	w.load(amd64.SI, sliceLen(w.Locks))
	w.Unary(amd64.Decrement, 8, amd64.R(amd64.SI))
	w.Branch(amd64.Negative, no)
	w.load(amd64.AX, sliceData(w.Locks))
	w.branchIf(amd64.BX, amd64.NotEqual, amd64.Indexed(amd64.AX, amd64.SI, 3, 0), no)
	w.load(amd64.AX, sliceData(w.LockEntries))
	w.Op(amd64.Lea, 8, amd64.CX, amd64.Indexed(amd64.SI, amd64.SI, 0, 1))
	w.Imm(amd64.Cmp, 1, amd64.Indexed(amd64.AX, amd64.CX, 3, 0), 0)
	w.Branch(amd64.NotEqual, forget)
	w.load(amd64.AX, header)
	w.Imm(amd64.Test, 1, amd64.R(amd64.AX), 2*held)
	w.Branch(amd64.NotEqual, no)
	w.Op(amd64.Lea, 8, amd64.CX, amd64.At(amd64.AX, -held))
	w.Op(amd64.CompareExchange, 8, amd64.CX, header)
	w.Branch(amd64.NotEqual, no)
	w.Bind(forget)
	w.store(sliceLen(w.Locks), amd64.SI)
	w.store(sliceLen(w.LockEntries), amd64.SI)
	w.Jump(yes)
	w.finish(yes, no)
}
