package verifier

import (
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/jimage"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// A Library is a loader for the JDK's classes.
type Library struct {
	image   *jimage.Image
	classes map[string]*classfile.Class
}

func OpenLibrary(t testing.TB) *Library {
	image, err := jimage.Open(jimage.Path(jdktest.Need(t, 17).Home))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := image.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Library{image, map[string]*classfile.Class{}}
}

func (l *Library) Bytes(name string) ([]byte, error) {
	return l.image.Resource(l.image.Module(name[:max(0, strings.LastIndexByte(name, '/'))]), name+".class")
}

func (l *Library) Load(name string) (*classfile.Class, Hierarchy, error) {
	if l.classes[name] == nil {
		data, err := l.Bytes(name)
		if err != nil {
			return nil, nil, err
		}
		if l.classes[name], err = classfile.Parse(data, name, classfile.Versions{Newest: classfile.Java17}); err != nil {
			return nil, nil, err
		}
	}
	return l.classes[name], l, nil
}

// javac's stack maps are an independent account of the same frames.
func TestLibraryVerifiesAndAgreesWithItsStackMaps(t *testing.T) {
	l := OpenLibrary(t)
	classes, frames := 0, 0
	for file := range l.image.Names("java.base") {
		name, ok := strings.CutSuffix(file, ".class")
		if !ok || !strings.HasPrefix(name, "java/") {
			continue
		}
		class, _, err := l.Load(name)
		if err == nil {
			err = Verify(class, l)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		classes++
		for i := range class.Methods {
			frames += compareFrames(t, l, class, &class.Methods[i])
		}
	}
	if classes < 2000 || frames < 20000 {
		t.Errorf("saw only %d classes and %d frames", classes, frames)
	}
}

func compareFrames(t *testing.T, l *Library, class *classfile.Class, member *classfile.Member) (frames int) {
	code := class.Code(member)
	if code == nil {
		return 0
	}
	method, err := Analyze(class, member)
	if err != nil {
		t.Fatal(err)
	}
	u := &universe{class: class, loader: l, ids: map[string]vtype{}}
	err = u.run(member, code, bytecode.Decode, func(m *machine) {
		for at, s := range m.stackMap() {
			if s == nil {
				continue
			}
			frames++
			for i, declared := range s.slots {
				if got := method.Frame(at)[i]; declared != top && got != declared.kind() {
					t.Errorf("%s.%s at %d: slot %d has kind %d, declared %s", class.Name, member.Name, at, i, got, m.show(declared))
				}
			}
		}
		m.infer() // what is done for old class files must accept javac's code as well
	})
	if err != nil {
		t.Error(err)
	}
	return frames
}
