package flags

import "github.com/tenure-gc/tenure/config"

// A Value is a flag of a resolved configuration, in the words of -XX:+PrintFlagsFinal.
type Value struct {
	Name string
	// Type is "bool", "double", or HotSpot's name for a type of integer.
	Type string
	Text string
	// Origin is "default", "command line", "environment", "config file" or
	// "ergonomic". The last follows one of the user's, after a comma, if what they
	// asked for had to change.
	Origin string
}

// Values returns the flags as they are in cfg, which [Settings.Resolve] gave,
// sorted by name. Like HotSpot's tools, it leaves out those that are locked.
func (s *Settings) Values(cfg config.Config) []Value {
	var all []Value
	for _, v := range s.values(cfg) {
		if (v.traits&diagnostic == 0 || s.switches.unlockDiagnostic) && (v.traits&experimental == 0 || s.switches.unlockExperimental) {
			all = append(all, Value{v.name, v.typ, v.get(), v.origin})
		}
	}
	return all
}
