//go:build linux

package javatest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// CompilerInput copies the project's Java programs into as many packages as it
// takes to make that many lines.
func CompilerInput(t testing.TB, least int) (files []string) {
	t.Helper()
	sources := slices.Concat(find(t, "testdata/*.java"), find(t, "testdata/runtime/*.java"), find(t, "../../workload/java/*.java"))
	for lines, n := 0, 0; lines < least; n++ {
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

// Applications returns a command line for each. The working directory must be this package's.
func Applications(t testing.TB) map[string][]string {
	t.Helper()
	input := func(name string) string { return find(t, "testdata/applications/"+name)[0] }
	sources, guava := CompilerInput(t, 3000), jdktest.Jar(t, "guava", "libguava-java")
	h2 := []string{"-cp", jdktest.Jar(t, "h2", "libh2-java"), "org.h2.tools.RunScript", "-script", input("script.sql"), "-showResults", "-url"}
	ecj := []string{
		"-cp", jdktest.Jar(t, "eclipse-jdt-core", "libeclipse-jdt-core-java"),
		"org.eclipse.jdt.internal.compiler.batch.Main", "-proc:none", "-nowarn", "-d", ".",
	}
	old, _ := onHotSpot(t, slices.Concat(ecj, []string{"-1.4", "-target", "1.4", input("Subroutines.java")})...)
	servers := Servers(t, "testdata/servers")
	return map[string][]string{
		"Jetty":       {"-cp", servers, "Browser"},
		"H2Server":    {"-cp", servers, "Database", input("script.sql")},
		"javac":       slices.Concat(javac, sources),
		"ecj":         slices.Concat(ecj, []string{"-17"}, sources),
		"Subroutines": {"-cp", old, "Subroutines"},
		"Rhino":       {"-cp", jdktest.Jar(t, "js", "librhino-java"), "org.mozilla.javascript.tools.shell.Main", input("script.js")},
		"H2InMemory":  slices.Concat(h2, []string{"jdbc:h2:mem:sales"}),
		"H2OnDisk":    slices.Concat(h2, []string{"jdbc:h2:./sales"}),
		"Guava":       {"-cp", guava + ":" + compile(t, "-cp", guava, input("Caches.java")), "Caches"},
	}
}

// Servers returns the class path of the programs that run Jetty and H2's server, which are in
// the given folder.
func Servers(t testing.TB, folder string) string {
	t.Helper()
	jars := []string{jdktest.Jar(t, "h2", "libh2-java"), jdktest.Jar(t, "servlet-api", "libjetty9-java")}
	for _, part := range []string{"server", "servlet", "security", "http", "io", "util", "util-ajax"} {
		jars = append(jars, jdktest.Jar(t, "jetty9-"+part, "libjetty9-java"))
	}
	path := strings.Join(jars, ":")
	return path + ":" + compile(t, append([]string{"-cp", path}, find(t, folder+"/*.java")...)...)
}
