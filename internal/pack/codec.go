package pack

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Codec copies values of one type. Any number of goroutines may use it.
type Codec[T any] struct {
	root  *plan
	links []*link
	// Each worker comes with a T, which spares a call the copy that would escape.
	encoders, decoders sync.Pool
}

type planned[T any] struct {
	codec *Codec[T]
	err   error
}

var (
	codecs sync.Map // from a reflect.Type to its planned
	// recent spares most calls that map. It goes by a hash of the type.
	recent [64]atomic.Pointer[recentCodec]
)

type recentCodec struct {
	typ   reflect.Type
	codec unsafe.Pointer
}

// For returns the codec of T, which is made on the first call. The error names a field that
// cannot be copied.
func For[T any]() (*Codec[T], error) {
	t := reflect.TypeFor[T]()
	place := &recent[reflect.ValueOf(t).Pointer()*0x9E3779B97F4A7C15>>58]
	first := place.Load()
	if first != nil && first.typ == t {
		return (*Codec[T])(first.codec), nil
	}
	found, ok := codecs.Load(t)
	if !ok {
		codec, err := newCodec[T]()
		found, _ = codecs.LoadOrStore(t, planned[T]{codec, err})
	}
	known := found.(planned[T])
	if first == nil && known.err == nil { // two types that took turns would make garbage
		place.Store(&recentCodec{t, unsafe.Pointer(known.codec)})
	}
	return known.codec, known.err
}

func newCodec[T any]() (*Codec[T], error) {
	p, t := planner{plans: map[reflect.Type]*plan{}}, reflect.TypeFor[T]()
	name := t.String()
	if t.Kind() == reflect.Pointer {
		name = t.Elem().String()
	}
	root, err := p.plan(t, name)
	if err != nil {
		return nil, err
	}
	findSharing(root, false, map[*link]bool{})
	findNesting(p.links)
	for _, part := range p.plans {
		root.borrows = root.borrows || slices.ContainsFunc(part.steps, func(s step) bool { return s.kind == text || s.link != nil && s.link.isFlatSlice() })
	}
	c := &Codec[T]{root: root, links: p.links}
	c.encoders.New = func() any {
		return &Encoding[T]{codec: c, encoder: encoder{scratches: make(scratches, len(c.links))}}
	}
	c.decoders.New = func() any {
		return &decoding[T]{decoder: decoder{links: c.links, scratches: make(scratches, len(c.links))}}
	}
	return c, nil
}

// An Encoding is the bytes of a value, until it is released. It refers to the value's large
// strings and slices, which must not change meanwhile.
type Encoding[T any] struct {
	encoder
	codec *Codec[T]
	value T
}

// Encode returns the bytes of v.
func (c *Codec[T]) Encode(v T) *Encoding[T] {
	e := c.encoders.Get().(*Encoding[T])
	e.value = v
	e.encode(c.root, unsafe.Pointer(&e.value))
	return e
}

// Len returns the number of bytes.
func (e *Encoding[T]) Len() int { return e.len() }

// Parts returns the bytes, as slices to be joined.
func (e *Encoding[T]) Parts() [][]byte { return e.parts }

// Release ends the use of e.
func (e *Encoding[T]) Release() {
	e.reset()
	var zero T
	if e.value = zero; e.isSmall() {
		e.codec.encoders.Put(e)
	}
}

type decoding[T any] struct {
	decoder
	value T
}

// Decode returns the value that data is the encoding of, and panics if it is none. With keep
// set, data is in Go's heap, aligned to 8 bytes, and the value's to use as its own memory.
func (c *Codec[T]) Decode(data []byte, keep bool) T {
	d := c.decoders.Get().(*decoding[T])
	d.decode(c.root, unsafe.Pointer(&d.value), data, keep)
	var zero T
	v := d.value
	if d.value = zero; cap(d.blocks) <= pooledBlocks {
		c.decoders.Put(d)
	}
	return v
}

// A Part is one line of the description of a type.
type Part struct{ Path, Form string }

// Schema describes the encoding. Types with the same schema read each other's bytes.
func (c *Codec[T]) Schema() (parts []Part) {
	var links []Part // last, because a change in a field is the better explanation
	seen := map[reflect.Type]string{}
	var describe func(t reflect.Type, path string)
	describe = func(t reflect.Type, path string) {
		add := func(form string) { parts = append(parts, Part{path, form}) }
		_, special := stepFor(t)
		switch kind := t.Kind(); {
		case special, isLock(t), t.Size() == 0:
			add(t.String())
		case isScalar(t), kind == reflect.String:
			add(kind.String())
		case seen[t] != "":
			add("like " + seen[t])
		case kind == reflect.Struct:
			seen[t] = path
			for f := range t.Fields() {
				if f.Name == "_" {
					add(fmt.Sprint("padding of ", f.Type.Size()))
				} else {
					describe(f.Type, path+"."+f.Name)
				}
			}
		case kind == reflect.Array:
			describe(t.Elem(), fmt.Sprintf("%s[%d]", path, t.Len()))
		default:
			seen[t] = path
			l := c.links[slices.IndexFunc(c.links, func(l *link) bool { return l.leadsAs(t) })]
			links = append(links, Part{path + " as a link", fmt.Sprintf("number %d, shared %t", l.index, l.shared)})
			add(kind.String())
			if kind == reflect.Map {
				describe(t.Key(), path+"[key]")
			}
			if kind != reflect.Pointer {
				path += "[]"
			}
			describe(t.Elem(), path)
		}
	}
	describe(c.root.typ, "value")
	return append(parts, links...)
}

