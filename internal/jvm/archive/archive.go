// Package archive reads and writes the files of -Xshare, and keeps the default ones in the
// user's cache folder.
//
// A file is a line of magic, a checksum of the rest, a [Key], and then the fields of an [Archive].
// Only the build that wrote those reads them, so their format can change freely.
package archive

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"unsafe"
)

// An Archive is work that one run has done for others.
type Archive struct {
	Key     Key
	Graph   Graph
	Boot    []BootClass
	Program Program
}

// A BootClass is one of java.base that every run needs.
type BootClass struct {
	Name    string
	Slots   int   // how many methods it has
	Methods []int // the slots of those that run
}

// A Graph is the boot layer of modules, as the library makes it when no option alters it.
type Graph struct {
	// Image is a heap image. Its root is an Object[] of three more: the values of Statics, the
	// java.lang.Module of each of Modules, and those of its strings that are interned.
	Image []byte
	// Absent says why there is no image, if the JDK's layer is not of a kind that can be archived.
	Absent  string
	Classes []string // of its objects
	Statics []Static
	Modules []Module
}

// A Static is a static field of a boot class.
type Static struct{ Class, Field string }

// A Module is what the VM knows of one. It names others by their places in [Graph.Modules], which
// begins with java.base, and those beyond its end are the VM's to explain.
type Module struct {
	Name, Version, Location string
	Open                    bool
	Packages                []string
	Reads                   []int
	Exports                 []Export
}

// An Export opens a package to a module.
type Export struct {
	Package string
	To      int
}

func (a *Archive) code(c *coder) {
	a.Program.code(c)
	list(c, &a.Boot, func(b *BootClass) { c.text(&b.Name); c.number(&b.Slots); list(c, &b.Methods, c.number) })
	g := &a.Graph
	c.bytes(&g.Image)
	c.text(&g.Absent)
	list(c, &g.Classes, c.text)
	list(c, &g.Statics, func(s *Static) { c.text(&s.Class); c.text(&s.Field) })
	list(c, &g.Modules, func(m *Module) {
		c.text(&m.Name)
		c.text(&m.Version)
		c.text(&m.Location)
		c.flag(&m.Open)
		list(c, &m.Packages, c.text)
		list(c, &m.Reads, c.number)
		list(c, &m.Exports, func(e *Export) { c.text(&e.Package); c.number(&e.To) })
	})
}

const (
	magic      = "Tenure shared archive\n"
	headerSize = len(magic) + 4
)

func (a *Archive) encode() []byte {
	c := &coder{written: append([]byte(magic), 0, 0, 0, 0)}
	a.Key.code(c)
	a.code(c)
	binary.LittleEndian.PutUint32(c.written[len(magic):], crc32.ChecksumIEEE(c.written[headerSize:]))
	return c.written
}

// Like the other errors here, these are worded as lines of the log.
var (
	errForeign = errors.New("The file is not one of Tenure's shared archives.")
	errDamaged = errors.New("The shared archive file is damaged or cut short.")
)

// decode keeps file, which must never change.
func decode(file []byte, want Key) (*Archive, error) {
	if len(file) < headerSize || string(file[:len(magic)]) != magic {
		return nil, errForeign
	}
	body := file[headerSize:]
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(file[len(magic):]) {
		return nil, errDamaged
	}
	a, c := new(Archive), &coder{reading: true, unread: unsafe.String(unsafe.SliceData(body), len(body))}
	a.Key.code(c)
	if err := a.Key.mismatch(want); err != nil {
		return nil, err
	}
	if a.code(c); c.failed || c.unread != "" {
		return nil, errDamaged
	}
	return a, nil
}
