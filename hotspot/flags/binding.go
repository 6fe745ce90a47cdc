package flags

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot/internal/spell"
)

// A binding ties a flag to the field that holds its value.
type binding struct {
	typ       string // HotSpot's name for the type
	low, high int64
	// set stores a value, which for a bool is "true" or "false". Its error is
	// errMalformed, or an outOfRange.
	set func(text string) error
	get func() string
}

// The types that are treated specially.
const (
	boolType   = "bool"
	doubleType = "double"
	sizeType   = "size_t"
	textType   = "ccstr"
	linesType  = "ccstrlist"
)

// Upper bounds that stand for "no limit".
const (
	anySize   = math.MaxInt64
	anyCount  = math.MaxInt32
	anyMillis = int64(math.MaxInt64 / time.Millisecond)
)

var errMalformed = errors.New("malformed value")

type outOfRange struct{ value, low, high string }

func (e outOfRange) Error() string {
	return fmt.Sprintf("%s is outside the allowed range [ %s ... %s ]", e.value, e.low, e.high)
}

// A field is a variable that a flag reads and writes.
type field[T any] struct {
	load  func() T
	store func(T)
}

func at[T any](p *T) field[T] {
	return field[T]{func() T { return *p }, func(v T) { *p = v }}
}

// optional is a field that is nil until it is set.
func optional[T any](p **T) field[T] {
	load := func() (v T) {
		if *p != nil {
			v = **p
		}
		return v
	}
	return field[T]{load, func(v T) { *p = &v }}
}

// via shows f in another form.
func via[T, U any](f field[T], out func(T) U, in func(U) T) field[U] {
	return field[U]{func() U { return out(f.load()) }, func(v U) { f.store(in(v)) }}
}

// then also calls effect after each store.
func (f field[T]) then(effect func(T)) field[T] {
	return field[T]{f.load, func(v T) { f.store(v); effect(v) }}
}

func not(p *bool) field[bool] {
	negate := func(b bool) bool { return !b }
	return via(at(p), negate, negate)
}

// nonzero stores 0 as 1, where a Config would take zero for "unset" and the flag
// means "as small as possible".
func nonzero[T int | config.Bytes](p *T) field[T] {
	return field[T]{at(p).load, func(v T) { *p = max(v, 1) }}
}

// automatic is an optional field that a negative value unsets.
func automatic(p **int) field[int] {
	return optional(p).then(func(v int) {
		if v < 0 {
			*p = nil
		}
	})
}

func boolean(f field[bool]) binding {
	return binding{
		typ: boolType,
		get: func() string { return strconv.FormatBool(f.load()) },
		set: func(text string) error { f.store(text == "true"); return nil },
	}
}

func text(p *string) binding {
	return binding{typ: textType, get: at(p).load, set: func(text string) error { *p = text; return nil }}
}

// lines is text to which each setting adds a line.
func lines(p *string) binding {
	return binding{typ: linesType, get: at(p).load, set: func(text string) error {
		if *p != "" && text != "" {
			*p += "\n"
		}
		*p += text
		return nil
	}}
}

func integer[T int | int64 | config.Bytes](typ string, f field[T], low, high int64) binding {
	set := func(text string) error {
		digits, negative := strings.CutPrefix(text, "-")
		magnitude, ok := spell.Size(digits)
		if !ok || negative && !strings.HasPrefix(typ, "int") {
			return errMalformed
		}
		// Saturating loses nothing: a size this large already means "no limit".
		n, shown := int64(min(magnitude, math.MaxInt64)), strconv.FormatUint(magnitude, 10)
		if negative {
			n, shown = -n, "-"+shown
		}
		if n < low || n > high {
			return outOfRange{shown, strconv.FormatInt(low, 10), strconv.FormatInt(high, 10)}
		}
		f.store(T(n))
		return nil
	}
	return binding{typ, low, high, set, func() string { return strconv.FormatInt(int64(f.load()), 10) }}
}

func size(f field[config.Bytes]) binding    { return integer(sizeType, f, 0, anySize) }
func percent(f field[int]) binding          { return integer("uintx", f, 0, 100) }
func count(f field[int], low int64) binding { return integer("uintx", f, low, anyCount) }

// inWords is the size of a buffer that HotSpot counts in 8-byte words.
func inWords(p *config.Bytes) binding {
	in := func(n config.Bytes) config.Bytes { return 8 * min(n, config.LargestHeap) }
	return integer(sizeType, via(nonzero(p), func(b config.Bytes) config.Bytes { return b / 8 }, in), 0, anySize)
}

func millis(typ string, f field[time.Duration], low int64) binding {
	in := func(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
	return integer(typ, via(f, time.Duration.Milliseconds, in), low, anyMillis)
}

var decimal = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

func double(f field[float64], high int64) binding {
	show := func(v float64) string { return strconv.FormatFloat(v, 'f', 6, 64) }
	set := func(text string) error {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil || !decimal.MatchString(text) {
			return errMalformed
		}
		if v < 0 || v > float64(high) {
			return outOfRange{show(v), show(0), show(float64(high))}
		}
		f.store(v)
		return nil
	}
	return binding{doubleType, 0, high, set, func() string { return show(f.load()) }}
}

// fraction is the older form of a percentage: 4 is 25%.
func fraction(p **float64) binding {
	out := func(percent float64) int { return int(min(math.Round(100/percent), anyCount)) }
	return count(via(optional(p), out, func(n int) float64 { return 100 / float64(n) }), 1)
}
