package tenure_test

import (
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

// pushHeavy adds to a list whose payloads stay on the evacuator's stack while it
// follows the links.
func pushHeavy(m *tenure.Mutator, head tenure.Handle[heavyLink]) {
	payload := tenure.Keep(m, newNode(m, 0))
	l := tenure.NewObject[heavyLink](m)
	l.payload.Set(m, payload.Get())
	l.next.Set(m, head.Get())
	head.Set(l)
}

type heavyLink struct {
	payload tenure.Field[node]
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
	cfg := fixed(tenure.Config{Collector: config.G1, Workers: new(1)}, 32*mb)
	cfg.Generations.InitialYoung = 16 * mb
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		pinned, key := tenure.Keep(m, tenure.NewArray[byte](m, 8)), tenure.Keep(m, newNode(m, 1))
		e := tenure.Keep(m, tenure.NewEphemeron(m, key.Get(), tenure.Value{}, nil))
		heavyList(m, 25_000)
		litter(m, 2*mb) // on to another region
		value := tenure.Keep(m, newNode(m, 2))
		e.Get().SetValue(m, tenure.ValueOf(value.Get()))
		tenure.Critical(m, pinned.Get(), func([]byte) { wantError(t, do(h, (*tenure.Mutator).CollectYoung), nil) })
		equal(t, "the value", e.Get().Value(m).Ref(), tenure.RefOf(value.Get()))
	})
}

func TestPromotionFailureOfALongList(t *testing.T) {
	const length = 300_000
	cfg := fixed(tenure.Config{Collector: config.Serial}, 26*mb)
	cfg.Generations.InitialYoung, cfg.Generations.MaxYoung = 24*mb, 24*mb
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		head, links := heavyList(m, length), 0
		m.CollectYoung()
		for l := head.Get(); l != nil; l = l.next.Get(m) {
			links++
		}
		equal(t, "the links", links, length)
	})
	equal(t, "failed promotions", countSteps(h, failedWith(event.PromotionFailed)), 1)
}
