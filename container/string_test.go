package container_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

func TestStringsAgreeWithGo(t *testing.T) {
	texts := []string{"", "a", "ab", "b\x00\xff", strings.Repeat("0123456", 10_000)}
	everywhere(t, func(t *testing.T, m *tenure.Mutator, _ int) {
		s, other := tenure.Keep[container.String](m, nil), tenure.Keep[container.String](m, nil)
		for i, text := range texts {
			next := texts[(i+1)%len(texts)]
			s.Set(container.NewString(m, text))
			other.Set(container.NewString(m, []byte(next)))
			var written bytes.Buffer
			n, err := s.Get().WriteTo(m, &written)
			for name, ok := range map[string]bool{
				"WriteTo":  err == nil && int(n) == len(text) && written.String() == text,
				"String":   s.Get().String() == text && s.Get().Len() == len(text),
				"AppendTo": string(s.Get().AppendTo([]byte("x"))) == "x"+text,
				"Equal":    s.Get().Equal(text) && !s.Get().Equal(next),
				"Compare":  s.Get().Compare(text) == 0 && s.Get().Compare(next) == strings.Compare(text, next),
				"Concat":   s.Get().Concat(m, other.Get()).Equal(text + next),
				"Slice":    s.Get().Slice(m, len(text)/3, len(text)/2).Equal(text[len(text)/3 : len(text)/2]),
			} {
				if !ok {
					t.Errorf("%s is wrong for %.10q", name, text)
				}
			}
		}
	})
}

func TestStringChecks(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		s := tenure.Keep(m, container.NewString(m, "abc"))
		wantPanic(t, "out of range", func() { s.Get().Slice(m, 0, 4) })
		b := newBox(m, 1)
		if container.AsString(m, tenure.RefOf(s.Get())) != s.Get() || container.AsString(m, tenure.RefOf(b)) != nil || container.AsString(m, nil) != nil {
			t.Error("AsString is wrong")
		}
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWriteToLeavesTheHeap(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		text, heap := strings.Repeat("0123456", 10_000), m.Heap()
		s := tenure.Keep(m, container.NewString(m, text))
		var written bytes.Buffer
		_, err := s.Get().WriteTo(m, writerFunc(func(p []byte) (int, error) {
			written.Write(p)
			return len(p), heap.Do(func(m *tenure.Mutator) error { m.CollectYoung(); return nil })
		}))
		if err != nil || written.String() != text {
			t.Errorf("a collection during the write spoilt it: %v", err)
		}
		for given, want := range map[error]error{nil: io.ErrShortWrite, io.ErrClosedPipe: io.ErrClosedPipe} {
			if n, err := s.Get().WriteTo(m, writerFunc(func([]byte) (int, error) { return 2, given })); n != 2 || !errors.Is(err, want) {
				t.Errorf("WriteTo returned %d, %v; want 2, %v", n, err, want)
			}
		}
	})
}
