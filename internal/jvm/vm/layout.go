package vm

import "github.com/tenure-gc/tenure"

var fieldKinds = map[byte]tenure.Kind{
	'Z': tenure.Scalar8, 'B': tenure.Scalar8, 'C': tenure.Scalar16, 'S': tenure.Scalar16,
	'I': tenure.Scalar32, 'F': tenure.Scalar32, 'J': tenure.Scalar64, 'D': tenure.Scalar64, 'L': tenure.RefKind,
}

var (
	recordField = tenure.FieldSpec{Name: "vmRecord", Kind: tenure.Scalar64} // a bare pointer
	heldField   = tenure.FieldSpec{Name: "vmHeld", Kind: tenure.RefKind}    // see Thread.hold
)

// injected lists the fields that the VM adds to boot classes.
var injected = map[string][]tenure.FieldSpec{
	"java/lang/Class": {
		recordField, heldField, {Name: "protectionDomain", Kind: tenure.RefKind}, {Name: "signers", Kind: tenure.RefKind},
	},
	"java/lang/ClassLoader":               {recordField, heldField},
	"java/lang/Module":                    {recordField},
	"java/lang/invoke/MemberName":         {recordField},
	"java/lang/invoke/ResolvedMethodName": {recordField},
	"java/io/FileDescriptor":              {{Name: "vmFacts", Kind: tenure.Scalar16}}, // what the natives know of the file
}

// What is charged to the permanent space for the parts of a class that Go holds.
const (
	classCharge    = 1024
	memberCharge   = 128
	constantCharge = 16
	chargeBatch    = 256 << 10
)

// charge makes collections come often enough to bound what dead classes keep in Go.
func (t *Thread) charge(c *Class, d Definition) {
	size := classCharge + memberCharge*(len(c.Fields)+len(c.Methods)) + constantCharge*len(c.resolved)
	if !d.FromImage {
		size += len(d.Bytes)
	}
	// The first classes pay in batches, or the charges would leave each layout a page of its own.
	if vm := t.VM; c.own == nil && !vm.compiler.booted.Load() {
		if vm.unpaid.Add(int64(size)) < chargeBatch {
			return
		}
		size = int(vm.unpaid.Swap(0))
	}
	t.M.AllocatePermanent(tenure.Bytes(size), c.owner())
}

// layOut places the fields of a class. Its statics are the fields of one more object,
// which passes for a plain java.lang.Object.
func (t *Thread) layOut(c *Class) {
	instance, statics := tenure.Spec{Name: c.String()}, tenure.Spec{}
	names := make([]string, len(c.Fields))
	for i := range c.Fields {
		f, spec := &c.Fields[i], &instance
		if f.IsStatic() {
			spec = &statics
		}
		// Bytecode, unlike Java, lets fields of different types share a name.
		if names[i] = f.Name; (!c.trusted || c.patch) && c.DeclaredField(f.Name, "") != f {
			names[i] += ";" + f.Descriptor
		}
		spec.Fields = append(spec.Fields, tenure.FieldSpec{Name: names[i], Kind: fieldKinds[f.Kind()]})
	}
	if c.Loader == t.VM.Boot {
		for _, f := range injected[c.Name] {
			if c.DeclaredField(f.Name, "") == nil { // some releases declare it
				instance.Fields = append(instance.Fields, f)
			}
		}
		if c.Name == "java/lang/Thread" && t.VM.Release.ScopedValues {
			instance.Fields = append(instance.Fields, tenure.FieldSpec{Name: "vmScopedValues", Kind: tenure.RefKind})
		}
	}
	if !c.IsInterface() {
		if c.Super != nil {
			instance.Base = c.Super.layout
		}
		c.layout = t.newLayout(c, c, instance)
	}
	var staticsLayout *tenure.DynamicLayout
	if len(statics.Fields) > 0 {
		statics.Name = "statics of " + instance.Name
		staticsLayout = t.newLayout(c, t.VM.ObjectClass, statics)
		obj := staticsLayout.New(t.M)
		if c.own != nil {
			obj = t.hold(c.Mirror(), obj)
		}
		*c.statics = obj
	}
	for i := range c.Fields {
		if f := &c.Fields[i]; f.IsStatic() {
			f.Offset = staticsLayout.Offset(names[i])
		} else {
			f.Offset = c.layout.Offset(names[i])
		}
	}
}

func (c *Class) owner() Ref {
	if c.own == nil {
		return nil
	}
	return c.Mirror()
}

// newLayout returns a layout that lasts as long as owner, for objects of a class.
func (t *Thread) newLayout(owner, class *Class, spec tenure.Spec) *tenure.DynamicLayout {
	spec.Owner = owner.owner()
	layout, err := t.M.DefineLayout(spec)
	t.check(err)
	vm, id := t.VM, layout.ID()
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if int(id) >= len(vm.layouts) {
		// Readers of the old table have no object of a layout that it lacks.
		grown := make([]*Class, max(2*int(id), 1<<16))
		copy(grown, vm.layouts)
		vm.layouts = grown
		vm.byLayout.Store(&vm.layouts[0])
	}
	if vm.layouts[id] = class; owner != class {
		vm.staticsOf[id] = owner
	}
	return layout
}
