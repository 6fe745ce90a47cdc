package image

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A stream is the one buffer of an image, when that is too large to be held in memory. The file
// is an image like any other.

// ErrNoStream is the error for an image that has other hosts than one buffer.
var ErrNoStream = errors.New("it holds something else")

// SaveStream is [Image.Save] for the bytes of an image whose buffer is to be what fill writes.
func SaveStream(path string, empty []byte, fill func(io.Writer) error) error {
	h, err := parseHeader(empty, int64(len(empty)))
	if err != nil {
		return err
	}
	catalog, err := h.streamCatalog(empty[h.Catalog:])
	if err != nil {
		return err
	}
	return replace(path, func(f *os.File) error {
		var sum summer
		w := io.MultiWriter(f, &sum)
		if _, err := w.Write(empty[:h.startsEnd()]); err != nil {
			return err
		}
		if err := fill(w); err != nil {
			return err
		}
		if _, err := w.Write(h.endAt(Offset(sum.size), catalog)); err != nil {
			return err
		}
		var start [First]byte
		h.Checksum = sum.total()
		h.writeTo(start[:])
		_, err := f.WriteAt(start[:], 0)
		return err
	})
}

// OpenStream checks the whole of a file, and passes use the bytes of the image with an empty
// buffer, and the buffer.
func OpenStream(path string, use func(empty []byte, buffer *io.SectionReader) error) error {
	f, h, err := openFile(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // it was only read
	var sum summer
	if _, err := io.CopyBuffer(&sum, io.NewSectionReader(f, 0, int64(h.Size)), make([]byte, pieceSize)); err != nil {
		return err
	}
	if Offset(sum.size) != h.Size || sum.total() != h.Checksum {
		return errChecksum
	}
	start, text := h.startsEnd(), make([]byte, h.Size-h.Catalog)
	if _, err := f.ReadAt(text, int64(h.Catalog)); err != nil {
		return err
	}
	catalog, err := h.streamCatalog(text)
	if err != nil {
		return err
	}
	buffer, empty := io.NewSectionReader(f, int64(start), int64(h.Catalog-start)), make([]byte, start)
	if _, err := f.ReadAt(empty, 0); err != nil {
		return err
	}
	empty = slices.Concat(empty, h.endAt(start, catalog))
	h.Checksum, _ = checksum(empty, nil)
	h.writeTo(empty)
	return use(empty, buffer)
}

func (h *header) streamCatalog(text []byte) (*Catalog, error) {
	c, err := parseCatalog(text)
	if err == nil && (len(c.Hosts) != 1 || c.Hosts[0].Name != "" || c.Hosts[0].Buffer != h.startsEnd()) {
		err = ErrNoStream
	}
	return &c, err
}

// endAt returns the catalog that follows a buffer which ends at an offset.
func (h *header) endAt(end Offset, c *Catalog) []byte {
	c.Hosts[0].Size = mem.Bytes(end - h.startsEnd())
	text, _ := json.Marshal(c) // it came from JSON
	h.Catalog, h.Size = end, end+Offset(len(text))
	return text
}

// A summer is [checksum] for an image that is written to it.
type summer struct {
	size        int
	sums, piece uint32
}

func (s *summer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), pieceSize-s.size%pieceSize)
		s.piece = crc32.Update(s.piece, castagnoli(), rest[min(n, max(0, First-s.size)):n])
		if s.size, rest = s.size+n, rest[n:]; s.size%pieceSize == 0 {
			s.endPiece()
		}
	}
	return len(data), nil
}

func (s *summer) endPiece() {
	s.sums, s.piece = crc32.Update(s.sums, castagnoli(), binary.LittleEndian.AppendUint32(nil, s.piece)), 0
}

func (s summer) total() uint32 {
	if s.size%pieceSize != 0 {
		s.endPiece()
	}
	return s.sums
}
