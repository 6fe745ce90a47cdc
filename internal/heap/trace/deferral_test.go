package trace_test

import (
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// pushHeavy adds to a list whose payloads stay on the evacuator's stack while it
// follows the links.
func pushHeavy(m *tenure.Mutator, head tenure.Handle[heavyLink]) {
	payload := tenure.Keep(m, NewVertex(m, 0))
	l := tenure.NewObject[heavyLink](m)
	l.payload.Set(m, payload.Get())
	l.next.Set(m, head.Get())
	head.Set(l)
}

type heavyLink struct {
	payload tenure.Field[Vertex]
	next    tenure.Field[heavyLink]
}

func heavyList(m *tenure.Mutator, length int) tenure.Handle[heavyLink] {
	head := tenure.Keep[heavyLink](m, nil)
	for range length {
		m.Scope(func() { pushHeavy(m, head) })
	}
	return head
}

// The ephemeron lies in a pinned region, and so does a link that is reached while
// the stack is full.
func TestKeptEphemeronIsFoundOnce(t *testing.T) {
	cfg := Fixed(tenure.Config{Collector: config.G1, Workers: new(1)}, 32*MB)
	cfg.Generations.InitialYoung = 16 * MB
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		pinned, key := tenure.Keep(m, tenure.NewArray[byte](m, 8)), tenure.Keep(m, NewVertex(m, 1))
		e := tenure.Keep(m, tenure.NewEphemeron(m, key.Get(), tenure.Value{}, nil))
		heavyList(m, 25_000)
		Litter(m, 2*MB) // on to another region
		value := tenure.Keep(m, NewVertex(m, 2))
		e.Get().SetValue(m, tenure.ValueOf(value.Get()))
		tenure.Critical(m, pinned.Get(), func([]byte) { WantError(t, Do(h, (*tenure.Mutator).CollectYoung), nil) })
		Equal(t, "the value", e.Get().Value(m).Ref(), tenure.RefOf(value.Get()))
	})
}

func TestPromotionFailureOfALongList(t *testing.T) {
	const length = 300_000
	cfg := Fixed(tenure.Config{Collector: config.Serial}, 26*MB)
	cfg.Generations.InitialYoung, cfg.Generations.MaxYoung = 24*MB, 24*MB
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		head, links := heavyList(m, length), 0
		m.CollectYoung()
		for l := head.Get(); l != nil; l = l.next.Get(m) {
			links++
		}
		Equal(t, "the links", links, length)
	})
	Equal(t, "failed promotions", CountSteps(h, FailedWith(event.PromotionFailed)), 1)
}
