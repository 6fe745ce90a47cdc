package perfdata

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/test/testkit"
)

var must = testkit.Must

func paths(t *testing.T) (tmp, folder, file string) {
	tmp = t.TempDir()
	folder = filepath.Join(tmp, "hsperfdata_"+userName())
	return tmp, folder, filepath.Join(folder, strconv.Itoa(os.Getpid()))
}

func counters(cause string, n int64) []Counter {
	return []Counter{Text("cause", cause, 8), Number("n", Events, n)}
}

func TestValuesChangeInPlace(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	tmp, folder, path := paths(t)
	f, err := Create(tmp, counters("a", 0x1111))
	must(t, err)
	for name, want := range map[string]os.FileMode{folder: os.ModeDir | 0o700, path: 0o600} {
		if info, err := os.Lstat(name); err != nil || info.Mode() != want {
			t.Errorf("%s: got %v, %v", name, info, err)
		}
	}
	before, err := os.ReadFile(path)
	must(t, err)
	must(t, f.Update(counters("seven b\u00e9 and more", 0x2222)))
	after, err := os.ReadFile(path)
	must(t, err)
	want := bytes.Replace(bytes.Replace(before, []byte("a\x00\x00\x00\x00\x00\x00\x00"), []byte("seven b\x00"), 1), []byte{0x11, 0x11}, []byte{0x22, 0x22}, 1)
	if !bytes.Equal(after, want) || len(after)%os.Getpagesize() != 0 {
		t.Errorf("got\n%.128x\nwant\n%.128x", after, want)
	}
	must(t, os.Truncate(path, 0))
	must(t, f.Update(counters("", 3)))
	f.Close()
	if _, err := os.Lstat(path); !os.IsNotExist(err) {
		t.Errorf("after Close: %v", err)
	}
}

func TestPlantedNamesAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		plant func(folder, file, victim string) error
		want  string
	}{
		"linked folder": {func(folder, _, victim string) error { return os.Symlink(filepath.Dir(victim), folder) }, "is a link"},
		"linked file":   {func(_, file, victim string) error { return os.Symlink(victim, file) }, "file exists"},
		"dangling link": {func(_, file, victim string) error { return os.Symlink(victim+"2", file) }, "file exists"},
		"pipe":          {func(_, file, _ string) error { return unix.Mkfifo(file, 0o600) }, "file exists"},
		"open folder":   {func(folder, _, _ string) error { return os.Chmod(folder, 0o777) }, "other users can write"},
		"foreign owner": {func(folder, _, _ string) error { return os.Chown(folder, 12345, 12345) }, "another user"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "foreign owner" && os.Geteuid() != 0 {
				t.Skip("only root can give a folder away")
			}
			tmp, folder, file := paths(t)
			victim := filepath.Join(t.TempDir(), "victim")
			must(t, os.WriteFile(victim, []byte("precious"), 0o600))
			if name != "linked folder" {
				must(t, os.Mkdir(folder, 0o700))
			}
			must(t, c.plant(folder, file, victim))
			if _, err := Create(tmp, counters("", 0)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			text, _ := os.ReadFile(victim)
			if beside, _ := os.ReadDir(filepath.Dir(victim)); string(text) != "precious" || len(beside) != 1 {
				t.Errorf("the victim holds %q, in %v", text, beside)
			}
		})
	}
}

func TestOnlyStaleFilesAreRemoved(t *testing.T) {
	const dead, foreign = "2147483647", "2147483646" // above any limit on process ids
	tmp, folder, path := paths(t)
	must(t, os.Mkdir(folder, 0o700))
	alive := strconv.Itoa(os.Getppid())
	for _, name := range []string{dead, foreign, alive, "notes"} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte("old"), 0o600))
	}
	must(t, os.Link(filepath.Join(folder, "notes"), path))
	locked, err := os.Open(filepath.Join(folder, foreign))
	must(t, err)
	must(t, unix.Flock(int(locked.Fd()), unix.LOCK_EX))

	f, err := Create(tmp, counters("", 0))
	must(t, err)
	defer f.Close()
	f.Sweep()
	for name, want := range map[string]string{dead: "", foreign: "old", alive: "old", "notes": "old"} {
		if got, _ := os.ReadFile(filepath.Join(folder, name)); string(got) != want {
			t.Errorf("%s holds %.20q, want %q", name, got, want)
		}
	}
	if _, err := Create(tmp, counters("", 0)); !errors.Is(err, os.ErrExist) {
		t.Errorf("a file that is in use: got %v", err)
	}
	must(t, locked.Close())
}
