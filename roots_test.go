package tenure_test

import (
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

func TestRootsThatAreVisitedThroughCopies(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	symbols := map[string]*node{}
	defer h.AddRoots("symbols", func(v tenure.RootVisitor) {
		for name, p := range symbols {
			tenure.VisitPointer(v, &p)
			symbols[name] = p
		}
	})()
	h.Run(func(m *tenure.Mutator) {
		symbols["a"] = newNode(m, 42)
		m.CollectYoung()
		m.Collect()
		equal(t, "the key", symbols["a"].Key, 42)
	})
}
