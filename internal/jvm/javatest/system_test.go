//go:build linux

package javatest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

func TestSystem(t *testing.T) {
	t.Parallel()
	classes := compile(t, slices.Concat([]string{"-XDignore.symbol.file"}, find(t, "testdata/system/*.java"), find(t, "testdata/Check.java"))...)
	path := []string{"-cp", classes}
	same := func(name, releases string, ours []string, args ...string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onReleases(t, releases, func(t *testing.T, j jdk.JDK) { agree(t, j, ours, slices.Concat(path, args)...) })
		})
	}
	all, counters := ifLong("17 21 25", "17"), "--add-exports=java.base/jdk.internal.perf=ALL-UNNAMED"
	same("linking", ifLong("17 21", "17"), []string{"-Xbatch"}, "-esa", "Linking") // 25 warns of Unsafe, with a path
	same("wide classes", "17", nil, "Wide", "600", "fields", "methods", "interfaces", "nest")
	same("waits", all, nil, "Waits")
	same("sockets", ifLong("early 17 21 25", "17 25"), []string{"-Xmn2m"}, "Sockets")
	same("services", all, nil, "-XX:+UseSerialGC", counters, "Services")
	same("fewer modules", "17", nil, "-XX:+UseSerialGC", counters, "--limit-modules", "java.management", "Services")
	if *long {
		same("sockets by IPv4", "17", stress("199"), "-Djava.net.preferIPv4Stack=true", "Sockets")
	}
	prints := func(name, want string, args ...string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, got := onTenure(t, slices.Concat(path, args)...); !strings.HasSuffix(got, want+succeeded) {
				t.Errorf("got\n%s\nwant it to end with\n%s", got, want)
			}
		})
	}
	// HotSpot's errors come at no fixed time, and it would follow all 2^60 paths.
	prints("truncated file", strings.Repeat("[class java.lang.InternalError]\n", 4)+"[101]\n"+strings.Repeat("[10]\n", 5), "-Xbatch", "Waits", "truncated")
	prints("diamonds", "absent\n", "Wide", "60", "diamonds")
	if *long {
		prints("many blocked threads", "ok\n", "Crowd")
	}
	t.Run("surroundings", func(t *testing.T) {
		t.Parallel()
		// It starts in a linked folder, with a file open, few allowed, and no PATH.
		const script = `mkdir real; ln -s real link; cd link; ulimit -Sn 200; exec 7</dev/null; exec env -u PATH "$@"`
		with := func(java string) string {
			_, account := run(t, "sh", "-c", script, "sh", java, "-XX:ActiveProcessorCount=5", "-cp", classes, "Surroundings")
			return account
		}
		compare(t, with(self(t)), with(jdktest.Need(t, 17).Tool("java")))
	})
	t.Run("options", func(t *testing.T) { checkOptions(t, classes) })
}

func checkOptions(t *testing.T, classes string) {
	t.Parallel()
	java, program := jdktest.Need(t, 17), []string{"-cp", classes, "Wide", "1", "methods"}
	for _, options := range []string{
		"-XX:+IgnoreUnrecognizedVMOptions -XX:+UseConcMarkSweepGC -XX:+UseParNewGC -XX:+UseG1GC -Xminf0.1 -Xmaxf0.3 -splash:absent.png",
		"-fullversion", "--full-version", "--dry-run", "--list-modules", "--validate-modules",
	} {
		agree(t, java, nil, append(strings.Fields(options), program...)...)
	}
	for options, want := range map[string]string{
		"-ms16m -mx32m -ss256k -XshowSettings:vm -XX:+UseG1GC": `(?s)Stack Size: 256.00K\n +Max. Heap Size: 32.00M.*\n1\n`,
		"-Xminf0.1 -XX:+PrintFlagsFinal":                       `MinHeapFreeRatio += 10 `,
		"-Xinternalversion":                                    `^Tenure 64-Bit VM .* JRE \(17.*\nexit`,
		"-d java.sql":                                          `(?s)^java.sql@17.*\nuses java.sql.Driver\n`,
		"-verbose:class":                                       `(?s)^\[[\d.]+s\]\[info\]\[class,load\] java.lang.Object source: jrt:/java.base\n.*\] Wide source: file:` + classes,
	} {
		if _, got := onTenure(t, append(strings.Fields(options), program...)...); !regexp.MustCompile(want).MatchString(got) || !strings.HasSuffix(got, succeeded) {
			t.Errorf("with %s, there is no %s in\n%s", options, want, got)
		}
	}
}

// The patch is also how Red Hat's builds start java.security.Security.
func TestPatchedModule(t *testing.T) {
	t.Parallel()
	sources := filepath.Dir(find(t, "testdata/patch/java")[0])
	patch := "--patch-module=java.base=" + compile(t, append([]string{"--patch-module=java.base=" + sources}, find(t, "testdata/patch/java/security/*")...)...)
	setting, _ := os.ReadFile("/proc/sys/crypto/fips_enabled")
	want := map[bool]string{false: "false", true: "true"}[strings.HasPrefix(string(setting), "1")]
	_, got := onTenure(t, patch, "-m", "java.base/java.security.SystemConfigurator")
	compare(t, got, "java.base null "+want+"\n"+succeeded)
}
