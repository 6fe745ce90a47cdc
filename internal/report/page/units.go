package page

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// grouped writes v with commas between thousands.
func grouped(v float64, decimals int) string {
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// rounded writes v with three digits or more.
func rounded(v float64) string {
	switch {
	case v >= 99.95 || v == 0:
		return grouped(v, 0)
	case v >= 9.995:
		return grouped(v, 1)
	case v >= 0.9995:
		return grouped(v, 2)
	}
	return grouped(v, 3)
}

func number(n int) string { return grouped(float64(n), 0) }

// counted writes such as "1 pause" or "2 pauses".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func millis(d time.Duration) string { return grouped(d.Seconds()*1000, 3) }

func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return rounded(d.Seconds()*1000) + " ms"
	case d < 2*time.Minute:
		return rounded(d.Seconds()) + " s"
	case d < 2*time.Hour:
		return rounded(d.Minutes()) + " min"
	}
	return rounded(d.Hours()) + " h"
}

func size[T parse.Bytes | float64](b T) string {
	switch bytes := float64(b); {
	case bytes >= 10<<30:
		return rounded(bytes/(1<<30)) + " GB"
	case bytes >= megabyte || bytes == 0:
		return rounded(bytes/megabyte) + " MB"
	default:
		return rounded(bytes/(1<<10)) + " KB"
	}
}

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "under 0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
