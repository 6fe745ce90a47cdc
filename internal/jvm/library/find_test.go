//go:build linux

package library

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

func TestJavaHomeIsNeverPassedOverInSilence(t *testing.T) {
	old, current, newest := jdktest.Need(t, 8), jdktest.Need(t, 17), jdktest.Need(t, 25)
	prefix := t.TempDir()
	if err := os.Symlink(filepath.Join(newest.Home, "bin"), filepath.Join(prefix, "bin")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Join(current.Home, "bin"))
	for _, c := range []struct {
		listed, named string
		major         int
		warning       string
	}{
		{"", "", 17, ""},
		{"", newest.Home, 25, ""},
		{"", prefix, 25, ""},
		{old.Home + ":" + prefix, newest.Home, 25, ""},
		{current.Home, newest.Home, 17, "TENURE_JDKS comes first"},
		{"", old.Home, 17, "it is no JDK 17, 21 or 25"},
		{"", filepath.Join(prefix, "absent"), 17, "no such folder"},
	} {
		t.Setenv("TENURE_JDKS", c.listed)
		t.Setenv("JAVA_HOME", c.named)
		found, warning, err := Open()
		if err != nil {
			t.Fatal(err)
		}
		if found.Release.Major != c.major || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("%+v: got JDK %v and the warning %q", c, found.Release, warning)
		}
		if err := found.Image.Close(); err != nil {
			t.Error(err)
		}
	}
}
