package flags

import "github.com/tenure-gc/tenure/config"

// A Value is a flag of a resolved configuration, in the words of -XX:+PrintFlagsFinal.
type Value struct {
	Name string
	// Type is "bool", "double", "ccstr" or "ccstrlist" for text, or HotSpot's name for a type of integer.
	Type string
	Text string
	// Origin is "default", "command line", "environment", "config file" or
	// "ergonomic". The last follows one of the user's, after a comma, if what they
	// asked for had to change. A flag that was set since the start has its [Setter].
	Origin string

	traits traits
}

// IsManageable reports whether the flag can be set while the heap runs.
func (v Value) IsManageable() bool { return v.traits&manageable != 0 }

// String returns the option that gives the flag its value.
func (v Value) String() string {
	switch {
	case v.Type != boolType:
		return "-XX:" + v.Name + "=" + v.Text
	case v.Text == "true":
		return "-XX:+" + v.Name
	default:
		return "-XX:-" + v.Name
	}
}

// Values returns the flags as they are in cfg, which [Settings.Resolve] gave,
// sorted by name. Like HotSpot's tools, it leaves out those that are locked.
func (s *Settings) Values(cfg config.Config) []Value {
	var all []Value
	for _, v := range s.values(cfg) {
		if (v.traits&diagnostic == 0 || s.switches.unlockDiagnostic) && (v.traits&experimental == 0 || s.switches.unlockExperimental) {
			all = append(all, v)
		}
	}
	return all
}
