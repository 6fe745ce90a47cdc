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
		t.translate(m, p)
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

func (t *Thread) translate(m *Method, p *prepared) {
	file := m.Class.File
	p.code = file.Code(m.Member)
	p.types = sync.OnceValue(func() *verifier.Method {
		types, err := verifier.Analyze(file, m.Member)
		if err != nil {
			panic(fmt.Sprintf("vm: %v is ill typed, and was not refused: %v", m, err))
		}
		return types
	})
	var err error
	p.body, err = code.Translate(code.Source{
		Class: file, Flags: m.Flags, Code: p.code, Pinned: m.Class.own != nil,
		Depth: func(position int) (int, bool) {
			slots := p.types().Frame(position)
			return len(slots) - p.code.MaxLocals, slots != nil
		},
	})
	if err != nil {
		t.Throwf(linkageError, "cannot run %v: %v", m, err)
	}
}
