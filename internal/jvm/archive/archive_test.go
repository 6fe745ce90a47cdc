//go:build linux

package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var sample = &Archive{
	Key: Key{"build", "jdk", "narrow"},
	Graph: Graph{
		Image: []byte("image"), Absent: "why", Classes: []string{"a", "b"}, Statics: []Static{{"a", "f"}},
		Modules: []Module{{"m", "1", "jrt:/m", true, []string{"p"}, []int{300}, []Export{{"p", 2}}}},
	},
	Boot: []BootClass{{"a", 9, []int{3, 8}}},
	Program: Program{
		Jars:    []Jar{{Manifest: []byte("A: b"), Listed: "l.jar", Referrer: 1, size: 1 << 33, tail: 1 << 32, sum: 1<<32 - 1}},
		Classes: []Class{{"C", []byte{0xCA, 0xFE}, 1, true, []int{0}}},
	},
}

func makeSample() (*Archive, error) { return sample, nil }

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAWholeArchiveWithItsKeyIsRead(t *testing.T) {
	file := sample.encode()
	if got, err := decode(file, sample.Key); err != nil || !reflect.DeepEqual(got, sample) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for i := range file {
		damaged := slices.Clone(file)
		damaged[i] ^= 0x10
		for _, bad := range [][]byte{damaged, file[:i]} {
			if _, err := decode(bad, sample.Key); !errors.Is(err, errDamaged) && !errors.Is(err, errForeign) {
				t.Errorf("harm at byte %d: %v", i, err)
			}
		}
	}
	for want, key := range map[string]Key{"another build": {"x", "jdk", "narrow"}, "another JDK": {"build", "x", "narrow"}, "heap has x": {"build", "jdk", "x"}} {
		if _, err := decode(file, key); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v: got %v, want %q", key, err, want)
		}
	}
}

func TestWhatOthersCouldWriteIsRefused(t *testing.T) {
	dir := t.TempDir()
	path, pipe := dir+"/a.jsa", dir+"/pipe"
	refused := func(err error, want string) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	open := func(path string) error { _, err := Open(path, sample.Key); return err }
	must(t, Write(path, makeSample), open(path), os.Chmod(path, 0o664), syscall.Mkfifo(pipe, 0o600))
	refused(open(path), "Other users may write")
	refused(open(pipe), "Not a regular file")
	refused(Write(pipe, makeSample), "Not a regular file")
	if os.Geteuid() != 0 { // only root can give a file away, and only others can be kept from writing
		must(t, os.Chmod(dir, 0o500))
		refused(WriteDefault(path, nil), "Permission denied")
		must(t, os.Chmod(dir, 0o700))
		return
	}
	must(t, os.Chmod(path, 0o644), os.Chown(path, 12345, -1), os.Chown(dir, 12345, -1))
	refused(open(path), "another user")
	refused(WriteDefault(dir+"/.cache/tenure/a.jsa", nil), "another user")
}

func TestOldArchivesAndDraftsAreRemoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TENURE_CACHE", dir)
	age := func(path string, by time.Duration) error { return os.Chtimes(path, time.Time{}, time.Now().Add(-by)) }
	want := []string{dir + "/.tenure-1.tmp", dir + "/tenure-my-application01.jsa"}
	must(t, os.WriteFile(want[0], nil, 0o600), os.WriteFile(want[1], nil, 0o600), age(want[1], 1000*time.Hour))
	must(t, os.WriteFile(dir+"/.tenure-2.tmp", nil, 0o600), age(dir+"/.tenure-2.tmp", time.Hour))
	for i := range kept + 3 {
		path, err := DefaultPath(Key{Build: fmt.Sprint(i)})
		must(t, err, WriteDefault(path, makeSample), age(path, time.Duration(100-i)*time.Hour))
		if i >= 3 {
			want = append(want, path)
		}
	}
	if got, _ := filepath.Glob(dir + "/*"); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANewArchiveOutlivesThoseFromTheFuture(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TENURE_CACHE", dir)
	for i := range kept + 1 {
		path, err := DefaultPath(Key{Build: fmt.Sprint(i)})
		must(t, err, WriteDefault(path, makeSample), os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
	}
	if got, _ := filepath.Glob(dir + "/*"); len(got) != kept {
		t.Errorf("got %q, want %d archives", got, kept)
	}
}

func TestAnArchiveHeedsTheUmask(t *testing.T) {
	path := t.TempDir() + "/a.jsa"
	defer syscall.Umask(syscall.Umask(0))
	for umask, want := range map[int]os.FileMode{0: 0o644, 0o027: 0o640, 0o077: 0o600} {
		syscall.Umask(umask)
		must(t, Write(path, makeSample))
		info, err := os.Stat(path)
		if must(t, err); info.Mode() != want {
			t.Errorf("umask %03o: got %v, want %v", umask, info.Mode(), want)
		}
	}
}

func TestOnlyWhatASearchWouldFindIsGathered(t *testing.T) {
	dir := t.TempDir()
	jar := func(entries ...string) string { // each holds its own name
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		for _, name := range entries {
			entry, err := w.Create(name)
			must(t, err)
			_, err = entry.Write([]byte(name))
			must(t, err)
		}
		path := filepath.Join(dir, digest(fmt.Append(nil, entries)))
		must(t, w.Close(), os.WriteFile(path, file.Bytes(), 0o600))
		return path
	}
	last := jar("A.class", "B.class", "C.class")
	for first, want := range map[string]string{
		jar("A.class"): "AB", dir + "/absent": "AB", jar("A.class", "META-INF/k.sf"): "B",
		jar("META-INF/versions/11/B.class"): "A", jar("META-INF/INDEX.LIST"): "", dir: "",
	} {
		program := Gather([]string{first, last}, map[string][]byte{"A": []byte("A.class"), "B": []byte("B.class"), "C": []byte("other bytes")})
		var got string
		for _, c := range program.Classes {
			got += c.Name
		}
		if err := program.Bind([]string{first, last, "more"}); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		if want != "" && program.Bind([]string{first}) == nil {
			t.Error("a shorter class path was taken")
		}
	}
}
