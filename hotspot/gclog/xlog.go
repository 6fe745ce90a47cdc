package gclog

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot/internal/spell"
)

// The first two outputs always exist. An option can name them as #0 and #1.
const (
	stdoutIndex = iota
	stderrIndex
)

// An output is a destination of the unified log, and what it is to receive.
type output struct {
	file       fileSpec // zero for stdout and stderr
	levels     [tagSetCount]level
	decorators decorators
	sink       *sink
}

func newOutput(all level) *output {
	o := &output{decorators: defaultDecorators()}
	for i := range o.levels {
		o.levels[i] = all
	}
	return o
}

// A fileSpec is what an -Xlog option says about a file.
type fileSpec struct {
	option     string // the whole of it, for errors
	name       string
	settings   string
	count      int // of archives; zero turns rotation off
	countGiven bool
	size       config.Bytes // zero rotates only at the start
}

const maxFileCount = 1000

// xlogSettings is the combined effect of a list of -Xlog options.
type xlogSettings struct {
	outputs  []*output
	warnings []string
}

// parseXlog reads -Xlog options in order. It touches no file.
func parseXlog(options []string) (*xlogSettings, error) {
	x := &xlogSettings{outputs: []*output{newOutput(warning), newOutput(off)}}
	for _, option := range options {
		switch option {
		case "-Xlog:help":
			return nil, ErrHelp
		case "-Xlog:disable":
			x.outputs = []*output{newOutput(off), newOutput(off)}
		case "-Xlog:async": // a heap never waits for its listener anyway
		default:
			if err := x.apply(option); err != nil {
				return nil, invalidOption(option, err)
			}
		}
	}
	return x, nil
}

// apply reads -Xlog[:selections[:output[:decorators[:settings]]]].
func (x *xlogSettings) apply(option string) error {
	rest, ok := strings.CutPrefix(option, "-Xlog:")
	if !ok && option != "-Xlog" {
		return refusal("An -Xlog option is -Xlog alone, or starts with '-Xlog:'.")
	}
	if !ok {
		rest = ""
	}
	var fields [4]string
	for i := range fields {
		var err error
		if fields[i], rest, err = cutField(rest); err != nil {
			return err
		}
	}
	if rest != "" {
		x.warn("Ignoring excess -Xlog options: \"%s\"", rest)
	}
	selections, err := parseSelections(fields[0])
	if err != nil {
		return err
	}
	decorators, err := parseDecorators(fields[2])
	if err != nil {
		return err
	}
	o, err := x.output(option, fields[1], fields[3])
	if err != nil {
		return err
	}
	o.decorators = decorators
	for _, s := range selections {
		matched := false
		for set := range tagSetCount {
			if s.matches(set) {
				o.levels[set], matched = s.level, true
			}
		}
		if !matched && s.level != off {
			x.warn("No tag set matches selection: %s.", s)
		}
	}
	return nil
}

func (x *xlogSettings) warn(format string, args ...any) {
	if x.outputs[stdoutIndex].levels[logging] <= warning {
		x.warnings = append(x.warnings, fmt.Sprintf(format, args...))
	}
}

// cutField cuts s at the first colon that is neither quoted nor part of a
// Windows drive name.
func cutField(s string) (field, rest string, err error) {
	quoted := false
	for i := range len(s) {
		switch {
		case s[i] == '"':
			quoted = !quoted
		case s[i] != ':' || quoted:
		case runtime.GOOS == "windows" && len(strings.TrimPrefix(s[:i], "file=")) == 1 && strings.IndexAny(s[i:], `\/`) == 1:
		default:
			return s[:i], s[i+1:], nil
		}
	}
	if quoted {
		return "", "", refusal("Missing terminating quote in -Xlog option '%s'", s)
	}
	return s, "", nil
}

// output finds the output that name stands for, or adds it.
func (x *xlogSettings) output(option, name, settings string) (*output, error) {
	var index int
	switch {
	case name == "" || name == "stdout":
		index = stdoutIndex
	case name == "stderr":
		index = stderrIndex
	case name[0] == '#':
		n, err := strconv.Atoi(name[1:])
		if err != nil || n < 0 || n >= len(x.outputs) {
			return nil, refusal("Invalid output index '%s'", name)
		}
		index = n
	default:
		path, err := parseFileName(name)
		if err != nil {
			return nil, err
		}
		index = slices.IndexFunc(x.outputs, func(o *output) bool { return o.file.option != "" && o.file.name == path })
		if index < 0 {
			o := newOutput(off)
			o.file = fileSpec{option: option, name: path, settings: settings, count: 5, size: 20 * config.MB}
			x.outputs = append(x.outputs, o)
			if err := o.file.parseSettings(); err != nil {
				return nil, errors.Join(err, o.file.initFailed())
			}
			return o, nil
		}
	}
	if settings != "" {
		x.warn("Output options for existing outputs are ignored.")
	}
	return x.outputs[index], nil
}

func parseFileName(output string) (string, error) {
	name, typed := strings.CutPrefix(output, "file=")
	if unquoted, _, _ := strings.Cut(name, `"`); !typed && strings.Contains(unquoted, "=") {
		return "", refusal("Unsupported log output type: %s", output)
	}
	if !strings.Contains(name, `"`) {
		return name, nil
	}
	if strings.Count(name, `"`) != 2 || name[0] != '"' || name[len(name)-1] != '"' {
		return "", refusal("Output name can not be partially quoted. Either surround the whole name with quotation marks, or do not use quotation marks at all.")
	}
	return name[1 : len(name)-1], nil
}

func (f *fileSpec) parseSettings() error {
	if f.settings == "" {
		return nil
	}
	for setting := range strings.SplitSeq(f.settings, ",") {
		key, value, hasValue := strings.Cut(setting, "=")
		switch {
		case hasValue && key == "filecount":
			n, err := strconv.ParseUint(value, 10, 16)
			if err != nil || n > maxFileCount {
				return refusal("Invalid option: filecount must be in range [0, %d]", maxFileCount)
			}
			f.count, f.countGiven = int(n), true
		case hasValue && key == "filesize":
			size, ok := spell.Size(value)
			if !ok {
				return refusal("Invalid option: filesize must be in range [0, %d]", uint64(math.MaxUint64))
			}
			f.size = config.Bytes(size)
		default:
			return refusal("Invalid option '%s' for log file output.", key)
		}
	}
	return nil
}

func (f fileSpec) initFailed() error {
	settings := f.settings
	if settings == "" {
		settings = "(null)"
	}
	return refusal("Initialization of output 'file=%s' using options '%s' failed.", f.name, settings)
}

// failed wraps the reason why the file could not be opened.
func (f fileSpec) failed(err error) error {
	return invalidOption(f.option, errors.Join(err, f.initFailed()))
}

// A message is an error in HotSpot's words, which are whole sentences.
type message struct {
	text  string
	cause error
}

func (m message) Error() string { return m.text }
func (m message) Unwrap() error { return m.cause }

// refusal returns an error that reads as a line of the unified log. format may
// use %w.
func refusal(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return message{startupLine(errorLevel, err.Error()), err}
}

func invalidOption(option string, reason error) error {
	return message{fmt.Sprintf("%v\nInvalid -Xlog option '%s', see error log for details.", reason, oneLine(option)), reason}
}

// startupLine decorates a message about the options, which comes before the
// heap's clock starts.
func startupLine(l level, text string) string {
	return fmt.Sprintf("[0.000s][%s][%s] %s", levelNames[l], tagSetNames[logging], oneLine(text))
}
