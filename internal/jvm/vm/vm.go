// Package vm is a Java virtual machine whose objects all lie in a Tenure heap.
//
// Each Java thread is a goroutine inside [tenure.Heap.Do]. A method is translated at
// its first call (package code), and its frames lie in a stack of plain words, in
// which a collection finds the references by the types of the bytecode.
//
// A Java exception unwinds Go code as a panic does, up to the interpreter or to
// [Thread.Catch]. So does a failed allocation, as an OutOfMemoryError. A method of
// [Thread] may throw and may reach a safepoint unless it says otherwise. A [Ref] that
// is passed to one is safe with it, and is stale for the caller afterwards.
package vm

import (
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/archive"
	"github.com/tenure-gc/tenure/internal/jvm/library"
)

// Options describe a virtual machine.
type Options struct {
	Heap *tenure.Heap
	library.Installation
	Natives    Natives
	Intrinsics Intrinsics
	// Properties are the system properties that do not come from the platform.
	Properties map[string]string
	// Arguments are the options on the command line, before the main class.
	Arguments []string
	StackSize tenure.Bytes
	// Assertions are the -ea and -da options, in order.
	Assertions       []Assertion
	SystemAssertions bool
	// Preview admits classes that use the preview features of the release.
	Preview bool
	// NoFinalization keeps finalize from ever being called.
	NoFinalization bool
	// BootPath lists the folders and jars in which the boot loader looks last.
	BootPath []string
	// Patches lists those in which it looks first, by module.
	Patches map[string][]string
	// Graph, if set, spares the library the making of its boot layer.
	Graph *archive.Graph
	// Ahead lists what another core is to prepare for the boot.
	Ahead []archive.BootClass
	// Program has classes for the application's loader. NotesClasses is for [VM.GatherProgram].
	Program      archive.Program
	NotesClasses bool
	// LogClass is told of each class that is loaded, or unloaded if source is empty, while
	// [VM.LogsClasses] is set. It is called outside the heap.
	LogClass func(name, source string)

	Compilation Compilation
}

// An Assertion turns assertions on or off in a class, in a package if Name ends in
// "...", or by default if Name is empty.
type Assertion struct {
	Name    string
	Enabled bool
}

// A VM runs one Java program.
type VM struct {
	Options
	Boot *Loader
	Known

	wide bool // references are 64 bits

	// mu guards the tables below, and the roots of every class.
	mu         sync.Mutex //tenure:leaf
	classes    []*Class   // the permanent ones
	mortals    []*Class   // those that can be unloaded
	loaders    []*Loader
	byLayout   atomic.Pointer[*Class] // the first element of layouts
	layouts    []*Class               // by layout id
	staticsOf  map[tenure.LayoutID]*Class
	intrinsics map[signature]*Method
	threads    []*Thread
	virtuals   int // among the threads
	byMutator  map[*tenure.Mutator]*Thread
	spent      []handle // of the modules of dead loaders
	sweepAt    int
	unloaded   int64
	unlogged   []string // the names of those of them that LogClass has yet to see
	// Roots, by group.
	universe, dictionary, codeCache roots

	// quickening orders the writers of methods and instructions, whose readers take no lock.
	quickening sync.Mutex //tenure:leaf

	compiler  compiler
	strings   stringTable
	monitors  monitorTable
	pending   pendingList
	errors    preallocated
	javaBase  *Module
	appended  classPath
	patches   map[string]*classPath
	mapsFiles atomic.Bool // mappings has had an entry
	mappings  sync.Map    // the size of each mapped file, by its address

	modular      atomic.Bool  // java.base has been defined
	booted       atomic.Bool  // exceptions can be constructed
	unpaid       atomic.Int64 // see Thread.charge
	hiddenCount  atomic.Uint64
	userThreads  atomic.Int64  // those that are no daemons
	idle         chan struct{} // signalled when the last of them ends
	halted       chan outcome
	threadCounts ThreadCounts // guarded by mu
	bootThreads  atomic.Int64 // how many had started before main
	systemGroup  tenure.Global[tenure.Object]
	stacks       stackPool

	program         program
	ahead           map[string]*ahead // never changed
	graphImage      func() (*tenure.Image, error)
	archivedModules *Ref // the objects of Graph.Modules

	allocatedByEnded tenure.Bytes // guarded by mu
	metersCPU        atomic.Bool
	// TimesContention makes threads measure how long they are blocked and wait.
	TimesContention atomic.Bool
	// Crowded says that Go has more processors than there are cores.
	Crowded     atomic.Bool
	LogsClasses atomic.Bool
}

// New returns a machine that has loaded nothing yet. See [VM.Run].
func New(o Options) *VM {
	vm := &VM{Options: o, intrinsics: map[signature]*Method{}, byMutator: map[*tenure.Mutator]*Thread{},
		staticsOf: map[tenure.LayoutID]*Class{}, halted: make(chan outcome, 1), idle: make(chan struct{}, 1)}
	vm.graphImage = sync.OnceValues(func() (*tenure.Image, error) { return tenure.ReadImage(o.Graph.Image) })
	vm.wide = o.Heap.Placement().Mode == event.Wide
	vm.Boot = newLoader(new(Ref), true)
	vm.Boot.classes, vm.Boot.packages = make(map[string]*Class, 512), make(map[string]*Module, 512)
	vm.Boot.used = map[string]bool{}
	vm.javaBase = &Module{Name: "java.base", Loader: vm.Boot}
	vm.monitors.byHash = map[uint32][]*monitor{}
	vm.compiler.init(vm)
	vm.program.init(o)
	vm.appended.paths, vm.patches = o.BootPath, map[string]*classPath{}
	for module, paths := range o.Patches {
		vm.patches[module] = &classPath{paths: paths}
	}
	vm.addRootGroups()
	vm.workAhead(o.Ahead)
	return vm
}

// ClassCounts returns how many classes are loaded now, and how many have been unloaded.
func (vm *VM) ClassCounts() (loaded, unloaded int64) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	vm.sweep()
	return int64(len(vm.classes) + len(vm.mortals)), vm.unloaded
}
