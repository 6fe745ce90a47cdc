package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if _, child := os.LookupEnv(childVariable); child {
		main()
		return
	}
	m.Run()
}

// Each benchmark checks its contenders' answers, so a small run tests them too.
func TestEveryBenchmarkRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("memory is measured only on Linux")
	}
	var out strings.Builder
	if err := run(strings.Fields("-entries 5000 -heaps 20 -rounds 1 -clients 20 -megabytes 2"), &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"32-byte keys", "tidwall", "by hand", "freecache", "p99.9", "function literal", "RSS each", "Do with an allocation"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestRefusesUnknownNames(t *testing.T) {
	for _, args := range []string{"maps", "-caches maps cache"} {
		if err := run(strings.Fields(args), new(strings.Builder)); err == nil || !strings.Contains(err.Error(), `is named "maps"`) {
			t.Errorf("%s: %v", args, err)
		}
	}
}

// The guide's advice rests on this behaviour of the compiler.
func TestFunctionLiteralsKeepTheLoopSmall(t *testing.T) {
	out, err := exec.Command("go", "build", "-gcflags=-m=2", "-o", os.DevNull, ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for text, want := range map[string]bool{
		"plainLoop considered 'big'": true, "wrappedLoop considered 'big'": false, "inlining call to wrappedLoop.func120": true,
	} {
		if strings.Contains(string(out), text) != want {
			t.Errorf("the presence of %q in the compiler's report is not %v", text, want)
		}
	}
}

func TestHistogram(t *testing.T) {
	var low, all histogram
	for d := range 5000 {
		low.add(time.Duration(d) * time.Microsecond)
		all.add(time.Duration(5000+d) * time.Microsecond)
	}
	all.merge(&low)
	for _, q := range []float64{0.01, 0.5, 0.999} {
		if got, exact := all.quantile(q), time.Duration(q*10_000-1)*time.Microsecond; got < exact || got > exact+exact/8 {
			t.Errorf("quantile %v is %v, want %v or a little more", q, got, exact)
		}
	}
}
