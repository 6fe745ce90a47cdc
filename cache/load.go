package cache

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/heap/image"
)

// Load adds the entries of a file that Save wrote, with their times of expiry. It replaces and
// evicts nothing. If they do not all fit, it takes those that were read most. A missing file is an
// error that matches [io/fs.ErrNotExist], a damaged one [tenure.ErrBadImage], and one for other
// types [tenure.ErrImageMismatch].
//
// The file is checked and then read a piece at a time, so it may be of any size. Save may
// replace it meanwhile, but nothing may write into it.
func (c *Cache[K, V]) Load(path string) error {
	err := image.OpenStream(path, func(empty []byte, entries *io.SectionReader) error {
		if err := checkTypes[K, V](empty); err != nil {
			return err
		}
		return c.store.readEntries(entries, 0)
	})
	if errors.Is(err, image.ErrNoStream) {
		err = c.loadPaged(path)
	}
	if err != nil {
		return fmt.Errorf("cache: cannot load %s: %w", path, err)
	}
	return nil
}

func checkTypes[K, V any](empty []byte) error {
	described, err := tenure.ReadImage(empty)
	if err != nil {
		return err
	}
	return errors.Join(inScratchHeap[K, V](func(m *tenure.Mutator) error {
		_, err := tenure.LoadImage[streamed[K, V]](m, described)
		return err
	}), described.Close())
}

// worth ranks entries for a cache that cannot take them all.
func (h header) worth() int { return min(int(h.reads())+int(h.queue()), maxWorth) }

const maxWorth = 3

// A loading copies the entries of a file into a store.
type loading struct {
	*store
	file  *bufio.Reader
	shift time.Duration // from the file's clock to the store's
	key   []byte
	value [1][]byte
}

var errEntry = image.Damaged("one of its entries is cut short")

// readEntries is told how far the time of day is ahead of the entries' clock.
func (s *store) readEntries(entries *io.SectionReader, skew time.Duration) error {
	r := loading{store: s, file: bufio.NewReaderSize(nil, bufferSize), shift: skew - s.skew()}
	var met [maxWorth + 1]bool
	for worth := maxWorth; worth >= 0; worth-- {
		if worth < maxWorth && !met[worth] {
			continue
		}
		r.file.Reset(io.NewSectionReader(entries, 0, entries.Size()))
		for left := entries.Size(); left > 0; {
			start, err := r.file.Peek(int(min(left, wordSize)))
			if err != nil || left < wordSize {
				return cmp.Or(err, errEntry)
			}
			var e header
			copy((*[wordSize]byte)(unsafe.Pointer(&e))[:], start)
			if left -= int64(e.used()); left < 0 {
				return errEntry
			}
			if met[e.worth()] = true; e.worth() == worth {
				err = r.restore(e)
			} else {
				_, err = r.file.Discard(e.used())
			}
			if err != nil {
				return err
			}
		}
	}
	return s.visit(func(pages) {}) // a closed cache refuses even nothing
}

// restore reads an entry. One that is refused leaves room for smaller ones.
func (r *loading) restore(e header) error {
	data, err := r.file.Peek(min(e.used(), bufferSize))
	if err != nil {
		return err
	}
	c := contents{length: int(e.valueLength), restored: true, flags: e.flags & (maxReads | isEstablished)}
	if e.flags&hasExpiry != 0 {
		c.expires = instant(binary.LittleEndian.Uint64(data[wordSize:])).plus(r.shift)
	}
	key, unread := data[e.keyOffset():e.valueOffset()], e.used()
	if r.value[0] = data[e.valueOffset():]; len(data) == unread {
		c.value = r.value[:]
	} else {
		r.key = append(r.key[:0], key...)
		key, c.rest, unread = r.key, r.file, c.length
		_, _ = r.file.Discard(e.valueOffset()) // it is in the buffer
	}
	if e.flags&hasExpiry == 0 || c.expires > r.now() {
		switch err := r.put(r.announce(key), key, &c); {
		case err == nil && c.rest != nil:
			return nil
		case err != nil && !errors.Is(err, errFull) && !errors.Is(err, ErrTooLarge):
			return err
		}
	}
	_, err = r.file.Discard(unread)
	return err
}

// complete reads the value of an entry that has just been put without it, or else removes that.
// The caller has held the shard's lock since.
func (s *store) complete(in *shard, h hash, key []byte, file *bufio.Reader) error {
	var i uint
	var entry, at position
	left := 0
	err := s.visit(func(v pages) {
		i, entry, _ = in.index.find(v, h, key)
		at, left = v.skip(entry, v.header(entry).valueOffset()), int(v.header(entry).valueLength)
	})
	for left > 0 && err == nil {
		part, failure := file.Peek(min(left, bufferSize))
		if failure != nil {
			return errors.Join(failure, s.visit(func(v pages) { in.kill(v, i, entry) }))
		}
		err = s.visit(func(v pages) { at = v.write(at, part) })
		left -= len(part)
		_, _ = file.Discard(len(part)) // it is in the buffer
	}
	return err
}
