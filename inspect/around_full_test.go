package inspect_test

import (
	"cmp"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

type parcel struct {
	Next    tenure.Field[parcel]
	Payload tenure.Field[tenure.Array[int64]]
	Key     int64
}

// parcels are lists that grow in turn. Their long links are scouted, and their payloads
// fill buffers from the far end. Garbage refers to each.
type parcels struct {
	heads tenure.Handle[tenure.Array[tenure.Field[parcel]]]
	count int64
}

const parcelLists = 500

func (all *parcels) grow(m *tenure.Mutator, size tenure.Bytes) {
	for end := m.Allocated() + size; m.Allocated() < end; all.count++ {
		m.Reserve(512)
		p, payload := tenure.NewObject[parcel](m), tenure.NewArray[int64](m, 1+int(all.count%29))
		p.Key, *payload.At(payload.Len() - 1) = all.count, all.count
		p.Payload.Set(m, payload)
		head := all.heads.Get().At(int(all.count % parcelLists))
		p.Next.Set(m, head.Get(m))
		head.Set(m, p)
		tenure.NewObject[parcel](m).Next.Set(m, p)
	}
}

func (all *parcels) intact(m *tenure.Mutator) (count int64) {
	for list := range parcelLists {
		for p := all.heads.Get().At(list).Get(m); p != nil; p = p.Next.Get(m) {
			if payload := p.Payload.Get(m); *payload.At(payload.Len() - 1) == p.Key {
				count++
			}
		}
	}
	return count
}

// HeapDumpBeforeFullGC meets the heap at its worst: just after a promotion has failed.
func TestSnapshotsAroundTheFullCollectionAfterAFailedPromotion(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		h := heaptest.OpenUnverified(t, RoomyEden(cfg))
		h.Run(func(m *tenure.Mutator) {
			all := parcels{heads: tenure.Keep(m, tenure.NewArray[tenure.Field[parcel]](m, parcelLists))}
			Overfill(h, m, func() { all.grow(m, 3*MB) })
			var err error
			check := func(s *inspect.Snapshot) { err = cmp.Or(err, heaptest.CheckClosed(s)) }
			defer inspect.BeforeFull(h.Heap, check)()
			m.CollectYoung()
			WantError(t, err, nil)
			WantError(t, heaptest.CheckSnapshot(m), nil)
			Equal(t, "intact parcels", all.intact(m), all.count)
		})
		Equal(t, "failed promotions", heaptest.CoreOf(h.Heap).Trouble().Failures, 1)
	})
}
