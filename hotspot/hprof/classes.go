package hprof

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tenure-gc/tenure/inspect"
)

type id = inspect.Address

// write dumps a model: first the names, classes, threads and roots, and then the objects.
// It returns how many arrays were too long.
func write(file destination, model *inspect.Model) (truncated int, err error) {
	out := &output{file: file}
	p := preamble{Model: model, heap: newSegment(out), names: map[string]id{}, serials: map[id]int{}}
	p.writeNames()
	p.writeClasses()
	p.writeRoots()
	p.heap.flush()

	plans := newPlans(model)
	encoders := make([]*encoder, workerCount())
	var encoding sync.WaitGroup
	for i, objects := range model.Objects(len(encoders)) {
		encoders[i] = newEncoder(model, out)
		encoding.Go(func() { encoders[i].writeObjects(objects, plans) })
	}
	encoding.Wait()
	out.append(record{}.tag(tagEnd, 0))

	if out.failed() {
		return 0, *out.err.Load()
	}
	for _, e := range encoders {
		truncated += e.truncated
	}
	return truncated, file.trim(out.size.Load())
}

// A preamble writes all that is not an object.
type preamble struct {
	*inspect.Model
	heap    segment
	pending record // those that lie outside the segments
	names   map[string]id
	serials map[id]int // of classes
}

func (p *preamble) emit(tag byte, body record) {
	if p.pending = append(p.pending.tag(tag, len(body)), body...); len(p.pending) >= bufferSize {
		p.drain()
	}
}

func (p *preamble) drain() {
	p.heap.append(p.pending)
	p.pending = p.pending[:0]
}

func (p *preamble) name(text string) id {
	if p.names[text] == 0 {
		p.names[text] = p.NewID()
		p.emit(tagString, append(record{}.id(p.names[text]), text...))
	}
	return p.names[text]
}

// writeNames writes the strings, the names of classes and the stacks, each kind in one run
// as readers expect.
func (p *preamble) writeNames() {
	p.pending = record("JAVA PROFILE 1.0.2\x00").u4(idSize).id(id(time.Now().UnixMilli()))
	for _, c := range p.Classes {
		p.name(c.Name)
		for _, f := range c.Fields {
			p.name(f.Name)
		}
		for _, s := range c.Statics {
			p.name(s.Name)
		}
	}
	for _, t := range p.Threads {
		for _, f := range t.Frames {
			p.name(f.Method)
			p.name(f.Signature)
			p.name(f.File)
		}
	}
	for i, c := range p.Classes {
		p.serials[c.ID] = i + 1
		p.emit(tagLoadClass, record{}.u4(i+1).id(c.ID).u4(noTrace).id(p.name(c.Name)))
	}
	p.emit(tagTrace, record{}.u4(noTrace).u4(0).u4(0))
	for i, t := range p.Threads {
		trace := record{}.u4(traceOf(i)).u4(i + 1).u4(len(t.Frames))
		for _, f := range t.Frames {
			frame, line := p.NewID(), f.Line
			if line == -2 {
				line = -3 // the format's mark of a native method
			}
			p.emit(tagFrame, record{}.id(frame).id(p.name(f.Method)).id(p.name(f.Signature)).id(p.name(f.File)).u4(p.serials[f.Class.ID]).u4(line))
			trace = trace.id(frame)
		}
		p.emit(tagTrace, trace)
	}
	p.drain()
}

func traceOf(thread int) int { return noTrace + 1 + thread }

func (p *preamble) writeClasses() {
	for _, c := range p.Classes {
		if n := max(len(c.Fields), len(c.Statics)); n > math.MaxUint16 {
			p.heap.fail(fmt.Errorf("%s has %d fields, and the format allows %d", c.Name, n, math.MaxUint16))
			return
		}
		var super id
		if c.Super != nil {
			super = c.Super.ID
		}
		r := record{tagClass}.id(c.ID).u4(noTrace).id(super).id(c.Loader).id(c.Signers).id(c.Domain).id(0).id(0)
		size := c.Size
		if !p.HasSizes {
			size = valuesSize(c)
		}
		r = r.u4(size).u2(0).u2(len(c.Statics))
		for _, s := range c.Statics {
			r = append(r.id(p.name(s.Name)).u1(typeOf(s.Kind)), record{}.id(id(s.Bits))[idSize-sizeOf(s.Kind):]...)
		}
		r = r.u2(len(c.Fields))
		for _, f := range c.Fields {
			r = r.id(p.name(f.Name)).u1(typeOf(f.Kind))
		}
		p.heap.add(r)
	}
	for _, array := range slices.Sorted(maps.Keys(p.Arrays)) {
		r := record{tagObjectArray}.id(array).u4(noTrace).u4(len(p.Arrays[array])).id(p.Boot(inspect.ObjectArray))
		for _, element := range p.Arrays[array] {
			r = r.id(element)
		}
		p.heap.add(r)
	}
}

func (p *preamble) writeRoots() {
	root := func(tag byte, obj id, rest int) record {
		return record(p.heap.take(1 + idSize + rest)[:0]).u1(tag).id(obj)
	}
	for i, t := range p.Threads {
		root(tagThreadRoot, t.Object, 8).u4(i + 1).u4(traceOf(i))
		for depth, f := range t.Frames {
			for _, obj := range f.Locals {
				root(tagFrameRoot, obj, 8).u4(i + 1).u4(depth)
			}
		}
		for _, obj := range t.Locked {
			root(tagMonitorRoot, obj, 0)
		}
	}
	p.Roots(func(obj id) {
		if p.IsRoot == nil || p.IsRoot(obj) {
			root(tagGlobalRoot, obj, idSize).id(p.NewID())
		}
	})
	for _, c := range p.Classes {
		if c.Pinned {
			root(tagClassRoot, c.ID, 0)
		}
	}
}

// typeOf returns the format's number for a kind.
func typeOf(k inspect.Kind) byte {
	if k.IsPrimitive() {
		return byte(k)
	}
	return byte(inspect.Reference)
}

// sizeOf returns the size of a value in the dump.
func sizeOf(k inspect.Kind) int {
	switch k {
	case inspect.Boolean, inspect.Byte:
		return 1
	case inspect.Char, inspect.Short:
		return 2
	case inspect.Float, inspect.Int:
		return 4
	}
	return 8
}

func valuesSize(c *inspect.Class) (size int) {
	for ; c != nil; c = c.Super {
		for _, f := range c.Fields {
			size += sizeOf(f.Kind)
		}
	}
	return size
}
