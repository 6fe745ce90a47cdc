// Package flags turns HotSpot's command line into a heap's configuration and
// its logging options, with HotSpot's syntax, precedence and messages.
//
// Parsing has three steps. The options of every source are gathered into one
// list, in rising priority. Each is stored in its field, so that the last one
// wins. Flags that depend on each other are then judged on their final values.
package flags

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot/gclog"
)

// Env is what the flags see of the process. A nil field means the real one.
type Env struct {
	Getenv         func(name string) string
	Stdout, Stderr io.Writer
	// Launcher is nil unless the program has options of its own among the flags.
	Launcher Launcher
}

// WithDefaults fills in the nil fields.
func (e Env) WithDefaults() Env {
	if e.Getenv == nil {
		e.Getenv = os.Getenv
	}
	if e.Stdout == nil {
		e.Stdout = os.Stdout
	}
	if e.Stderr == nil {
		e.Stderr = os.Stderr
	}
	return e
}

// Settings is what a command line asks for.
type Settings struct {
	// Config holds only what the flags said. It may be changed ahead of
	// [Settings.Resolve].
	Config config.Config
	Log    gclog.Options
	Tools  Tools
	// Args holds the first argument that is not an option, and all after it.
	Args []string

	env      Env
	switches switches
	given    map[string]origin // by flag name
	changed  map[string]Setter // since the start
}

// switches are the flags that have no field of their own in a Config.
type switches struct {
	serial, parNew, cms, parallel, parallelOld, g1 *bool

	initialSurvivorRatio         int
	youngALot, fullALot          stress
	machine                      machineFlags
	verifiedParts, verifiedKinds string

	unlockDiagnostic, unlockExperimental bool
	ignoreUnknown, quiet                 bool
	noSafepointTimeout                   bool
	printFinal, printChosen              bool
}

// Parse reads the options at the start of args, together with those in
// JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS and _JAVA_OPTIONS and in the files that
// any of them name. It prints HotSpot's notes and warnings as it goes.
//
// An error is a [*LauncherError] or a [*config.Error].
func Parse(args []string, env Env) (*Settings, error) {
	s := newSettings(env)
	options, rest, err := gather(args, s.env)
	if err != nil {
		return nil, err
	}
	s.Args = rest
	if options, err = s.env.unclaimed(options); err != nil {
		return nil, err
	}
	if err := s.applyAll(options); err != nil {
		return nil, err
	}
	if err := s.reconcile(); err != nil {
		return nil, err
	}
	return s, nil
}

func newSettings(env Env) *Settings {
	return &Settings{Tools: defaultTools, env: env.WithDefaults(), given: map[string]origin{}}
}

// Resolve returns Config with every open choice made. It warns of sizes that had
// to give way, and prints the flags if that was asked for. An error is a
// [*config.Error].
func (s *Settings) Resolve() (config.Config, error) {
	asked := asHotSpot(s.Config)
	if err := s.switches.machine.apply(&asked); err != nil {
		return config.Config{}, err
	}
	cfg, warnings, err := asked.ResolveWithWarnings()
	for _, warning := range warnings {
		s.warnOfSize(warning)
	}
	if err != nil {
		return config.Config{}, err
	}
	if err := s.checkResolved(cfg); err != nil {
		return config.Config{}, err
	}
	if s.switches.printChosen {
		printChosen(s.env.Stdout, s.values(cfg))
	}
	if s.switches.printFinal {
		Print(s.env.Stdout, s.values(cfg))
	}
	return cfg, nil
}

// A LauncherError is a failure to gather the arguments. HotSpot prints it on
// stderr, with nothing after it.
type LauncherError struct {
	Message string
	Cause   error // may be nil
}

func (e *LauncherError) Error() string { return e.Message }
func (e *LauncherError) Unwrap() error { return e.Cause }

func refuse(format string, args ...any) error {
	return &config.Error{Stage: config.Checking, Message: fmt.Sprintf(format, args...)}
}

// Warnf prints a warning, unless the flags turn those off.
func (s *Settings) Warnf(format string, args ...any) {
	if !s.switches.quiet {
		fmt.Fprintf(s.env.Stderr, "Tenure VM warning: "+format+"\n", args...)
	}
}

func (s *Settings) warnOfSize(text string) { s.warnInLog("gc,ergo", text) }

// warnInLog writes JDK 17's log line, unless the log was told to keep off stdout.
func (s *Settings) warnInLog(tags, text string) {
	if slices.Contains(s.Log.Xlog, "-Xlog:disable") {
		s.Warnf("%s", text)
	} else {
		fmt.Fprintf(s.env.Stdout, "[0.000s][warning][%s] %s\n", tags, text)
	}
}

// asHotSpot asks for HotSpot's sizes where a Config has defaults of its own: the heap does
// not start small, and nothing is reserved beyond its limit, in address space or in Go's heap.
func asHotSpot(cfg config.Config) config.Config {
	cfg.Memory.NoBallast = true
	if cfg.Sizing.StartSmall == nil {
		cfg.Sizing.StartSmall = new(false)
	}
	if resolved, err := cfg.Resolve(); err == nil {
		cfg.Ceiling = cmp.Or(cfg.Ceiling, resolved.MaxHeap)
		cfg.Sizing.SoftMaxHeap = cmp.Or(cfg.Sizing.SoftMaxHeap, cfg.Ceiling)
	}
	return cfg
}
