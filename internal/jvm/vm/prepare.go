package vm

import (
	"fmt"
	"sync"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/verifier"
)

// prepare makes a method ready to run. It reaches no safepoint unless it throws.
func (t *Thread) prepare(m *Method) *prepared {
	if p := m.prepared.Load(); p != nil {
		return p
	}
	return t.prepareFirst(m)
}

func (t *Thread) prepareFirst(m *Method) *prepared {
	p := newPrepared(m)
	registers := p.slots
	if m.Class.Loader == t.VM.Boot {
		if intrinsic := t.VM.Intrinsics[m.Class.Name+"."+m.Name+m.Descriptor]; intrinsic != nil {
			p.leaf = intrinsic(m.Class)
		}
	}
	switch p.native = t.VM.nativeFor(m); {
	case p.native != nil:
	case m.Flags.Has(classfile.Abstract):
		t.Throw(abstractMethod, m.String())
	case m.Flags.Has(classfile.Native):
		t.Throw("java/lang/UnsatisfiedLinkError", m.String())
	default:
		p.translation = *t.translate(m)
		registers = p.body.Registers
	}
	t.VM.quickening.Lock()
	defer t.VM.quickening.Unlock()
	if first := m.prepared.Load(); first != nil {
		return first
	}
	m.setHeat(t.VM.compiler.firstHeat(m))
	m.room = regs(registers*regSize + int(frameSize) + stackReserve) // which either store publishes
	if m.prepared.Store(p); p.body != nil && p.leaf == nil {
		m.entry.Store(&p.body.Instrs[0])
	}
	return p
}

func newPrepared(m *Method) *prepared {
	p := &prepared{result: kindOf(classfile.Result(m.Descriptor))}
	p.params, p.slots = paramsOf(m.Descriptor, !m.IsStatic())
	p.hidden = sync.OnceValue(func() bool { return m.Class.Hidden || m.Annotated("Ljdk/internal/vm/annotation/Hidden;") })
	return p
}

func paramsOf(descriptor string, receiver bool) (params []param, slots int) {
	if receiver {
		params, slots = append(params, param{isRef: true, kind: 'L'}), 1
	}
	for p := range classfile.Params(descriptor) {
		params = append(params, param{code.Reg(slots), classfile.IsReference(p), kindOf(p)})
		slots += classfile.Slots(p)
	}
	return params, slots
}

// nativeFor returns the Go code of a method of the JDK, or nil.
func (vm *VM) nativeFor(m *Method) Native {
	if !m.Class.trusted || !m.Flags.Has(classfile.Native) {
		return nil
	}
	name := m.Class.Name + "." + m.Name
	native := vm.Natives[name+m.Descriptor]
	if native != nil {
		return native
	}
	if native = vm.Natives[name]; native == nil && (m.Name == "registerNatives" || m.Name == "initIDs") {
		return Nothing
	}
	return native
}

// A translation is a method's bytecode as the interpreter runs it.
type translation struct {
	body *code.Body
	code *classfile.Code
	// types is needed only for a method that a collection finds on a stack.
	types func() *verifier.Method
}

func (t *Thread) translate(m *Method) (done *translation) {
	if done = m.Class.ahead.take(m.Slot); done != nil {
		return done
	}
	done, err := translate(m.Class.File, m.Member, m.Class.own != nil)
	if err != nil {
		t.Throwf(linkageError, "cannot run %v: %v", m, err)
	}
	return done
}

// translate's pinned is that of [code.Source].
func translate(file *classfile.Class, m *classfile.Member, pinned bool) (_ *translation, err error) {
	x := &translation{code: file.Code(m)}
	x.types = sync.OnceValue(func() *verifier.Method {
		types, err := verifier.Analyze(file, m)
		if err != nil {
			panic(fmt.Sprintf("vm: %s.%s%s is ill typed, and was not refused: %v", file.Name, m.Name, m.Descriptor, err))
		}
		return types
	})
	x.body, err = code.Translate(code.Source{
		Class: file, Flags: m.Flags, Code: x.code, Pinned: pinned,
		Depth: func(position int) (int, bool) {
			slots := x.types().Frame(position)
			return len(slots) - x.code.MaxLocals, slots != nil
		},
	})
	if err != nil {
		return nil, err
	}
	return x, nil
}
