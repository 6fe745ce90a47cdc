package vm

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/inspect"
)

var modelKinds = map[byte]inspect.Kind{
	'Z': inspect.Boolean, 'B': inspect.Byte, 'C': inspect.Char, 'S': inspect.Short, 'I': inspect.Int,
	'F': inspect.Float, 'J': inspect.Long, 'D': inspect.Double, 'L': inspect.Reference,
}

var primitiveSizes = map[byte]int{'Z': 1, 'B': 1, 'C': 2, 'S': 2, 'I': 4, 'F': 4, 'J': 8, 'D': 8}

// A describer shows the heap as HotSpot's would be. The VM's helper objects are left out,
// and their bytes count for what they serve: the statics of a class and the links of
// [Thread.hold] for java.lang.Class, and a [tenure.Reference] for its Java reference.
type describer struct {
	*inspect.Model
	vm      *VM
	classes map[*Class]*inspect.Class
	mirrors map[inspect.Address]bool // of those classes
	helpers map[inspect.Address]bool
	rooted  map[inspect.Address]bool // as a pinned class, or by a thread
}

// Describe is the [inspect.Language] of a Java heap.
func (vm *VM) Describe(m *inspect.Model) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if !vm.booted.Load() {
		return // the layouts speak for themselves
	}
	vm.sweep()
	d := describer{m, vm, map[*Class]*inspect.Class{}, map[inspect.Address]bool{}, map[inspect.Address]bool{}, map[inspect.Address]bool{}}
	for _, c := range slices.Concat(vm.classes, vm.mortals) {
		if c.Primitive == 0 {
			d.class(c)
		}
	}
	for _, l := range vm.loaders {
		d.held(inspect.AddressOf(l.Object()))
	}
	d.hideHelpers()
	for _, t := range vm.threads {
		d.thread(t)
	}
	m.IsRoot = func(obj inspect.Address) bool { return !d.helpers[obj] && !d.rooted[obj] }
}

func (d *describer) class(c *Class) *inspect.Class {
	if c == nil || d.classes[c] != nil {
		return d.classes[c]
	}
	mirror := inspect.AddressOf(c.Mirror())
	model := &inspect.Class{
		ID: mirror, Name: c.Name, Super: d.class(c.Super), Pinned: c.own == nil, Loader: inspect.AddressOf(c.Loader.Object()),
		Signers: d.follow(mirror, "signers"), Domain: d.follow(mirror, "protectionDomain"),
	}
	d.classes[c], d.mirrors[mirror], d.Classes = model, true, append(d.Classes, model)
	d.rooted[mirror] = model.Pinned
	if c.layout != nil {
		d.Layouts[c.layout.ID()] = inspect.Layout{Name: c.String(), Module: c.Module.label(), Class: model}
		if c.IsArray() {
			model.Element = new(d.field("", c.Component.Kind(), c.layout.Index(0)))
			model.Stride = model.Element.Size
		}
	}
	statics := d.Object(inspect.AddressOf(c.Statics()))
	d.helpers[statics.Address()] = true
	for i := range c.Fields {
		f := &c.Fields[i]
		switch field := d.field(f.Name, f.Kind(), f.Offset); {
		case f.Offset == 0: // the class is still being laid out
		case f.IsStatic():
			model.Statics = append(model.Statics, d.static(field, statics))
		case f == d.vm.referent:
			field.Kind = inspect.Referent
			fallthrough
		default:
			model.Fields = append(model.Fields, field)
		}
	}
	d.addHeld(model)
	return model
}

// label is the module as a histogram shows it.
func (m *Module) label() string { return strings.TrimSuffix(m.Name+"@"+m.Version, "@") }

func (d *describer) field(name string, kind byte, offset tenure.Offset) inspect.Field {
	size := primitiveSizes[kind]
	if size == 0 {
		size = inspect.ReferenceSize(d.vm.Heap)
	}
	return inspect.Field{Name: name, Kind: modelKinds[kind], Offset: int(offset), Size: size}
}

func (d *describer) static(f inspect.Field, holder inspect.RawObject) inspect.Static {
	field := holder[f.Offset:][:f.Size]
	if f.Kind == inspect.Reference {
		return inspect.Static{Name: f.Name, Kind: f.Kind, Bits: uint64(d.Target(field))}
	}
	var bits [8]byte
	copy(bits[:], field)
	return inspect.Static{Name: f.Name, Kind: f.Kind, Bits: binary.LittleEndian.Uint64(bits[:])}
}

