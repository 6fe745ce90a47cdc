package cache

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/image"
)

// streamed is the root of a cache's image.
type streamed[K, V any] struct {
	// The entries lie one after another as in a queue, but with nothing between them, and with
	// the time of day at which they expire.
	entries tenure.WideField[tenure.External]
	// These hold zero values, so that the image describes the two types.
	key   tenure.WideField[tenure.Packed[K]]
	value tenure.WideField[tenure.Packed[V]]
}

// bufferSize is how much of a file is in memory at once.
const bufferSize = 512 << 10

// Save writes the entries to a file, as [tenure.Image.Save] does: atomically and durably. It
// copies a few at a time, and other calls go on. A key that is set or deleted meanwhile is
// saved as it was either before or after.
func (c *Cache[K, V]) Save(path string) error {
	var empty bytes.Buffer
	err := inScratchHeap[K, V](func(m *tenure.Mutator) error { return describe[K, V](m, &empty) })
	if err == nil {
		err = image.SaveStream(path, empty.Bytes(), c.store.writeEntries)
	}
	if err != nil {
		return fmt.Errorf("cache: cannot save %s: %w", path, err)
	}
	return nil
}

// inScratchHeap runs f in a heap with room for a [streamed] without its entries.
func inScratchHeap[K, V any](f func(m *tenure.Mutator) error) error {
	heap, err := tenure.New(tenure.Config{MaxHeap: 16*config.MB + 4*tenure.Bytes(reflect.TypeFor[K]().Size()+reflect.TypeFor[V]().Size())})
	if err != nil {
		return err
	}
	return errors.Join(heap.Do(f), heap.Close())
}

// describe writes the image of a cache that has no entries.
func describe[K, V any](m *tenure.Mutator, to *bytes.Buffer) error {
	root := tenure.Keep(m, tenure.NewObject[streamed[K, V]](m))
	entries := tenure.NewExternal(m, 0)
	root.Get().entries.Set(m, entries)
	key, _ := tenure.Pack(m, *new(K)) // New has tried both types
	root.Get().key.Set(m, key)
	value, _ := tenure.Pack(m, *new(V))
	root.Get().value.Set(m, value)
	empty, err := tenure.Capture(m, root.Get())
	if err != nil {
		return err
	}
	_, err = empty.WriteTo(to)
	return errors.Join(err, empty.Close())
}

// skew returns how far the time of day is ahead of the store's clock.
func (s *store) skew() time.Duration { return time.Duration(instant(time.Now().UnixNano()) - s.now()) }

// A saving copies the entries of a store to a file.
type saving struct {
	*store
	file   io.Writer
	buffer []byte
	found  []position
	shift  time.Duration // from the store's clock to the file's
}

// writeEntries goes by ranges of hashes, since an entry keeps its hash wherever it is moved. So
// each key is met once, although no lock is held from one range to the next.
func (s *store) writeEntries(file io.Writer) error {
	w := saving{store: s, file: file, buffer: make([]byte, 0, bufferSize), shift: s.skew()}
	for i := range s.shards {
		for tag := slot(0); tag < 1<<tagBits; {
			var err error
			if tag, err = w.copyRange(&s.shards[i], tag); err == nil && len(w.buffer) > bufferSize/4 {
				err = w.flush()
			}
			if err != nil {
				return err
			}
		}
	}
	return w.flush()
}

func (w *saving) flush() error {
	_, err := w.file.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

// copyRange copies a few entries with tags from one on, and returns the next. It writes to the
// file, and so keeps the shard waiting for that, only if they overflow the buffer.
func (w *saving) copyRange(in *shard, from slot) (to slot, err error) {
	const few = 16
	in.mu.Lock()
	defer in.mu.Unlock()
	to = min(from+slot(few<<tagBits/max(few, in.index.entries))+1, 1<<tagBits)
	err = w.visit(func(v pages) { w.found = in.index.appendRange(v, w.found[:0], from, to) })
	for _, at := range w.found {
		if err == nil {
			err = w.copyEntry(at)
		}
	}
	return to, err
}

func (w *saving) copyEntry(at position) error {
	left := 0
	err := w.visit(func(v pages) {
		e, expires := *v.header(at), v.expiry(at)
		e.spareWords = 0
		w.buffer = append(w.buffer, (*[wordSize]byte)(unsafe.Pointer(&e))[:]...)
		if expires != 0 {
			w.buffer = binary.LittleEndian.AppendUint64(w.buffer, uint64(expires.plus(w.shift)))
		}
		at, left = v.skip(at, e.keyOffset()), e.used()-e.keyOffset()
	})
	for left > 0 && err == nil {
		n := min(left, bufferSize/2)
		if len(w.buffer)+n+2*wordSize > bufferSize {
			err = w.flush()
		}
		err = cmp.Or(err, w.visit(func(v pages) { w.buffer, at = v.appendTo(w.buffer, at, n), v.skip(at, n) }))
		left -= n
	}
	return err
}
