package flags

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tenure-gc/tenure/config"
)

// showing returns settings whose flags read as the resolved cfg.
func (s Settings) showing(cfg config.Config) *Settings {
	s.Config = cfg
	x := &s.switches
	x.showCollector(cfg.Collector)
	if cfg.Collector.IsParallel() {
		x.initialSurvivorRatio = cfg.Generations.SurvivorRatio + 2
	}
	x.initialSurvivorRatio = cmp.Or(x.initialSurvivorRatio, 8)
	x.youngALot = stress{cfg.Checks.YoungEvery > 0, cmp.Or(cfg.Checks.YoungEvery, x.youngALot.interval, 1)}
	x.fullALot = stress{cfg.Checks.FullEvery > 0, cmp.Or(cfg.Checks.FullEvery, x.fullALot.interval, 1)}
	s.Config.Generations.OldRatio = cmp.Or(cfg.Generations.OldRatio, 2) // zero under G1
	return &s
}

// defaults returns the values that flags have when neither the user nor a
// collector has a say. Those of ergonomic flags mean nothing. The result is shared.
var defaults = sync.OnceValue(func() *Settings {
	cfg, err := config.Config{Collector: config.Serial, Machine: config.Machine{RAM: config.GB}}.Resolve()
	if err != nil {
		panic("flags: the default configuration is invalid: " + err.Error())
	}
	cfg.Collector = config.Default
	return Settings{Tools: defaultTools}.showing(cfg)
})

// values returns every flag as it is in cfg, by name.
func (s *Settings) values(cfg config.Config) []Value {
	asked, usual := s.flags(), defaults().flags()
	var values []Value
	for i, f := range s.showing(cfg).flags() {
		origin := string(s.given[f.name])
		switch {
		case s.changed[f.name] != "":
			origin = string(s.changed[f.name])
		case origin != "" && f.get() != asked[i].get():
			origin += ", ergonomic"
		case origin != "":
		case f.traits&ergonomic != 0 || f.get() != usual[i].get():
			origin = "ergonomic"
		default:
			origin = "default"
		}
		values = append(values, Value{f.name, f.typ, f.get(), origin, f.traits})
	}
	slices.SortFunc(values, func(a, b Value) int { return strings.Compare(a.Name, b.Name) })
	return values
}

func (t traits) kind() string {
	switch {
	case t&diagnostic != 0:
		return "diagnostic"
	case t&experimental != 0:
		return "experimental"
	case t&manageable != 0:
		return "manageable"
	default:
		return "product"
	}
}

// Print writes the table of -XX:+PrintFlagsFinal.
func Print(out io.Writer, values []Value) {
	fmt.Fprintln(out, "[Global flags]")
	for _, v := range values {
		fmt.Fprintf(out, "%9s %-40s = %-30s %20s {%s}\n", v.Type, v.Name, v.Text, "{"+v.traits.kind()+"}", v.Origin)
	}
}

// printChosen writes the line of -XX:+PrintCommandLineFlags.
func printChosen(out io.Writer, values []Value) {
	var line strings.Builder
	for _, v := range values {
		switch {
		case v.Origin == "default", v.Origin == "ergonomic" && (v.Text == "0" || v.Text == "false"):
		case v.Type == boolType:
			fmt.Fprintf(&line, "-XX:%s%s ", map[string]string{"true": "+", "false": "-"}[v.Text], v.Name)
		default:
			fmt.Fprintf(&line, "-XX:%s=%s ", v.Name, strings.ReplaceAll(v.Text, "\n", " -XX:"+v.Name+"="))
		}
	}
	fmt.Fprintln(out, &line)
}