// AppendKey appends bytes that are equal only for values that are ==. T must pass CheckKey.
func (c *Codec[T]) AppendKey(to []byte, key *T) []byte {
	return appendKey(to, c.root, unsafe.Pointer(key))
}

func appendKey(to []byte, p *plan, value unsafe.Pointer) []byte {
	for i := range p.steps {
		s := &p.steps[i]
		switch at := unsafe.Add(value, s.offset); s.kind {
		case scalars:
			to = append(to, bytesAt(at, s.size)...)
		case array:
			for i := range uintptr(s.count) {
				to = appendKey(to, s.element, unsafe.Add(at, i*s.element.size))
			}
		case address:
			to = appendAddress(to, at)
		default:
			to = appendText(to, *(*string)(at))
		}
	}
	return to
}

// CheckKey fails unless == on a T goes by its contents, bit for bit.
func (c *Codec[T]) CheckKey() error { return checkKey(c.root.typ, c.root.typ.String()) }

func checkKey(t reflect.Type, path string) error {
	special, isSpecial := stepFor(t)
	switch kind := t.Kind(); {
	case special == address, kind == reflect.String, kind >= reflect.Bool && kind <= reflect.Uintptr:
		return nil
	case kind == reflect.Array:
		return checkKey(t.Elem(), path+"[]")
	case kind != reflect.Struct || isSpecial:
		return fmt.Errorf("%s is of type %v; use integers, strings and booleans, or arrays and structs of those", path, t)
	}
	for f := range t.Fields() {
		if err := checkKey(f.Type, path+"."+f.Name); err != nil {
			return err
		}
	}
	return nil
}

func bytesAt(at unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(at), size) }

// A slice is the memory of any slice.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

// A scratch is the variables through which reflection reaches the blocks of one link.
type scratch struct {
	whole, key, element reflect.Value
	entries             reflect.MapIter
}

// scratches has one for each link, or nil while that is in use.
type scratches []*scratch

func (all scratches) take(l *link) *scratch {
	s := all[l.index]
	if all[l.index] = nil; s != nil {
		return s
	}
	s = &scratch{whole: reflect.New(l.typ).Elem()}
	if l.kind == reflect.Map {
		s.key, s.element = reflect.New(l.key.typ).Elem(), reflect.New(l.element.typ).Elem()
	}
	return s
}

func (all scratches) put(l *link, s *scratch) {
	if s.whole.SetZero(); l.kind == reflect.Map {
		s.key.SetZero()
		s.element.SetZero()
		s.entries.Reset(reflect.Value{})
	}
	all[l.index] = s
}

func addressOf(v reflect.Value) unsafe.Pointer { return unsafe.Pointer(v.UnsafeAddr()) }

// setMap makes whole the map that a variable would hold as this pointer.
func (s *scratch) setMap(m unsafe.Pointer) { *(*unsafe.Pointer)(addressOf(s.whole)) = m }

// A special is a slice or map so common that it is copied without reflection. Any scalar of
// eight bytes is a word, except a float that is a key.
type special uint8

const (
	general special = iota
	texts
	textToText
	textToWord
	wordToWord
)

func specialOf(t reflect.Type) special {
	isText := func(t reflect.Type) bool { return t.Kind() == reflect.String }
	isWord := func(t reflect.Type) bool { return isScalar(t) && t.Size() == 8 && t.Align() == 8 }
	switch {
	case t.Kind() == reflect.Slice && isText(t.Elem()):
		return texts
	case t.Kind() != reflect.Map:
	case isText(t.Key()) && isText(t.Elem()):
		return textToText
	case isText(t.Key()) && isWord(t.Elem()):
		return textToWord
	case isWord(t.Key()) && t.Key().Kind() != reflect.Float64 && isWord(t.Elem()):
		return wordToWord
	}
	return general
}

// asMap gives a map the type of another whose keys and elements lie and hash alike.
func asMap[K comparable, V any](m unsafe.Pointer) map[K]V { return *(*map[K]V)(unsafe.Pointer(&m)) }
