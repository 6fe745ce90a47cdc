package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
)

// A record refers to the one before it, and to some earlier one.
type record struct {
	id, stamp        uint64
	name, body       tenure.Field[container.String]
	previous, parent tenure.Field[record]
}

type index = container.IntMap[uint64, tenure.Field[record]]

// recordSize is about what a record takes, with its strings and its share of the index.
const recordSize = 224

func idOf(n int) uint64 { return uint64(n+1) * 0x9E3779B97F4A7C15 }

// A builder adds records to an index.
type builder struct {
	m       *tenure.Mutator
	index   tenure.Handle[index]
	all     tenure.Handle[tenure.Array[tenure.Field[record]]]
	records *tenure.Layout[record]
	strings *tenure.ArrayLayout[byte]
}

func newBuilder(m *tenure.Mutator, count int) *builder {
	b := &builder{m: m, records: must(tenure.LayoutOf[record](m.Heap())), strings: must(tenure.ArrayLayoutOf[byte](m.Heap()))}
	b.all = tenure.Keep(m, tenure.NewArray[tenure.Field[record]](m, count))
	b.index = tenure.Keep(m, container.NewIntMap[uint64, tenure.Field[record]](m))
	b.index.Get().Grow(m, count)
	return b
}

// add makes record n. A link is the number of a record, or negative.
func (b *builder) add(n int, id, stamp uint64, name, body []byte, previous, parent int) {
	m := b.m
	m.Reserve(b.records.Size() + b.strings.Size(len(name)) + b.strings.Size(len(body)))
	r, nameCopy, bodyCopy := b.records.New(m), b.strings.New(m, len(name)), b.strings.New(m, len(body))
	copy(tenure.View(nameCopy), name)
	copy(tenure.View(bodyCopy), body)
	r.id, r.stamp = id, stamp
	r.name.Set(m, (*container.String)(nameCopy))
	r.body.Set(m, (*container.String)(bodyCopy))
	if previous >= 0 {
		r.previous.Set(m, b.all.Get().At(previous).Get(m))
		r.parent.Set(m, b.all.Get().At(parent).Get(m))
	}
	b.all.Get().At(n).Set(m, r)
	b.index.Get().Put(m, id).Set(m, b.all.Get().At(n).Get(m))
}

func generate(m *tenure.Mutator, count int) *index {
	b, text := newBuilder(m, count), make([]byte, 200)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text) // it never fails
	for n := range count {
		b.add(n, idOf(n), rand.Uint64N(1<<40), text[:8+rand.IntN(16)], text[:40+rand.IntN(120)], n-1, rand.IntN(max(n, 1)))
	}
	return b.index.Get()
}

func lookUp(m *tenure.Mutator, x *index) error {
	if r := x.Get(m, idOf(x.Len()/2)).Get(m); r.previous.Get(m).id != idOf(x.Len()/2-1) {
		return fmt.Errorf("record %x has the wrong link", r.id)
	}
	return nil
}

func records(out io.Writer, o options) {
	folder := must(os.MkdirTemp(o.folder, "image"))
	defer func() { check(os.RemoveAll(folder)) }()
	coded, saved := filepath.Join(folder, "coded"), filepath.Join(folder, "saved")
	size := tenure.Bytes(o.megabytes) * config.MB
	cfg := tenure.Config{MaxHeap: 3*size + 16*config.MB}
	// inHeap does not time the closing of the heap.
	inHeap := func(open func() *tenure.Heap, f func(m *tenure.Mutator) error) time.Duration {
		var h *tenure.Heap
		defer func() { check(h.Close()) }()
		return timed(func() { h = open(); check(h.Do(f)) })
	}
	newHeap := func() *tenure.Heap { return must(tenure.New(cfg)) }
	var names []string
	times := map[string][]time.Duration{}
	note := func(name string, d time.Duration) {
		if times[name] = append(times[name], d); len(times[name]) == 1 {
			names = append(names, name)
		}
	}

	const rounds = 3
	inHeap(newHeap, func(m *tenure.Mutator) error {
		x := tenure.Keep(m, generate(m, int(size/recordSize)))
		m.Collect()
		for round := range rounds {
			_, _ = os.Remove(coded), os.Remove(saved) //tenure:ignore the heap has no other mutator
			note("codec: encode and sync", timed(func() { check(encode(m, x.Get(), coded)) }))
			var image *tenure.Image
			capturing := timed(func() { image = must(tenure.Capture(m, x.Get())) })
			note("image: Capture", capturing)
			note("image: Capture and Save", capturing+timed(func() { m.Blocking(func() { check(image.Save(saved)) }) }))
			if round == 0 {
				fmt.Fprintf(out, "%d records: %d MB as an image, and %d MB coded\n", x.Get().Len(), image.Size()/config.MB, must(os.Stat(coded)).Size()>>20) //tenure:ignore the heap has no other mutator
			}
			check(image.Close())
		}
		return nil
	})
	for _, path := range []string{coded, saved} { // so that both are in the page cache
		f := must(os.Open(path))
		must(io.Copy(io.Discard, f))
		check(f.Close())
	}
	for range rounds {
		note("codec: decode, and look one up", inHeap(newHeap, func(m *tenure.Mutator) error { return lookUp(m, must(decode(m, coded))) }))
		var image *tenure.Image
		for _, way := range []struct {
			name    string
			options []tenure.ImageOption
		}{{"", nil}, {" with MapFile", []tenure.ImageOption{tenure.MapFile}}} {
			note("image: OpenImage"+way.name+", NewHeap, and look one up", inHeap(
				func() *tenure.Heap {
					image = must(tenure.OpenImage(saved, way.options...))
					return must(image.NewHeap(cfg))
				},
				func(m *tenure.Mutator) error { return lookUp(m, must(tenure.ImageRoot[index](m))) }))
			check(image.Close())
		}
		note("image: OpenImage, LoadImage, and look one up", inHeap(newHeap, func(m *tenure.Mutator) error {
			m.Blocking(func() { image = must(tenure.OpenImage(saved)) })
			return lookUp(m, must(tenure.LoadImage[index](m, image)))
		}))
		check(image.Close())
	}
	for _, name := range names {
		row(out, name, median(times[name]))
	}
}
