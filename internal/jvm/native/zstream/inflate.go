// Package zstream compresses and decompresses DEFLATE and zlib streams (RFC 1951
// and 1950) the way java.util.zip needs: the caller pushes input and offers
// room for output in pieces of any size, and learns exactly how much was used.
// No buffer of the caller's is kept between calls, so it may move.
package zstream

import (
	"errors"
	"math/bits"
)

const windowBytes = 32 << 10

// An Inflater decompresses. Package compress/flate cannot serve, because it
// pulls its input and cannot resume when that runs out.
type Inflater struct {
	wrapped bool
	step    func(*Inflater) bool // does the next thing, or returns false and changes nothing
	err     error
	adler   uint32

	finished, needsDictionary bool

	in, out []byte // during a call
	read    int
	written int
	summed  int // of written, how much adler covers

	bits   uint64 // taken from the input but not yet used
	nbits  uint
	window []byte // output of earlier calls

	last             bool // this block is the final one
	length, distance int  // what is left of a match or a stored block
	codes            *codes
	table            tableReader
}

// NewInflater expects zlib's header and checksum if wrapped is set.
func NewInflater(wrapped bool) *Inflater {
	z := &Inflater{wrapped: wrapped}
	z.Reset()
	return z
}

func (z *Inflater) Reset() {
	*z = Inflater{wrapped: z.wrapped, window: z.window[:0], adler: 1, step: (*Inflater).blockHeader}
	if z.wrapped {
		z.step = (*Inflater).streamHeader
	}
}

func (z *Inflater) Finished() bool        { return z.finished }
func (z *Inflater) NeedsDictionary() bool { return z.needsDictionary }

// Adler is the checksum of the output so far, or of the dictionary that is needed.
func (z *Inflater) Adler() uint32 { return z.adler }

// SetDictionary reports whether the stream can use that dictionary now.
func (z *Inflater) SetDictionary(dictionary []byte) bool {
	if z.wrapped && (!z.needsDictionary || Adler32(1, dictionary) != z.adler) {
		return false
	}
	z.remember(dictionary)
	z.needsDictionary, z.adler = false, 1
	return true
}

func (z *Inflater) remember(output []byte) {
	if len(z.window) > 2*windowBytes {
		z.window = append(z.window[:0], z.window[len(z.window)-windowBytes:]...)
	}
	z.window = append(z.window, output[max(0, len(output)-windowBytes):]...)
}

// Inflate goes on until it lacks input, room or a dictionary, or the stream ends.
// The errors are permanent, and have zlib's messages.
func (z *Inflater) Inflate(out, in []byte) (written, read int, err error) {
	z.in, z.out, z.read, z.written, z.summed = in, out, 0, 0, 0
	for z.err == nil && !z.finished && !z.needsDictionary && z.step(z) {
	}
	z.sum()
	if !z.finished {
		z.remember(out[:z.written])
	}
	z.in, z.out = nil, nil
	return z.written, z.read, z.err
}

func (z *Inflater) sum() {
	if z.wrapped {
		z.adler, z.summed = Adler32(z.adler, z.out[z.summed:z.written]), z.written
	}
}

func (z *Inflater) fail(message string) bool {
	z.err = errors.New(message)
	return false
}

// need takes no more input than n bits require, since what follows the stream
// belongs to the caller.
func (z *Inflater) need(n uint) bool {
	for z.nbits < n && z.read < len(z.in) {
		z.bits |= uint64(z.in[z.read]) << z.nbits
		z.nbits += 8
		z.read++
	}
	return z.nbits >= n
}

func (z *Inflater) take(n uint) int {
	v := z.bits & (1<<n - 1)
	z.bits >>= n
	z.nbits -= n
	return int(v)
}

// peek decodes the symbol that follows the first skip bits, and says where it ends.
func (z *Inflater) peek(h *huffman, skip uint) (symbol int, end uint, ok bool) {
	for {
		// Missing bits read as zero. If the code so found is short enough, it is right.
		symbol, n := h.decode(z.bits >> skip)
		if skip+n <= z.nbits {
			return symbol, skip + n, true
		}
		if !z.need(z.nbits + 1) {
			return 0, 0, false
		}
	}
}

func (z *Inflater) then(step func(*Inflater) bool) bool {
	z.step = step
	return true
}

const (
	methodDeflate  = 8
	flagDictionary = 0x20
	headerModulus  = 31
)

func (z *Inflater) streamHeader() bool {
	if !z.need(16) {
		return false
	}
	switch method, flags := z.take(8), z.take(8); {
	case (method<<8|flags)%headerModulus != 0:
		return z.fail("incorrect header check")
	case method&15 != methodDeflate:
		return z.fail("unknown compression method")
	case method>>4 > 7:
		return z.fail("invalid window size")
	case flags&flagDictionary != 0:
		return z.then((*Inflater).dictionaryID)
	}
	return z.then((*Inflater).blockHeader)
}

func (z *Inflater) takeChecksum() uint32 { return bits.ReverseBytes32(uint32(z.take(32))) }

func (z *Inflater) dictionaryID() bool {
	if !z.need(32) {
		return false
	}
	z.adler, z.needsDictionary = z.takeChecksum(), true
	return z.then((*Inflater).blockHeader)
}

func (z *Inflater) trailer() bool {
	if z.wrapped {
		if z.take(z.nbits % 8); !z.need(32) {
			return false
		}
		if z.sum(); z.takeChecksum() != z.adler {
			return z.fail("incorrect data check")
		}
	}
	z.finished = true
	return true
}
