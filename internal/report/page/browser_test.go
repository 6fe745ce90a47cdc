package page

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// observations is what testdata/probe.js sees in a page.
type observations struct {
	Errors, Names, Causes      []string
	Requests, Planted          int
	Wide, Narrow               layout
	Shared, Zoomed, Reset, Own []plot
	Hovered                    string
}

type layout struct {
	SideBySide bool
	Overflows  string // how each element that does begins
}

type plot struct {
	Name string
	X, Y [2]float64
	Ink  int // coloured pixels
}

func observe(t *testing.T, logs []*Log) (o observations) {
	t.Helper()
	browser := jdktest.Program(t, "chromium", "chromium")
	probe, err := os.ReadFile("testdata/probe.js")
	if err != nil {
		t.Fatal(err)
	}
	var page bytes.Buffer
	if err := WritePage(&page, logs); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "report.html")
	if err := os.WriteFile(path, bytes.Replace(page.Bytes(), []byte("</head>"), []byte("<script>"+string(probe)+"</script></head>"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-breakpad", "--user-data-dir=" + filepath.Join(dir, "profile"), "--window-size=1400,900", "--virtual-time-budget=10000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it refuses to start
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, browser, append(args, (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String())...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	dom, err := cmd.Output()
	found := regexp.MustCompile(`<output id="observed">([^<]*)<`).FindSubmatch(dom)
	if err != nil || found == nil {
		t.Fatalf("the page did not report: %v\n%s", err, stderr.String())
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &o); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestPageInChromium(t *testing.T) {
	const name, cause = `</title></script><img src=x class=planted>"'&amp;.log`, `</script><b class=planted>{{.}}<!--`
	o := observe(t, read(t,
		source(name, "CommandLine flags: <i class=planted>\n"+strings.ReplaceAll(sample(t, "jdk8-parnew-cms-failures"), "System.gc()", cause)),
		source("long.log", strings.Replace(longLog(30_000), "[9.000s]", stop(1e6, 5e6)+"[2026-01-02T03:04:05.000+0100][9.000s]", 1)),
		source("untimed.log", "[GC 3M->1M(9M), 0.001 secs]\n[Full GC 5M->2M(9M), 0.002 secs]\n"),
		source("idle.log", "Using G1\n")))

	if len(o.Errors) > 0 || o.Requests > 0 || o.Planted > 0 {
		t.Errorf("errors %q, %d requests, %d elements from the logs", o.Errors, o.Requests, o.Planted)
	}
	if !slices.Equal(o.Names, []string{name, "long.log", "untimed.log", "idle.log"}) || !slices.Contains(o.Causes, cause) {
		t.Errorf("names %q, causes %q", o.Names, o.Causes)
	}
	if o.Wide != (layout{SideBySide: true}) || o.Narrow != (layout{}) {
		t.Errorf("wide %+v, narrow %+v", o.Wide, o.Narrow)
	}
	var names []string
	for _, p := range o.Own {
		if names = append(names, p.Name); p.Ink < 30 {
			t.Errorf("%s is blank", p.Name)
		}
	}
	if got := strings.Join(names, " "); got != "heap0 heap1 heap2 pauses0 pauses1 pauses2 waits1 phases0 spaces0 metaspace0 rates0 rates1 share0 share1" {
		t.Fatalf("the charts are %s", got)
	}
	if a, b := o.Shared[0], o.Shared[1]; a.X != b.X || a.Y != b.Y || a.X[1] < 30_000.0/3600 || a.Y[1] < 100 || o.Shared[3].Y[1] < 1234.5 {
		t.Errorf("the axes are not shared: %+v", o.Shared)
	}
	if a := o.Own[0]; a.X[1] > 1 || a.Y[1] > 20 {
		t.Errorf("the axes are still shared: %+v", a)
	}
	for i, zoomed := range o.Zoomed {
		whole := o.Shared[i]
		shrank := zoomed.X[1]-zoomed.X[0] < (whole.X[1]-whole.X[0])/2
		if shrank == strings.HasSuffix(whole.Name, "2") || o.Reset[i].X != whole.X {
			t.Errorf("%+v zooms to %+v, and back to %+v", whole, zoomed, o.Reset[i])
		}
	}
	if !strings.Contains(o.Hovered, "Before30 MB") || !strings.Contains(o.Hovered, "2026-01-02 0") {
		t.Errorf("under the pointer, the legend says %q", o.Hovered)
	}
}
