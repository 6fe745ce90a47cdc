package tenure

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"sync"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// An Image is a graph of objects outside any heap. It never changes, and any number of
// goroutines may use it at once. [Image.NewHeap] starts heaps that share it, and [LoadImage]
// copies it into a heap.
type Image struct {
	stored  *image.Image
	catalog *catalog

	mu      sync.Mutex
	users   int // calls under way
	closed  bool
	cleanup runtime.Cleanup
}

// Errors of images.
var (
	// ErrBadImage matches the error for bytes that are cut short, damaged, of a newer
	// version, or no image at all.
	ErrBadImage = image.ErrInvalid
	// ErrImageMismatch matches the error for a Go type that is not what an image has.
	ErrImageMismatch = errors.New("tenure: the image does not match the program")

	errImageClosed = errors.New("tenure: the image is closed")
)

// Capture returns an image of all that root reaches. The heap is left as it was.
//
// In the image, references are as they would be after a full collection with no other root,
// except that soft ones are kept. Every [Host] but an [External] needs a name: see
// [Host.SetName].
//
// The world is stopped while the objects are traced and copied. Capture is a safepoint.
func Capture[T any](m *Mutator, root *T) (*Image, error) {
	if root == nil {
		return nil, errors.New("tenure: cannot capture an image of nil")
	}
	var stored *image.Image
	var err error
	m.Scope(func() {
		kept := Keep(m, root)
		m.t.Core.Inspect(&m.t, false, event.ImageCapture, func(v *gc.View) {
			stored, err = image.Capture(m.captureSource(v, kept.cell().Ref))
		})
	})
	var i *Image
	if err == nil {
		m.t.Blocking(func() {
			if err = stored.Seal(); err == nil {
				i, err = newImage(stored)
			}
		})
	}
	if err != nil {
		return nil, fmt.Errorf("tenure: cannot capture an image: %w", err)
	}
	return i, nil
}

func (m *Mutator) captureSource(v *gc.View, root mem.Addr) *image.Source {
	return &image.Source{
		Format: v.Format, Root: root,
		Used:   mem.Range{Start: v.Spaces[0].Start, End: v.Spaces[len(v.Spaces)-1].End},
		Layout: func(id object.ID) *image.Conversion { return v.Layouts.WithID(id).Source.Conversion() },
		Field: func(obj mem.Addr, at Bytes) string {
			return fieldAt(v.Layouts.WithID(object.HeaderOf(obj).ID()).Contents(), v.ShapeOf(obj), at)
		},
		Host: m.describeHost,
	}
}

// An ImageOption changes how [OpenImage] works.
type ImageOption uint8

// The options.
const (
	// MapFile uses the file's own pages instead of a copy, so that processes share them. To
	// write to the file or truncate it then corrupts or kills them all. [Image.Save] does
	// neither. On Windows it has no effect.
	MapFile ImageOption = 1 + iota
	// SkipChecksum trusts that the objects are undamaged. With MapFile, they are then not
	// read until they are used.
	SkipChecksum
)

// OpenImage copies a file that [Image.Save] wrote into memory, and checks its checksum. That
// finds damage, but not forgery: trust an image as you would the program that made it.
func OpenImage(path string, options ...ImageOption) (*Image, error) {
	var chosen image.Options
	for _, option := range options {
		chosen.Map = chosen.Map || option == MapFile
		chosen.SkipChecksum = chosen.SkipChecksum || option == SkipChecksum
	}
	stored, err := image.Open(path, chosen)
	return opened(path, stored, err)
}

// ReadImage is [OpenImage] for the bytes of a file, such as one that is embedded.
func ReadImage(data []byte) (*Image, error) {
	stored, err := image.Read(data)
	return opened("the image", stored, err)
}

func opened(name string, stored *image.Image, err error) (i *Image, _ error) {
	if err == nil {
		i, err = newImage(stored)
	}
	if err != nil {
		return nil, fmt.Errorf("tenure: cannot read %s: %w", name, err)
	}
	return i, nil
}

