package jdktest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
)

// Every test that runs Java needs this package, so none writes an archive to the user's cache folder.
// A launcher that is a test binary keeps what its parent has chosen.
func init() {
	if folder, set := os.LookupEnv("TENURE_CACHE"); !set || folder != "" && !strings.HasPrefix(folder, os.TempDir()) {
		_ = os.Setenv("TENURE_CACHE", filepath.Join(os.TempDir(), "tenure-test-archives-"+strconv.Itoa(os.Getuid()))) // the name is valid
	}
}

// Environ returns the environment in which "tenure java" boots the library of j.
func Environ(j jdk.JDK) []string {
	return append(os.Environ(), "TENURE_JDKS="+j.Home, "JAVA_HOME="+j.Home)
}

// A Preferring runs tests whose every "tenure java" boots one major version, if that is installed.
type Preferring struct {
	*testing.M
	Major int
}

func (p Preferring) Run() int {
	if j, err := jdk.Find(p.Major); err == nil {
		listed := j.Home + string(filepath.ListSeparator) + os.Getenv("TENURE_JDKS")
		if os.Setenv("TENURE_JDKS", listed) != nil || os.Setenv("JAVA_HOME", j.Home) != nil {
			return 1
		}
	}
	return p.M.Run()
}

// Early returns an early update of JDK 17, which .ci/run installs, or ends the test.
func Early(t testing.TB) jdk.JDK {
	t.Helper()
	cache, _ := os.UserCacheDir()
	j := jdk.JDK{Home: filepath.Join(cache, "tenure-ci", "jdk17.0.3", "lib", "jvm"), Major: 17}
	_, err := os.Stat(j.Home)
	endIfMissing(t, err)
	return j
}
