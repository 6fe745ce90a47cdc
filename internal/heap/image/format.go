// Package image turns a graph of objects into bytes that depend on no address, and keeps
// those bytes: in memory that heaps can share, and in files. docs/image-format.md
// defines them.
//
// The bytes are stored data. Whatever a release has written, every later one must read, so
// a change to their meaning needs a new version beside the old.
package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// An Offset is a place in an image. Zero is no object.
type Offset uint64

const (
	version = 1
	// First is where the first object lies, after the header.
	First = 64
	// Shift scales a compressed reference, which counts from the start of the image.
	Shift = 3
	// MaxObjects is the most bytes of objects that compressed references can reach.
	MaxObjects = 32*mem.GB - mem.MB
)

// An object's header is as a heap has it, with only these fields and the layout's id.
const (
	lockShift, hashShift, idShift = 3, 9, 40
	// Identity is the lock bits and the identity hash.
	Identity object.Header = 3<<lockShift | (1<<31-1)<<hashShift
)

// Identify gives a new object of a heap the [Identity] that it had in an image.
func Identify(obj mem.Addr, identity object.Header) {
	*object.HeaderOf(obj) = *object.HeaderOf(obj)&^Identity | identity
}

// magic is not text, and is changed by whatever converts the ends of lines.
var magic = [8]byte{0x89, 'T', 'N', 'R', '\r', '\n', 0x1A, '\n'}

// A header starts an image. Magic, Version and Check lie here in every version.
type header struct {
	Magic    [8]byte
	Version  uint32
	Checksum uint32 // of all that follows the header
	// The objects are followed by their starts, then by buffers, and then by the catalog.
	ObjectsEnd, Catalog, Size Offset
	Root                      Offset
	Count                     uint64 // of objects
	Unused                    uint32
	Check                     uint32 // of the header up to here
}

// ErrInvalid matches the error for bytes that are not an image of a known version.
var ErrInvalid = errors.New("not a usable heap image")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrInvalid}, args...)...)
}

// Damaged returns an [ErrInvalid] for contents that no release writes.
func Damaged(format string, args ...any) error { return invalid("it is damaged: "+format, args...) }

var errChecksum = Damaged("its checksum is wrong")

// startsEnd returns where the table of starts ends: it has four bytes for each card.
func (h *header) startsEnd() Offset { return h.ObjectsEnd + (h.ObjectsEnd+card.Size-1)/card.Size*4 }

// parseHeader checks the first bytes of what claims to be an image of the given size.
func parseHeader(start []byte, size int64) (h header, err error) {
	if len(start) == 0 {
		return h, invalid("it is empty")
	}
	if !bytes.HasPrefix(start, magic[:min(len(start), len(magic))]) {
		return h, invalid("it does not start as one does")
	}
	if _, err := binary.Decode(start, binary.LittleEndian, &h); err != nil {
		return h, invalid("it is cut short, at %d bytes", size)
	}
	switch {
	case h.Check != crc32.Checksum(start[:First-4], castagnoli()):
		return h, Damaged("the checksum of its header is wrong")
	case h.Version > version:
		return h, invalid("it has version %d of the format, and this release reads up to %d", h.Version, version)
	case uint64(size) < uint64(h.Size):
		return h, invalid("it is cut short, at %d of %d bytes", size, h.Size)
	case uint64(size) > uint64(h.Size):
		return h, Damaged("it has %d bytes instead of %d", size, h.Size)
	case h.Version == 0 || h.Unused != 0 || h.ObjectsEnd > First+Offset(MaxObjects) || h.ObjectsEnd%8 != 0 ||
		h.startsEnd() > h.Catalog || h.Catalog > h.Size || !h.couldBeObject(h.Root) || h.Count > uint64(h.ObjectsEnd)/object.MinSize:
		return h, Damaged("its header contradicts itself")
	}
	return h, nil
}

func (h *header) couldBeObject(at Offset) bool {
	return at >= First && at < h.ObjectsEnd && at+object.MinSize <= h.ObjectsEnd && at%8 == 0
}

func (h *header) writeTo(start []byte) {
	_, _ = binary.Encode(start, binary.LittleEndian, h) // there is room
	h.Check = crc32.Checksum(start[:First-4], castagnoli())
	binary.LittleEndian.PutUint32(start[First-4:], h.Check)
}

func castagnoli() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) }

// pieceSize is how much has a checksum of its own, so that several cores can share the
// work, and each can sum a piece while it is still in cache.
const pieceSize = 256 << 10

// checksum returns the checksum of an image. If fill is set, it is first called for each
// piece.
func checksum(all []byte, fill func(at int, piece []byte) error) (uint32, error) {
	const group = int(mem.TouchStep) // one goroutine's at a time
	sums := make([]byte, (len(all)+pieceSize-1)/pieceSize*4)
	err := inParallel((len(all)+group-1)/group, func(i int) error {
		for at := i * group; at < min(len(all), (i+1)*group); at += pieceSize {
			end := min(len(all), at+pieceSize)
			if fill != nil {
				if err := fill(at, all[at:end]); err != nil {
					return err
				}
			}
			binary.LittleEndian.PutUint32(sums[at/pieceSize*4:], crc32.Checksum(all[max(at, First):end], castagnoli()))
		}
		return nil
	})
	return crc32.Checksum(sums, castagnoli()), err
}

// inParallel runs n jobs on every core, until one fails.
func inParallel(n int, job func(i int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		for i := next.Add(1) - 1; i < int64(n) && failure.Load() == nil; i = next.Add(1) - 1 {
			if err := job(int(i)); err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
