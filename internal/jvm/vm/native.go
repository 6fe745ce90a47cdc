package vm

// A Native is the body of a native method. The handles that it makes are released
// when it returns.
type Native func(t *Thread, a Args) Value

// Natives holds the natives of the JDK under names such as java/lang/Object.hashCode.
// The descriptor follows the name where that is overloaded.
type Natives map[string]Native

// A Leaf does the common case of a method without a frame, so it must neither throw nor
// reach a safepoint. If it is not done, it has changed nothing and the method runs.
type Leaf func(t *Thread, a Args) (result Value, done bool)

// Intrinsics holds what makes the leaf of a boot class's method, by its name and descriptor.
type Intrinsics map[string]func(*Class) Leaf

// Nothing is a native that has nothing to do in this VM, or answers false or null.
func Nothing(*Thread, Args) Value { return Void }

// Args are the arguments of a native, numbered by parameter after the receiver, if
// there is one. They are roots, so [Args.Ref] is right after a safepoint too.
type Args struct {
	t      *Thread
	fp     regs
	method *prepared
}

func (a Args) Value(i int) Value    { return a.fp.get(a.method.params[i].slot) }
func (a Args) Int(i int) int32      { return a.Value(i).Int() }
func (a Args) Long(i int) int64     { return a.Value(i).Long() }
func (a Args) Bool(i int) bool      { return a.Value(i).Bool() }
func (a Args) Float(i int) float32  { return a.Value(i).Float() }
func (a Args) Double(i int) float64 { return a.Value(i).Double() }
func (a Args) Ref(i int) Ref        { return a.Value(i).Ref() }

// NonNull is Ref, or throws a NullPointerException. So do String and Class.
func (a Args) NonNull(i int) Ref {
	if a.Value(i) == Null {
		a.t.ThrowNull()
	}
	return a.Ref(i)
}

func (a Args) String(i int) string { return a.t.GoString(a.NonNull(i)) }

// Class returns what a java.lang.Class stands for.
func (a Args) Class(i int) *Class { return a.t.VM.Mirrored(a.NonNull(i)) }

// Add takes the natives of one class, whose keys leave out its name.
func (n Natives) Add(class string, methods Natives) {
	for name, native := range methods {
		n[class+"."+name] = native
	}
}

// Do makes a native of a function without a result.
func Do(f func(t *Thread, a Args)) Native {
	return func(t *Thread, a Args) Value {
		f(t, a)
		return Void
	}
}

// Returns makes a native whose result is a constant, and no object.
func Returns(v Value) Native { return func(*Thread, Args) Value { return v } }

// Variable is [VM.Locate] for the arguments at i and after it.
func (a Args) Variable(i int) (base Ref, offset int64) { return a.t.VM.Locate(a.Ref(i), a.Long(i+1)) }

// Len returns how many arguments there are, for a native whose form differs by release.
func (a Args) Len() int { return len(a.method.params) }
