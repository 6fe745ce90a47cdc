package jimage

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

func open(t *testing.T) *Image {
	im, err := Open(Path(jdktest.Need(t, 17).Home))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := im.Close(); err != nil {
			t.Error(err)
		}
	})
	return im
}

func TestResourceIsWhatTheJDKExtracts(t *testing.T) {
	const name = "java/sql/Date.class"
	im, dir, java := open(t), t.TempDir(), jdktest.Need(t, 17)
	if out, err := exec.Command(java.Tool("jimage"), "extract", "--dir", dir, "--include", "/java.sql/"+name, Path(java.Home)).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	want, err := os.ReadFile(filepath.Join(dir, "java.sql", name))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := im.Resource(im.Module("java/sql"), name); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes and %v, want %d bytes", len(got), err, len(want))
	}
	if _, err := im.Resource("java.base", name); !errors.Is(err, ErrNotFound) {
		t.Errorf("in the wrong module: got %v", err)
	}
	if got := im.Module("java"); got != "" {
		t.Errorf("a package without classes is in %q", got)
	}
}

func TestDamagedImages(t *testing.T) {
	im := open(t)
	index := len(im.file) - len(im.data)
	for _, file := range [][]byte{nil, []byte("PK\x03\x04 is the start of a jar, not of an image"), im.file[:index-1]} {
		if _, err := parse(file); err == nil {
			t.Errorf("%d bytes passed for an image", len(file))
		}
	}
	cut, err := parse(im.file[:index])
	if err != nil {
		t.Fatal(err)
	}
	if _, err := cut.Resource("java.base", "java/lang/Object.class"); !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
}
