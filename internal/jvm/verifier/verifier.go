// Package verifier works out the types in a method's frame at each instruction.
//
// One abstract interpreter serves two ends. [Verify] proves that untrusted code
// never mistakes a number for a reference, or one class for another (JVMS 4.10).
// [Analyze] tells a collector which slots of a frame hold references.
package verifier

import (
	"fmt"

	"github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A Hierarchy resolves class names as one class loader does. Two are equal if
// they stand for the same loader.
type Hierarchy interface {
	// Load loads a class that is not an array, without linking it, and also
	// returns its defining loader. A class always gives the same pointer.
	Load(name string) (*classfile.Class, Hierarchy, error)
}

// Verify checks every method of a class whose defining loader is given. The
// error is a [*classfile.Error], or one that the loader returned.
//
// As the specification allows, any object passes for any interface, so
// invokeinterface must check its receiver when it runs.
func Verify(class *classfile.Class, loader Hierarchy) error {
	u := &universe{class: class, loader: loader, ids: map[string]vtype{}}
	for i := range class.Methods {
		member := &class.Methods[i]
		code := class.Code(member)
		if code == nil {
			continue
		}
		var err error
		if class.Major >= classfile.Java6 {
			err = u.run(member, code, bytecode.Decode, (*machine).check)
		}
		// Version 50 may fall back on inference.
		if class.Major < classfile.Java6 || class.Major == classfile.Java6 && err != nil {
			err = u.run(member, code, bytecode.Load, (*machine).infer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A Method is what [bytecode.Load] gives, with the kinds in each frame.
type Method struct {
	*bytecode.Body
	MaxLocals int
	frames    [][]Kind
}

// Frame returns the locals and then the operand stack as they are before the
// instruction at a position, or nil if that cannot be reached.
//
// Invariant verifier.tracked: a slot that is a Reference here has been one at
// every instruction since it was stored, on every path. A collector that
// updates just these slots therefore leaves none stale that will be read.
func (m *Method) Frame(position int) []Kind { return m.frames[position] }

// Analyze infers the frames of a method that has code, and is trusted or has
// been verified. It loads no class and may be called from any goroutine.
func Analyze(class *classfile.Class, member *classfile.Member) (*Method, error) {
	code := class.Code(member)
	result := &Method{MaxLocals: code.MaxLocals}
	u := &universe{class: class}
	err := u.run(member, code, bytecode.Load, func(m *machine) {
		m.frames = make([][]Kind, len(m.body.Instructions))
		m.infer()
		result.Body, result.frames = m.body, m.frames
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// A rejection is the panic that reports ill-typed code.
type rejection string

func reject(format string, args ...any) { panic(rejection(fmt.Sprintf(format, args...))) }

// A loadFailure is the panic that carries a loader's error.
type loadFailure struct{ err error }

func (u *universe) run(member *classfile.Member, code *classfile.Code,
	decode func(*classfile.Code) (*bytecode.Body, error), pass func(*machine),
) (err error) {
	refuse := func(reason, where string) error {
		return &classfile.Error{Throwable: "java/lang/VerifyError", Message: fmt.Sprintf(
			"%s\nException Details:\n  Location:\n    %s.%s%s%s", reason, u.class.Name, member.Name, member.Descriptor, where)}
	}
	body, err := decode(code)
	if err != nil {
		return refuse(err.Error(), "")
	}
	m := &machine{universe: u, pool: &u.class.Pool, member: member, code: code, body: body}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case rejection:
			in := body.Instructions[m.at]
			err = refuse(string(failure), fmt.Sprintf(" @%d: %v", in.PC, in.Op))
		case loadFailure:
			err = failure.err
		default:
			panic(failure)
		}
	}()
	m.enter()
	pass(m)
	return nil
}
