package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/jvm/archive"
	"github.com/tenure-gc/tenure/internal/jvm/library"
	"github.com/tenure-gc/tenure/internal/jvm/native/intrinsic"
	"github.com/tenure-gc/tenure/internal/jvm/native/management"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// A sharer finds the archive that a run starts from, and makes those that it should leave.
type sharer struct {
	shareOptions
	started *hotspot.VM
	key     archive.Key
	// fresh returns a new archive, which it makes at the first call.
	fresh  func() (*archive.Archive, error)
	opened *archive.Archive // nil if the run has none
	making sync.WaitGroup   // the default archive
	busy   atomic.Bool      // with that

	classPath   []string
	otherSearch string // says why the class path is not all that counts, if it is not
}

// An archiveError ends the process in the words of HotSpot.
type archiveError struct{ error }

func reportSharing(err error) (status int) {
	if err == nil {
		return 0
	}
	if errors.As(err, new(archiveError)) {
		fmt.Fprintf(os.Stderr, "An error has occurred while processing the shared archive file.\n%v\n", err)
		err = errors.New("Unable to use shared archive.")
	}
	fmt.Printf("Error occurred during initialization of VM\n%v\n", err)
	return 1
}

func (s *sharer) logf(format string, args ...any) {
	s.started.LogSharing(false, fmt.Sprintf(format, args...))
}

// start does all that comes before the boot, which for -Xshare:dump is all.
func (s *sharer) start(jdk library.Installation) error {
	if err := s.check(); err != nil || s.mode == shareOff {
		return err
	}
	memory := s.started.Config().Memory
	s.fresh = sync.OnceValues(func() (*archive.Archive, error) { return capture(s.key, jdk, memory) })
	var err error
	switch s.key, err = archive.KeyFor(jdk.Home, memory); {
	case err != nil && s.atExit != "":
		return archiveError{err}
	case err != nil:
		s.logf("%v", err)
	case s.mode == shareDump && len(s.files) > 0:
		err = s.write(s.files[0], archive.Write, s.fresh)
	case s.mode == shareDump:
		err = s.writeDefault()
	case len(s.files) > 0:
		err = s.openNamed()
	default:
		err = s.openDefault()
	}
	if err != nil && s.mode != shareAuto {
		return archiveError{err}
	}
	return nil
}

func (s *sharer) open(path string) error {
	s.logf("trying to map %s", path)
	opened, err := archive.Open(path, s.key)
	if err != nil {
		s.logf("UseSharedSpaces: %v", err)
		return err
	}
	s.logf("Opened archive %s.", path)
	s.opened = opened
	return nil
}

// openNamed prefers the second of two files, which has all that the first does.
func (s *sharer) openNamed() (err error) {
	for _, path := range s.files {
		if err = s.open(path); err != nil {
			break
		}
	}
	return err
}

// openDefault makes the archive if it must. Unless that is required, the run does not wait.
func (s *sharer) openDefault() (err error) {
	path, err := archive.DefaultPath(s.key)
	if err == nil && s.open(path) == nil {
		return nil
	}
	s.busy.Store(true)
	s.making.Go(func() {
		defer s.busy.Store(false)
		_ = s.writeDefault() // which logs its error
	})
	if s.mode == shareOn {
		s.opened, err = s.fresh()
	}
	return err
}

func (s *sharer) writeDefault() error {
	path, err := archive.DefaultPath(s.key)
	if err != nil {
		s.logf("%v", err)
		return err
	}
	return s.write(path, archive.WriteDefault, s.fresh)
}

type creator = func() (*archive.Archive, error)

func (s *sharer) write(path string, write func(string, creator) error, create creator) error {
	if err := write(path, create); err != nil {
		s.logf("%v", err)
		return err
	}
	s.logf("Dumped shared data to file: %s", path)
	return nil
}

