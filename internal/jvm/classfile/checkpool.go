package classfile

// checkPool runs in two passes, so that the second can follow any link.
func (p *parser) checkPool() {
	for i := range Index(p.Pool.Len()) {
		p.checkLinks(i)
	}
	for i := range Index(p.Pool.Len()) {
		p.checkText(i)
	}
}

func (p *parser) checkLinks(i Index) {
	pool := &p.Pool
	tag := pool.Tag(i)
	if tag >= TagMethodHandle && p.Major < Java7 || tag == TagDynamic && p.Major < Java11 {
		p.bad("Class file version does not support constant tag %d", tag)
	}
	switch tag {
	case TagClass, TagString, TagMethodType:
		p.want(pool.link(i, 1), TagUTF8)
	case TagNameAndType:
		p.want(pool.link(i, 1), TagUTF8)
		p.want(pool.link(i, 3), TagUTF8)
	case TagFieldref, TagMethodref, TagInterfaceMethodref:
		p.want(pool.link(i, 1), TagClass)
		p.want(pool.link(i, 3), TagNameAndType)
	case TagDynamic, TagInvokeDynamic:
		p.want(pool.link(i, 3), TagNameAndType)
	case TagMethodHandle:
		switch kind, member := pool.MethodHandle(i); {
		case kind < RefGetField || kind > RefInvokeInterface:
			p.bad("Bad method handle kind at constant pool index %d", i)
		case kind <= RefPutStatic:
			p.want(member, TagFieldref)
		case kind == RefInvokeInterface:
			p.want(member, TagInterfaceMethodref)
		case (kind == RefInvokeStatic || kind == RefInvokeSpecial) && p.Major >= Java8 && pool.Tag(member) == TagInterfaceMethodref:
		default:
			p.want(member, TagMethodref)
		}
	}
}

func (p *parser) checkText(i Index) {
	pool := &p.Pool
	switch pool.Tag(i) {
	case TagUTF8:
		if !validUTF8(pool.UTF8(i), p.Major <= 47) {
			p.bad("Illegal UTF8 string in constant pool")
		}
	case TagClass:
		if name := pool.Text(i); !ValidClassName(name) {
			p.bad("Illegal class name %q", name)
		}
	case TagMethodType:
		p.checkMethodType("", pool.Text(i))
	case TagFieldref, TagDynamic:
		p.checkFieldType(pool.NameAndType(pool.link(i, 3)))
	case TagMethodref, TagInterfaceMethodref, TagInvokeDynamic:
		name, descriptor := pool.NameAndType(pool.link(i, 3))
		if !validMethodName(name) || name == Initializer {
			p.bad("Illegal method name %q", name)
		}
		p.checkMethodType(name, descriptor)
	case TagMethodHandle:
		kind, member := pool.MethodHandle(i)
		if kind >= RefInvokeVirtual && (kind == RefNewInvokeSpecial) != (pool.Ref(member).Name == Constructor) {
			p.bad("Bad method name at constant pool index %d", member)
		}
	}
}

func (p *parser) checkFieldType(name, descriptor string) {
	if !validFieldName(name) {
		fail("Illegal field name %q in class %s", name, p.Name)
	}
	if !ValidFieldDescriptor(descriptor) {
		fail("Field %q in class %s has illegal signature %q", name, p.Name, descriptor)
	}
}

func (p *parser) checkMethodType(name, descriptor string) {
	if !ValidMethodDescriptor(descriptor) ||
		(name == Constructor || name == Initializer) && Result(descriptor) != "V" ||
		name == Initializer && p.Major >= Java7 && descriptor != "()V" {
		fail("Method %q in class %s has illegal signature %q", name, p.Name, descriptor)
	}
}

// checkLate covers what can be judged only once the whole file has been read.
func (p *parser) checkLate() {
	for i := range Index(p.Pool.Len()) {
		switch tag := p.Pool.Tag(i); tag {
		case tagModule, tagPackage:
			p.bad("Unknown constant tag %d", tag)
		case TagDynamic, TagInvokeDynamic:
			if bootstrap, _, _ := p.Pool.Dynamic(i); bootstrap >= len(p.Bootstraps) {
				p.bad("Missing bootstrap method %d", bootstrap)
			}
		}
	}
	for _, b := range p.Bootstraps {
		for _, argument := range b.Arguments {
			if !p.Pool.Loadable(argument) {
				p.bad("argument_index %d has bad constant type", argument)
			}
		}
	}
}
