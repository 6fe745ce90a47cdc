package vm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/archive"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/library"
)

// Capture is in place of [VM.Run]. It boots the library, and returns an archive that lacks a key
// and a program. The natives must start no thread.
func (vm *VM) Capture() (*archive.Archive, error) {
	t := vm.newThread(nil, false, false, 0)
	if t == nil {
		return nil, errNoStack
	}
	c := &capture{Thread: t, seen: map[Ref]bool{}, classes: map[*Class]bool{}}
	go t.run(func() { vm.stop(outcome{err: c.run()}) })
	end := <-vm.halted
	if end.err == nil && end.status != 0 {
		end.err = errors.New("the library did not boot")
	}
	return &archive.Archive{Graph: c.graph, Boot: c.needed}, end.err
}

type capture struct {
	*Thread
	graph  archive.Graph
	needed []archive.BootClass
	// These are filled by a walk that reaches no safepoint.
	seen    map[Ref]bool
	classes map[*Class]bool
	values  []*Ref // of graph.Statics
	strings []*Ref
}

func (c *capture) run() error {
	if err := c.attempt(c.boot); err != nil {
		return err
	}
	c.needed = c.VM.bootClasses()
	var root *Ref
	if unfit := c.attempt(func() { root = c.VM.Permanent(c.gather()) }); unfit != nil {
		c.graph = archive.Graph{Absent: unfit.Error()}
		return nil //nolint:nilerr // it is archived, so that no run tries again
	}
	image, err := tenure.Capture(c.M, *root)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	_, err = image.WriteTo(&file)
	c.graph.Image = file.Bytes()
	return errors.Join(err, image.Close())
}

// gather fills in the tables, and returns the root of the image.
func (c *capture) gather() Ref {
	vm := c.VM
	modules := c.describeModules()
	// JDK 25 does this by itself only if it is told of the dump, and then takes three times as long.
	c.Class(library.ArchivedLayer)
	c.CallStatic(library.ArchivedLayer, "archive", "(Ljava/lang/ModuleLayer;)V", c.Static(vm.system, "bootLayer"))
	for _, l := range vm.loaders {
		c.resetLoader(l.object)
	}
	for _, m := range modules {
		at[bare[Module]](m.object.Get(c.M), c.offsetOf(m.object.Get(c.M), "vmRecord")).set(nil)
	}
	for _, field := range library.Archived {
		c.addStatic(vm.Boot.Find(field[0]), field[1])
	}
	c.addInterned()
	root := c.ArrayOf(vm.ObjectClass, graphParts, func(part int) Ref {
		if part == graphModules {
			return c.ArrayOf(vm.ObjectClass, len(modules), func(i int) Ref { return modules[i].object.Get(c.M) })
		}
		refs := map[int][]*Ref{graphStatics: c.values, graphStrings: c.strings}[part]
		return c.ArrayOf(vm.ObjectClass, len(refs), func(i int) Ref { return *refs[i] })
	})
	c.addClass(c.ClassOf(root))
	return root
}

// describeModules returns them in the order of the graph's.
func (c *capture) describeModules() (modules []*Module) {
	for _, l := range append([]*Loader{c.VM.Boot}, c.VM.loaders...) {
		modules = append(modules, l.modules...)
	}
	named := slices.Concat(modules, standIns)
	place := func(m *Module) int {
		i := slices.Index(named, m)
		if i < 0 {
			panic(bootFailure("the boot layer names a module outside it"))
		}
		return i
	}
	for _, m := range modules {
		if strings.HasPrefix(m.Name, "jdk.incubator.") {
			panic(bootFailure("every boot must warn of " + m.Name))
		}
		saved := archive.Module{Name: m.Name, Version: m.Version, Location: m.Location, Open: m.Open}
		for pkg, owner := range m.Loader.packages {
			if owner == m {
				saved.Packages = append(saved.Packages, pkg)
			}
		}
		for to := range m.reads {
			saved.Reads = append(saved.Reads, place(to))
		}
		for e := range m.exports {
			saved.Exports = append(saved.Exports, archive.Export{Package: e.pkg, To: place(e.to)})
		}
		c.graph.Modules = append(c.graph.Modules, saved)
	}
	return modules
}

// resetLoader has a built-in loader forget its class path, and whatever else belongs to this run.
func (c *capture) resetLoader(loader *Ref) {
	for k := c.ClassOf(*loader); k != nil; k = k.Super {
		if reset := k.DeclaredMethod("resetArchivedStates", "()V"); reset != nil {
			c.Call(reset, Object(*loader))
		}
	}
	at[bare[Loader]](*loader, c.offsetOf(*loader, "vmRecord")).set(nil)
}

func (c *capture) addStatic(holder *Class, field string) {
	var value Ref
	if holder != nil && holder.DeclaredField(field, "") != nil {
		value = c.Static(holder, field).Ref()
	}
	if value == nil {
		panic(bootFailure("this JDK does not offer its " + field + " to an archive"))
	}
	c.graph.Statics, c.values = append(c.graph.Statics, archive.Static{Class: holder.Name, Field: field}), append(c.values, c.VM.Permanent(value))
	c.walk(value)
}

func (c *capture) walk(obj Ref) {
	if obj == nil || c.seen[obj] {
		return
	}
	c.seen[obj] = true //tenure:ignore there is no safepoint from the first walk until addInterned, the last to read this
	class := c.ClassOf(obj)
	c.addClass(class)
	if class.IsArray() && class.Component.Primitive == 0 {
		for i := range Length(obj) {
			c.walk(c.Element(obj, i))
		}
	}
	for ; class != nil; class = class.Super {
		for i := range class.Fields {
			if f := &class.Fields[i]; f.Kind() == 'L' && !f.IsStatic() {
				c.walk(c.Reach(obj, f.Offset))
			}
		}
	}
}

// addClass refuses one whose instances have a tie to the VM that loading would not mend.
func (c *capture) addClass(class *Class) {
	if c.classes[class] {
		return
	}
	vm, element := c.VM, class.element()
	if class.Module != vm.javaBase || element.Hidden || class.strength != 0 || class.finalizable || class == vm.ClassClass || class.Is(vm.threadClass) ||
		class.Package() == "java/lang/invoke" {
		panic(bootFailure(fmt.Sprintf("the boot layer of this JDK refers to a %v", class)))
	}
	c.classes[class], c.graph.Classes = true, append(c.graph.Classes, class.Name)
	if !class.Flags.Has(classfile.Enum) {
		return
	}
	for i := range class.Fields {
		if f := &class.Fields[i]; f.IsStatic() && f.Kind() == 'L' && class.Super.Name == "java/lang/Enum" {
			c.addStatic(class, f.Name)
		} else if f.IsStatic() {
			panic(bootFailure(fmt.Sprintf("%v is no plain enum", class)))
		}
	}
}

func (c *capture) addInterned() {
	for _, s := range c.VM.strings.strings {
		if c.seen[s] {
			c.strings = append(c.strings, c.VM.Permanent(s))
		}
	}
}
