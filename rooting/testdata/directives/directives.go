package directives

import (
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

func lines(m *tenure.Mutator, n *lib.Node) {
	time.Sleep(1) //tenure:ignore it is short
	time.Sleep(2) // want blocking: time.Sleep
	//tenure:ignore so are these
	for range 2 {
		time.Sleep(3)
	}
	time.Sleep(4) // want blocking: time.Sleep
	brief()
	m.Poll()
	n.Key++ //tenure:ignore the next use is reported in its place
	n.Key-- // want stale: n is used after
}

func brief() {
	time.Sleep(1) //tenure:ignore which excuses the callers too
}

// whole is excused.
//
//tenure:ignore it shows a mistake
func whole(m *tenure.Mutator, n *lib.Node) {
	m.Poll()
	n.Next = n.Next
}

func malformed(m *tenure.Mutator) {
	//tenure:ignore // want directive: needs a reason
	time.Sleep(1) // want blocking: time.Sleep
	//tenure:reserved // want directive: belongs in the comment above a function
	//tenure:ingore typo // want directive: unknown directive //tenure:ingore
}
