// Package npe explains a NullPointerException from the bytecode, in the words of JEP 358.
package npe

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	bc "github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/verifier"
)

// maxSteps is how far an expression is followed.
const maxSteps = 5

type explainer struct {
	*verifier.Method
	class  *classfile.Class
	member *classfile.Member
}

// Explain says what the instruction at pc could not do, and what was null. It returns
// nothing if that instruction dereferences nothing, and so made the exception on purpose.
func Explain(class *classfile.Class, member *classfile.Member, pc int) string {
	method, err := verifier.Analyze(class, member)
	if err != nil {
		return ""
	}
	e := explainer{method, class, member}
	at := slices.IndexFunc(e.Instructions, func(in bc.Instruction) bool { return int(in.PC) == pc })
	action, above := e.action(e.Instructions[at])
	if action == "" {
		return ""
	}
	source := e.source(at, e.depth(at)-1-above)
	switch what := e.expression(source, maxSteps); {
	case what == "":
		return "Cannot " + action
	case isCall(e.Instructions[source].Op):
		return fmt.Sprintf(`Cannot %s because the return value of "%s" is null`, action, what)
	default:
		return fmt.Sprintf(`Cannot %s because "%s" is null`, action, what)
	}
}

var elementTypes = [...]string{"int", "long", "float", "double", "object", "byte/boolean", "char", "short"}

// action also returns how many slots lie above the null.
func (e explainer) action(in bc.Instruction) (action string, above int) {
	switch op := in.Op; {
	case bc.Iaload <= op && op <= bc.Saload:
		return "load from " + elementTypes[op-bc.Iaload] + " array", 1
	case op == bc.Lastore || op == bc.Dastore:
		return "store to " + elementTypes[op-bc.Iastore] + " array", 3
	case bc.Iastore <= op && op <= bc.Sastore:
		return "store to " + elementTypes[op-bc.Iastore] + " array", 2
	case op == bc.Getfield:
		return `read field "` + e.ref(in).Name + `"`, 0
	case op == bc.Putfield:
		return `assign field "` + e.ref(in).Name + `"`, classfile.Slots(e.ref(in).Descriptor)
	case isCall(op) && op != bc.Invokestatic && e.ref(in).Name != classfile.Constructor:
		return `invoke "` + methodName(e.ref(in)) + `"`, classfile.ParamSlots(e.ref(in).Descriptor)
	}
	return map[bc.Op]string{
		bc.Arraylength: "read the array length", bc.Athrow: "throw exception",
		bc.Monitorenter: "enter synchronized block", bc.Monitorexit: "exit synchronized block",
	}[in.Op], 0
}

func isCall(op bc.Op) bool { return bc.Invokevirtual <= op && op <= bc.Invokeinterface }

func (e explainer) ref(in bc.Instruction) classfile.Ref {
	return e.class.Pool.Ref(classfile.Index(in.A))
}

func (e explainer) depth(at int) int { return len(e.Frame(at)) - e.MaxLocals }

// source returns the instruction that pushed a slot of the stack, or -1 if it could have
// been one of several.
func (e explainer) source(at, slot int) int {
	for at--; at >= 0 && e.depth(at+1) > slot; at-- {
		switch op, top := e.Instructions[at].Op, e.depth(at+1)-1; {
		case op == bc.Dup && slot == top:
			slot--
		case op == bc.Dup2 && slot >= top-1:
			slot -= 2
		case op == bc.Dup || op == bc.Dup2 || op == bc.Checkcast:
		case bc.DupX1 <= op && op <= bc.Swap:
			return -1
		case !op.FallsThrough():
		case slot == top && e.isTarget(at+1):
			return -1
		case slot == top && e.pushes(e.Instructions[at]):
			return at
		}
	}
	return -1
}

func (e explainer) pushes(in bc.Instruction) bool {
	switch op := in.Op; {
	case isCall(op) || op == bc.Invokedynamic:
		return classfile.Result(e.class.Pool.Descriptor(classfile.Index(in.A))) != "V"
	case bc.Istore <= op && op <= bc.Pop2, op.Branches(), op.Switches():
		return false
	default:
		return !slices.Contains([]bc.Op{bc.Nop, bc.Iinc, bc.Putstatic, bc.Putfield, bc.Monitorenter, bc.Monitorexit}, op)
	}
}

func (e explainer) isTarget(at int) bool {
	return slices.ContainsFunc(e.Instructions, func(in bc.Instruction) bool { return in.Op.Branches() && int(in.A) == at })
}

// expression spells the result of an instruction as source code might.
func (e explainer) expression(at, steps int) string {
	if at < 0 || steps == 0 {
		return ""
	}
	operand := func(above, steps int) string { return e.expression(e.source(at, e.depth(at)-1-above), steps) }
	orDots := func(s string) string {
		if s == "" {
			return "..."
		}
		return s
	}
	switch in := e.Instructions[at]; {
	case in.Op == bc.Iload || in.Op == bc.Aload:
		return e.local(at)
	case in.Op == bc.AconstNull:
		return "null"
	case in.Op == bc.Sipush:
		return strconv.Itoa(int(in.A))
	case in.Op == bc.Iaload || in.Op == bc.Aaload:
		return orDots(operand(1, steps-1)) + "[" + orDots(operand(0, steps)) + "]"
	case in.Op == bc.Getstatic:
		return className(e.ref(in).Class) + "." + e.ref(in).Name
	case in.Op == bc.Getfield:
		return strings.TrimPrefix(operand(0, steps-1)+"."+e.ref(in).Name, ".")
	case isCall(in.Op):
		return methodName(e.ref(in))
	}
	return ""
}

func (e explainer) local(at int) string {
	in := e.Instructions[at]
	table := e.class.Attribute(e.class.Code(e.member).Attributes, "LocalVariableTable")
	for entry := range slices.Chunk(table[min(2, len(table)):], 10) {
		field := func(i int) int { return int(binary.BigEndian.Uint16(entry[2*i:])) }
		if len(entry) == 10 && field(4) == int(in.A) && field(0) <= int(in.PC) && int(in.PC) <= field(0)+field(1) &&
			e.class.Pool.Tag(classfile.Index(field(2))) == classfile.TagUTF8 {
			return e.class.Pool.UTF8(classfile.Index(field(2)))
		}
	}
	stores := func(other bc.Instruction) bool {
		return bc.Istore <= other.Op && other.Op <= bc.Astore && other.A == in.A
	}
	if !slices.ContainsFunc(e.Instructions[:at], stores) {
		slot, number := e.member.ArgumentSlots()-classfile.ParamSlots(e.member.Descriptor), 1
		if int(in.A) < slot {
			return "this"
		}
		for p := range classfile.Params(e.member.Descriptor) {
			if int(in.A) == slot {
				return fmt.Sprintf("<parameter%d>", number)
			}
			slot, number = slot+classfile.Slots(p), number+1
		}
	}
	return fmt.Sprintf("<local%d>", in.A)
}

func className(name string) string {
	if name == classfile.Object || name == "java/lang/String" {
		name = strings.TrimPrefix(name, "java/lang/")
	}
	return strings.ReplaceAll(name, "/", ".")
}

var shorten = strings.NewReplacer("java.lang.Object", "Object", "java.lang.String", "String")

func methodName(ref classfile.Ref) string {
	return className(ref.Class) + "." + ref.Name + shorten.Replace(classfile.SourceParams(ref.Descriptor))
}
