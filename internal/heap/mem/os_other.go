//go:build !linux

package mem

import (
	"math"
	"time"
)

// Only Linux takes such advice.

func populate(Range) bool { return false }

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func hugePageSize() Bytes { return 2 * MB }

func suspendHuge(Range, bool) {}

func adviseHuge(Range, bool) bool { return false }

// LoadAverage returns the system's load over the last minute, if it is known.
func LoadAverage() (load float64, ok bool) { return 0, false }

// AddressSpaceLeft returns how much more the process may map. Only Linux is asked.
func AddressSpaceLeft() Bytes { return math.MaxUint64 }
