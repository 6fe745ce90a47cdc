package jdk

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func fakeHome(t *testing.T, release string) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(
		os.Mkdir(filepath.Join(home, "bin"), 0o700),
		os.WriteFile(JDK{Home: home}.Tool("javac"), nil, 0o600),
		os.WriteFile(filepath.Join(home, "release"), []byte(release), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestInspect(t *testing.T) {
	old := fakeHome(t, "JAVA_VERSION=\"1.8.0_472\"\r\n")
	recent := fakeHome(t, "JAVA_RUNTIME_VERSION=\"99\"\nJAVA_VERSION=\"21.0.10\"\n")
	got := inspect([]string{"", recent, t.TempDir(), fakeHome(t, "nonsense"), old, recent})
	if want := []JDK{{recent, 21}, {old, 8}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestListedHomesComeFirst(t *testing.T) {
	t.Setenv("TENURE_JDKS", "a"+string(filepath.ListSeparator)+"b")
	t.Setenv("JAVA_HOME", "c")
	if got := Candidates()[:3]; !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %v", got)
	}
}

func TestFindMissing(t *testing.T) {
	if _, err := Find(2); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
