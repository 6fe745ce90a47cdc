// Package visualvm reads heap dumps for tests, with VisualVM's heap library.
package visualvm

import (
	"bytes"
	"cmp"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

//go:embed List.java
var lister []byte

// A Heap is what VisualVM finds in a dump. Ids are decimal, and "0" is null.
type Heap struct {
	Classes []*Object
	Objects map[string]*Object // the classes too
	Roots   []*Root
}

// An Object is an instance, an array or a class.
type Object struct {
	ID    string
	Class *Object // nil for a class
	// Fields are a class's statics. A name that comes again has a prime added.
	Fields   map[string]Value
	Elements []string
	Size     int
	Rooted   bool // a path of strong references leads to it

	// For a class.
	Name, Super, Loader string
	Count               int // as VisualVM counts
	Instances           []*Object
}

// A Value is a field's. The text of an object is its id, and that of a char its number.
type Value struct{ Type, Text string }

// A Root has a thread's frames, or the one frame of a local variable.
type Root struct {
	Kind, ID string
	Frames   []string
}

// Class returns a class by a name such as java.lang.String or int[], or an empty one.
func (h *Heap) Class(name string) *Object {
	if i := slices.IndexFunc(h.Classes, func(c *Object) bool { return c.Name == name }); i >= 0 {
		return h.Classes[i]
	}
	return new(Object)
}

// Follow returns the object that a path of fields leads to, or an empty one.
func (h *Heap) Follow(obj *Object, path ...string) *Object {
	for _, field := range path {
		obj = cmp.Or(h.Objects[obj.Fields[field].Text], new(Object))
	}
	return obj
}

// Dangling lists the fields and roots whose objects are not in the dump.
func (h *Heap) Dangling() (places []string) {
	for _, obj := range h.Objects {
		for name, v := range obj.Fields {
			if v.Type == "object" && v.Text != "0" && h.Objects[v.Text] == nil {
				places = append(places, cmp.Or(obj.Class, obj).Name+"."+name)
			}
		}
	}
	for _, root := range h.Roots {
		if h.Objects[root.ID] == nil {
			places = append(places, root.Kind)
		}
	}
	return places
}

// Read reads some dumps in one run of Java, or ends the test.
func Read(t testing.TB, dumps ...string) []*Heap {
	t.Helper()
	source := filepath.Join(t.TempDir(), "List.java")
	if err := os.WriteFile(source, lister, 0o600); err != nil {
		t.Fatal(err)
	}
	options := []string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", jdktest.HeapLibrary(t), source}
	cmd := exec.CommandContext(t.Context(), jdktest.Need(t, 17).Tool("java"), append(options, dumps...)...)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	listing, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("VisualVM: %v\n%s", err, &complaints)
	}
	heaps := parse(string(listing))
	if len(heaps) != len(dumps) {
		t.Fatalf("VisualVM listed %d dumps of %d", len(heaps), len(dumps))
	}
	return heaps
}

func parse(listing string) (heaps []*Heap) {
	var h *Heap
	var obj *Object
	for line := range strings.Lines(listing) {
		switch w := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); w[0] {
		case "heap":
			h = &Heap{Objects: map[string]*Object{}}
			heaps = append(heaps, h)
		case "class":
			count, _ := strconv.Atoi(w[5])
			obj = &Object{ID: w[1], Name: w[2], Super: w[3], Loader: w[4], Count: count, Fields: map[string]Value{}}
			h.Objects[obj.ID], h.Classes = obj, append(h.Classes, obj)
		case "object":
			size, _ := strconv.Atoi(w[4])
			obj = &Object{ID: w[1], Size: size, Class: h.Objects[w[2]], Rooted: w[3] == "true", Fields: map[string]Value{}}
			h.Objects[obj.ID], obj.Class.Instances = obj, append(obj.Class.Instances, obj)
		case "field":
			name := w[1]
			for obj.Fields[name].Type != "" {
				name += "'"
			}
			obj.Fields[name] = Value{w[2], w[3]}
		case "element":
			obj.Elements = append(obj.Elements, w[1])
		case "root":
			h.Roots = append(h.Roots, &Root{Kind: w[1], ID: w[2]})
		case "frame":
			root := h.Roots[len(h.Roots)-1]
			root.Frames = append(root.Frames, w[1])
		}
	}
	return heaps
}
