package flags

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot/internal/spell"
)

// A shorthand is an -X option that gives one size to several flags.
type shorthand struct {
	prefix string
	flags  []string
	least  uint64
	what   string // for the error
}

var shorthands = []shorthand{
	{"-Xmx", []string{"MaxHeapSize"}, 1, "maximum heap size"},
	{"-XX:MaxHeapSize=", []string{"MaxHeapSize"}, 1, "maximum heap size"},
	{"-Xms", []string{"InitialHeapSize", "MinHeapSize"}, 0, "initial heap size"},
	{"-Xmn", []string{"NewSize", "MaxNewSize"}, 1, "initial young generation size"},
}

// A parser stores options in a Settings, one after another.
type parser struct {
	*Settings
	flags   []flag
	ignored []string // the names to warn about
}

func (s *Settings) flags() []flag {
	var all []flag
	for _, section := range s.table() {
		all = append(all, section.flags...)
	}
	return all
}

func (s *Settings) applyAll(options []option) error {
	p := parser{Settings: s, flags: s.flags()}
	ignoreUnknown := false
	for _, o := range options {
		s.Log.CommandLine = append(s.Log.CommandLine, o.text)
		if on := o.text == "-XX:+IgnoreUnrecognizedVMOptions"; on || o.text == "-XX:-IgnoreUnrecognizedVMOptions" {
			ignoreUnknown = on
		}
	}
	for _, o := range options {
		switch known, err := p.apply(o); {
		case err != nil:
			return err
		case known, ignoreUnknown && strings.HasPrefix(o.text, "-X"):
		default:
			return p.unrecognized(o.text)
		}
	}
	for _, name := range p.ignored {
		s.Warnf("Ignoring option %s; it has no effect in Tenure", name)
	}
	return nil
}

func (p *parser) apply(o option) (known bool, err error) {
	if strings.HasPrefix(o.text, "-ms") || strings.HasPrefix(o.text, "-mx") { // the spellings of Java 1.1
		o.text = "-X" + o.text[1:]
	}
	if strings.HasPrefix(o.text, "-Xminf") || strings.HasPrefix(o.text, "-Xmaxf") {
		return true, p.applyFreeShare(o)
	}
	for _, short := range shorthands {
		if value, ok := strings.CutPrefix(o.text, short.prefix); ok {
			return true, p.applyShorthand(short, value, o)
		}
	}
	if text, ok := strings.CutPrefix(o.text, "-XX:"); ok {
		return p.applySetting(parseSetting(text), o.origin)
	}
	switch file, isXloggc := strings.CutPrefix(o.text, "-Xloggc:"); {
	case isXloggc && file == "":
		return true, refuse("Invalid file name for use with -Xloggc: it is empty")
	case isXloggc:
		p.Log.Xloggc = file
	case o.text == "-Xlog", strings.HasPrefix(o.text, "-Xlog:"):
		p.Log.Xlog = append(p.Log.Xlog, o.text)
	case o.text == "-Xnoclassgc":
		return p.applySetting(parseSetting("-ClassUnloading"), o.origin)
	case o.text == "-verbose:gc", o.text == "-verbosegc":
		p.Log.VerboseGC = true
	default:
		name, ok := foreignOption(o.text)
		if ok {
			p.ignore(name)
		}
		return ok, nil
	}
	return true, nil
}

func (p *parser) applyShorthand(short shorthand, value string, o option) error {
	if n, ok := spell.Size(value); !ok || n < short.least {
		return refuse("Invalid %s: %s", short.what, o.text)
	}
	for _, name := range short.flags {
		if _, err := p.applySetting(parseSetting(name+"="+value), o.origin); err != nil {
			return err
		}
	}
	return nil
}

// applyFreeShare reads -Xminf or -Xmaxf, which give a ratio as a part of one.
func (p *parser) applyFreeShare(o option) error {
	bound := o.text[len("-X"):len("-Xmin")]
	share, err := strconv.ParseFloat(o.text[len("-Xminf"):], 64)
	if err != nil || !(share >= 0 && share <= anyCount) {
		return refuse("Bad %s heap free percentage size: %s", bound, o.text)
	}
	name, percent := map[string]string{"min": "MinHeapFreeRatio", "max": "MaxHeapFreeRatio"}[bound], int64(share*100)
	if percent > 100 {
		return refuse("uintx %s=%v", name, outOfRange{fmt.Sprint(percent), "0", "100"})
	}
	_, err = p.applySetting(parseSetting(fmt.Sprint(name, "=", percent)), o.origin)
	return err
}

