package jit

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A Code is a compiled method.
type Code struct {
	invalid atomic.Uint64

	Method Method
	Loop   int // see [Request]
	Entry  uintptr
	// Room is the stack that its frame needs, together with those that it may turn into.
	Room   uintptr
	Scopes []Scope
	// Assumes lists the methods that it takes not to be overridden. Before an object can exist
	// that overrides one, the VM must call [Code.Invalidate], and stop calling the code.
	Assumes []Method
	// Mortals are the classes that it uses and that can be unloaded. It does not keep them loaded,
	// and stays right without them, since only a live instance leads to what it knows of one.
	Mortals []Class
	// Traps is for the VM to count in.
	Traps atomic.Int32

	size      int
	frameSize uintptr
	sites     []site // by offset
	records   []record
	constants []int64
	objects   []*tenure.Ref
}

// Key returns [Frame.Key] for the outermost scope of code for a loop, given where its return address is.
func (c *Code) Key(sp uintptr) uintptr { return sp - c.frameSize + uintptr(c.Scopes[0].key()) }

// Size returns the bytes of machine code.
func (c *Code) Size() int { return c.size }

// Invalidate makes the calls that are under way trap before they rely on [Code.Assumes] for an
// object that they have yet to see. It pairs with the load of the guard.
func (c *Code) Invalidate() { c.invalid.Store(1) }

// A Scope is the method that was compiled, or a call that was inlined into it.
type Scope struct {
	Method Method
	// Caller is the index of the scope that calls this one, or -1, and At its instruction.
	Caller, At  int
	depth, room int
}

func (s *Scope) key() int { return MostDepth - 1 - s.depth }

// interpretedFrame is at least what a frame of the interpreter's takes besides its registers.
const interpretedFrame = 48

// A Frame is a call of compiled code that has stopped.
type Frame struct {
	Code  *Code
	site  *site
	cache *Cache
	sp    uintptr // of the first slot
	saved uintptr // the registers, if it has stopped at anything but a call
}

func word(address uintptr) *uintptr { return (*uintptr)(unsafe.Add(nil, address)) }

const savedSize = 8 * uintptr(amd64.NumRegs)

// FrameAt returns the frame that a stack pointer returns to. It reports false at the end of a run of
// frames, where [Context.Enter] started it. The thread must be the caller's, or be stopped.
func (c *Cache) FrameAt(sp uintptr) (f Frame, ok bool) {
	if *word(sp) == c.stubs.restore {
		f.saved, sp = sp+8, sp+8+savedSize
	}
	pc := *word(sp)
	if c.EndsRun(sp) {
		return f, false
	}
	f.Code, f.cache, f.sp = c.codeAt(pc-1), c, sp+8
	i, _ := slices.BinarySearchFunc(f.Code.sites, int32(pc-f.Code.Entry), func(s site, offset int32) int { return int(s.offset - offset) })
	f.site = &f.Code.sites[i]
	return f, true
}

// EndsRun reports whether FrameAt would report false.
func (c *Cache) EndsRun(sp uintptr) bool { return *word(sp) == c.stubs.returned }

// Depth returns the number of calls that the frame stands for.
func (f *Frame) Depth() int { return f.Code.Scopes[f.site.scope].depth + 1 }

// Caller returns the stack pointer without the frame.
func (f *Frame) Caller() uintptr { return f.sp + f.Code.frameSize }

// Reason returns why the code has stopped.
func (f *Frame) Reason() Reason { return f.site.why }

// Catches reports whether any of its scopes has a handler here, or may have a lock to release.
func (f *Frame) Catches() bool { return f.site.catches }

// Innermost returns the index of the scope that is running, and of its instruction.
func (f *Frame) Innermost() (scope, at int) { return int(f.site.scope), int(f.site.at) }

// Key returns the address that stands for a scope in the record of a lock. Like those of the
// interpreter's frames, the keys of callees are less than those of their callers.
func (f *Frame) Key(scope int) uintptr {
	return f.sp + min(uintptr(f.Code.Scopes[scope].key()), f.Code.frameSize)
}

func (f *Frame) at(p place) *uintptr {
	if p.isReg() {
		return word(f.saved + 8*uintptr(p))
	}
	return word(f.sp + 8*uintptr(p-firstSlot))
}

// EachRef passes visit the references in the frame, which it may change.
func (f *Frame) EachRef(visit func(*tenure.Ref)) {
	for _, r := range f.Code.records[f.site.first:][:f.site.refs] {
		if held := f.at(r.place); *held != 0 {
			*held += f.cache.body
			visit((*tenure.Ref)(unsafe.Pointer(held)))
			*held -= f.cache.body
		}
	}
}

// EachVariable passes set the registers that the interpreter needs, with the depth of their scopes.
// The rest must be zero. It is for a trap, and for an exception that the frame catches.
func (f *Frame) EachVariable(set func(depth int, reg code.Reg, bits int64)) {
	for _, r := range f.Code.records[f.site.first+int32(f.site.refs):][:f.site.variables] {
		bits := int64(r.place)
		switch r.form {
		case smallConstant:
		case largeConstant:
			bits = f.Code.constants[r.place]
		case knownObject:
			bits = int64(uintptr(unsafe.Pointer(*f.Code.objects[r.place])))
		default:
			bits = f.cache.toGo(*f.at(r.place), kind(r.form))
		}
		set(int(r.depth), r.reg, bits)
	}
}

func (c *Cache) toGo(bits uintptr, k kind) int64 {
	switch {
	case k.isNarrow():
		return int64(int32(bits))
	case k == ref && bits != 0:
		return int64(bits + c.body)
	}
	return int64(bits)
}

// ToGo turns an argument or a result of compiled code into a register of the interpreter's, given
// the first letter of its descriptor.
func (c *Cache) ToGo(bits uintptr, descriptor byte) int64 { return c.toGo(bits, kindOf(descriptor)) }

// FromGo is the inverse of ToGo.
func (c *Cache) FromGo(bits int64, isRef bool) uintptr {
	if isRef && bits != 0 {
		return uintptr(bits) - c.body
	}
	return uintptr(bits)
}
