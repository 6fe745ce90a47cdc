package event

import "fmt"

// String returns the name that follows "Pause" in HotSpot's logs, without G1's "(Normal)".
func (k Kind) String() string {
	return name(k, "Young", "Young (Concurrent Start)", "Young (Prepare Mixed)", "Young (Mixed)",
		"Full", "Initial Mark", "Remark", "Cleanup", "Operation")
}

func (p ConcurrentPhase) String() string {
	return name(p, "Cycle", "Mark", "Preclean", "Sweep", "Rebuild", "Reset")
}

func (f Failure) String() string {
	return name(f, "none", "promotion failed", "concurrent mode failure", "concurrent mode interrupted")
}

func name[T ~int](value T, names ...string) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("%T(%d)", value, int(value))
	}
	return names[value]
}
