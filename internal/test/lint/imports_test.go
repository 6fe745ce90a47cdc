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
	{"event", "internal/pack", heap + "safepoint", heap + "work"},
	{heap + "mem"},
	{"config"},
	{heap + "bitmap", heap + "card", heap + "object", heap + "roots", heap + "sizing"},
	{heap + "image"},
	{heap + "space"},
	{heap + "perm", heap + "trace", heap + "verify"}, // the verifier shares no tracing code
	{"internal/gc"},
	{"internal/gc/gen", "internal/gc/g1", "internal/gc/moving"},
	{"internal/gc/cms"},
	{"."},
	{"inspect", "cache"},
}

const heap = "internal/heap/"

// isInside reports whether a package is in one of the folders that only the API may see.
func isInside(pkg string) bool {
	return strings.HasPrefix(pkg, heap) || strings.HasPrefix(pkg, "internal/gc")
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
	for line := range strings.Lines(goTool(t, "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "work")) {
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
	for pkg := range graph {
		if isInside(pkg) && layerOf(pkg) == len(layers) {
			t.Errorf("%s has no layer", pkg)
		}
	}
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
		if layerOf(pkg) < len(layers) || strings.HasPrefix(pkg, "internal/test/") {
			continue
		}
		if slices.Contains(imported, ".") {
			clients++
		}
		standsForAUser := pkg == "internal/workload" || strings.HasPrefix(pkg, "container") || strings.HasPrefix(pkg, "examples/")
		for _, other := range imported {
			// Package work knows nothing of heaps.
			if isInside(other) && other != heap+"work" || standsForAUser && strings.HasPrefix(other, "internal/") {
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
	allowed := []string{module, "golang.org/x/sys"}
	for _, name := range strings.Fields(goTool(t, "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", module)) {
		if !slices.Contains(allowed, name) {
			t.Errorf("the root package depends on %s", name)
		}
	}
}

func TestUnsupportedTargetsGetOneClearError(t *testing.T) {
	// The compiler's verdict on one target shows the error. Listing is enough for the others.
	build := exec.CommandContext(t.Context(), "go", "vet", "../../../event/unsupported.go")
	if out, _ := build.CombinedOutput(); !strings.Contains(string(out), "Tenure supports only") {
		t.Errorf("the file for unsupported targets says: %s", out)
	}
	for target, refused := range map[string]bool{
		"linux/s390x": true, "linux/386": true, "linux/arm": true, "js/wasm": true, "freebsd/amd64": true,
		"linux/arm64": false, "darwin/amd64": false, "windows/arm64": false,
	} {
		system, arch, _ := strings.Cut(target, "/")
		t.Setenv("GOOS", system)
		t.Setenv("GOARCH", arch)
		if files := goTool(t, "list", "-f", "{{.GoFiles}}", module+"/event"); strings.Contains(files, "unsupported.go") != refused {
			t.Errorf("%s builds %s", target, files)
		}
	}
}
