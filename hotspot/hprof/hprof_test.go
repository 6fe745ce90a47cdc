package hprof

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/internal/test/visualvm"
)

// show renders an object to a depth, with the values of its fields in the order of their names.
func show(h *visualvm.Heap, id string, depth int) string {
	obj := h.Objects[id]
	switch {
	case id == "0":
		return "nil"
	case obj == nil:
		return "dangling"
	case depth == 0 && !strings.HasPrefix(obj.Class.Name, "tenure."):
		return obj.Class.Name
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(obj.Fields)) {
		parts = append(parts, name+"="+showValue(h, obj.Fields[name], depth-1))
	}
	for _, element := range obj.Elements[max(0, len(obj.Elements)-5):] {
		if strings.Contains(obj.Class.Name, ".") || obj.Class.Name == "Vector[]" {
			element = show(h, element, max(0, depth-1))
		}
		parts = append(parts, element)
	}
	return obj.Class.Name + "{" + strings.Join(parts, " ") + "}"
}

func showValue(h *visualvm.Heap, v visualvm.Value, depth int) string {
	if v.Type == "object" {
		return show(h, v.Text, max(0, depth))
	}
	return v.Type + " " + v.Text
}

const (
	head      = "hprof.node{Key=long 5999 Next=hprof.node}"
	zeroPoint = "hprof.point{Tag=nil X=short 0 Y=short 0}"
)

var wantFields = map[string]string{
	"scalars.Flag": "boolean true", "scalars.Small": "byte -3", "scalars.Port": "short -1", "scalars.Count": "int -70000",
	"scalars.Ratio": "float 1.5", "scalars.Big": "long 1099511627776", "scalars.Precise": "double -2.25",
	"scalars.Wave.real": "float 1.0", "scalars.Wave.imag": "float 2.0",
	"Pair[0]": "nil",
	"Pair[1]": "hprof.node{Key=long 5999 Next=hprof.node{Key=long 5998 Next=hprof.node}}",
	"Inline":  "int[]{0 0 0 0 42}",
	"Corners": "hprof.point[]{" + strings.Repeat(zeroPoint+" ", 4) + "hprof.point{Tag=nil X=short 0 Y=short -9}}",
	"Any[0]":  "nil", "Any[1]": "tenure.Int{value=long -5}", "Any[2]": "tenure.Float{value=double 0.5}",
	"Any[3]":    "tenure.Constant{value=int 7}",
	"Any[4]":    "hprof.node{Key=long 5999 Next=hprof.node{Key=long 5998 Next=hprof.node}}",
	"Points":    "hprof.point[]{" + strings.Repeat(zeroPoint+" ", 2) + "hprof.point{Tag=tenure.Int{value=long 11} X=short 8 Y=short 0}}",
	"Nodes":     "hprof.node[]{hprof.node{Key=long 5998 Next=hprof.node} " + head + " nil nil nil}",
	"Values":    "tenure.Value[]{nil tenure.Int{value=long -5} tenure.Float{value=double 0.5} tenure.Constant{value=int 7} " + head + "}",
	"Wrapped":   "short[]{0 0 -4}",
	"Long":      "int[]{69995 69996 69997 69998 69999}",
	"Bytes":     "byte[]{0 0 0 0 99}",
	"Text":      "byte[]{104 105}",
	"List":      "container.List[int64]{capacity=int 4 elements=long[]{77 0 0 0} length=int 1 promised=int 0}",
	"Ephemeron": "tenure.Ephemeron{Data=nil next=nil queue=nil referent=" + head + " value=tenure.Int{value=long 3}}",
	"Tailed":    "tenure.Tailed[github.com.tenure-gc.tenure.ValueField,int16]{tail=short[]{0 0 0 9} value=tenure.Int{value=long 6}}",
	"Host":      "tenure.Host[string]{owned=nil}",
}

func checkDump(t *testing.T, h *visualvm.Heap, histogram Histogram, live bool) {
	if dangling := h.Dangling(); dangling != nil {
		t.Errorf("dangling: %v", dangling)
	}
	if n := h.Class("hprof.everything").Count; n != 1 {
		t.Fatalf("%d roots of the graph", n)
	}
	root := h.Class("hprof.everything").Instances[0]
	for name, want := range wantFields {
		if got := showValue(h, root.Fields[name], 2); got != want {
			t.Errorf("%s is\n%s, want\n%s", name, got, want)
		}
	}
	for i, element := range h.Follow(root, "Long").Elements {
		if element != strconv.Itoa(i) {
			t.Fatalf("element %d is %s", i, element)
		}
	}
	soft, dynamic := h.Follow(root, "Weak"), h.Follow(root, "Dynamic")
	got := fmt.Sprintln(h.Objects[soft.Class.Super].Name, h.Follow(soft, "referent").Class.Name, show(h, dynamic.ID, 1),
		show(h, dynamic.Class.Fields["<owner>"].Text, 1), show(h, root.Fields["Vector"].Text, 1), len(h.Follow(root, "Bytes").Elements))
	if want := "java.lang.ref.SoftReference hprof.softly Derived{n=short 1 n'=long 2 to=hprof.everything} " +
		"struct{[3]int8}{value[0]=byte 0 value[1]=byte 0 value[2]=byte 0} Vector[]{nil hprof.everything} 140000\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	checkRoots(t, h, live)

	counts := map[string]int64{}
	for _, row := range histogram {
		counts[row.Name] = row.Instances
		if all := h.Class(row.Name).Instances; all != nil && !strings.HasPrefix(row.Name, "tenure.Tailed") && int64(all[0].Size)*row.Instances != int64(row.Bytes) {
			t.Errorf("%+v, and each takes %d bytes in the dump", row, all[0].Size)
		}
	}
	for name, want := range map[string]int{"hprof.node": chain, "Derived": 1, "hprof.garbage": map[bool]int{false: 1}[live]} {
		if h.Class(name).Count != want || counts[name] != int64(want) {
			t.Errorf("%s: %d in the dump and %d in the histogram, want %d", name, h.Class(name).Count, counts[name], want)
		}
	}
}

