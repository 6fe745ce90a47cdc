package jdktest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
)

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
