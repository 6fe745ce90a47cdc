package classfile

import (
	"encoding/binary"
	"unsafe"
)

// An Index names an entry of a constant pool. Zero names none.
type Index uint16

// A Tag is the kind of a constant.
type Tag uint8

const (
	TagNone               Tag = 0 // entry zero, the second half of a long or double, or out of range
	TagUTF8               Tag = 1
	TagInteger            Tag = 3
	TagFloat              Tag = 4
	TagLong               Tag = 5
	TagDouble             Tag = 6
	TagClass              Tag = 7
	TagString             Tag = 8
	TagFieldref           Tag = 9
	TagMethodref          Tag = 10
	TagInterfaceMethodref Tag = 11
	TagNameAndType        Tag = 12
	TagMethodHandle       Tag = 15
	TagMethodType         Tag = 16
	TagDynamic            Tag = 17
	TagInvokeDynamic      Tag = 18
	tagModule             Tag = 19
	tagPackage            Tag = 20
)

// A RefKind is the behaviour of a method handle constant.
type RefKind uint8

const (
	RefGetField RefKind = iota + 1
	RefGetStatic
	RefPutField
	RefPutStatic
	RefInvokeVirtual
	RefInvokeStatic
	RefInvokeSpecial
	RefNewInvokeSpecial
	RefInvokeInterface
)

// A Pool is a constant pool. Every method but Len and Tag requires an entry of
// the right kind. [Parse] has checked the indexes that entries and attributes
// hold, and the verifier checks those in bytecode.
type Pool struct {
	data []byte
	at   []uint32 // where each entry's tag lies in data; zero for no entry
	// renamed is an entry for a class whose name is not the file's: see [Class.Rename].
	renamed Index
	name    string
}

// A Ref is a symbolic reference to a field or method.
type Ref struct {
	ClassIndex              Index
	Class, Name, Descriptor string
}

var be = binary.BigEndian

// Len is one more than the highest index.
func (p *Pool) Len() int { return len(p.at) }

func (p *Pool) Tag(i Index) Tag {
	if int(i) >= len(p.at) || p.at[i] == 0 {
		return TagNone
	}
	return Tag(p.data[p.at[i]])
}

func (p *Pool) link(i Index, offset uint32) Index { return Index(be.Uint16(p.data[p.at[i]+offset:])) }

func (p *Pool) UTF8(i Index) string {
	text := p.data[p.at[i]+3:][:p.link(i, 1)]
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// Text returns the name of a class, the value of a string or the descriptor of
// a method type. An array class is named by its descriptor.
func (p *Pool) Text(i Index) string {
	if i == p.renamed {
		return p.name
	}
	return p.UTF8(p.link(i, 1))
}

// Rename gives a hidden class its name, which only its own entry in the pool stands for. In a
// descriptor, the name from the file goes on meaning whatever its loader finds.
func (c *Class) Rename(name string) { c.Name, c.Pool.renamed, c.Pool.name = name, c.This, name }

// Bits32 returns the bits of an integer or a float.
func (p *Pool) Bits32(i Index) uint32 { return be.Uint32(p.data[p.at[i]+1:]) }

// Bits64 returns the bits of a long or a double.
func (p *Pool) Bits64(i Index) uint64 { return be.Uint64(p.data[p.at[i]+1:]) }

func (p *Pool) NameAndType(i Index) (name, descriptor string) {
	return p.UTF8(p.link(i, 1)), p.UTF8(p.link(i, 3))
}

// Ref decodes a field, method or interface method reference.
func (p *Pool) Ref(i Index) Ref {
	class := p.link(i, 1)
	name, descriptor := p.NameAndType(p.link(i, 3))
	return Ref{class, p.Text(class), name, descriptor}
}

// Descriptor returns the descriptor of a reference or of either dynamic kind.
func (p *Pool) Descriptor(i Index) string { return p.UTF8(p.link(p.link(i, 3), 3)) }

func (p *Pool) MethodHandle(i Index) (kind RefKind, member Index) {
	return RefKind(p.data[p.at[i]+1]), p.link(i, 2)
}

// Dynamic decodes a dynamic constant or call site. The first result is a
// position in [Class.Bootstraps].
func (p *Pool) Dynamic(i Index) (bootstrap int, name, descriptor string) {
	name, descriptor = p.NameAndType(p.link(i, 3))
	return int(p.link(i, 1)), name, descriptor
}

// Loadable reports whether ldc or a bootstrap argument may name the entry.
func (p *Pool) Loadable(i Index) bool {
	tag := p.Tag(i)
	return TagInteger <= tag && tag <= TagString || TagMethodHandle <= tag && tag <= TagDynamic
}