func checkRoots(t *testing.T, h *visualvm.Heap, live bool) {
	var roots, unrooted []string
	for _, root := range h.Roots {
		if root.Kind != "sticky class" {
			roots = append(roots, show(h, root.ID, 0))
		}
	}
	if slices.Sort(roots); fmt.Sprint(roots) != "[hprof.everything hprof.global hprof.provided]" {
		t.Errorf("the roots are %v", roots)
	}
	for _, obj := range h.Objects {
		if obj.Class != nil && !obj.Rooted {
			unrooted = append(unrooted, obj.Class.Name)
		}
	}
	want := map[bool]string{true: "[hprof.softly]", false: "[hprof.garbage hprof.softly]"}[live]
	if slices.Sort(unrooted); fmt.Sprint(unrooted) != want {
		t.Errorf("no strong path leads to %v, want %s", unrooted, want)
	}
}

func gunzip(t *testing.T, path string) string {
	in, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close() //nolint:errcheck // only read
	zip, err := gzip.NewReader(in)
	if err != nil {
		t.Fatal(err)
	}
	plain, err := io.ReadAll(zip)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path+".plain", plain, 0o600); err != nil {
		t.Fatal(err)
	}
	return path + ".plain"
}

func dumpEmpty(t *testing.T) string {
	path := tempPath(t)
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		if _, err := Dump(m, path, Options{}); err != nil {
			t.Fatal(err)
		}
	})
	return path
}

func dumpTruncated(t *testing.T) string {
	defer func(limit int) { maxRecord = limit }(maxRecord)
	maxRecord = 1000
	path := tempPath(t)
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		tenure.Keep(m, tenure.NewArray[int64](m, 500))
		tenure.Keep(m, tenure.NewArray[point](m, 500))
		if r, err := Dump(m, path, Options{}); err != nil || r.Truncated != 2 {
			t.Fatalf("%+v, %v", r, err)
		}
	})
	return path
}

func TestVisualVMReadsAGoHeap(t *testing.T) {
	var names, paths []string
	var checks []func(*testing.T, *visualvm.Heap)
	dir := t.TempDir()
	for i, setup := range heaptest.Collectors() {
		for _, wide := range []bool{false, true} {
			setup.Config.Memory.WideReferences = wide
			o := Options{Live: (i%2 == 0) == wide, Gzip: map[int]int{1: 1}[i]}
			name := fmt.Sprintf("%s-wide=%v-live=%v", setup.Name, wide, o.Live)
			path := filepath.Join(dir, name)
			heaptest.Open(t, setup.Config).Run(func(m *tenure.Mutator) {
				populate(t, m)
				r, err := Dump(m, path, o)
				if info, _ := os.Stat(path); err != nil || info.Size() != int64(r.Bytes) || r.Truncated != 0 {
					t.Fatalf("%s: %+v, %v", name, r, err)
				}
				histogram := Count(m, o)
				checks = append(checks, func(t *testing.T, h *visualvm.Heap) { checkDump(t, h, histogram, o.Live) })
			})
			if o.Gzip != 0 {
				path = gunzip(t, path)
			}
			names, paths = append(names, name), append(paths, path)
		}
	}
	names, paths = append(names, "Empty", "Truncated"), append(paths, dumpEmpty(t), dumpTruncated(t))
	checks = append(checks, func(t *testing.T, h *visualvm.Heap) {
		if len(h.Objects) != len(h.Classes) {
			t.Errorf("%d objects", len(h.Objects)-len(h.Classes))
		}
	}, func(t *testing.T, h *visualvm.Heap) {
		const points = (1000 - objectArrayHeader) / 8
		if got := fmt.Sprint(len(h.Class("long[]").Instances[0].Elements), h.Class("hprof.point").Count); got != fmt.Sprint(122, points) {
			t.Errorf("the arrays' lengths are %s", got)
		}
	})
	for i, h := range visualvm.Read(t, paths...) {
		t.Run(names[i], func(t *testing.T) { checks[i](t, h) })
	}
}
