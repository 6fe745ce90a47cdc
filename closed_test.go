package tenure_test

import (
	"errors"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	. "github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestAStoreAfterCloseSaysSo(t *testing.T) {
	h := heaptest.Open(t, config.Config{})
	var escaped *tenure.Mutator
	var p *Link
	h.Run(func(m *tenure.Mutator) { escaped, p = m, tenure.NewObject[Link](m) }) //tenure:ignore the misuse under test
	field := &p.Next
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if fault, _ := recover().(error); !errors.Is(fault, tenure.ErrClosed) {
			t.Errorf("got the panic %v", fault)
		}
	}()
	field.Set(escaped, nil)
}
