package trace_test

import (
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A record has an array of its own, and another that is wrapped as a string's is.
type record struct {
	Next    tenure.WideField[record]
	Name    tenure.WideField[wrapper]
	Payload tenure.WideField[tenure.Array[int64]]
}

type wrapper struct {
	Contents tenure.WideField[tenure.Array[int64]]
}

// The lists grow in turn, so that their links are long and the evacuator scouts them.
func TestEvacuationSetsPayloadsApart(t *testing.T) {
	const lists, length = 500, 50
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		heaptest.Open(t, RoomyEden(cfg)).Run(func(m *tenure.Mutator) {
			ExpectNoSurvivors(m)
			heads := tenure.Keep(m, tenure.NewArray[tenure.WideField[record]](m, lists))
			m.Collect()
			for key := range int64(lists * length) {
				m.Reserve(256)
				r, name := tenure.NewObject[record](m), tenure.NewObject[wrapper](m)
				contents, payload := tenure.NewArray[int64](m, 1), tenure.NewArray[int64](m, 3)
				*contents.At(0), *payload.At(2) = key, -key
				name.Contents.Set(m, contents)
				r.Name.Set(m, name)
				r.Payload.Set(m, payload)
				head := heads.Get().At(int(key % lists))
				r.Next.Set(m, head.Get(m))
				head.Set(m, r)
			}
			m.CollectYoung()

			beside := func(a, b uintptr) int {
				if b-a < 64 {
					return 1
				}
				return 0
			}
			var payloads, names int
			for list := range int64(lists) {
				r := heads.Get().At(int(list)).Get(m)
				for key := list + lists*(length-1); key >= 0; key, r = key-lists, r.Next.Get(m) {
					name, payload := r.Name.Get(m), r.Payload.Get(m)
					if *name.Contents.Get(m).At(0) != key || *payload.At(2) != -key {
						t.Fatalf("record %d is damaged", key)
					}
					payloads += beside(Address(r), Address(payload))
					names += beside(Address(name), Address(name.Contents.Get(m)))
				}
			}
			if *cfg.Workers == 1 { // each worker's first few buffers are filled in order
				Between(t, "payloads beside their records", payloads, 0, lists*length/3)
			}
			Between(t, "contents beside their wrappers", names, lists*length*9/10, lists*length)
		})
	})
}
