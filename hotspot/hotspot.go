// Package hotspot starts a heap from a HotSpot command line, with the logs that
// it asks for, and shows a heap to the JDK's tools: see [Publish].
package hotspot

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/hotspot/gclog"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/process"
)

// Options connects a VM to its program. Every field may be nil.
type Options struct {
	// Stdout and Stderr receive logs and messages, partly from another goroutine.
	// They are the process's own by default.
	Stdout, Stderr io.Writer
	// Getenv looks up JAVA_TOOL_OPTIONS and its kin. It is [os.Getenv] by default.
	Getenv func(name string) string
	// Check sees the arguments after the options, before any file or heap is
	// made. [Start] returns its error unchanged.
	Check func(args []string) error
	// Adjust may change what the flags asked for, before the defaults are filled
	// in. A Listener that it sets gets each event after the logs do.
	Adjust func(*config.Config)
	// Launcher takes the program's own options from among the flags.
	Launcher flags.Launcher
}

func (o Options) env() flags.Env {
	env := flags.Env{Getenv: o.Getenv, Stdout: o.Stdout, Stderr: o.Stderr, Launcher: o.Launcher}.WithDefaults()
	env.Stdout, env.Stderr = shared(env.Stdout), shared(env.Stderr)
	return env
}

// A VM is a running heap and its logs.
type VM struct {
	*tenure.Heap
	// Args holds the first argument that is not an option, and all after it.
	Args []string
	// Program is what tools and dumps are told of the program. It may be changed until
	// the heap is first used or published.
	Program Program

	log    *gclog.Log // nil for a heap that Start did not make
	env    flags.Env
	stdout io.Writer
	// settings is replaced by each change of a flag.
	settings   atomic.Pointer[flags.Settings]
	exhaustion exhaustion
	dumps      flagDumps
	late       lateLog
}

func newVM(heap *tenure.Heap, settings *flags.Settings, env flags.Env) *VM {
	vm := &VM{Heap: heap, Args: settings.Args, Program: goProgram(settings, heap.Flush), env: env, stdout: process.SurvivePipe(env.Stdout)}
	vm.settings.Store(settings)
	return vm
}

// hook makes the flags act on the heap, and its Close withdraw it.
func (vm *VM) hook() (unhook func()) {
	onFailure, onClose := vm.OnOutOfMemory(vm.outOfMemory), vm.OnClose(vm.Withdraw)
	follow := func(on bool) {
		vm.dumps.hooked.Store(on)
		vm.followDumpFlags()
	}
	follow(true)
	return func() { onFailure(); onClose(); follow(false) }
}

// Start makes the heap that args describe. Its errors have HotSpot's text, and
// [Options.Report] prints them as HotSpot does. After answering -Xlog:help it
// returns [gclog.ErrHelp].
func Start(args []string, opts Options) (*VM, error) {
	env := opts.env()
	settings, err := flags.Parse(args, env)
	if err != nil {
		return nil, err
	}
	if opts.Adjust != nil {
		opts.Adjust(&settings.Config)
	}
	cfg, err := settings.Resolve()
	if err != nil {
		return nil, err
	}
	// -Xlog:help needs no further arguments.
	if opts.Check != nil && !slices.Contains(settings.Log.Xlog, "-Xlog:help") {
		if err := opts.Check(settings.Args); err != nil {
			return nil, err
		}
	}
	log, err := gclog.Open(settings.Log, cfg, env.Stdout, env.Stderr)
	if err != nil {
		return nil, err
	}
	cfg.Checks.TraceAllocations = cfg.Checks.TraceAllocations || log.TracesAllocations()
	own := cfg.Listener
	cfg.Listener = func(e event.Event) {
		log.Listen(e)
		if own != nil {
			own(e)
		}
	}
	heap, err := tenure.New(cfg)
	if err != nil {
		return nil, errors.Join(buildError{err}, log.Close())
	}
	heap.Flush() // the log's first lines come ahead of the program's
	vm := newVM(heap, settings, env)
	vm.log = log
	vm.logHistograms()
	vm.hook()
	return vm, nil
}

// AwaitStdout waits until the events so far have been logged, and their lines for stdout
// written. A program that calls it before it prints keeps the two in order.
func (vm *VM) AwaitStdout() {
	vm.Flush()
	if vm.log != nil {
		vm.log.AwaitStdout()
	}
}

// Close closes the heap, writes its last events, and closes the log files.
func (vm *VM) Close() error {
	err := vm.Heap.Close()
	if vm.log == nil {
		return err
	}
	return errors.Join(err, vm.log.Close())
}

// Abandon withdraws a heap that is still in use and ends its logs, for a process that is
// about to exit. Close would wait for every Do to return.
func (vm *VM) Abandon() {
	vm.Withdraw()
	if vm.log == nil {
		return
	}
	if vm.Config().Checks.VerifyAtClose {
		if err := vm.Do(func(m *tenure.Mutator) error {
			inspect.Stop(m, false, event.Verify, func(*inspect.Snapshot) {})
			return nil
		}); errors.Is(err, tenure.ErrBroken) {
			fmt.Fprintln(vm.env.Stderr, err)
		}
	}
	usage := vm.Usage() // waits for a pause that is under way
	vm.Flush()
	vm.Config().Listener(event.Exit{Stamp: event.Stamp{At: time.Now()}, Usage: usage})
}

// A buildError is the system's refusal of a valid configuration.
type buildError struct{ error }

func (e buildError) Unwrap() error { return e.error }

// Report prints an error of [Start] where and how HotSpot would, and returns
// HotSpot's exit status.
func (o Options) Report(err error) (status int) {
	if err == nil || errors.Is(err, gclog.ErrHelp) {
		return 0
	}
	env, text := o.env(), err.Error()
	invalid, isInvalid := errors.AsType[*config.Error](err)
	switch {
	case errors.As(err, new(*flags.LauncherError)):
		fmt.Fprintln(env.Stderr, text)
	case isInvalid && invalid.Stage == config.Building, errors.As(err, new(buildError)):
		fmt.Fprintf(env.Stdout, "Error occurred during initialization of VM\n%s\n", text)
	default:
		// A bad -Xlog option is explained by lines of the log itself.
		for line := range strings.Lines(text + "\n") {
			if strings.HasPrefix(line, "[") && !isInvalid {
				fmt.Fprint(env.Stdout, line)
			} else {
				fmt.Fprint(env.Stderr, line)
			}
		}
		fmt.Fprint(env.Stderr, "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.\n")
	}
	return 1
}
