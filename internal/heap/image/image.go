package image

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// An Image is the bytes of one, in memory. They never change, so any number of goroutines may
// use it at once.
type Image struct {
	Catalog
	header  header
	memory  *mem.Template
	places  []int32  // by id: one more than the layout's place in the catalog
	extents []Extent // by id
}

// Options say how a file is opened.
type Options struct {
	Map          bool // use the file's own pages where the system can, instead of a copy
	SkipChecksum bool
}

// openFile returns a file whose header is sound.
func openFile(path string) (_ *os.File, h header, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, h, invalid("it is not a file") // and to open a pipe would wait for a writer
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, h, err
	}
	info, err := f.Stat()
	if err == nil {
		h, err = readHeader(f, info.Size())
	}
	if err != nil {
		_ = f.Close() // it was only read
		return nil, h, err
	}
	return f, h, nil
}

// Open reads a file.
func Open(path string, options Options) (*Image, error) {
	f, h, err := openFile(path)
	if err != nil {
		return nil, err
	}
	mapped := false
	defer func() {
		if !mapped {
			_ = f.Close() // it was only read
		}
	}()
	if options.Map {
		memory, err := mem.MapTemplate(f, mem.Bytes(h.Size))
		if mapped = err == nil; mapped {
			return (&Image{header: h, memory: memory}).accept(nil, options)
		} else if !errors.Is(err, errors.ErrUnsupported) {
			return nil, err
		}
	}
	return copyFrom(f, h, options)
}

// Read copies the bytes of an image.
func Read(data []byte) (*Image, error) {
	source := bytes.NewReader(data)
	h, err := readHeader(source, source.Size())
	if err != nil {
		return nil, err
	}
	return copyFrom(source, h, Options{})
}

func readHeader(source io.ReaderAt, size int64) (header, error) {
	var start [First]byte
	n, err := source.ReadAt(start[:], 0)
	if err != nil && err != io.EOF {
		return header{}, err
	}
	return parseHeader(start[:n], size)
}

func copyFrom(source io.ReaderAt, h header, options Options) (*Image, error) {
	memory, err := mem.NewTemplate(mem.Bytes(h.Size))
	if err != nil {
		return nil, err
	}
	return (&Image{header: h, memory: memory}).accept(func(at int, piece []byte) error {
		if at%int(mem.TouchStep) == 0 {
			memory.Prepare(memory.Start.Plus(mem.Bytes(at)).Span(1))
		}
		_, err := source.ReadAt(piece, int64(at))
		if err == io.EOF {
			return invalid("it was cut short while it was being read")
		}
		return err
	}, options)
}

// accept fills the memory, if there is a function for that, and checks it.
func (m *Image) accept(fill func(at int, piece []byte) error, options Options) (_ *Image, err error) {
	sum := m.header.Checksum
	if fill != nil || !options.SkipChecksum {
		sum, err = checksum(m.Bytes(), fill)
	}
	if err == nil && sum != m.header.Checksum && !options.SkipChecksum {
		err = errChecksum
	}
	if err == nil {
		err = m.readCatalog()
	}
	if err != nil {
		m.Free()
		return nil, err
	}
	return m, nil
}

// Free gives the memory back. The catalog, and the heaps that map the image, stay valid.
func (m *Image) Free() { m.memory.Free() }

// Bytes returns the whole image.
func (m *Image) Bytes() []byte { return mem.Slice[byte](m.memory.Range) }

// At returns the address of an offset.
func (m *Image) At(at Offset) mem.Addr { return m.memory.Start + mem.Addr(at) }

// Root returns the object that the image was captured from.
func (m *Image) Root() Offset { return m.header.Root }

// Size returns the bytes that the objects take.
func (m *Image) Size() mem.Bytes { return mem.Bytes(m.header.ObjectsEnd - First) }

// Buffer returns the bytes of a host without a name.
func (m *Image) Buffer(h Host) []byte { return m.Bytes()[h.Buffer:][:h.Size] }

// Place returns where the layout of an object is in the catalog, or -1 if it is not.
func (m *Image) Place(obj Offset) int {
	if id := *object.HeaderOf(m.At(obj)) >> idShift; id < object.Header(len(m.places)) {
		return int(m.places[id]) - 1
	}
	return -1
}

// ExtentAt returns that of an object whose layout is in the catalog.
func (m *Image) ExtentAt(obj mem.Addr) Extent { return m.extents[*object.HeaderOf(obj)>>idShift] }

// A Mapping is a heap's own copy of an image's objects, and of their starts.
type Mapping struct {
	Objects mem.Range
	Root    mem.Addr
}

// MappingSize returns the address space that a mapping takes.
func (m *Image) MappingSize() mem.Bytes { return mem.Bytes(m.header.startsEnd()) }

// MapAt makes a mapping at the start of a page, which becomes the base of compressed references.
func (m *Image) MapAt(v *mem.Reservation, base mem.Addr) (Mapping, error) {
	err := m.memory.CopyTo(v, base.Span(m.MappingSize()))
	return Mapping{(base + First).Span(m.Size()), base + mem.Addr(m.header.Root)}, err
}

// start returns the entry of the table of starts for the card that holds a.
func (p *Mapping) start(a mem.Addr) *uint32 {
	return mem.At[uint32](p.Objects.End + (a-(p.Objects.Start-First))/card.Size*4)
}

// ParseFrom returns the first object that lies on the card of a.
func (p *Mapping) ParseFrom(a mem.Addr) mem.Addr {
	return p.Objects.Start - First + mem.Addr(*p.start(a))<<Shift
}

// own returns the image's own memory as a mapping.
func (m *Image) own() Mapping { return Mapping{m.At(First).Span(m.Size()), m.At(m.header.Root)} }
