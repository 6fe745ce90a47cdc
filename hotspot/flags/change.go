package flags

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tenure-gc/tenure/config"
)

// A Setter is who changed a flag of a running heap.
type Setter string

// The setters.
const (
	Attach     Setter = "attach"     // jinfo
	Management Setter = "management" // jcmd, or the program itself
)

// ErrNotManageable is the error for a flag that is fixed at the start.
var ErrNotManageable = errors.New("only 'writeable' flags can be set")

var booleans = map[string]string{"true": "true", "1": "true", "false": "false", "0": "false"}

// Change sets a manageable flag. It stores a flag of the heap's in cfg, which is the
// heap's present configuration, and returns the settings that go with that. s stays
// as it is. The errors have HotSpot's text.
func (s *Settings) Change(cfg *config.Config, name, value string, by Setter) (*Settings, error) {
	shown := s.showing(*cfg)
	all := shown.flags()
	i := slices.IndexFunc(all, named(name))
	if i < 0 {
		return nil, fmt.Errorf("flag %s does not exist", name)
	}
	if err := all[i].change(value); err != nil {
		return nil, err
	}
	changed := shown.Config
	changed.Generations = cfg.Generations // showing fills some of it in
	if _, err := changed.Resolve(); err != nil {
		return nil, fmt.Errorf("%s error: value violates its flag's constraint.", name)
	}
	*cfg = changed
	next := *s
	next.Tools, next.changed = shown.Tools, map[string]Setter{}
	maps.Copy(next.changed, s.changed)
	next.changed[name] = by
	return &next, nil
}

func (f flag) change(value string) error {
	switch {
	case f.traits&manageable == 0:
		return ErrNotManageable
	case value == "" && f.typ != textType:
		return errors.New("flag value is missing")
	case f.typ == boolType:
		if value = booleans[value]; value == "" {
			return errors.New("flag value must be a boolean (1/0 or true/false)")
		}
	}
	switch err := f.set(value); {
	case err == nil:
		return nil
	case !errors.Is(err, errMalformed):
		return fmt.Errorf("%s error: must have value in range [%d...%d]", f.name, f.low, f.high)
	case f.typ == doubleType:
		return errors.New("flag value must be a double")
	case f.typ == "intx":
		return errors.New("flag value must be an integer")
	default:
		return errors.New("flag value must be an unsigned integer")
	}
}

func named(name string) func(flag) bool { return func(f flag) bool { return f.name == name } }
