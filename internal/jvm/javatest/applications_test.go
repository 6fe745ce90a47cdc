//go:build linux

package javatest

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk/jdktest"
)

var long = flag.Bool("long", false, "run javac, ecj, Rhino, H2 and Guava from Debian's packages, and the programs under stress")

func needLong(t *testing.T) {
	t.Helper()
	if !*long {
		t.Skip("takes minutes; run with -long")
	}
}

func read(t testing.TB, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// classFiles identifies what a compiler has written for [compilerInput].
func classFiles(t *testing.T, dir string) string {
	t.Helper()
	var list strings.Builder
	for _, file := range find(t, filepath.Join(dir, "*", "*.class")) {
		fmt.Fprintf(&list, "%s %x\n", strings.TrimPrefix(file, dir), sha256.Sum256([]byte(read(t, file))))
	}
	return list.String()
}

// compilerInput copies the project's Java programs into as many packages as it
// takes to make 3,000 lines.
func compilerInput(t testing.TB) (files []string) {
	t.Helper()
	sources := slices.Concat(find(t, "testdata/*.java"), find(t, "testdata/runtime/*.java"), find(t, "../../../bench/java/*.java"))
	for lines, n := 0, 0; lines < 3000; n++ {
		dir := t.TempDir()
		for _, source := range sources {
			text, file := fmt.Sprintf("package copy%d;\n%s", n, read(t, source)), filepath.Join(dir, filepath.Base(source))
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			lines, files = lines+strings.Count(text, "\n"), append(files, file)
		}
	}
	return files
}

// applications returns a command line for each.
func applications(t testing.TB) map[string][]string {
	t.Helper()
	input := func(name string) string { return find(t, "testdata/applications/"+name)[0] }
	sources, guava := compilerInput(t), jdktest.Jar(t, "guava", "libguava-java")
	h2 := []string{"-cp", jdktest.Jar(t, "h2", "libh2-java"), "org.h2.tools.RunScript", "-script", input("script.sql"), "-showResults", "-url"}
	ecj := []string{
		"-cp", jdktest.Jar(t, "eclipse-jdt-core", "libeclipse-jdt-core-java"),
		"org.eclipse.jdt.internal.compiler.batch.Main", "-proc:none", "-nowarn", "-d", ".",
	}
	old, _ := onHotSpot(t, slices.Concat(ecj, []string{"-1.4", "-target", "1.4", input("Subroutines.java")})...)
	return map[string][]string{
		"javac":       slices.Concat(javac, sources),
		"ecj":         slices.Concat(ecj, []string{"-17"}, sources),
		"Subroutines": {"-cp", old, "Subroutines"},
		"Rhino":       {"-cp", jdktest.Jar(t, "js", "librhino-java"), "org.mozilla.javascript.tools.shell.Main", input("script.js")},
		"H2InMemory":  slices.Concat(h2, []string{"jdbc:h2:mem:sales"}),
		"H2OnDisk":    slices.Concat(h2, []string{"jdbc:h2:./sales"}),
		"Guava":       {"-cp", guava + ":" + compile(t, "-cp", guava, input("Caches.java")), "Caches"},
	}
}

const logCollections = "-Xlog:gc:file=gc.log"

var collection = regexp.MustCompile(`Pause (Young|Full) .*->`)

// needCollections reads the log that [logCollections] asks for.
func needCollections(t *testing.T, dir string, least int) {
	t.Helper()
	n := len(collection.FindAllString(read(t, filepath.Join(dir, "gc.log")), -1))
	t.Logf("%d collections", n)
	if n < least {
		t.Errorf("want at least %d collections", least)
	}
}

func TestApplications(t *testing.T) {
	needLong(t)
	for name, command := range applications(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := func(t *testing.T, dir, account string) string {
				if name == "javac" || name == "ecj" {
					return account + classFiles(t, dir)
				}
				return account
			}
			args := slices.Concat([]string{"-Xmx48m", "-Xmn1m"}, command)
			dir, want := onHotSpot(t, slices.Concat([]string{"-Xmx48m"}, command)...)
			if !strings.HasSuffix(want, succeeded) {
				t.Fatalf("it fails on HotSpot:\n%s", want)
			}
			want = result(t, dir, want)
			for _, c := range collectors {
				t.Run(c.name, func(t *testing.T) {
					dir, got := onTenure(t, slices.Concat([]string{c.flag(), logCollections}, args)...)
					compare(t, result(t, dir, got), want)
					if name != "Subroutines" { // which is there for its bytecodes, and is tiny
						needCollections(t, dir, 24)
					}
				})
			}
		})
	}
}

// TestBootUnderConstantCollections collects far more often than [TestStress] can afford to.
func TestBootUnderConstantCollections(t *testing.T) {
	needLong(t)
	args := []string{"-Xmx16m", "-cp", compile(t, find(t, "testdata/applications/Lambdas.java")...), "Lambdas"}
	_, want := onHotSpot(t, args...)
	for _, c := range collectors {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir, got := onTenure(t, slices.Concat([]string{
				c.flag(), logCollections, "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyAfterGC",
				"-XX:+ScavengeALot", "-XX:ScavengeALotInterval=13", "-XX:+FullGCALot", "-XX:FullGCALotInterval=499",
			}, args)...)
			compare(t, got, want)
			needCollections(t, dir, 2000)
		})
	}
}
