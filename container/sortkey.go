package container

import (
	"cmp"
	"encoding/binary"
	"math"
	"reflect"
	"unsafe"
)

// A sortKey is a key of any ordered type, in one form.
type sortKey struct {
	// word sorts as the key does. For a string it is the first eight bytes, so the text
	// has to settle ties.
	word uint64
	text string
}

const signBit = 1 << 63

// isText is a constant wherever it is inlined: of the ordered types, only strings are so large.
func isText[K cmp.Ordered]() bool { return unsafe.Sizeof(*new(K)) > 8 }

// A number is how the bits of a numeric key are to be read.
type number uint8

const (
	unsigned number = iota
	signed
	floating
)

func numberOf[K cmp.Ordered]() number {
	switch kind := reflect.TypeFor[K]().Kind(); {
	case kind <= reflect.Int64:
		return signed
	case kind >= reflect.Float32:
		return floating
	}
	return unsigned
}

func sortKeyOf[K cmp.Ordered](key K, kind number) sortKey {
	if isText[K]() {
		text := *(*string)(unsafe.Pointer(&key))
		var start [8]byte
		copy(start[:], text)
		return sortKey{binary.BigEndian.Uint64(start[:]), text}
	}
	var word uint64
	*(*K)(unsafe.Pointer(&word)) = key
	word <<= 64 - 8*min(8, unsafe.Sizeof(key))
	var zero K
	switch {
	case kind == unsigned:
	case kind == signed:
		word ^= signBit
	case cmp.Less(key, zero) && !(key <= zero): // a NaN, which cmp.Compare puts first
		word = 0
	case key < zero:
		word = ^word
	default: // -0 too
		word |= signBit
	}
	return sortKey{word: word}
}

// numberFrom undoes sortKeyOf for a number.
func numberFrom[K cmp.Ordered](word uint64, kind number) K {
	switch {
	case kind == unsigned:
	case kind == signed || word >= signBit:
		word ^= signBit
	default:
		word = ^word
	}
	word >>= 64 - 8*min(8, unsafe.Sizeof(*new(K)))
	return *(*K)(unsafe.Pointer(&word))
}

// beyond is the word of a place that has no key. With no text, it sorts after every string.
const beyond = math.MaxUint64
