package verifier

import (
	"strings"

	op "github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// effects describes the instructions that only pop and push numbers: the
// operands, a colon, and the result if there is one.
var effects = func() (table [256]string) {
	for effect, ops := range map[string][]op.Op{
		":":    {op.Nop, op.Goto},
		":I":   {op.Sipush},
		":J":   {op.Lconst0, op.Lconst1},
		":F":   {op.Fconst0, op.Fconst1, op.Fconst2},
		":D":   {op.Dconst0, op.Dconst1},
		"II:I": {op.Iadd, op.Isub, op.Imul, op.Idiv, op.Irem, op.Ishl, op.Ishr, op.Iushr, op.Iand, op.Ior, op.Ixor},
		"JJ:J": {op.Ladd, op.Lsub, op.Lmul, op.Ldiv, op.Lrem, op.Land, op.Lor, op.Lxor},
		"FF:F": {op.Fadd, op.Fsub, op.Fmul, op.Fdiv, op.Frem},
		"DD:D": {op.Dadd, op.Dsub, op.Dmul, op.Ddiv, op.Drem},
		"JI:J": {op.Lshl, op.Lshr, op.Lushr},
		"I:I":  {op.Ineg, op.I2b, op.I2c, op.I2s},

		"I:J": {op.I2l}, "I:F": {op.I2f}, "I:D": {op.I2d},
		"J:I": {op.L2i}, "J:J": {op.Lneg}, "J:F": {op.L2f}, "J:D": {op.L2d},
		"F:I": {op.F2i}, "F:J": {op.F2l}, "F:F": {op.Fneg}, "F:D": {op.F2d},
		"D:I": {op.D2i}, "D:J": {op.D2l}, "D:F": {op.D2f}, "D:D": {op.Dneg},

		"JJ:I": {op.Lcmp},
		"FF:I": {op.Fcmpl, op.Fcmpg},
		"DD:I": {op.Dcmpl, op.Dcmpg},
		"I:":   {op.Ifeq, op.Ifne, op.Iflt, op.Ifge, op.Ifgt, op.Ifle, op.Tableswitch, op.Lookupswitch},
		"II:":  {op.IfIcmpeq, op.IfIcmpne, op.IfIcmplt, op.IfIcmpge, op.IfIcmpgt, op.IfIcmple},
	} {
		for _, o := range ops {
			table[o] = effect
		}
	}
	return table
}()

// Families of instructions list their types in these orders.
var (
	localKinds   = [...]Kind{Int, Long, Float, Double, Reference}
	elementTypes = [...]string{"I", "J", "F", "D", "L", "B", "C", "S"}
	newarrayOf   = [...]string{4: "[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"}
)

func (m *machine) execute(in op.Instruction) {
	switch o := in.Op; {
	case effects[o] != "":
		operands, result, _ := strings.Cut(effects[o], ":")
		for i := len(operands) - 1; i >= 0; i-- {
			m.pop(m.described(operands[i:]))
		}
		if result != "" {
			m.push(m.described(result))
		}
	case op.Iload <= o && o <= op.Aload:
		m.push(m.read(in.A, localKinds[o-op.Iload]))
	case op.Istore <= o && o < op.Astore:
		m.write(in.A, m.pop(vtype(localKinds[o-op.Istore])))
	case op.Iaload <= o && o <= op.Saload:
		m.pop(integer)
		m.push(m.popArray(elementTypes[o-op.Iaload]))
	case op.Iastore <= o && o <= op.Sastore:
		elem := elementTypes[o-op.Iastore]
		if o == op.Aastore {
			m.popObject() // its class is checked when the store runs
		} else {
			m.pop(m.described(elem))
		}
		m.pop(integer)
		m.popArray(elem)
	case op.Dup <= o && o <= op.Dup2X2:
		m.duplicate(int(o-op.Dup)/3+1, int(o-op.Dup)%3)
	case op.Ireturn <= o && o <= op.Return:
		m.leave(o)
	case op.Getstatic <= o && o <= op.Putfield:
		m.access(o, classfile.Index(in.A))
	case op.Invokevirtual <= o && o <= op.Invokedynamic:
		m.invoke(in)
	default:
		m.executeSingular(in)
	}
}

func (m *machine) executeSingular(in op.Instruction) {
	index := classfile.Index(in.A)
	switch in.Op {
	case op.AconstNull:
		m.push(null)
	case op.Ldc, op.Ldc2W:
		t := m.constant(index)
		if t.wide() != (in.Op == op.Ldc2W) {
			reject("Invalid constant size in ldc")
		}
		m.push(t)
	case op.Astore:
		m.write(in.A, m.popReference())
	case op.Iinc:
		m.read(in.A, Int)
	case op.Pop, op.Pop2:
		m.slots = m.slots[:len(m.slots)-len(m.values(int(in.Op-op.Pop)+1))]
	case op.Swap:
		m.values(1)
		pair := m.values(2)
		pair[0], pair[1] = pair[1], pair[0]
	case op.IfAcmpeq, op.IfAcmpne:
		m.popReference()
		m.popReference()
	case op.Ifnull, op.Ifnonnull, op.Monitorenter, op.Monitorexit:
		m.popReference()
	case op.New:
		m.allocate(index)
	case op.Newarray:
		if int(in.A) >= len(newarrayOf) || newarrayOf[in.A] == "" {
			reject("Illegal primitive array type")
		}
		m.allocateArray(newarrayOf[in.A], 1)
	case op.Anewarray:
		m.allocateArray(classfile.ArrayOf(m.className(index)), 1)
	case op.Multianewarray:
		m.allocateArray(m.className(index), int(in.B))
	case op.Arraylength:
		if t := m.popSlot(); t != null && !isArray(m.name(t)) {
			m.badOperand(t, "an array")
		}
		m.push(integer)
	case op.Athrow:
		m.pop(m.named(throwable))
	case op.Checkcast:
		m.popObject()
		m.push(m.named(m.className(index)))
	case op.Instanceof:
		m.className(index)
		m.popObject()
		m.push(integer)
	default:
		reject("Bad instruction")
	}
}

func (m *machine) popObject() { m.pop(m.named(classfile.Object)) }

// popArray pops an array of elem, where "L" stands for any reference, and
// returns the type of its elements.
func (m *machine) popArray(elem string) vtype {
	t := m.popSlot()
	switch name := m.name(t); {
	case elem == "L" && t == null:
		return null
	case elem == "L" && element(name) != "":
		return m.named(element(name))
	case t != null && (!isArray(name) || name[1:] != elem) && (elem != "B" || name != "[Z"):
		m.badOperand(t, "the array that this instruction needs")
	}
	return m.described(elem)
}

func (m *machine) wantConstant(i classfile.Index, ok bool) {
	if !ok {
		reject("Illegal type at constant pool entry %d", i)
	}
}

func (m *machine) className(i classfile.Index) string {
	m.wantConstant(i, m.pool.Tag(i) == classfile.TagClass)
	return m.pool.Text(i)
}

var constantTypes = [...]string{
	classfile.TagInteger: "I", classfile.TagFloat: "F", classfile.TagLong: "J", classfile.TagDouble: "D",
	classfile.TagClass:        "Ljava/lang/Class;",
	classfile.TagString:       "Ljava/lang/String;",
	classfile.TagMethodHandle: "Ljava/lang/invoke/MethodHandle;",
	classfile.TagMethodType:   "Ljava/lang/invoke/MethodType;",
}

func (m *machine) constant(i classfile.Index) vtype {
	m.wantConstant(i, m.pool.Loadable(i))
	if tag := m.pool.Tag(i); tag != classfile.TagDynamic {
		return m.described(constantTypes[tag])
	}
	return m.described(m.pool.Descriptor(i))
}

func (m *machine) allocate(class classfile.Index) {
	if isArray(m.className(class)) {
		reject("Illegal new instruction")
	}
	if m.kindsOnly() {
		m.push(null)
		return
	}
	// An object left over from an earlier turn of a loop would pass for
	// constructed along with this one.
	m.replace(rawAt(m.at), top)
	m.push(rawAt(m.at))
}

func (m *machine) allocateArray(class string, lengths int) {
	if n := classfile.Dimensions(class); lengths < 1 || lengths > n || n > classfile.MaxDimensions {
		reject("Illegal dimension in array creation")
	}
	for range lengths {
		m.pop(integer)
	}
	m.push(m.named(class))
}

func (m *machine) leave(o op.Op) {
	result := classfile.Result(m.member.Descriptor)
	switch {
	case (o == op.Return) != (result == "V"), o != op.Return && m.described(result).kind() != localKinds[o-op.Ireturn]:
		reject("Wrong return type in function")
	case m.unconstructed:
		reject("Constructor must call super() or this() before return")
	case o != op.Return:
		m.pop(m.described(result))
	}
}
