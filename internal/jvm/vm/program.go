package vm

import (
	"bytes"
	"strings"
	"sync"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/archive"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// The application's loader can take classes from an [archive.Program], without opening their jars or
// checking them again.
type program struct {
	classes map[string]*archive.Class // never changed

	mu       sync.Mutex   //tenure:leaf
	sources  map[int]*Ref // by jar: see Thread.sourceOf
	admitted map[origin]bool
	// The program may define a class of its own under an archived name, unless a verdict rests on that.
	relied, replaced map[*archive.Class]bool
	notes            map[*Class]*note // nil unless [Options.NotesClasses] is set
}

type origin struct {
	jar int
	pkg string
}

// A note is what an archive needs to know of a class that the application's loader has defined.
type note struct {
	bytes    []byte
	verified bool
	relied   []*Class // on which the verifier's verdict rests
}

func (p *program) init(o Options) {
	p.classes, p.sources, p.admitted = make(map[string]*archive.Class, len(o.Program.Classes)), map[int]*Ref{}, map[origin]bool{}
	p.relied, p.replaced = map[*archive.Class]bool{}, map[*archive.Class]bool{}
	for i, c := range o.Program.Classes {
		p.classes[c.Name] = &o.Program.Classes[i]
	}
	if o.NotesClasses {
		p.notes = map[*Class]*note{}
	}
}

// FindLoaded is [Loader.Find], for which an archive's classes count as loaded. The library holds
// its lock for the name.
func (t *Thread) FindLoaded(l *Loader, name string) *Class {
	c, saved := l.Find(name), t.VM.program.classes[name]
	if c != nil || saved == nil || !l.application || t.hasSecurityManager() { // which the library must ask as it loads
		return c
	}
	return tenure.Scope(t.M, func() *Class {
		domain := t.admit(l, saved)
		c := t.derive(Definition{Loader: l, Name: name, Bytes: saved.Bytes, Source: "shared objects file (top)", archived: saved})
		t.M.SetRef(c.Mirror(), t.VM.mirrorDomain, domain.Get())
		return t.record(l, c)
	})
}

// The parts of the array that sourceOf returns.
const (
	sourceURL = iota
	sourceManifest
	sourceDomain
	sourceParts
)

// admit does for the first class of a package what the library would: it defines the package,
// and checks its seal and its signers. It returns the class's ProtectionDomain.
func (t *Thread) admit(l *Loader, c *archive.Class) tenure.Handle[tenure.Object] {
	p, from := &t.VM.program, origin{c.Jar, packageOf(c.Name)}
	p.mu.Lock()
	source, admitted := p.sources[c.Jar], p.admitted[from]
	p.mu.Unlock()
	if source == nil { // threads that race here get the same domain from the library
		source = t.VM.Permanent(t.sourceOf(l, t.VM.Program.Jars[c.Jar]))
	}
	part := func(i int) Value { return Object(t.Element(*source, i)) }
	if !admitted {
		dotted := func(name string) Value { return Object(t.newText(strings.ReplaceAll(name, "/", "."))) }
		if pkg := dotted(from.pkg); from.pkg != "" {
			t.CallVirtual("defineOrCheckPackage", "(Ljava/lang/String;Ljava/util/jar/Manifest;Ljava/net/URL;)Ljava/lang/Package;",
				Object(l.Object()), pkg, part(sourceManifest), part(sourceURL))
		} else {
			t.CallVirtual("getNamedPackage", "(Ljava/lang/String;Ljava/lang/Module;)Ljava/lang/NamedPackage;", Object(l.Object()), pkg, Object(t.moduleObject(l.unnamed)))
		}
		name := dotted(c.Name)
		t.CallVirtual("preDefineClass", "(Ljava/lang/String;Ljava/security/ProtectionDomain;)Ljava/security/ProtectionDomain;",
			Object(l.Object()), name, part(sourceDomain))
		p.mu.Lock()
		p.sources[c.Jar], p.admitted[from] = source, true
		p.mu.Unlock()
	}
	return tenure.Keep(t.M, part(sourceDomain).Ref())
}

// sourceOf returns an array of the objects that stand for a jar.
func (t *Thread) sourceOf(l *Loader, jar archive.Jar) Ref {
	url := tenure.Keep(t.M, t.urlOf(jar))
	return t.ArrayOf(t.VM.ObjectClass, sourceParts, func(part int) Ref {
		switch {
		case part == sourceURL:
			return url.Get()
		case part == sourceDomain:
			code := t.Construct("java/security/CodeSource", "(Ljava/net/URL;[Ljava/security/CodeSigner;)V", Object(url.Get()), Null)
			return t.CallVirtual("getProtectionDomain", "(Ljava/security/CodeSource;)Ljava/security/ProtectionDomain;", Object(l.Object()), Object(code)).Ref()
		case len(jar.Manifest) == 0:
			return nil
		}
		stream := t.Construct("java/io/ByteArrayInputStream", "([B)V", Object(NewArrayOf(t, jar.Manifest)))
		return t.Construct("java/util/jar/Manifest", "(Ljava/io/InputStream;)V", Object(stream))
	})
}

// urlOf spells a jar's URL as the library does, since seals and policies compare the text.
func (t *Thread) urlOf(jar archive.Jar) Ref {
	if jar.Listed != "" {
		base := tenure.Keep(t.M, t.urlOf(t.VM.Program.Jars[jar.Referrer]))
		listed := t.NewString(jar.Listed)
		return t.Construct("java/net/URL", "(Ljava/net/URL;Ljava/lang/String;)V", Object(base.Get()), Object(listed))
	}
	text := func(s string) tenure.Handle[tenure.Object] { return tenure.Keep(t.M, t.NewString(s)) }
	scheme, host := text("file"), text("")
	path := t.CallStatic("sun/net/www/ParseUtil", "encodePath", "(Ljava/lang/String;)Ljava/lang/String;", Object(t.NewString(jar.Path)))
	return t.Construct("java/net/URL", "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)V", Object(scheme.Get()), Object(host.Get()), path)
}

// vouchesFor reports whether c need not be verified again.
func (vm *VM) vouchesFor(c *Class) bool {
	p, all := &vm.program, vm.Program.Classes
	if c.archived == nil || !c.archived.Verified {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, i := range c.archived.Relies {
		if p.replaced[&all[i]] {
			return false
		}
		p.relied[&all[i]] = true
	}
	return true
}

// allows is false for a class whose name the verifier would by now have loaded from the class path.
func (p *program) allows(c *Class, d Definition) bool {
	saved := p.classes[c.Name]
	if saved == nil || !c.Loader.application || bytes.Equal(saved.Bytes, d.Bytes) {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replaced[saved] = !p.relied[saved]
	return p.replaced[saved]
}

func (p *program) noteLoaded(c *Class, d Definition) {
	// Whether a class may use preview features is for each run to say.
	if p.notes == nil || !c.Loader.application || c.Hidden || c.Module.Name != "" || c.File.Major >= classfile.Java12 && c.File.Minor != 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notes[c] = &note{bytes: d.Bytes}
}

func (p *program) noteVerified(c *Class, relied []*Class) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := p.notes[c]; n != nil {
		n.verified, n.relied = true, relied
	}
}

// GatherProgram returns what [Options.Program] takes, from the classes that have been noted.
// It is called outside the heap.
func (vm *VM) GatherProgram(classPath []string) archive.Program {
	p := &vm.program
	p.mu.Lock()
	notes, loaded := map[string]note{}, map[string][]byte{}
	for c, n := range p.notes {
		if c.Loader.Find(c.Name) == c {
			notes[c.Name], loaded[c.Name] = *n, n.bytes
		}
	}
	p.mu.Unlock()
	gathered, places := archive.Gather(classPath, loaded), map[string]int{}
	for i, c := range gathered.Classes {
		places[c.Name] = i
	}
	for i := range gathered.Classes {
		c := &gathered.Classes[i]
		c.Verified = notes[c.Name].verified
		for _, other := range notes[c.Name].relied {
			if place, found := places[other.Name]; found && other.Loader.application {
				c.Relies = append(c.Relies, place)
			} else if !other.trusted || other.patch {
				c.Verified = false
			}
		}
	}
	return gathered
}
