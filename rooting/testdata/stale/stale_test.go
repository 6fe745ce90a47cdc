package stale

import (
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

func inTest(m M, n *lib.Node, count int) {
	time.Sleep(time.Second)
	for range count {
		tenure.Keep(m, n)
	}
	m.Poll()
	n.Key++ // want stale: n is used after
}
