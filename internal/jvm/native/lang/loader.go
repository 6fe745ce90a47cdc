package lang

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// The flags of ClassLoader.defineClass0.
const (
	nestmateClass = 1 << iota
	hiddenClass
	strongLink
	vmAnnotations
)

func addLoaders(n vm.Natives) {
	n.Add("java/lang/ClassLoader", vm.Natives{
		"defineClass0": defineInLookup,
		"defineClass1": func(t *vm.Thread, a vm.Args) vm.Value {
			return define(t, a, 5, vm.Definition{Bytes: copyOf(t, a, 2), Loader: t.LoaderOf(a.Ref(0)), Name: t.InternalName(a.Ref(1)), Source: source(t, a.Ref(6))})
		},
		"defineClass2": defineFromBuffer,
		"findBootstrapClass": func(t *vm.Thread, a vm.Args) vm.Value {
			if name := t.InternalName(a.Ref(0)); classfile.ValidClassName(name) {
				return vm.MirrorOf(t.FindClass(t.VM.Boot, name))
			}
			return vm.Null
		},
		"findLoadedClass0": func(t *vm.Thread, a vm.Args) vm.Value {
			return vm.MirrorOf(t.FindLoaded(t.LoaderOf(a.Ref(0)), t.InternalName(a.Ref(1))))
		},
		"retrieveDirectives": assertionDirectives,
	})
	n["jdk/internal/misc/Unsafe.defineClass0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return define(t, a, 6, vm.Definition{Bytes: copyOf(t, a, 2), Loader: t.LoaderOf(a.Ref(5)), Name: t.InternalName(a.Ref(1))})
	}
	n["java/lang/Class.forName0"] = forName
	n["java/lang/Class.desiredAssertionStatus0"] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(asserts(t.VM, a.Class(0))) }
}

// copyOf takes an array, an offset and a length from the arguments.
func copyOf(t *vm.Thread, a vm.Args, first int) []byte {
	all, from, n := vm.Elements[byte](a.NonNull(first)), int(a.Int(first+1)), int(a.Int(first+2))
	if from|n < 0 || from+n > len(all) {
		t.Throw("java/lang/ArrayIndexOutOfBoundsException", "")
	}
	return bytes.Clone(all[from : from+n])
}

// source is for the log of classes.
func source(t *vm.Thread, url vm.Ref) string {
	if url == nil || !t.VM.LogsClasses.Load() {
		return ""
	}
	return t.GoString(url)
}

func define(t *vm.Thread, a vm.Args, domain int, d vm.Definition) vm.Value {
	c := t.Define(d)
	t.Set(c.Mirror(), "protectionDomain", a.Ref(domain))
	return vm.MirrorOf(c)
}

func defineFromBuffer(t *vm.Thread, a vm.Args) vm.Value {
	address := *vm.Scalar[int64](t, a.NonNull(2), "address") + int64(a.Int(3))
	d := vm.Definition{Bytes: vm.Memory(address, int(a.Int(4))), Loader: t.LoaderOf(a.Ref(0)), Name: t.InternalName(a.Ref(1))}
	d.Source = source(t, a.Ref(6))
	image := t.VM.Image.Bytes()
	if d.FromImage = uintptr(address)-uintptr(unsafe.Pointer(&image[0])) < uintptr(len(image)); !d.FromImage {
		d.Bytes = bytes.Clone(d.Bytes)
	}
	return define(t, a, 5, d)
}

func defineInLookup(t *vm.Thread, a vm.Args) vm.Value {
	flags := a.Int(8)
	d := vm.Definition{
		Bytes: copyOf(t, a, 3), Loader: t.LoaderOf(a.Ref(0)), Name: t.InternalName(a.Ref(2)),
		Hidden: flags&hiddenClass != 0, Strong: flags&strongLink != 0, Privileged: flags&vmAnnotations != 0,
	}
	if t.VM.LogsClasses.Load() {
		d.Source = a.Class(1).String()
	}
	if flags&nestmateClass != 0 {
		d.NestHost = t.NestHost(a.Class(1))
	}
	c := t.Keep(t.VM.Mirrored(define(t, a, 6, d).Ref()))
	t.Set(c.Mirror(), "classData", a.Ref(9))
	if t.Link(c); a.Bool(7) {
		t.Initialize(c)
	}
	return vm.MirrorOf(c)
}

func forName(t *vm.Thread, a vm.Args) vm.Value {
	const notFound = "java/lang/ClassNotFoundException"
	given, name := a.String(0), t.InternalName(a.Ref(0))
	if strings.Contains(given, "/") {
		t.Throw(notFound, given)
	}
	var c *vm.Class
	if classfile.ValidClassName(name) {
		c = t.FindClass(t.LoaderOf(a.Ref(2)), name)
	}
	if c == nil {
		t.Throw(notFound, name)
	}
	if t.CheckPackage(t.LoaderOf(a.Ref(2)), t.VM.Mirrored(a.Ref(3)), c); a.Bool(1) {
		t.Initialize(c)
	}
	return vm.MirrorOf(c)
}

// asserts applies the most specific option, and of those the last.
func asserts(machine *vm.VM, c *vm.Class) bool {
	find := func(name string) (enabled, found bool) {
		for _, option := range slices.Backward(machine.Assertions) {
			if option.Name == name {
				return option.Enabled, true
			}
		}
		return false, false
	}
	name := c.String()
	enabled, found := find(name)
	if !found && !strings.Contains(name, ".") {
		enabled, found = find("...")
	}
	for dot := strings.LastIndex(name, "."); !found && dot > 0; dot = strings.LastIndex(name[:dot], ".") {
		enabled, found = find(name[:dot] + "...")
	}
	switch {
	case found:
	case c.Loader == machine.Boot:
		enabled = machine.SystemAssertions
	default:
		enabled, _ = find("")
	}
	return enabled
}

func assertionDirectives(t *vm.Thread, _ vm.Args) vm.Value {
	directives := tenure.Keep(t.M, t.New(t.Class("java/lang/AssertionStatusDirectives")))
	var classes, packages []vm.Assertion
	for _, option := range t.VM.Assertions {
		if name, ok := strings.CutSuffix(option.Name, "..."); ok {
			packages = append(packages, vm.Assertion{Name: name, Enabled: option.Enabled})
		} else if name != "" {
			classes = append(classes, option)
		} else {
			*vm.Scalar[bool](t, directives.Get(), "deflt") = option.Enabled
		}
	}
	set := func(namesField, enabledField string, options []vm.Assertion) {
		names := t.ArrayOf(t.VM.StringClass, len(options), func(i int) vm.Ref { return t.NewString(options[i].Name) })
		t.Set(directives.Get(), namesField, names)
		enabled := t.NewArray(t.Class("[Z"), len(options))
		for i, option := range options {
			vm.Elements[byte](enabled)[i] = byte(vm.Bool(option.Enabled))
		}
		t.Set(directives.Get(), enabledField, enabled)
	}
	set("classes", "classEnabled", classes)
	set("packages", "packageEnabled", packages)
	return vm.Object(directives.Get())
}
