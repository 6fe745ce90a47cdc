package vm

import (
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/jvm/archive"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// Parsing a class and translating a method depend on nothing but its bytes. So with a list of those
// that a boot needs, another core can do both ahead of the main thread. Neither ever waits: what the
// main thread does not find ready, it marks as taken and does itself.

// An ahead is what has been done for one class of java.base.
type ahead struct {
	file    atomic.Pointer[classfile.Class] // that of the class, whoever parsed it
	methods []atomic.Pointer[translation]   // by slot
}

// taken stands for a translation that is no longer wanted.
var taken = new(translation)

// workAhead returns at once. What fails is left for the thread that needs it to report.
func (vm *VM) workAhead(classes []archive.BootClass) {
	if len(classes) == 0 || runtime.GOMAXPROCS(0) == 1 {
		return
	}
	vm.ahead = make(map[string]*ahead, len(classes))
	for _, c := range classes {
		vm.ahead[c.Name] = &ahead{methods: make([]atomic.Pointer[translation], c.Slots)}
	}
	go func() {
		if vm.Graph != nil {
			_, _ = vm.graphImage() // which is wanted first
		}
		for _, c := range classes {
			a := vm.ahead[c.Name]
			if a.file.Load() == nil {
				data, _ := vm.Image.Resource(vm.javaBase.Name, c.Name+".class")
				file, _ := classfile.ParseTrusted(data, c.Name)
				a.file.CompareAndSwap(nil, file)
			}
			for _, slot := range c.Methods {
				if file := a.file.Load(); file != nil && a.methods[slot].Load() == nil {
					done, _ := translate(file, &file.Methods[slot], false)
					a.methods[slot].CompareAndSwap(nil, done)
				}
			}
		}
	}()
}

// parseOnce is [Thread.parse], and also returns what goes with the file, or nil.
func (t *Thread) parseOnce(d Definition, trusted bool) (*classfile.Class, *ahead) {
	a := t.VM.ahead[d.Name]
	if a == nil || !d.FromImage || d.Loader != t.VM.Boot {
		return t.parse(d, trusted), nil
	}
	if a.file.Load() == nil {
		a.file.CompareAndSwap(nil, t.parse(d, trusted))
	}
	return a.file.Load(), a
}

// take gives a translation to one caller at most, and otherwise returns nil.
func (a *ahead) take(slot int) *translation {
	if a != nil {
		if ready := a.methods[slot].Swap(taken); ready != taken {
			return ready
		}
	}
	return nil
}

// bootClasses lists what this VM has needed so far, apart from the code that makes modules.
func (vm *VM) bootClasses() (all []archive.BootClass) {
	for _, c := range vm.classes {
		if c.File == nil || c.Hidden || c.Module != vm.javaBase || strings.HasSuffix(c.Package(), "/module") {
			continue
		}
		listed := archive.BootClass{Name: c.Name, Slots: len(c.Methods)}
		for slot := range c.Methods {
			if p := c.Methods[slot].prepared.Load(); p != nil && p.body != nil {
				listed.Methods = append(listed.Methods, slot)
			}
		}
		all = append(all, listed)
	}
	return all
}
