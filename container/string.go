package container

import (
	"bytes"
	"io"
	"unsafe"

	"github.com/tenure-gc/tenure"
)

// A String is an array of bytes, for text or binary data. Its length is fixed. A
// *String converts to and from a *tenure.Array[byte], whose layout it has.
type String tenure.Array[byte]

// NewString returns a copy of text, which may be a view of the heap. It may reach a
// safepoint.
func NewString[T string | []byte](m *tenure.Mutator, text T) *String {
	slice, _ := any(text).([]byte)
	if s, ok := any(text).(string); ok {
		slice = unsafe.Slice(unsafe.StringData(s), len(s))
	}
	return (*String)(tenure.NewArrayFrom(m, slice))
}

// MakeString returns a String of zero bytes, to be filled through [String.View]. It
// may reach a safepoint.
func MakeString(m *tenure.Mutator, length int) *String {
	return (*String)(tenure.NewArray[byte](m, length))
}

// AsString returns obj as a String if it is one, and otherwise nil.
func AsString(m *tenure.Mutator, obj tenure.Ref) *String {
	layout, err := tenure.ArrayLayoutOf[byte](m.Heap())
	if err != nil {
		return nil // without the layout, the heap has no strings
	}
	return (*String)(layout.Cast(obj))
}

// Len returns the number of bytes.
func (s *String) Len() int { return (*tenure.Array[byte])(s).Len() }

// View returns the bytes without copying them. The slice is good until the next
// safepoint. After that it would show whatever has taken the place of s.
func (s *String) View() []byte { return tenure.View((*tenure.Array[byte])(s)) }

// String returns a copy in Go's memory.
func (s *String) String() string { return string(s.View()) }

// AppendTo appends a copy to dst.
func (s *String) AppendTo(dst []byte) []byte { return append(dst, s.View()...) }

// Equal reports whether s has the bytes of text.
func (s *String) Equal(text string) bool { return string(s.View()) == text }

// Compare is [strings.Compare]. To compare two Strings, pass their views to
// [bytes.Compare].
func (s *String) Compare(text string) int {
	return bytes.Compare(s.View(), unsafe.Slice(unsafe.StringData(text), len(text)))
}

// Slice returns a copy of s[from:to]. It may reach a safepoint.
func (s *String) Slice(m *tenure.Mutator, from, to int) *String {
	length := len(s.View()[from:to])
	return tenure.Scope(m, func() *String {
		kept := tenure.Keep(m, s)
		part := MakeString(m, length)
		copy(part.View(), kept.Get().View()[from:])
		return part
	})
}

// Concat returns a copy of s followed by t. It may reach a safepoint.
func (s *String) Concat(m *tenure.Mutator, t *String) *String {
	return tenure.Scope(m, func() *String {
		left, right := tenure.Keep(m, s), tenure.Keep(m, t)
		both := MakeString(m, s.Len()+t.Len())
		n := copy(both.View(), left.Get().View())
		copy(both.View()[n:], right.Get().View())
		return both
	})
}

// WriteTo writes s to w through a small buffer, and leaves the heap while w works. It
// is a safepoint.
func (s *String) WriteTo(m *tenure.Mutator, w io.Writer) (written int64, err error) {
	m.Scope(func() {
		kept, length := tenure.Keep(m, s), int64(s.Len())
		buffer := make([]byte, min(length, stride))
		for written < length && err == nil {
			part, n := buffer[:copy(buffer, kept.Get().View()[written:])], 0
			m.Blocking(func() { n, err = w.Write(part) })
			if written += int64(n); n < len(part) && err == nil {
				err = io.ErrShortWrite
			}
		}
	})
	return written, err
}
