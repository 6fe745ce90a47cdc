package flags

import (
	"math"
	"strings"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot/internal/spell"
)

// A Launcher has options of its own, such as java's -cp and -D, which may then be
// wherever a flag may: in argument files and in the environment too.
type Launcher interface {
	// Role says what a word that begins with a dash is.
	Role(word string) Role
	// Claim sees the options of every source, lowest priority first, and reports
	// whether one is the launcher's. Those that are not must be flags.
	Claim(option string) (claimed bool, err error)
}

// A Role is the part that a word plays in a command line.
type Role int

// As in HotSpot, JAVA_TOOL_OPTIONS and _JAVA_OPTIONS may hold only plain options.
const (
	// Plain is an option that is complete in itself.
	Plain Role = iota
	// TakesValue is an option whose value is the next word. Claim sees "option=value".
	TakesValue
	// Command is an option that says what to do, and so cannot come from the environment.
	Command
	// Argument ends the options, and is the first of [Settings.Args].
	Argument
)

func (e Env) role(word string) Role {
	switch {
	case !strings.HasPrefix(word, "-"):
		return Argument
	case e.Launcher == nil:
		return Plain
	}
	return e.Launcher.Role(word)
}

// unclaimed offers the options to the launcher, and returns those that it leaves.
func (e Env) unclaimed(options []option) (left []option, err error) {
	if e.Launcher == nil {
		return options, nil
	}
	for _, o := range options {
		if role := e.role(o.text); role != Plain && (role != Command || o.origin != fromCommandLine) {
			left = append(left, o) // to be refused
			continue
		}
		switch claimed, err := e.Launcher.Claim(o.text); {
		case err != nil:
			return nil, &LauncherError{err.Error(), err}
		case !claimed:
			left = append(left, o)
		}
	}
	return left, nil
}

// ParseSize reads a size as the flags do, such as 512k.
func ParseSize(text string) (size config.Bytes, ok bool) {
	n, ok := spell.Size(text)
	return config.Bytes(n), ok && n <= math.MaxInt64
}
