//go:build linux

package javatest

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var long = flag.Bool("long", false, "run javac, ecj, Rhino, H2 and Guava from Debian's packages, and the programs under stress")

func needLong(t *testing.T) {
	t.Helper()
	if !*long {
		t.Skip("takes minutes; run with -long")
	}
}

// classFiles identifies what a compiler has written.
func classFiles(t *testing.T, dir string) string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.class"))
	if err != nil {
		t.Fatal(err)
	}
	var list strings.Builder
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&list, "%s %x\n", filepath.Base(file), sha256.Sum256(data))
	}
	return list.String()
}

// applications returns a command line for each.
func applications(t testing.TB) map[string][]string {
	t.Helper()
	jar := func(name string) string { return find(t, "/usr/share/java/"+name+".jar")[0] }
	input := func(name string) string { return find(t, "testdata/applications/"+name)[0] }
	sources := slices.Concat(find(t, "testdata/*.java"), find(t, "../../../bench/java/*.java"))
	h2 := []string{"-cp", jar("h2"), "org.h2.tools.RunScript", "-script", input("script.sql"), "-showResults", "-url"}
	ecj := []string{"-cp", jar("eclipse-jdt-core"), "org.eclipse.jdt.internal.compiler.batch.Main", "-proc:none", "-nowarn", "-d", "."}
	old, _ := onHotSpot(t, slices.Concat(ecj, []string{"-1.4", "-target", "1.4", input("Subroutines.java")})...)
	return map[string][]string{
		"javac":       slices.Concat(javac, sources),
		"ecj":         slices.Concat(ecj, []string{"-17"}, sources),
		"Subroutines": {"-cp", old, "Subroutines"},
		"Rhino":       {"-cp", jar("js"), "org.mozilla.javascript.tools.shell.Main", input("script.js")},
		"H2InMemory":  slices.Concat(h2, []string{"jdbc:h2:mem:sales"}),
		"H2OnDisk":    slices.Concat(h2, []string{"jdbc:h2:./sales"}),
		"Guava":       {"-cp", jar("guava") + ":" + compile(t, "-cp", jar("guava"), input("Caches.java")), "Caches"},
	}
}

func TestApplications(t *testing.T) {
	needLong(t)
	for name, command := range applications(t) {
		args := slices.Concat([]string{"-Xmx48m", "-Xmn2m"}, command)
		wantDir, want := onHotSpot(t, args...)
		if !strings.HasSuffix(want, succeeded) {
			t.Fatalf("%s fails on HotSpot:\n%s", name, want)
		}
		for _, c := range collectors {
			t.Run(name+"/"+c.name, func(t *testing.T) {
				dir, got := onTenure(t, slices.Concat([]string{c.flag()}, args)...)
				compare(t, got+classFiles(t, dir), want+classFiles(t, wantDir))
			})
		}
	}
}
