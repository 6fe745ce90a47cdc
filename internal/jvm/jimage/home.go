package jimage

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tenure-gc/tenure/internal/jdk"
)

// Path returns where the JDK at home keeps its image.
func Path(home string) string { return filepath.Join(home, "lib", "modules") }

// FindHome returns the home of the preferred installation of Java 17. Its data
// files are enough: none of its programs is needed, or run.
func FindHome() (string, error) {
	for _, home := range jdk.Candidates() {
		if home != "" && isJava17(home) {
			home, err := filepath.Abs(home)
			if err != nil {
				return "", fmt.Errorf("locating the JDK: %w", err)
			}
			return filepath.EvalSymlinks(home)
		}
	}
	return "", errors.New("the class library of Java 17 was not found; install OpenJDK 17 " +
		"(on Debian and Ubuntu, openjdk-17-jdk-headless), or set JAVA_HOME to its folder")
}

func isJava17(home string) bool {
	release, _ := os.ReadFile(filepath.Join(home, "release")) // unreadable is as good as another version
	_, err := os.Stat(Path(home))
	return err == nil && bytes.Contains(release, []byte(`JAVA_VERSION="17`))
}
