package cache

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

// saved is the root of the first kind of file, which has a cache's pages as they lay in its heap.
type saved[K, V any] struct {
	blocks tenure.WideField[blockTable]
	queues tenure.WideField[tenure.Array[savedQueue]]
	skew   instant                            // how far the time of day was ahead of the store's clock
	key    tenure.WideField[tenure.Packed[K]] //nolint:unused // it is matched with the file
	value  tenure.WideField[tenure.Packed[V]] //nolint:unused // likewise
}

type savedQueue struct {
	front position
	size  int
}

// loadPaged loads such a file, through a copy of its entries in memory.
func (c *Cache[K, V]) loadPaged(path string) error {
	image, err := tenure.OpenImage(path, tenure.MapFile)
	if err != nil {
		return err
	}
	source, err := image.NewHeap(tenure.Config{MaxHeap: image.Size() + image.Size()/2 + 16*config.MB})
	if err = errors.Join(err, image.Close()); err != nil {
		return err
	}
	var entries []byte
	var skew instant
	err = source.Do(func(m *tenure.Mutator) error {
		root, err := tenure.ImageRoot[saved[K, V]](m)
		if err != nil {
			return err
		}
		v, queues := pages{m, root.blocks.Get(m)}, root.queues.Get(m)
		for i := range queues.Len() {
			for at, left := queues.At(i).front, queues.At(i).size; left > 0; {
				e := v.header(at)
				if e.flags&isDead == 0 {
					entries = v.appendTo(entries, at, e.used())
				}
				at, left = v.skip(at, e.size()), left-e.size()
			}
		}
		skew = root.skew
		return nil
	})
	if err = errors.Join(err, source.Close()); err != nil {
		return err
	}
	return c.store.readEntries(io.NewSectionReader(bytes.NewReader(entries), 0, int64(len(entries))), time.Duration(skew))
}
