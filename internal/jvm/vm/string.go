package vm

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

func isASCII[S string | []byte](s S) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// NewString returns a java.lang.String for UTF-8 text.
func (t *Thread) NewString(s string) Ref {
	if isASCII(s) {
		return t.newString([]byte(s), 0)
	}
	return t.newUTF16(utf16.Encode([]rune(s)))
}

// NewStrings returns a String[].
func (t *Thread) NewStrings(all []string) Ref {
	return t.ArrayOf(t.VM.StringClass, len(all), func(i int) Ref { return t.NewString(all[i]) })
}

// Symbol returns the interned String for text from a class file.
func (t *Thread) Symbol(s string) Ref { return t.Intern(t.newText(s)) }

func (t *Thread) newText(s string) Ref {
	if isASCII(s) {
		return t.newString([]byte(s), 0)
	}
	return t.newUTF16(classfile.Decode(s))
}

// newUTF16 uses a byte for each character if it can, which the library relies on.
func (t *Thread) newUTF16(units []uint16) Ref {
	if slices.Max(units) > 0xFF {
		return t.newString(unsafe.Slice((*byte)(unsafe.Pointer(&units[0])), 2*len(units)), 1)
	}
	latin1 := make([]byte, len(units))
	for i, u := range units {
		latin1[i] = byte(u)
	}
	return t.newString(latin1, 0)
}

func (t *Thread) newString(bytes []byte, coder byte) Ref {
	return tenure.Scope(t.M, func() Ref {
		value := tenure.Keep(t.M, NewArrayOf(t, bytes))
		s := t.VM.StringClass.layout.New(t.M)
		t.M.SetRef(s, t.VM.stringValue, value.Get())
		*at[byte](s, t.VM.stringCoder) = coder
		return s
	})
}

// Contents returns a view of the bytes of a String, and whether each is a character.
func (t *Thread) Contents(s Ref) (bytes []byte, latin1 bool) {
	return Elements[byte](t.Reach(s, t.VM.stringValue)), *at[byte](s, t.VM.stringCoder) == 0
}

// Units returns a copy of the characters of a String. It is not a safepoint.
func (t *Thread) Units(s Ref) []uint16 {
	bytes, latin1 := t.Contents(s)
	if !latin1 {
		return slices.Clone(unsafe.Slice((*uint16)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/2))
	}
	units := make([]uint16, len(bytes))
	for i, b := range bytes {
		units[i] = uint16(b)
	}
	return units
}

// GoString returns a String as UTF-8. It is not a safepoint.
func (t *Thread) GoString(s Ref) string {
	if bytes, latin1 := t.Contents(s); latin1 && isASCII(bytes) {
		return string(bytes)
	}
	return string(utf16.Decode(t.Units(s)))
}

// SymbolOf returns a String as a class file would spell it. It is not a safepoint.
func (t *Thread) SymbolOf(s Ref) string {
	if bytes, latin1 := t.Contents(s); latin1 && isASCII(bytes) && !slices.Contains(bytes, 0) {
		return string(bytes)
	}
	return classfile.Encode(t.Units(s))
}

// A stringTable holds the interned strings weakly, by open addressing. A collection
// empties an entry's string and leaves its hash, so that probes go on past it.
type stringTable struct {
	mu      sync.Mutex //tenure:leaf
	hashes  []uint32   // zero where no string has been
	strings []Ref
	used    int
}

var stringSeed = maphash.MakeSeed()

// Intern returns the one String that has the contents of s. It is not a safepoint.
func (t *Thread) Intern(s Ref) Ref {
	bytes, latin1 := t.Contents(s)
	hash := uint32(maphash.Bytes(stringSeed, bytes)) | 1<<31
	table := &t.VM.strings
	table.mu.Lock()
	defer table.mu.Unlock()
	if table.used*4 >= len(table.hashes)*3 {
		table.rebuild()
	}
	mask := uint32(len(table.hashes) - 1)
	for i := hash & mask; table.hashes[i] != 0; i = (i + 1) & mask {
		if known := table.strings[i]; table.hashes[i] == hash && known != nil {
			if b, l := t.Contents(known); l == latin1 && slices.Equal(b, bytes) {
				t.M.KeepAlive(known)
				return known
			}
		}
	}
	table.add(hash, s)
	return s
}

func (table *stringTable) add(hash uint32, s Ref) {
	mask := uint32(len(table.hashes) - 1)
	i := hash & mask
	for table.hashes[i] != 0 {
		i = (i + 1) & mask
	}
	table.hashes[i], table.strings[i] = hash, s
	table.used++
}

// rebuild drops the dead entries, and leaves the table at most half full.
func (table *stringTable) rebuild() {
	hashes, old := table.hashes, table.strings
	size, live := 2048, 0
	for _, s := range old {
		if s != nil {
			live++
		}
	}
	for size < 2*live {
		size *= 2
	}
	table.hashes, table.strings, table.used = make([]uint32, size), make([]Ref, size), 0
	for i, s := range old {
		if s != nil {
			table.add(hashes[i], s)
		}
	}
}

// SetSymbol stores a [Thread.Symbol] in a field, unless it is empty.
func (t *Thread) SetSymbol(obj tenure.Handle[tenure.Object], field, symbol string) {
	if symbol != "" {
		s := t.Symbol(symbol)
		t.Set(obj.Get(), field, s)
	}
}

// InternalName returns a String such as java.lang.Object as java/lang/Object, and null as
// nothing. It is not a safepoint.
func (t *Thread) InternalName(s Ref) string {
	if s == nil {
		return ""
	}
	return strings.ReplaceAll(t.SymbolOf(s), ".", "/")
}
