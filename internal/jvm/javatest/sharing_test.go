//go:build linux

package javatest

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// A user has an environment, with a cache folder of its own.
type user struct {
	*testing.T
	jdk     jdk.JDK
	cache   string
	environ []string
}

func newUser(t *testing.T, j jdk.JDK) user {
	cache := filepath.Join(t.TempDir(), "a/deep/cache")
	return user{t, j, cache, []string{"TENURE_CACHE=" + cache}}
}

func (u user) with(environ ...string) user {
	u.environ = slices.Concat(u.environ, environ)
	return u
}

func (u user) run(command ...string) string {
	u.Helper()
	_, account := runOn(u, u.jdk, "env", slices.Concat(u.environ, command)...)
	return account
}

func (u user) java(args ...string) string { return u.run(append([]string{self(u)}, args...)...) }

// sees runs Tenure, whose account must have all the parts of want between bars.
func (u user) sees(want string, args ...string) {
	u.Helper()
	got := u.java(args...)
	for part := range strings.SplitSeq(want, "|") {
		if !strings.Contains(got, part) {
			u.Errorf("java %s: no %q in\n%s", args, part, got)
		}
	}
}

// agrees compares Tenure, with more options, to HotSpot without an archive: that of JDK 17 has a second
// set of some enum constants.
func (u user) agrees(ours []string, args ...string) {
	u.Helper()
	compare(u.T, u.java(slices.Concat(ours, args)...), u.run(append([]string{u.jdk.Tool("java"), "-XX:TieredStopAtLevel=1", "-Xshare:off"}, args...)...))
}

func (u user) hasArchives(n int) []string {
	u.Helper()
	files, _ := filepath.Glob(u.cache + "/*")
	if len(files) != n {
		u.Fatalf("the cache has %q, not %d archives", files, n)
	}
	return files
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

const (
	shares, sharesNot = " mode, sharing)|" + succeeded, " mode)|" + succeeded
	refuses           = "|Unable to use shared archive.\nexit status 1\n"
)

func TestSharing(t *testing.T) {
	t.Parallel()
	classes := compile(t, find(t, "testdata/sharing/*.java")...)
	for name, test := range map[string]func(user, string){"layer": testLayer, "program": testProgram} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onReleases(t, ifLong("early 17 21 25", "17 25"), func(t *testing.T, j jdk.JDK) { test(newUser(t, j), classes) })
		})
	}
}

func testLayer(u user, classes string) {
	first := u.with("TZ=Asia/Tokyo", "MINE=dump", "CLASSPATH=/elsewhere")
	first.sees(sharesNot, "-Dmine=dump", "-Duser.language=tr", "--add-opens=java.base/java.lang=ALL-UNNAMED", "--limit-modules=java.base", "-version")
	u.hasArchives(1)
	u = u.with("TZ=Europe/Oslo", "MINE=run")
	u.sees("[info][cds] full module graph: enabled|"+shares, "-Xlog:cds", "-version")
	layer := []string{"-Dmine=run", "-ea", "-esa", "-Djava.lang.Integer.IntegerCache.high=999", "-cp", classes, "Layer"}
	u.agrees(nil, layer...)
	order := []string{"-cp", classes, "Layer", "order"}
	if once := u.java(order...); u.java(order...) == once {
		u.Error("two runs have the same seed")
	}
	opened := append([]string{"--add-opens=java.base/java.lang=ALL-UNNAMED"}, layer...)
	u.sees("full module graph: disabled because the property jdk.module.addopens.0", opened[0], "-Xlog:cds", "-Xshare:on", "-version")
	u.sees("full module graph: enabled|"+shares, "-Xshare:on", "-Xlog:cds", "-XX:-UseCompressedOops", "-XX:+UseSerialGC", "-version")
	u.hasArchives(2)
	if *long {
		u.agrees(nil, opened...)
		for i, c := range collectors {
			encoding := []string{"-XX:-UseCompressedOops", "-XX:ObjectAlignmentInBytes=32"}[i%2]
			u.agrees(append(stress("19997"), "-XX:+VerifyAfterGC", "-Xshare:on", c.flag(), encoding), layer...)
		}
	}
}

