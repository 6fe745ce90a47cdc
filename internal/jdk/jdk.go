// Package jdk finds the Java development kits installed on this machine.
package jdk

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"
)

// ErrNotFound is wrapped by the errors of [Find] and [Newest].
var ErrNotFound = errors.New("not found; install one, or list its home in TENURE_JDKS")

// A JDK is one installation.
type JDK struct {
	Home  string // the directory that holds bin, with links resolved
	Major int    // 8, 17, 25, ...
}

// Tool returns the path of a program such as "java", "javac" or "jstat".
func (j JDK) Tool(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(j.Home, "bin", name)
}

var installed = sync.OnceValue(func() []JDK { return inspect(Candidates()) })

// Find returns the preferred JDK of a major version.
func Find(major int) (JDK, error) {
	for _, j := range installed() {
		if j.Major == major {
			return j, nil
		}
	}
	return JDK{}, fmt.Errorf("JDK %d %w", major, ErrNotFound)
}

// Newest returns the preferred JDK of the highest major version.
func Newest() (JDK, error) {
	if len(installed()) == 0 {
		return JDK{}, fmt.Errorf("JDK %w", ErrNotFound)
	}
	return slices.MaxFunc(installed(), func(a, b JDK) int { return cmp.Compare(a.Major, b.Major) }), nil
}

// Candidates returns the folders that may be the home of a JDK, best first: those
// listed in TENURE_JDKS, then JAVA_HOME, the java on PATH and the usual folders.
func Candidates() []string {
	homes := append(filepath.SplitList(os.Getenv("TENURE_JDKS")), os.Getenv("JAVA_HOME"))
	if java, err := exec.LookPath("java"); err == nil {
		// On macOS /usr/bin/java is a stub that may open a dialog when run.
		if java, err = filepath.EvalSymlinks(java); err == nil && java != "/usr/bin/java" {
			homes = append(homes, filepath.Dir(filepath.Dir(java)))
		}
	}
	patterns := []string{"/usr/lib/jvm/*", "/opt/jdk*", "/Library/Java/JavaVirtualMachines/*/Contents/Home"}
	if user, err := os.UserHomeDir(); err == nil {
		patterns = append(patterns,
			filepath.Join(user, "Library/Java/JavaVirtualMachines/*/Contents/Home"),
			filepath.Join(user, ".sdkman/candidates/java/*"))
	}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // a home that reads as a bad pattern matches nothing
		homes = append(homes, matches...)
	}
	return homes
}

// inspect keeps the homes that hold a JDK, each once.
func inspect(homes []string) []JDK {
	var found []JDK
	for _, home := range homes {
		if home == "" {
			continue
		}
		// Following javac leaves out bare runtimes, and finds the real home
		// behind a prefix whose bin holds only links.
		javac, err := filepath.EvalSymlinks(JDK{Home: home}.Tool("javac"))
		if err != nil {
			continue
		}
		j := JDK{Home: filepath.Dir(filepath.Dir(javac))}
		if slices.ContainsFunc(found, func(k JDK) bool { return k.Home == j.Home }) {
			continue
		}
		if j.Major = j.readMajor(); j.Major != 0 {
			found = append(found, j)
		}
	}
	return found
}

var versionPattern = regexp.MustCompile(`(?:JAVA_VERSION=| version )"(?:1\.)?(\d+)`)

// readMajor returns zero if the version cannot be told.
func (j JDK) readMajor() int {
	text, err := os.ReadFile(filepath.Join(j.Home, "release"))
	if err != nil { // some builds of JDK 8 have no release file
		if text, err = exec.Command(j.Tool("java"), "-version").CombinedOutput(); err != nil {
			return 0
		}
	}
	match := versionPattern.FindSubmatch(text)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}