func (d *describer) refAt(obj inspect.Address, offset tenure.Offset) inspect.Address {
	raw := d.Object(obj)
	return inspect.Address(d.static(d.field("", 'L', offset), raw).Bits)
}

// follow reads a reference field of a mirror or a class loader.
func (d *describer) follow(obj inspect.Address, field string) inspect.Address {
	raw := d.Object(obj)
	return d.refAt(obj, d.vm.layouts[raw.Layout()].layout.Offset(field))
}

// held returns what a mirror or a loader was made to keep alive, and notes the links.
func (d *describer) held(holder inspect.Address) (objects []inspect.Address) {
	links := d.vm.ObjectClass.array.Load().layout
	for link := d.follow(holder, heldField.Name); link != 0; link = d.refAt(link, links.Index(1)) {
		d.helpers[link], objects = true, append(objects, d.refAt(link, links.Index(0)))
	}
	return objects
}

// addHeld shows what the mirror refers to as statics, since a dump has no other place
// for it. Otherwise those objects would seem to have no path from a root.
func (d *describer) addHeld(model *inspect.Class) {
	add := func(name string, obj inspect.Address) {
		if obj != 0 && obj != model.Loader {
			model.Statics = append(model.Statics, inspect.Static{Name: "<" + name + ">", Kind: inspect.Reference, Bits: uint64(obj)})
		}
	}
	for i := range d.vm.ClassClass.Fields {
		if f := &d.vm.ClassClass.Fields[i]; !f.IsStatic() && f.Kind() == 'L' {
			add(f.Name, d.refAt(model.ID, f.Offset))
		}
	}
	if held := slices.DeleteFunc(d.held(model.ID), func(obj inspect.Address) bool { return d.helpers[obj] }); len(held) > 0 {
		array := d.NewID()
		d.Arrays[array] = held
		add("resolved_references", array)
	}
}

func (d *describer) hideHelpers() {
	vm := d.vm
	classLayout, links := vm.ClassClass.layout.ID(), vm.ObjectClass.array.Load().layout
	change := func(id tenure.LayoutID, f func(*inspect.Layout)) {
		l := d.Layouts[id]
		f(&l)
		d.Layouts[id] = l
	}
	change(classLayout, func(l *inspect.Layout) { l.IsClass = func(obj inspect.Address) bool { return d.mirrors[obj] } })
	change(links.ID(), func(l *inspect.Layout) {
		l.PartOf = func(obj inspect.RawObject) (tenure.LayoutID, bool) {
			return classLayout, obj.Size() == links.Size(2) && d.helpers[obj.Address()]
		}
	})
	ofClass := inspect.Layout{PartOf: func(inspect.RawObject) (tenure.LayoutID, bool) { return classLayout, true }}
	for id := range vm.staticsOf {
		d.Layouts[id] = ofClass
	}
	queue := d.Object(inspect.AddressOf(*vm.pending.queue))
	d.Layouts[queue.Layout()], d.helpers[queue.Address()] = ofClass, true
	for l := range d.Snapshot.Layouts() {
		if l.Strength != 0 {
			d.Layouts[l.ID] = inspect.Layout{PartOf: func(obj inspect.RawObject) (tenure.LayoutID, bool) {
				if reference := d.Object(d.Target(obj[inspect.ReferenceData:][:8])); reference != nil {
					return reference.Layout(), true
				}
				return classLayout, true // it is still being made, or is an agent's
			}}
		}
	}
}

func (d *describer) thread(t *Thread) {
	model := inspect.Thread{Object: inspect.AddressOf(t.object)}
	for f := range t.Frames() {
		c := f.Method.Class
		model.Frames = append(model.Frames, inspect.Frame{
			Class: d.class(c), Method: f.Method.Name, Signature: f.Method.Descriptor, File: c.File.SourceFile(), Line: f.Line(),
		})
	}
	local := func(depth int, ref *Ref) {
		if obj := inspect.AddressOf(*ref); obj != 0 && !d.helpers[obj] && depth < len(model.Frames) {
			model.Frames[depth].Locals, d.rooted[obj] = append(model.Frames[depth].Locals, obj), true
		}
	}
	t.eachLocal(local)
	local(0, &t.exception)
	for _, obj := range t.locks {
		model.Locked, d.rooted[inspect.AddressOf(obj)] = append(model.Locked, inspect.AddressOf(obj)), true
	}
	d.Threads, d.rooted[model.Object] = append(d.Threads, model), true
}