// A setting is the text after "-XX:", in its parts.
type setting struct {
	sign, name, value string
	hasValue          bool
	shown             string // all but the sign
}

func parseSetting(text string) (s setting) {
	s.shown = text
	if text != "" && isOneOf(text[0], "+-") {
		s.sign, s.shown = text[:1], text[1:]
	}
	s.name, s.value, s.hasValue = strings.Cut(s.shown, "=")
	return s
}

func (s setting) improper(reason string) error {
	return refuse("%sImproperly specified VM option '%s'", reason, s.shown)
}

// checkForm judges whether s is written as a flag of its type must be.
func (s setting) checkForm(isBool bool) error {
	switch {
	case isBool && s.sign == "":
		return refuse("Missing +/- setting for VM option '%s'", s.shown)
	case !isBool && s.sign != "":
		return refuse("Unexpected +/- setting in VM option '%s'", s.shown)
	case isBool == s.hasValue:
		return s.improper("")
	}
	return nil
}

func (p *parser) applySetting(s setting, from origin) (known bool, err error) {
	i := slices.IndexFunc(p.flags, named(s.name))
	if i >= 0 {
		p.given[s.name] = from
		return true, p.store(p.flags[i], s)
	}
	isBool, known := foreignFlags()[s.name]
	if !known {
		return false, nil
	}
	p.ignore(s.name)
	return true, s.checkForm(isBool)
}

func (p *parser) store(f flag, s setting) error {
	switch {
	case f.traits&diagnostic != 0 && !p.switches.unlockDiagnostic:
		return locked(f.name, "Diagnostic")
	case f.traits&experimental != 0 && !p.switches.unlockExperimental:
		return locked(f.name, "Experimental")
	}
	if err := s.checkForm(f.typ == boolType); err != nil {
		return err
	}
	if f.typ == boolType {
		s.value = strconv.FormatBool(s.sign == "+")
	}
	switch err := f.set(s.value); {
	case err == nil && f.name == "ObjectAlignmentInBytes":
		if err := config.CheckAlignment(p.Config.Memory.Alignment); err != nil {
			return s.improper(err.Error() + "\n")
		}
		return nil
	case err == nil:
		return nil
	case errors.Is(err, errMalformed):
		return s.improper("")
	case f.name == "MaxTenuringThreshold": // HotSpot leaves out the second line for this flag alone
		return refuse("%s %s=%v", f.typ, f.name, err)
	default:
		return s.improper(fmt.Sprintf("%s %s=%v\n", f.typ, f.name, err))
	}
}

func locked(name, kind string) error {
	return refuse("Error: VM option '%[1]s' is %[2]s and must be enabled via -XX:+Unlock%[3]sVMOptions.\n"+
		"Error: The unlock option must precede '%[1]s'.", name, strings.ToLower(kind), kind)
}

func (p *parser) ignore(name string) {
	if !slices.Contains(p.ignored, name) {
		p.ignored = append(p.ignored, name)
	}
}

func (p *parser) unrecognized(option string) error {
	text, isSetting := strings.CutPrefix(option, "-XX:")
	if !isSetting {
		return refuse("Unrecognized option: %s", option)
	}
	s := parseSetting(text)
	return refuse("Unrecognized VM option '%s'%s", s.shown, p.suggestion(s.name))
}

// suggestion prefers a flag that has an effect to an equally close one that has none.
func (p *parser) suggestion(name string) string {
	isBool := maps.Clone(foreignFlags())
	var names []string
	for _, f := range p.flags {
		names, isBool[f.name] = append(names, f.name), f.typ == boolType
	}
	switch closest, ok := spell.Closest(name, append(names, slices.Sorted(maps.Keys(foreignFlags()))...), 0.7); {
	case !ok:
		return ""
	case isBool[closest]:
		return fmt.Sprintf("\nDid you mean '(+/-)%s'?", closest)
	default:
		return fmt.Sprintf("\nDid you mean '%s=<value>'?", closest)
	}
}