// writeJar takes each entry from a folder of classes. One may be renamed, as "new=old".
func writeJar(t *testing.T, path, manifest, classes string, entries ...string) {
	var file bytes.Buffer
	jar := zip.NewWriter(&file)
	add := func(name, contents string) {
		w, err := jar.CreateHeader(&zip.FileHeader{Name: name})
		must(t, err)
		_, err = w.Write([]byte(contents))
		must(t, err)
	}
	add("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\r\n"+manifest+"\r\n\r\n")
	for _, entry := range entries {
		names := strings.Split(entry, "=")
		add(names[0]+".class", read(t, filepath.Join(classes, names[len(names)-1]+".class")))
	}
	must(t, jar.Close(), os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, file.Bytes(), 0o600))
}

// altered returns a folder that has a class with some text replaced.
func altered(t *testing.T, classes, name, old, replacement string) string {
	dir := t.TempDir()
	path := filepath.Join(dir, name+".class")
	data := strings.ReplaceAll(read(t, filepath.Join(classes, name+".class")), old, replacement)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(data), 0o600))
	return dir
}

func testProgram(u user, classes string) {
	const top, mismatch = " source: shared objects file (top)", "shared class paths mismatch"
	home := filepath.Join(u.TempDir(), "a b")
	app, lib, saved := home+"/app.jar", home+"/l+[1]/lib.jar", filepath.Join(u.TempDir(), "app.jsa")
	writeJar(u.T, app, "Main-Class: app.App\nSealed: true\nImplementation-Version: 7\nClass-Path: later.jar l%2B[1]/li\n b.jar", classes, "app/App", "app/App$User", "app/App$Derived")
	writeJar(u.T, lib, "Multi-Release: true\r\nSealed: true", classes, "lib/Base", "lib/Base$Versioned", "META-INF/versions/9/lib/Base$Versioned=lib/Base$Versioned")
	use := []string{"-Xshare:on", "-XX:SharedArchiveFile=" + saved}
	u.sees("Number of application classes 4|exit status 3", "-Xlog:cds", "-XX:ArchiveClassesAtExit="+saved, "-jar", app)
	u.sees("app.App"+top+"|lib.Base"+top+"|lib.Base$Versioned source: file:", append(use, "-verbose:class", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-jar", app)...)
	u.agrees(ifLong(append(stress("13"), use...), use), "-jar", app)
	if u.jdk.Major != 17 {
		return
	}
	u.sees("app.App"+top, "-Xshare:on", "-XX:SharedArchiveFile="+u.hasArchives(1)[0]+":"+saved, "-verbose:class", "-cp", app+":"+classes, "app.App")
	for _, option := range []string{"-Xbootclasspath/a:" + home, "-Djava.security.manager", "--limit-modules=java.base"} {
		u.sees("app.App source: file:", append(use, "-verbose:class", option, "-jar", app)...)
	}

	// No verdict of the verifier's is trusted once a class that it rests on is another.
	stranger := altered(u.T, classes, "app/App$Derived", "\x00\x08lib/Base", "\x00\x10java/lang/Object") + "/app/App$Derived.class"
	u.sees("java.lang.VerifyError", append(use, "-jar", app, stranger, "early")...)
	u.sees("java.lang.LinkageError", append(use, "-jar", app, stranger, "late")...)

	moved := filepath.Join(u.TempDir(), "moved")
	must(u.T, os.CopyFS(moved, os.DirFS(home)))
	u.sees("file:"+moved+"/l%2B[1]/lib.jar", append(use, "-jar", moved+"/app.jar")...)

	other := altered(u.T, classes, "lib/Base", "Answer", "answer")
	u.sees(mismatch+refuses, append(use, "-cp", other+":"+app, "app.App")...)
	writeJar(u.T, moved+"/later.jar", "A: b", other, "lib/Base")
	u.sees(mismatch+refuses, append(use, "-jar", moved+"/app.jar")...)

	// The jar changes, but neither its size nor its time does.
	before, err := os.Stat(lib)
	must(u.T, err, os.Link(classes+"/lib/Base$Versioned.class", other+"/lib/Base$Versioned.class"))
	writeJar(u.T, lib, "Multi-Release: true\r\nSealed: true", other, "lib/Base", "lib/Base$Versioned", "META-INF/versions/9/lib/Base$Versioned=lib/Base$Versioned")
	must(u.T, os.Chtimes(lib, before.ModTime(), before.ModTime()))
	u.sees("[warning][cds]|"+mismatch+"|exit status 4", use[1], "-jar", app)

	u.sees("Number of application classes 0", "-Xlog:cds", "-XX:ArchiveClassesAtExit="+saved, "-cp", other+":"+app, "app.App")
	writeJar(u.T, lib, "A: b", altered(u.T, classes, "lib/Base", "\xCA\xFE\xBA\xBE\x00\x00", "\xCA\xFE\xBA\xBE\xFF\xFF"), "lib/Base")
	u.sees("Number of application classes 3", "-Xlog:cds", "--enable-preview", "-XX:ArchiveClassesAtExit="+saved, "-jar", app)
	u.sees("Preview features are not enabled", append(use, "-jar", app)...)
}

func TestSharingOptions(t *testing.T) {
	t.Parallel()
	u, dir := newUser(t, jdktest.Need(t, 17)), t.TempDir()
	file := "-XX:SharedArchiveFile=" + dir + "/a.jsa"
	compare(t, u.java("-Xshare:dump", file, "NeverRun"), succeeded)
	for line, want := range map[string]string{
		"-Xshare:on FILE":                                shares,
		"FILE -Xshare:off -XX:+UseSharedSpaces":          shares,
		"FILE -XX:-UseSharedSpaces":                      sharesNot,
		"-Xshare:off":                                    sharesNot,
		"FILE.absent":                                    sharesNot,
		"FILE -XX:-UseCompressedOops":                    sharesNot,
		"FILE.absent -Xshare:on":                         "Specified shared archive not found" + refuses,
		"FILE -XX:+RequireSharedSpaces -Xmx64g":          "but this heap has wide references" + refuses,
		"-Xshare:on -XX:SharedArchiveFile=" + self(t):    "not one of Tenure's" + refuses,
		"-Xshare:on -XX:SharedArchiveFile=" + dir:        "Not a regular file" + refuses,
		"-Xshare:dump -XX:SharedArchiveFile=" + dir:      "Not a regular file" + refuses,
		"-Xshare:dump FILE.absent/b":                     "No such file or directory" + refuses,
		"FILE -XX:ArchiveClassesAtExit=" + dir + "/no/b": "No such file or directory" + refuses,
		"-Xshare:dump FILE:b":                            "Cannot have more than 1 archive file|exit status 1",
		"FILE:b:c":                                       "Cannot have more than 2 archive files|exit status 1",
		"-Xshare:dump -XX:ArchiveClassesAtExit=b":        "cannot be used with -Xshare:dump|exit status 1",
		"-Xshare:off -XX:ArchiveClassesAtExit=b":         "cannot be used with -Xshare:off|exit status 1",
		"-Xshare:maybe":                                  "Unrecognized option: -Xshare:maybe|exit status 1",
	} {
		u.sees(want, strings.Fields(strings.ReplaceAll(line, "FILE", file)+" -version")...)
	}
	u.hasArchives(0)
	compare(t, u.java("-Xshare:dump"), succeeded)
	u.hasArchives(1)
	u.jdk = jdktest.Need(t, 25)
	u.sees("created for another JDK"+refuses, "-Xshare:on", file, "-version")
}

func TestTheDefaultArchive(t *testing.T) {
	t.Parallel()
	u := newUser(t, jdktest.Need(t, 17))
	alone := u.java("-Xshare:off", "-version")
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() { u.sees(succeeded, "-version") })
	}
	racers.Wait()
	path := u.hasArchives(1)[0]
	u.sees(shares, "-version")
	must(t, os.Truncate(path, 100_000))
	compare(t, u.java("-version"), alone)
	u.sees(shares, "-version") // it was made again

	home := t.TempDir()
	usual := u.with("TENURE_CACHE=", "XDG_CACHE_HOME=")
	usual.cache = home + "/.cache/tenure"
	usual.with("HOME="+home).sees(sharesNot, "-version")
	usual.hasArchives(1)
	for _, homeless := range []string{"HOME=", "HOME=" + home + "/absent", "HOME=" + path} {
		compare(t, usual.with(homeless).java("-version"), alone)
	}
	if _, err := os.Stat(home + "/absent"); err == nil {
		t.Error("a home was made")
	}
	usual.with("HOME=").sees(shares, "-Xshare:on", "-version")

	must(t, os.Remove(path))
	compare(t, u.run("sh", "-c", `ulimit -f 200; exec "$0" -XX:-UsePerfData -version`, self(t)), alone) // as on a full disk
	u.hasArchives(0)
}
