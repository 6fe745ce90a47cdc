package code

// An Op is what an instruction does. The common ones come first, so that they fit
// in one jump table.
type Op uint16

// Moves and arithmetic. A name that ends in K takes K for its second operand.
const (
	Nop   Op = iota
	Move     // A = B
	Move2    // and then A+1 = C
	Move3    // and then A+2 = K
	Move4    // and then A+3 = L
	Const    // A = Wide
	Add
	AddK
	Sub
	Mul
	MulK
	Div
	Rem
	And // of ints or longs, as are Or and Xor
	AndK
	Or
	Xor
	Shl
	ShlK
	Shr
	ShrK // of an int or a long
	Ushr
	UshrK
	LongAdd
	LongAddK
	LongSub
	LongMul
	LongDiv
	LongRem
	LongShl
	LongShlK
	LongShr
	LongUshr
	LongUshrK
	LongCompare
	ToByte
	ToShort
	ToInt
	DoubleAdd
	DoubleSub
	DoubleMul
	DoubleDiv
	DoubleCompare // K is the result if either is NaN
	ToDouble      // from an int or a long
	FloatAdd
	FloatSub
	FloatMul
	FloatDiv
	FloatCompare

	// Jumps. Each condition is next to its opposite.
	IfEq
	IfNe
	IfLt
	IfGe
	IfGt
	IfLe
	IfEqK
	IfNeK
	IfLtK
	IfGeK
	IfGtK
	IfLeK
	Goto
	Loop         // Goto, and a safepoint
	AddLoop      // AddK, and then Loop
	TableSwitch  // on B-K, followed by L jumps and one for the default
	LookupSwitch // on B, followed by L jumps in order of K and one for the default

	// Arrays: B is the array, C the index, and A the element.
	Length
	LoadByte
	LoadChar
	LoadShort
	Load32
	Load64
	LoadRef
	Store8
	Store16
	Store32
	Store64
	StoreRef

	// Fields: B is the object, K the distance from its body, and A the value.
	GetByte
	GetChar
	GetShort
	Get32
	Get64
	GetRef
	Put8
	Put16
	Put32
	Put64
	PutRef

	// Statics: Wide is the root that holds the object, and C the distance.
	GetStaticByte
	GetStatic32
	GetStatic64
	GetStaticRef
	PutStatic8
	PutStatic32
	PutStatic64
	PutStaticRef
	LoadRoot // A = the root at Wide

	// Wide is a class.
	Allocate
	AllocateArray // of length B
	Cast          // checks B
	Is

	// Calls: the arguments start at C, once the first has been moved there from B. So a
	// call of a method that only reads a field can become a Get.
	CallStatic    // Wide is the method
	CallDirect    // the same, with a receiver to check
	CallVirtual   // K is an index in the table of virtual methods
	CallInterface // Wide is the method of the interface
	Constructed   // the constructor of Object, on B
	Return        // B
	ReturnK
	ReturnVoid

	// The rest are left to the interpreter's slow path.
	CallLinked // Wide is a call site
	ReadField  // Wide is the field, which needs more than a plain access
	WriteField
	MonitorEnter // B
	MonitorExit
	Throw
	Poll
	Mirror // A = the mirror of the method's class
	Exit   // back to Go
	Resume // back to compiled code
	Math   // the bytecode K

	// These name an entry of the constant pool, and are replaced once that is resolved.
	Ldc
	GetField
	PutField
	GetStatic
	PutStatic
	New
	NewArray          // of references
	NewPrimitiveArray // the index is bytecode's code for the type
	NewMultiArray     // C lengths start at B
	CheckCast
	InstanceOf
	InvokeStatic
	InvokeSpecial
	InvokeVirtual
	InvokeInterface
	InvokeDynamic
)

func (op Op) opposite() Op { return IfEq + ((op - IfEq) ^ 1) }
