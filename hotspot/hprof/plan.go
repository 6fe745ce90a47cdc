package hprof

import "github.com/tenure-gc/tenure/inspect"

// A plan is how to write the objects of one class, worked out once.
type plan struct {
	class id
	size  int    // of the values of an instance, or of one element, in the dump
	steps []step // an array has one, for its first element
	// within are the steps whose fields may be shown as further objects.
	within []*step
	picky  bool // some objects are not to be written

	stride    int  // in the heap; zero for an instance
	primitive byte // the type of the elements, unless they are references
}

// A step writes one field.
type step struct {
	op       op
	from, to int
	size     int // in the heap
	part     *plan
}

type op uint8

const (
	copy1 op = iota
	swap2
	swap4
	swap8 // a wide reference too, which is its own id
	narrow
	value
	referent
	part
)

type plans struct {
	*layoutTable
	byLayout []*plan
}

func newPlans(model *inspect.Model) *plans {
	ps := &plans{layoutTable: newLayoutTable(model)}
	for _, l := range ps.all {
		var p *plan
		if l.Class != nil {
			p = newPlan(l.Class)
			p.picky = l.PartOf != nil || l.IsClass != nil
		}
		ps.byLayout = append(ps.byLayout, p)
	}
	return ps
}

func newPlan(c *inspect.Class) *plan {
	p := &plan{class: c.ID, stride: c.Stride}
	if c.Element != nil {
		p.add(*c.Element)
		if c.Element.Kind.IsPrimitive() {
			p.primitive = typeOf(c.Element.Kind)
		}
	}
	for ; c != nil; c = c.Super {
		for _, f := range c.Fields {
			p.add(f)
		}
	}
	for i := range p.steps {
		if s := &p.steps[i]; s.op == value || s.op == part {
			p.within = append(p.within, s)
		}
	}
	return p
}

var swaps = map[int]op{1: copy1, 2: swap2, 4: swap4, 8: swap8}

func (p *plan) add(f inspect.Field) {
	s := step{op: swaps[f.Size], from: f.Offset, to: p.size, size: f.Size}
	switch {
	case f.Kind == inspect.Reference && f.Size == 4:
		s.op = narrow
	case f.Kind == inspect.Value:
		s.op = value
	case f.Kind == inspect.Referent:
		s.op = referent
	case f.Kind == inspect.Part:
		s.op, s.part = part, newPlan(f.Part)
	}
	p.steps, p.size = append(p.steps, s), p.size+sizeOf(f.Kind)
}

// length returns how many elements an array of so many bytes has. The one field of an
// element need not lie at its start, so this rounds up.
func (p *plan) length(bytes int) int {
	if rest := bytes - p.steps[0].from; p.stride != 1 {
		return (rest + p.stride - 1) / p.stride
	}
	return bytes - p.steps[0].from
}
