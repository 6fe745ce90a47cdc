package gclog

import (
	"fmt"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

func kb(b event.Bytes) event.Bytes { return b / config.KB }
func mb(b event.Bytes) event.Bytes { return b / config.MB }

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// percent returns zero for a share of nothing.
func percent(part, whole event.Bytes) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}

// largestUnit returns the largest unit that fits, or else a byte.
func largestUnit(fits func(unit event.Bytes) bool) (event.Bytes, string) {
	switch {
	case fits(config.GB):
		return config.GB, "G"
	case fits(config.MB):
		return config.MB, "M"
	case fits(config.KB):
		return config.KB, "K"
	default:
		return 1, "B"
	}
}

// exactSize uses the largest unit that divides b.
func exactSize(b event.Bytes) string {
	unit, name := largestUnit(func(unit event.Bytes) bool { return b >= unit && b%unit == 0 })
	return fmt.Sprintf("%d%s", b/unit, name)
}

// readableUnit is the largest unit that leaves b three digits.
func readableUnit(b event.Bytes) (event.Bytes, string) {
	return largestUnit(func(unit event.Bytes) bool { return b >= 100*unit })
}

func wholeSize(b event.Bytes) string {
	unit, name := readableUnit(b)
	return fmt.Sprintf("%d%s", b/unit, name)
}

func decimalSize(b event.Bytes) string {
	unit, name := readableUnit(b)
	return fmt.Sprintf("%.1f%s", float64(b)/float64(unit), name)
}
