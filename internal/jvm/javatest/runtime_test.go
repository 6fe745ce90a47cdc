//go:build linux

package javatest

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// dropRoots leaves out the group that -Ddrop names.
func dropRoots(machine *vm.VM) {
	if group := machine.Properties["drop"]; group != "" {
		machine.DropRoots(group)
		// A broken VM may hang. The whole program takes a tenth of this.
		time.AfterFunc(2*time.Second, func() { panic("hung") })
	}
}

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
	same("linkage", nil, "Linkage")
	same("no class", nil, "Absent")
	same("no main", nil, "Roots$Plugin")
	same("options", nil, "-Dgreeting=grüezi", "-ea:...", "-da:Roots", "-Xss300k", "Launch", "-cp", "", "two words")
	same("source", nil, find(t, "testdata/runtime/Launch.java")[0])
	same("jar", nil, "-jar", jar(t, classes, "Launch"), "argument")
	for i, c := range collectors {
		if *long || i == 0 {
			same("exhaustion/"+c.name, []string{c.flag()}, "-Xmx24m", "-XX:MaxMetaspaceSize=7m", "-Xss256k", "Exhaustion")
		}
		same("roots/"+c.name, []string{c.flag(), "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyAfterGC"}, "-Xmx16m", "Roots")
	}
	same("stress", append(stress("97"), "-XX:+UseSerialGC", "-Xmx16m"), "Nulls")

	for _, group := range []string{"Universe", "Threads", "Monitors", "Management", "System dictionary", "Code cache", "String table", "Unloadable classes"} {
		t.Run("without/"+group, func(t *testing.T) {
			t.Parallel()
			flags := append(stress("1000000"), "-XX:+UseSerialGC", "-Xmx16m", "-Ddrop="+group)
			if _, got := onTenure(t, slices.Concat(flags, path, []string{"Roots"})...); strings.HasSuffix(got, succeeded) {
				t.Errorf("the program did not notice:\n%s", got)
			}
		})
	}
	t.Run("damaged classes", func(t *testing.T) {
		t.Parallel()
		_, got := onTenure(t, "-Xmx32m", "-cp", classes, "Damage", "2000")
		compare(t, got, "ok\n"+succeeded)
	})
	t.Run("without/nothing", func(t *testing.T) {
		t.Parallel()
		_, got := onTenure(t, slices.Concat(stress("1000000"), path, []string{"-XX:+UseSerialGC", "-Xmx16m", "Roots"})...)
		compare(t, got, "ok\n"+succeeded)
	})
}

// jar packs one class, and returns the file's path.
func jar(t *testing.T, classes, main string) string {
	t.Helper()
	class, err := os.ReadFile(filepath.Join(classes, main+".class"))
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(classes, "app.jar"))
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
		"":                             "Usage: tenure java",
		"-cp":                          "-cp requires an argument",
		"-Xss1x Main":                  "Invalid thread stack size: -Xss1x",
		"-javaagent:a.jar Main":        "does not support -javaagent",
		"-Djava.security.manager Main": "does not support a security manager",
		"-XX:+NoSuchFlag Main":         "Unrecognized VM option",
		"-jar absent.jar":              "Unable to access jarfile absent.jar",
		"-m absent/Main":               "Module absent not found",
	} {
		if _, got := onTenure(t, strings.Fields(args)...); !strings.Contains(got, want) || !strings.HasSuffix(got, "exit status 1\n") {
			t.Errorf("java %s does not fail with %q:\n%s", args, want, got)
		}
	}
}
