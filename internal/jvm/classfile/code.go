package classfile

// Code is the body of a method.
type Code struct {
	MaxStack, MaxLocals int // in slots, of which a long or a double takes two
	Bytes               []byte
	Handlers            []Handler // in the order in which they are tried
	Attributes          Attributes
}

// A Handler catches exceptions thrown at Start <= pc < End.
type Handler struct {
	Start, End, Target int
	Class              Index // zero catches everything
}

// Code decodes the body of m anew. It is nil for an abstract or native method.
func (c *Class) Code(m *Member) *Code {
	if m.code == nil {
		return nil
	}
	p := parser{Class: c}
	return p.code(m.code)
}

func (p *parser) code(r reader) *Code {
	code := new(Code)
	if p.Major == Java1 && p.Minor < 3 { // the fields were half as wide
		code.MaxStack, code.MaxLocals, code.Bytes = r.u1(), r.u1(), r.take(r.u2())
	} else {
		code.MaxStack, code.MaxLocals, code.Bytes = r.u2(), r.u2(), r.take(r.u4())
	}
	code.Handlers = make([]Handler, r.count(8))
	for i := range code.Handlers {
		code.Handlers[i] = Handler{r.u2(), r.u2(), r.u2(), r.index()}
	}
	code.Attributes = p.attributesOf(&r)
	if len(r) != 0 {
		p.bad("Code segment has wrong length")
	}
	return code
}

// Line returns the source line of the instruction at pc, or -1.
func (c *Class) Line(code *Code, pc int) int {
	line, nearest := -1, -1
	for name, body := range c.All(code.Attributes) {
		if name != "LineNumberTable" {
			continue
		}
		for r := reader(body[2:]); len(r) > 0; {
			start, n := r.u2(), r.u2()
			if start == pc {
				return n
			}
			if nearest <= start && start < pc {
				line, nearest = n, start
			}
		}
	}
	return line
}
