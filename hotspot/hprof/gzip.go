package hprof

import (
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"sync"
)

// A compressor is a file that is written at offsets, kept as a gzip stream. Each write is
// compressed apart from the others, so goroutines do that at once, and then waits until
// all before it have been written.
type compressor struct {
	file    io.Writer
	members sync.Pool

	mu      sync.Mutex
	written sync.Cond
	next    int64 // the offset whose turn it is
	err     error
}

type member struct {
	bytes.Buffer
	zip *gzip.Writer
}

func newCompressor(file io.Writer, level int) *compressor {
	c := &compressor{file: file}
	c.written.L = &c.mu
	c.members.New = func() any {
		zip, _ := gzip.NewWriterLevel(nil, level) // Dump has checked the level
		return &member{zip: zip}
	}
	return c
}

func (c *compressor) WriteAt(b []byte, at int64) (int, error) {
	m := c.members.Get().(*member)
	defer c.members.Put(m)
	for piece := range slices.Chunk(b, bufferSize) {
		m.Reset()
		m.zip.Reset(&m.Buffer)
		_, _ = m.zip.Write(piece) // a buffer takes everything
		_ = m.zip.Close()
		if err := c.commit(m.Bytes(), at, len(piece)); err != nil {
			return 0, err
		}
		at += int64(len(piece))
	}
	return len(b), nil
}

func (c *compressor) commit(compressed []byte, at int64, size int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.next != at && c.err == nil {
		c.written.Wait()
	}
	if c.err == nil {
		_, c.err = c.file.Write(compressed)
		c.next += int64(size)
		c.written.Broadcast()
	}
	return c.err
}

func (c *compressor) trim(int64) error { return nil }