func newImage(stored *image.Image) (*Image, error) {
	c, err := newCatalog(stored)
	if err != nil {
		stored.Free()
		return nil, err
	}
	i := &Image{stored: stored, catalog: c}
	i.cleanup = runtime.AddCleanup(i, (*image.Image).Free, stored)
	return i, nil
}

// use runs f unless the image is closed. It holds no lock meanwhile, since f may reach a
// safepoint.
func (i *Image) use(f func() error) error {
	i.mu.Lock()
	if i.closed {
		i.mu.Unlock()
		return errImageClosed
	}
	i.users++
	i.mu.Unlock()
	defer func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		if i.users--; i.users == 0 && i.closed {
			i.cleanup.Stop()
			i.stored.Free()
		}
	}()
	return f()
}

// Close gives the image's memory back, once no heap shares it and no call is using it. Its
// heaps go on. Closing an image again does nothing, and the error is always nil.
func (i *Image) Close() error {
	_ = i.use(func() error {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.closed = true
		return nil
	})
	return nil
}

// Size returns the bytes of the objects, which count against the limit of each heap that
// has them.
func (i *Image) Size() Bytes { return i.stored.Size() }

// Save writes the image to a file, and waits until it is on the disk. Whenever the process
// or the system stops, the path has either the whole of the old file or the whole of the new.
// A new file is its owner's alone, and a replaced one keeps its mode.
//
// Save blocks: inside [Heap.Do], call it under [Mutator.Blocking].
func (i *Image) Save(path string) error {
	return i.use(func() error {
		if err := i.stored.Save(path); err != nil {
			return fmt.Errorf("tenure: cannot save %s: %w", path, err)
		}
		return nil
	})
}

// WriteTo writes the bytes that [Image.Save] would.
func (i *Image) WriteTo(w io.Writer) (written int64, err error) {
	err = i.use(func() error {
		n, err := w.Write(i.stored.Bytes())
		written = int64(n)
		return err
	})
	return written, err
}

// Verify reads every object, and returns an [ErrBadImage] unless each has a known layout, and
// refers only to objects. It does not know what a [Field] should refer to.
func (i *Image) Verify() error {
	return i.use(func() error {
		census, err := i.stored.TakeCensus()
		if err == nil {
			err = census.CheckSlots()
		}
		return ours(err)
	})
}

// ours says where an error from below comes from.
func ours(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("tenure: %w", err)
}

// LoadImage copies the objects of an image into m's heap, where they are like any others, and
// returns the root. T is its type, or [Object]. The bindings are for its hosts.
//
// Other goroutines and collections go on meanwhile. LoadImage may reach a safepoint, and
// unwinds as an allocation does if the heap is full.
func LoadImage[T any](m *Mutator, i *Image, bindings ...Binding) (*T, error) {
	var root mem.Addr
	err := i.use(func() (err error) {
		if err = i.catalog.checkRoot(reflect.TypeFor[T]()); err == nil {
			root, err = i.load(m, bindings)
		}
		return err
	})
	return bodyOf[T](root), err
}

func (i *Image) load(m *Mutator, bindings []Binding) (root mem.Addr, err error) {
	hosts, err := i.hostMakers(bindings)
	if err != nil {
		return 0, err
	}
	var census *image.Census
	m.Blocking(func() { census, err = i.stored.TakeCensus() })
	if err != nil {
		return 0, ours(err)
	}
	layouts, err := m.heap.layoutsFor(i.catalog)
	if errors.Is(err, ErrOutOfMemory) {
		m.t.Fail(err)
	} else if err != nil {
		return 0, err
	}
	m.t.NotePermanentUse()
	root, err = m.t.Load(gc.Loading{
		Census: census,
		Layout: func(place int, owner mem.Addr) (*gc.Layout, *image.Conversion) {
			saved, l := &i.catalog.layouts[place], layouts[place]
			if l == nil {
				l = m.defineOwned(saved, owner)
			}
			return l, saved.conversion(m.t.Core.Wide)
		},
		Host: func(place int, identity object.Header) mem.Addr {
			host := objectOf(m, hosts(m, place))
			image.Identify(host, identity)
			if name := i.stored.Hosts[place].Name; name != "" {
				m.nameHost(host, string(name))
			}
			return host
		},
	})
	return root, ours(err)
}
