package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/jimage"
)

// An Installation is a JDK or a runtime whose library the VM can boot. Its data files are
// enough: none of its programs is needed, or run.
type Installation struct {
	Home    string // absolute, with links resolved
	Image   *jimage.Image
	Release *Release
}

const supported = "17, 21 or 25"

// Open returns the preferred installation. If JAVA_HOME names another, the warning says why
// that was passed over.
func Open() (found Installation, warning string, err error) {
	named, refusal := os.Getenv("JAVA_HOME"), errors.New("TENURE_JDKS comes first")
	for _, home := range jdk.Candidates() {
		switch found, err = openAt(home); {
		case err == nil && named != "" && found.Home != resolve(named):
			return found, fmt.Sprintf("Using the JDK in %s, and not JAVA_HOME (%s): %v", found.Home, named, refusal), nil
		case err == nil:
			return found, "", nil
		case home == named:
			refusal = err
		}
	}
	if named != "" {
		return found, "", fmt.Errorf("cannot use JAVA_HOME (%s): %w; and no JDK %s was found elsewhere", named, refusal, supported)
	}
	return found, "", errors.New("the class library of Java " + supported + " was not found; install OpenJDK " +
		"(on Debian and Ubuntu, default-jdk-headless), or set JAVA_HOME to its folder")
}

// resolve returns the real home, or nothing. The bin of a prefix such as conda's has links into it.
func resolve(home string) string {
	if home == "" {
		return ""
	}
	home, _ = filepath.Abs(home) // it is empty without a working directory
	if _, err := os.Stat(jimage.Path(home)); err != nil {
		if java, err := filepath.EvalSymlinks(filepath.Join(home, "bin", "java")); err == nil {
			return filepath.Dir(filepath.Dir(java))
		}
	}
	home, _ = filepath.EvalSymlinks(home)
	return home
}

// openAt takes the version from a class file, since some builds have no file that gives it.
func openAt(home string) (Installation, error) {
	if home = resolve(home); home == "" {
		return Installation{}, errors.New("there is no such folder")
	}
	image, err := jimage.Open(jimage.Path(home))
	if errors.Is(err, fs.ErrNotExist) {
		return Installation{}, errors.New("it has no lib/modules, so it is no JDK " + supported)
	} else if err != nil {
		return Installation{}, err
	}
	r, err := releaseOf(image)
	if err != nil {
		return Installation{}, errors.Join(err, image.Close())
	}
	return Installation{home, image, r}, nil
}

func releaseOf(image *jimage.Image) (*Release, error) {
	data, err := image.Resource("java.base", classfile.Object+".class")
	if err != nil {
		return nil, err
	}
	object, err := classfile.ParseTrusted(data, classfile.Object)
	if err != nil {
		return nil, err
	}
	for i := range Releases {
		if r := &Releases[i]; r.ClassVersion() == object.Major {
			return r, nil
		}
	}
	return nil, fmt.Errorf("it is JDK %d, and Tenure needs %s", object.Major-classVersionBias, supported)
}
