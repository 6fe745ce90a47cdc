package container

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/tenure-gc/tenure"
)

// A sortKey is a key of any ordered type, in one form.
type sortKey struct {
	// word sorts as the key does. For a string it is the first eight bytes, and second has
	// seven more and then the length, or all ones if there is a rest.
	word, second uint64
	rest         string
}

// A textKey is what a node has of a string besides its word.
type textKey struct {
	second uint64
	rest   tenure.WideField[String]
}

func textSortKey(text string) sortKey {
	start := packStart(text)
	key := sortKey{word: bits.ReverseBytes64(start.low), second: bits.ReverseBytes64(start.high)}
	if len(text) > maxPacked {
		key.second, key.rest = key.second|0xFF, text[maxPacked:]
	}
	return key
}

// A textBuffer makes Go strings of keys, many to an allocation.
type textBuffer []byte

func (b *textBuffer) text(m *tenure.Mutator, word uint64, key *textKey) string {
	var rest []byte
	if !key.rest.IsNil() {
		rest = key.rest.Get(m).View()
	}
	if need := maxPacked + 1 + len(rest); cap(*b)-len(*b) < need {
		*b = make([]byte, 0, max(need, min(4*cap(*b), 512), 64))
	}
	start := len(*b)
	*b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(*b, word), key.second)
	*b = (*b)[:start+min(int(byte(key.second)), maxPacked)]
	if rest != nil {
		*b = append(*b, rest...)
	}
	return unsafe.String(unsafe.SliceData((*b)[start:]), len(*b)-start)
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
		return textSortKey(*(*string)(unsafe.Pointer(&key)))
	}
	var word uint64
	*(*K)(unsafe.Pointer(&word)) = key
	word <<= 64 - 8*min(8, unsafe.Sizeof(key))
	var zero K
	switch {
	case kind == unsigned:
	case kind == signed:
		word ^= signBit
	case cmp.Less(key, zero) != (key < zero): // a NaN, which cmp.Compare puts first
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

// beyond is the word of a place that has no key. As both words with no rest, it sorts after every string.
const beyond = math.MaxUint64