// offer gives the VM the parts of the archive that suit its options.
func (s *sharer) offer(o *vm.Options, classPath []string) error {
	alteredBy := func(alters func(string) bool) string {
		names := slices.Sorted(maps.Keys(o.Properties))
		if i := slices.IndexFunc(names, alters); i >= 0 {
			return "the property " + names[i] + " is set"
		}
		return ""
	}
	s.classPath, s.otherSearch = classPath, alteredBy(library.AltersSearch)
	o.NotesClasses = s.atExit != "" && s.otherSearch == ""
	if s.opened == nil {
		return nil
	}
	o.Ahead = s.opened.Boot
	if why := cmp.Or(s.opened.Graph.Absent, alteredBy(library.AltersLayer)); why != "" {
		s.logf("full module graph: disabled because %s", why)
	} else {
		o.Graph = &s.opened.Graph
		s.logf("full module graph: enabled, with %d modules", len(o.Graph.Modules))
	}
	program := &s.opened.Program
	switch err := program.Bind(classPath); {
	case len(program.Classes) == 0:
	case s.otherSearch != "":
		s.logf("application classes: disabled because %s", s.otherSearch)
	case err != nil && s.mode == shareOn:
		return archiveError{err}
	case err != nil:
		s.started.LogSharing(true, fmt.Sprintf("Unable to use the archive's application classes: %v", err))
	default:
		o.Program = *program
		s.logf("application classes: enabled, with %d classes", len(program.Classes))
	}
	return nil
}

// finish does all that comes after the program.
func (s *sharer) finish(machine *vm.VM) (err error) {
	rest := func(*inspect.Snapshot) {
		if s.making.Wait(); s.atExit != "" {
			err = s.writeAtExit(machine)
		}
	}
	if s.atExit == "" && !s.busy.Load() || !machine.HasStartedThreads() {
		rest(nil)
		return err
	}
	// The program's threads must not seem to outlive it.
	broken := s.started.Do(func(m *tenure.Mutator) error {
		inspect.Stop(m, false, event.ImageCapture, rest)
		return nil
	})
	return cmp.Or(err, broken)
}

func (s *sharer) writeAtExit(machine *vm.VM) error {
	err := s.write(s.atExit, archive.Write, func() (base *archive.Archive, err error) {
		if base = s.opened; base == nil {
			if base, err = s.fresh(); err != nil {
				return nil, err
			}
		}
		program := machine.GatherProgram(s.classPath)
		if s.otherSearch != "" {
			s.started.LogSharing(true, "No application classes are archived, because "+s.otherSearch)
		}
		s.logf("Number of application classes %d", len(program.Classes))
		return &archive.Archive{Key: s.key, Graph: base.Graph, Boot: base.Boot, Program: program}, nil
	})
	if err != nil {
		return archiveError{err}
	}
	return nil
}

// capture boots a second VM, which no option of the run's reaches.
func capture(key archive.Key, jdk library.Installation, like config.Memory) (*archive.Archive, error) {
	heap, err := tenure.New(tenure.Config{
		Collector: config.Serial, MaxHeap: 32 << 20, InitialHeap: 32 << 20, Permanent: config.Permanent{Max: 32 << 20},
		Memory: config.Memory{WideReferences: like.WideReferences, Alignment: like.Alignment},
	})
	if err != nil {
		return nil, err
	}
	c := newCommand()
	c.Installation, c.Heap, c.Compilation, c.classPath = jdk, heap, vm.Compilation{}, new("")
	c.Natives, c.Intrinsics = natives(new(management.Beans)), intrinsic.All()
	for _, noticeable := range []string{"java/lang/Thread.start0", "jdk/internal/misc/Signal.handle0", "java/io/FileOutputStream.writeBytes"} {
		c.Natives[noticeable] = vm.Nothing
	}
	c.addProperties()
	made, err := vm.New(c.Options).Capture()
	if err != nil {
		return nil, err // its thread may never leave the heap
	}
	made.Key = key
	return made, heap.Close()
}
