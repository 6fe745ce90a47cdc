package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"
)

// A record is what a service might cache.
type record struct {
	ID      uint64
	Name    string
	Tags    []string
	Attrs   map[string]string
	Body    []byte
	Updated time.Time
}

// newRecords returns records with bodies of 100 to 300 bytes.
func newRecords(count int) []*record {
	random, records := rand.New(rand.NewPCG(3, 4)), make([]*record, count)
	word := func(kind string) string { return fmt.Sprint(kind, "-", random.IntN(1000)) }
	for i := range records {
		records[i] = &record{
			Name: word("customer"), Tags: []string{word("tag"), word("tag"), word("tag")},
			Attrs: map[string]string{"region": word("zone"), "plan": word("tier")},
			Body:  make([]byte, 100+random.IntN(200)), Updated: time.Unix(1e9+int64(i), 0),
		}
	}
	return records
}

// appendTo and decodeRecord are the codec that a cache of bytes needs.
func (r *record) appendTo(b []byte) []byte {
	text := func(s string) { b = append(binary.AppendUvarint(b, uint64(len(s))), s...) }
	b = binary.LittleEndian.AppendUint64(b, r.ID)
	b = binary.LittleEndian.AppendUint64(b, uint64(r.Updated.UnixNano()))
	text(r.Name)
	b = binary.AppendUvarint(b, uint64(len(r.Tags)))
	for _, tag := range r.Tags {
		text(tag)
	}
	b = binary.AppendUvarint(b, uint64(len(r.Attrs)))
	for key, value := range r.Attrs {
		text(key)
		text(value)
	}
	return append(b, r.Body...)
}

// decodeRecord keeps b for the body.
func decodeRecord(b []byte) *record {
	r := &record{ID: binary.LittleEndian.Uint64(b), Updated: time.Unix(0, int64(binary.LittleEndian.Uint64(b[8:])))}
	b = b[16:]
	number := func() int {
		n, size := binary.Uvarint(b)
		b = b[size:]
		return int(n)
	}
	text := func() string {
		n := number()
		s := string(b[:n])
		b = b[n:]
		return s
	}
	r.Name = text()
	r.Tags = make([]string, number())
	for i := range r.Tags {
		r.Tags[i] = text()
	}
	count := number()
	r.Attrs = make(map[string]string, count)
	for range count {
		key := text()
		r.Attrs[key] = text()
	}
	r.Body = b
	return r
}
