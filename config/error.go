package config

import "fmt"

// A Stage is the step of [Config.Resolve] that refused a Config.
type Stage int

// The stages. HotSpot reports their errors in different shapes.
const (
	Checking Stage = iota // a setting is out of range, or contradicts another
	Building              // the settings are valid, but no heap can be built from them
)

// An Error says why a Config describes no heap, in HotSpot's words where
// HotSpot has the same error.
type Error struct {
	Stage   Stage
	Message string
}

func (e *Error) Error() string { return e.Message }

func (s Stage) errorf(format string, args ...any) error {
	return &Error{s, fmt.Sprintf(format, args...)}
}
