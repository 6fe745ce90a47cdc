// Package jimage reads a JDK's lib/modules, the file that holds its classes.
//
// The file starts with a header, a perfect hash table in two arrays, the
// encoded locations and their strings. The resources follow.
package jimage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strings"
	"unsafe"
)

// An Image is safe for concurrent use. What its methods return is a view of a
// read-only mapping, valid until [Image.Close].
type Image struct {
	file                                        []byte
	redirect, offsets, locations, strings, data []byte
}

const (
	magic       = 0xCAFEDADA
	version     = 1 << 16
	headerBytes = 7 * 4
	hashPrime   = 0x01000193
)

// ErrNotFound is what looking up an absent resource gives.
var ErrNotFound = errors.New("no such resource in the runtime image")

// Path returns where the JDK at home keeps its image.
func Path(home string) string { return filepath.Join(home, "lib", "modules") }

// Open maps the image at path.
func Open(path string) (*Image, error) {
	file, err := mapFile(path)
	if err != nil {
		return nil, err
	}
	im, err := parse(file)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), unmapFile(file))
	}
	return im, nil
}

func word(b []byte, i int) uint32 { return binary.NativeEndian.Uint32(b[4*i:]) }

func parse(file []byte) (*Image, error) {
	if len(file) < headerBytes || word(file, 0) != magic {
		return nil, errors.New("not a runtime image for this machine")
	}
	if v := word(file, 1); v != version {
		return nil, fmt.Errorf("runtime image version %d.%d is not supported", v>>16, v&0xffff)
	}
	table, locations, text := 4*uint64(word(file, 4)), uint64(word(file, 5)), uint64(word(file, 6))
	im := &Image{file: file, data: file[headerBytes:]}
	if table == 0 || 2*table+locations+text > uint64(len(im.data)) {
		return nil, errors.New("the runtime image is truncated")
	}
	cut := func(n uint64) (part []byte) {
		part, im.data = im.data[:n:n], im.data[n:]
		return part
	}
	im.redirect, im.offsets, im.locations, im.strings = cut(table), cut(table), cut(locations), cut(text)
	return im, nil
}

func (im *Image) Close() error { return unmapFile(im.file) }

// Bytes returns the whole file, which the class library also reads for itself.
func (im *Image) Bytes() []byte { return im.file }

// The attributes of a location.
const (
	attrEnd = iota
	attrModule
	attrParent
	attrBase
	attrExtension
	attrOffset
	attrCompressedSize
	attrSize
	attrCount
)

type location [attrCount]uint64

func (im *Image) location(slot int) (l location) {
	b := from(im.locations, uint64(word(im.offsets, slot)))
	for len(b) > 0 {
		kind, n := b[0]>>3, int(b[0]&7)+1
		if kind == attrEnd || kind >= attrCount || n >= len(b) {
			break
		}
		for _, c := range b[1 : 1+n] {
			l[kind] = l[kind]<<8 | uint64(c)
		}
		b = b[1+n:]
	}
	return l
}

// from is b[offset:], or nothing if a damaged image points beyond it.
func from(b []byte, offset uint64) []byte { return b[min(offset, uint64(len(b))):] }

func (im *Image) text(offset uint64) string {
	b, _, _ := bytes.Cut(from(im.strings, offset), []byte{0})
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// appendName appends the name of a resource within its module.
func (im *Image) appendName(b []byte, l *location) []byte {
	if parent := im.text(l[attrParent]); parent != "" {
		b = append(append(b, parent...), '/')
	}
	b = append(b, im.text(l[attrBase])...)
	if extension := im.text(l[attrExtension]); extension != "" {
		b = append(append(b, '.'), extension...)
	}
	return b
}

func hash(h uint32, module, name string) uint32 {
	for _, part := range [...]string{"/", module, "/", name} {
		for i := range len(part) {
			h = h*hashPrime ^ uint32(part[i])
		}
	}
	return h &^ (1 << 31)
}

// Resource returns a file of a module, such as java/lang/Object.class of java.base.
func (im *Image) Resource(module, name string) ([]byte, error) {
	slots := uint32(len(im.offsets) / 4)
	slot := word(im.redirect, int(hash(hashPrime, module, name)%slots))
	switch {
	case slot == 0:
		return nil, ErrNotFound
	case int32(slot) < 0:
		slot = ^slot
	default:
		slot = hash(slot, module, name) % slots
	}
	if slot >= slots {
		return nil, errDamaged
	}
	l := im.location(int(slot))
	if im.text(l[attrModule]) != module || string(im.appendName(make([]byte, 0, 128), &l)) != name {
		return nil, ErrNotFound
	}
	data, size := from(im.data, l[attrOffset]), l[attrSize]
	if l[attrCompressedSize] != 0 {
		size = l[attrCompressedSize]
	}
	if size > uint64(len(data)) {
		return nil, errDamaged
	}
	if l[attrCompressedSize] != 0 {
		return im.decompress(data[:size], l[attrSize])
	}
	return data[:size:size], nil
}

var errDamaged = errors.New("the runtime image is damaged")

// Module returns the module that holds the classes of a package such as
// java/lang, or "".
func (im *Image) Module(pkg string) string {
	pairs, _ := im.Resource("packages", strings.ReplaceAll(pkg, "/", ".")) // no entry, no pairs
	for ; len(pairs) >= 8; pairs = pairs[8:] {
		if isEmpty := word(pairs, 0) != 0; !isEmpty {
			return im.text(uint64(word(pairs, 1)))
		}
	}
	return ""
}

// Names yields the resources of a module in no particular order.
func (im *Image) Names(module string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for slot := range len(im.offsets) / 4 {
			if l := im.location(slot); im.text(l[attrModule]) == module && !yield(string(im.appendName(nil, &l))) {
				return
			}
		}
	}
}
