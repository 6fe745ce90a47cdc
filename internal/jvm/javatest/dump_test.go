//go:build linux

package javatest

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/visualvm"
)

// render shows an object with what it refers to. Of the library's objects it shows only
// what every run has in common.
func render(h *visualvm.Heap, id string) string {
	obj := h.Objects[id]
	switch {
	case obj == nil:
		return "null " + id
	case obj.Class == nil:
		return "class " + obj.Name
	case obj.Class.Name == "java.lang.String":
		return "string " + render(h, obj.Fields["value"].Text)
	case strings.HasPrefix(obj.Class.Name, "java.lang.ref."):
		return fmt.Sprintf("%s to %s", obj.Class.Name, render(h, obj.Fields["referent"].Text))
	}
	elements := slices.Clone(obj.Elements)
	if name := obj.Class.Name; strings.HasPrefix(name, "Dumped") || strings.HasSuffix(name, "[][]") {
		for i := range elements {
			elements[i] = render(h, elements[i])
		}
	}
	return fmt.Sprint(obj.Class.Name, renderFields(h, obj), elements)
}

func renderFields(h *visualvm.Heap, obj *visualvm.Object) (fields []string) {
	for _, name := range slices.Sorted(maps.Keys(obj.Fields)) {
		if v := obj.Fields[name]; name[0] == '<' { // the VM's own
			continue
		} else if v.Type == "object" {
			fields = append(fields, name+"="+render(h, v.Text))
		} else {
			fields = append(fields, name+"="+v.Type+" "+v.Text)
		}
	}
	return fields
}

var hiddenName = regexp.MustCompile(`\$\$Lambda[^)]*`)

// summarize lists the program's classes and the roots of its objects.
func summarize(h *visualvm.Heap) string {
	var lines []string
	for _, c := range h.Classes {
		if strings.HasPrefix(c.Name, "Dumped") && !hiddenName.MatchString(c.Name) && (c.Count > 0 || !strings.HasSuffix(c.Name, "[]")) {
			rooted := slices.ContainsFunc(c.Instances, func(obj *visualvm.Object) bool { return obj.Rooted })
			lines = append(lines, fmt.Sprintln(c.Name, "extends", h.Objects[c.Super].Name, "in", h.Objects[c.Loader].Class.Name,
				"has", c.Count, "rooted", rooted, renderFields(h, c)))
		}
	}
	for _, root := range h.Roots {
		obj, frames := h.Objects[root.ID], hiddenName.ReplaceAllString(fmt.Sprint(root.Frames), "")
		if obj.Class != nil && (obj.Class.Name == "Dumped$Local" || root.Kind == "thread object" && strings.Contains(frames, "Dumped")) {
			lines = append(lines, fmt.Sprintln(root.Kind, obj.Class.Name, frames))
		}
	}
	for _, name := range []string{"java.lang.Class", "java.lang.ref.Reference", "java.lang.String", "java.lang.ClassLoader"} {
		c := h.Class(name)
		if name == "java.lang.Class" { // only those of the primitive types are instances
			lines = append(lines, fmt.Sprintln(name, c.Count))
		} else if len(c.Instances) > 0 {
			lines = append(lines, fmt.Sprintln(name, slices.Sorted(maps.Keys(c.Instances[0].Fields))))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func TestDumpsReadLikeHotSpots(t *testing.T) {
	t.Parallel()
	args := []string{"-Xmx64m", "-Xms64m", "-Xmn40m", "-cp", compile(t, "-encoding", "UTF-8", find(t, "testdata/runtime/Dumped.java")[0]), "Dumped"}
	dir, want := onHotSpot(t, append([]string{"-XX:+UseSerialGC", "-Xshare:off", "-Xint"}, args...)...)
	names, dumps := []string{"all", "live"}, []string{filepath.Join(dir, "all.hprof"), filepath.Join(dir, "live.hprof")}
	for i, c := range collectors {
		width := []string{"-XX:+UseCompressedOops", "-XX:-UseCompressedOops"}[i%2]
		dir, got := onTenure(t, append([]string{c.flag(), width}, args...)...)
		compare(t, got, want)
		for j, kind := range names[:2] {
			if *long || i/2 == j {
				names, dumps = append(names, c.name+"-"+kind), append(dumps, filepath.Join(dir, kind+".hprof"))
			}
		}
	}
	heaps := visualvm.Read(t, dumps...)
	for i, h := range heaps[2:] {
		t.Run(names[i+2], func(t *testing.T) {
			live, model := strings.HasSuffix(t.Name(), "live"), heaps[0]
			if live {
				model = heaps[1]
			}
			compare(t, summarize(h)+"end", summarize(model)+"end")
			checkNoHelpers(t, h, live)
		})
	}
}

func checkNoHelpers(t *testing.T, h *visualvm.Heap, live bool) {
	if dangling := h.Dangling(); dangling != nil {
		t.Errorf("dangling: %v", dangling)
	}
	for _, c := range h.Classes {
		if strings.Contains(c.Name, "tenure") || strings.Contains(c.Name, " ") {
			t.Errorf("there is a class %q", c.Name)
		}
	}
	if !slices.ContainsFunc(h.Roots, func(r *visualvm.Root) bool { return r.Kind == "monitor used" && render(h, r.ID) == "Dumped$Lock[] []" }) {
		t.Error("the held monitor is no root")
	}
	if !live {
		return
	}
	// VisualVM follows no referent, so this follows everything.
	reached := map[string]bool{}
	var reach func(id string)
	reach = func(id string) {
		if obj := h.Objects[id]; obj != nil && !reached[id] {
			reached[id] = true
			for _, v := range obj.Fields {
				reach(v.Text)
			}
			for _, next := range append([]string{obj.Loader, obj.Super}, obj.Elements...) {
				reach(next)
			}
			if obj.Class != nil {
				reach(obj.Class.ID)
			}
		}
	}
	for _, root := range h.Roots {
		reach(root.ID)
	}
	lost := map[string]int{}
	for id, obj := range h.Objects {
		if !reached[id] && obj.Class != nil {
			lost[obj.Class.Name]++
		}
	}
	if len(lost) > 0 {
		t.Errorf("nothing refers to these live objects: %v", lost)
	}
}
