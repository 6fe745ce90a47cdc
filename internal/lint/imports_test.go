package lint

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tenure-gc/tenure"

// layers lists the packages of the heap from the bottom up. Each may import only
// those of lower layers. The root package is ".".
var layers = [][]string{
	{"event", "internal/safepoint", "internal/work"},
	{"internal/mem"},
	{"config"},
	{"internal/bitmap", "internal/card", "internal/object", "internal/roots", "internal/sizing"},
	{"internal/space"},
	{"internal/perm", "internal/trace", "internal/verify"}, // the verifier shares no tracing code
	{"internal/gc"},
	{"internal/gc/gen", "internal/gc/g1"},
	{"internal/gc/cms"},
	{"."},
}

// layerOf returns len(layers) for a client of the heap.
func layerOf(pkg string) int {
	if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) }); i >= 0 {
		return i
	}
	return len(layers)
}

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// imports returns the module's packages, with those of the module that each imports.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	graph := map[string][]string{}
	for line := range strings.Lines(goTool(t, "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../../...")) {
		var ours []string
		for _, path := range strings.Fields(line) {
			if path == module {
				ours = append(ours, ".")
			} else if name, ok := strings.CutPrefix(path, module+"/"); ok {
				ours = append(ours, name)
			}
		}
		if len(ours) > 0 {
			graph[ours[0]] = ours[1:]
		}
	}
	return graph
}

func TestImportsPointDown(t *testing.T) {
	graph := imports(t)
	for _, pkg := range slices.Concat(layers...) {
		if _, ok := graph[pkg]; !ok {
			t.Errorf("%s is listed, but is not a package", pkg)
		}
		for _, imported := range graph[pkg] {
			if layerOf(imported) >= layerOf(pkg) {
				t.Errorf("%s imports %s, which is not in a layer below it", pkg, imported)
			}
		}
	}
}

// The workloads, containers, examples, adapters and commands prove that the public API is enough.
func TestClientsUseOnlyPublicPackages(t *testing.T) {
	clients := 0
	for pkg, imported := range imports(t) {
		if layerOf(pkg) < len(layers) || pkg == "internal/mem/memtest" || pkg == "internal/heaptest" {
			continue
		}
		if slices.Contains(imported, ".") {
			clients++
		}
		standsForAUser := pkg == "internal/workload" || strings.HasPrefix(pkg, "container") || strings.HasPrefix(pkg, "examples/")
		for _, other := range imported {
			if strings.HasPrefix(other, "internal/") && (standsForAUser || layerOf(other) < len(layers)) {
				t.Errorf("%s imports %s", pkg, other)
			}
		}
	}
	if clients < 3 {
		t.Errorf("found only %d clients of the heap", clients)
	}
}

// Embedders inherit these.
func TestRootPackageHasFewDependencies(t *testing.T) {
	allowed := []string{module, "golang.org/x/sys", "github.com/KimMachineGun/automemlimit", "github.com/pbnjay/memory"}
	for _, name := range strings.Fields(goTool(t, "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", module)) {
		if !slices.Contains(allowed, name) {
			t.Errorf("the root package depends on %s", name)
		}
	}
}
