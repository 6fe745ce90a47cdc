package main

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
)

// A storedRecord is a record as objects, for the copy that is written by hand.
type storedRecord struct {
	id          uint64
	updated     int64
	name, body  tenure.Field[container.String]
	tags, attrs tenure.Field[textArray] // attrs has keys and values in turn
}

type textArray = tenure.Array[tenure.Field[container.String]]

type handCopier struct {
	records *tenure.Layout[storedRecord]
	arrays  *tenure.ArrayLayout[tenure.Field[container.String]]
	bytes   *tenure.ArrayLayout[byte]
}

func (h handCopier) store(m *tenure.Mutator, r *record) *storedRecord {
	m.Reserve(config.KB + tenure.Bytes(len(r.Body)))
	text := func(s string) *container.String {
		a := h.bytes.New(m, len(s))
		copy(tenure.View(a), s)
		return (*container.String)(a)
	}
	s, tags, attrs, body := h.records.New(m), h.arrays.New(m, len(r.Tags)), h.arrays.New(m, 2*len(r.Attrs)), h.bytes.New(m, len(r.Body))
	s.id, s.updated = r.ID, r.Updated.UnixNano()
	copy(tenure.View(body), r.Body)
	s.body.Set(m, (*container.String)(body))
	s.name.Set(m, text(r.Name))
	s.tags.Set(m, tags)
	s.attrs.Set(m, attrs)
	for i, tag := range r.Tags {
		tags.At(i).Set(m, text(tag)) //tenure:ignore the records are small enough for the reservation
	}
	i := 0
	for key, value := range r.Attrs {
		attrs.At(i).Set(m, text(key))     //tenure:ignore likewise
		attrs.At(i+1).Set(m, text(value)) //tenure:ignore likewise
		i += 2
	}
	return s //tenure:ignore likewise
}

func (s *storedRecord) load(m *tenure.Mutator) *record {
	tags, attrs := s.tags.Get(m), s.attrs.Get(m)
	r := &record{s.id, s.name.Get(m).String(), make([]string, tags.Len()), make(map[string]string, attrs.Len()/2), s.body.Get(m).AppendTo(nil), time.Unix(0, s.updated)}
	for i := range r.Tags {
		r.Tags[i] = tags.At(i).Get(m).String()
	}
	for i := 0; i < attrs.Len(); i += 2 {
		r.Attrs[attrs.At(i).Get(m).String()] = attrs.At(i + 1).Get(m).String()
	}
	return r
}

// compareCopies times Pack and Unpack beside copies of the same record that are written by hand.
func compareCopies(out io.Writer, s settings) error {
	return inNewHeap(tenure.Config{MaxHeap: 32 * config.MB}, func(m *tenure.Mutator) error {
		var hand handCopier
		var errs [4]error
		hand.records, errs[0] = tenure.LayoutOf[storedRecord](m.Heap())
		hand.arrays, errs[1] = tenure.ArrayLayoutOf[tenure.Field[container.String]](m.Heap())
		hand.bytes, errs[2] = tenure.ArrayLayoutOf[byte](m.Heap())
		records, calls := newRecords(64), max(1, s.entries/50)
		first, err := tenure.Pack(m, records[0])
		if errs[3] = err; errors.Join(errs[:]...) != nil {
			return errors.Join(errs[:]...)
		}
		packed, stored := tenure.Keep(m, first), tenure.Keep(m, hand.store(m, records[0]))
		var got [2]*record
		var times [4][]time.Duration
		for n := range s.rounds {
			times[0] = append(times[0], repeated(calls, func() { n++; hand.store(m, records[n%64]) }))
			times[1] = append(times[1], repeated(calls, func() { n++; _, err = tenure.Pack(m, records[n%64]) }))
			times[2] = append(times[2], repeated(calls, func() { got[0] = stored.Get().load(m) }))
			times[3] = append(times[3], repeated(calls, func() { got[1] = packed.Get().Unpack() }))
		}
		if err != nil || !reflect.DeepEqual(got[0], got[1]) {
			return errors.Join(err, errors.New("the copies differ"))
		}
		m.Blocking(func() {
			fmt.Fprintln(out, "copy of a record\tby hand, ns\tpacked, ns\tratio")
			for i, way := range []string{"in", "out"} {
				theirs, ours := nanosEach(times[2*i], calls), nanosEach(times[2*i+1], calls)
				fmt.Fprintf(out, "%s\t%.0f\t%.0f\t%.2f\n", way, theirs, ours, ours/theirs)
			}
		})
		return nil
	})
}
