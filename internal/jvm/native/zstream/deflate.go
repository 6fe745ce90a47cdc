package zstream

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"sync"
)

// A Flush says how much of the input the output must account for. The values are zlib's.
type Flush int

const (
	NoFlush   Flush = 0
	SyncFlush Flush = 2
	FullFlush Flush = 3 // and later output does not refer to earlier input
	Finish    Flush = 4
)

// A Deflater compresses with package compress/flate. Any inflater can read its
// output, but the bytes are not the ones zlib would choose.
type Deflater struct {
	wrapped bool
	level   int
	adler   uint32
	w       *flate.Writer // made on first use, since it is large
	pending bytes.Buffer

	started, closed bool
	hasDictionary   bool
	flushed         Flush // the strongest flush since the last input
}

// NewDeflater takes a level of package compress/flate.
func NewDeflater(level int, wrapped bool) *Deflater {
	return &Deflater{wrapped: wrapped, level: level, adler: 1}
}

// must is for the writer's calls, which can fail only if the level is invalid
// or a bytes.Buffer refuses a write.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// idle has writers for each level. One takes a megabyte, and a server may deflate each short answer.
var idle [flate.BestCompression - flate.HuffmanOnly + 1]sync.Pool

func (z *Deflater) pool() *sync.Pool { return &idle[z.level-flate.HuffmanOnly] }

func (z *Deflater) writer() *flate.Writer {
	if z.w != nil {
		return z.w
	}
	if z.w, _ = z.pool().Get().(*flate.Writer); z.w != nil {
		z.w.Reset(&z.pending)
		return z.w
	}
	var err error
	z.w, err = flate.NewWriter(&z.pending, z.level)
	must(err)
	return z.w
}

func (z *Deflater) write(data []byte) {
	_, err := z.writer().Write(data)
	must(err)
}

func (z *Deflater) Reset() {
	*z = Deflater{wrapped: z.wrapped, level: z.level, adler: 1, w: z.w}
	if z.w != nil {
		z.w.Reset(&z.pending)
	}
}

func (z *Deflater) Adler() uint32  { return z.adler }
func (z *Deflater) Finished() bool { return z.closed && z.pending.Len() == 0 }

// SetLevel applies to input that has not been given yet.
func (z *Deflater) SetLevel(level int) {
	if level != z.level {
		z.flushStarted()
		z.level, z.w = level, nil
	}
}

func (z *Deflater) flushStarted() {
	if z.started {
		z.flush(SyncFlush)
	}
}

// SetDictionary reports whether the stream can take a dictionary now.
func (z *Deflater) SetDictionary(dictionary []byte) bool {
	if z.closed || z.wrapped && z.started {
		return false
	}
	if z.wrapped {
		z.adler, z.hasDictionary = Adler32(z.adler, dictionary), true
	}
	// Compress it and drop the result, which leaves it in the writer's window.
	z.flushStarted()
	kept := z.pending.Len()
	z.write(dictionary)
	must(z.w.Flush())
	z.pending.Truncate(kept)
	return true
}

func (z *Deflater) header() {
	const defaultLevel = 6
	header := uint16(7<<4|methodDeflate) << 8
	switch {
	case z.level == flate.DefaultCompression || z.level == defaultLevel:
		header |= 2 << 6
	case z.level > defaultLevel:
		header |= 3 << 6
	case z.level > flate.BestSpeed:
		header |= 1 << 6
	}
	if z.hasDictionary {
		header |= flagDictionary
	}
	z.pending.Write(binary.BigEndian.AppendUint16(nil, header+headerModulus-header%headerModulus))
	if z.hasDictionary {
		z.checksum()
		z.adler = 1
	}
}

func (z *Deflater) checksum() { z.pending.Write(binary.BigEndian.AppendUint32(nil, z.adler)) }

func (z *Deflater) flush(mode Flush) {
	if mode <= z.flushed {
		return // a caller repeats its request until the output is drained
	}
	if z.flushed = mode; mode != Finish {
		if must(z.writer().Flush()); mode == FullFlush {
			z.w.Reset(&z.pending)
		}
		return
	}
	must(z.writer().Close())
	z.pool().Put(z.w)
	if z.w, z.closed = nil, true; z.wrapped {
		z.checksum()
	}
}

// Deflate goes on until it has used all the input or filled the output.
func (z *Deflater) Deflate(out, in []byte, mode Flush) (written, read int) {
	if !z.started && z.wrapped {
		z.header()
	}
	z.started = true
	for !z.closed && read < len(in) && z.pending.Len() < len(out) {
		piece := in[read:min(len(in), read+windowBytes)]
		if z.write(piece); z.wrapped {
			z.adler = Adler32(z.adler, piece)
		}
		read, z.flushed = read+len(piece), NoFlush
	}
	if read == len(in) {
		z.flush(mode)
	}
	return copy(out, z.pending.Next(len(out))), read
}
