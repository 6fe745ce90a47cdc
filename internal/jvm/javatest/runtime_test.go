//go:build linux

package javatest

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

func stress(interval string) []string {
	return []string{"-XX:+UnlockDiagnosticVMOptions", "-XX:+ScavengeALot", "-XX:ScavengeALotInterval=" + interval}
}

func TestRuntime(t *testing.T) {
	t.Parallel()
	classes := compile(t, find(t, "testdata/runtime/*.java")...)
	path := []string{"-cp", classes}
	same := func(name string, ours []string, args ...string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, want := onHotSpot(t, slices.Concat(path, args)...)
			_, got := onTenure(t, slices.Concat(ours, path, args)...)
			compare(t, got, want)
		})
	}
	same("null messages", []string{"-XX:-UseCompressedOops"}, "Nulls")
	same("intrinsics", nil, "Intrinsics")
	same("references", nil, "--add-opens", "java.base/java.lang.ref=ALL-UNNAMED", "Referents")
	same("failed resolution", nil, "Resolution")
	same("linkage", nil, "Linkage")
	same("loader without a lock", nil, "Loaders", "race")
	same("dump after unloading", []string{"-XX:SoftRefLRUPolicyMSPerMB=0"}, "Loaders", "dump")
	same("security manager", nil, "-Djava.security.manager=allow", "Sandbox", classes)
	same("user", nil, "-Djava.util.prefs.userRoot=.", "User")
	same("boot class path", nil, "-Xbootclasspath/a:absent:"+jar(t, classes, "Appended"), "Appended")
	same("boot class folder", nil, "-Xbootclasspath/a:"+classes, "Appended")
	same("class path property", nil, "-Djava.class.path=absent", "Hello")
	same("class path option", nil, "-Djava.class.path=absent", "-cp", classes, "Hello")
	preview := find(t, "testdata/applications/Preview.java")[0]
	same("preview source", nil, "--enable-preview", "--source", "17", preview)
	same("preview refused", nil, "-cp", compile(t, "--enable-preview", "--release", "17", "-Xlint:-preview", "-XDsuppressNotes", preview), "Preview")
	same("no class", nil, "Absent")
	same("no main", nil, "Roots$Plugin")
	same("options", nil, "-Dgreeting=grüezi", "-ea:...", "-da:Roots", "-Xss300k", "Launch", "-cp", "", "two words")
	same("argument file", nil, "@"+write(t, "-Dgreeting='from a file' -ea\r\n-Xss300k -cp\r\n"+classes+" Launch one\r\n"), "@two")
	same("source", nil, find(t, "testdata/runtime/Launch.java")[0])
	same("jar", nil, "-jar", jar(t, classes, "Launch"), "argument")
	for i, c := range collectors {
		if *long || i == 0 {
			same("exhaustion/"+c.name, []string{c.flag()}, "-Xmx24m", "-XX:MaxMetaspaceSize=7m", "-Xss256k", "Exhaustion")
		}
		same("roots/"+c.name, []string{c.flag(), "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyAfterGC"}, "-Xmx16m", "Roots")
	}
	same("stress", append(stress("97"), "-XX:+UseSerialGC", "-Xmx16m"), "Nulls")

	t.Run("verbose", func(t *testing.T) {
		t.Parallel()
		_, got := onTenure(t, "-XX:+UseSerialGC", "-Xmx64m", "-cp", classes, "Verbose")
		compare(t, regexp.MustCompile(`\[.*\[gc\] (GC.* Full).*`).ReplaceAllString(got, "$1"), "false\nGC(1) Pause Full\ntrue\nfalse\n"+succeeded)
	})
	t.Run("unloading", func(t *testing.T) { checkUnloading(t, classes) })
	t.Run("root groups", func(t *testing.T) { checkRootGroups(t, classes) })
	t.Run("damaged classes", func(t *testing.T) {
		t.Parallel()
		_, got := onTenure(t, "-Xmx32m", "-cp", classes, "Damage", "2000")
		compare(t, got, "ok\n"+succeeded)
	})
}

// write returns the path of a new file.
func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "options")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOptionsInTheEnvironment(t *testing.T) {
	t.Parallel()
	classes := compile(t, find(t, "testdata/runtime/Launch.java")...)
	for name, args := range map[string][]string{
		"tool":       {"JAVA_TOOL_OPTIONS=-Dgreeting=tool -ea -Xss300k -XX:+UseBiasedLocking", "", "-cp", classes, "Launch"},
		"launcher":   {"JAVA_TOOL_OPTIONS=-Dgreeting=tool", "JDK_JAVA_OPTIONS=-Dgreeting=jdk -cp " + classes, "", "Launch"},
		"file":       {"JDK_JAVA_OPTIONS=@" + write(t, "-Dgreeting=file --class-path "+classes), "", "-Dgreeting=line", "Launch"},
		"last":       {"_JAVA_OPTIONS=-Dgreeting=last", "", "-Dgreeting=line", "-cp", classes, "Launch"},
		"no -cp":     {"JAVA_TOOL_OPTIONS=-cp .", "", "Launch"},
		"no command": {"JDK_JAVA_OPTIONS=-jar", "", "Launch"},
		"module":     {"", "--module=jdk.compiler/com.sun.tools.javac.Main", "-version"},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(java string) string { // in place of the empty word
				line := slices.Clone(args)
				line[slices.Index(line, "")] = java
				_, account := run(t, "env", line...)
				return account
			}
			compare(t, with(self(t)), strings.ReplaceAll(with(jdktest.Need(t, 17).Tool("java")), "OpenJDK 64-Bit Server VM", "Tenure VM"))
		})
	}
}

// jar packs one class, and returns the file's path.
func jar(t *testing.T, classes, main string) string {
	t.Helper()
	class, err := os.ReadFile(filepath.Join(classes, main+".class"))
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "app.jar"))
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(file)
	for name, data := range map[string][]byte{main + ".class": class, "META-INF/MANIFEST.MF": []byte("Main-Class: " + main + "\r\n")} {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write(data)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"":                              "Usage: tenure java",
		"-cp":                           "-cp requires an argument",
		"-Xss1x Main":                   "Invalid thread stack size: -Xss1x",
		"-javaagent:a.jar Main":         "does not support -javaagent",
		"-XX:+NoSuchFlag Main":          "Unrecognized VM option",
		"-jar absent.jar":               "Unable to access jarfile absent.jar",
		"--patch-module java.base Main": "Missing '=' in --patch-module",
		"-Xminfx Main":                  "Bad min heap free percentage size",
		"-m absent/Main":                "Module absent not found",
	} {
		if _, got := onTenure(t, strings.Fields(args)...); !strings.Contains(got, want) || !strings.HasSuffix(got, "exit status 1\n") {
			t.Errorf("java %s does not fail with %q:\n%s", args, want, got)
		}
	}
}
