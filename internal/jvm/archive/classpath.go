package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Program is some classes as a search of the class path would find them. It pins down every jar
// that the search would have tried first.
type Program struct {
	Jars    []Jar // in the order of the search
	Classes []Class
}

// A Jar is known by its contents, so it may be copied or moved.
type Jar struct {
	// Path is the file's real one, once the program has been bound.
	Path     string
	Manifest []byte
	// Listed is its URL, as the Class-Path of the jar at Referrer spells it. It is empty for an entry of the class path.
	Listed   string
	Referrer int
	// size is zero if there is no such file. What follows the last entry, from tail on, has the
	// checksum of each.
	size, tail, sum int
}

// A Class is one that a run has loaded, and so is well formed.
type Class struct {
	Name  string
	Bytes []byte
	Jar   int
	// Verified says that it passed, and that the verdict rests only on the JDK and on the classes
	// at the places in Relies.
	Verified bool
	Relies   []int
}

func (p *Program) code(c *coder) {
	list(c, &p.Jars, func(j *Jar) {
		c.bytes(&j.Manifest)
		c.text(&j.Listed)
		for _, n := range []*int{&j.Referrer, &j.size, &j.tail, &j.sum} {
			c.number(n)
		}
	})
	list(c, &p.Classes, func(k *Class) {
		c.text(&k.Name)
		c.bytes(&k.Bytes)
		c.number(&k.Jar)
		c.flag(&k.Verified)
		list(c, &k.Relies, c.number)
	})
}

// Bind finds the jars, and fails unless the class path begins as it did.
func (p *Program) Bind(classPath []string) error {
	for i := range p.Jars {
		j := &p.Jars[i]
		switch {
		case j.Listed != "":
			j.Path = p.beside(j.Referrer, j.Listed)
		case len(classPath) > 0:
			j.Path, classPath = realPath(classPath[0]), classPath[1:]
		default:
			return errors.New(mismatch + "the class path is shorter than it was.")
		}
		if size, sum := measure(j.Path, j.tail); size != j.size || sum != j.sum {
			return errors.New(mismatch + j.Path + " is not what the archive was made from.")
		}
	}
	return nil
}

const mismatch = "shared class paths mismatch: "

func realPath(path string) string {
	path, _ = filepath.Abs(path) // without a working directory, it is not found
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

// beside returns the path that a word of a Class-Path names, or "" unless that is plainly a local file.
func (p *Program) beside(referrer int, listed string) string {
	u, err := url.Parse(listed)
	switch {
	case err != nil, u.Scheme != "" && u.Scheme != "file", u.Host != "", u.Path == "", strings.HasSuffix(u.Path, "/"), strings.ContainsAny(listed, "?#"):
		return ""
	case filepath.IsAbs(u.Path):
		return u.Path
	}
	return filepath.Join(filepath.Dir(p.Jars[referrer].Path), u.Path)
}

// measure returns a negative size for what is there, but is no file that could be a jar.
func measure(path string, tail int) (size, sum int) {
	info, err := os.Stat(path)
	if os.IsNotExist(err) {
		return 0, 0
	} else if err != nil || !info.Mode().IsRegular() || info.Size() <= int64(tail) {
		return -1, 0
	}
	file, err := os.Open(path)
	if err != nil {
		return -1, 0
	}
	defer file.Close() //nolint:errcheck // nothing was written
	hash := crc32.NewIEEE()
	if _, err := io.Copy(hash, io.NewSectionReader(file, int64(tail), info.Size())); err != nil {
		return -1, 0
	}
	return int(info.Size()), int(hash.Sum32())
}

// A search follows the library's along a class path. It ends at whatever it could not pin down,
// such as a folder.
type search struct {
	Program
	unfound map[string][]byte
	used    int // of the jars
}

// Gather returns those of some classes, by their internal names, that the jars of a class path have
// with the same bytes. It leaves out those that are signed, or have versions for several releases.
func Gather(classPath []string, loaded map[string][]byte) Program {
	s := &search{unfound: loaded}
	for _, entry := range classPath {
		if !s.visit(Jar{Path: realPath(entry)}) {
			break
		}
	}
	return Program{s.Jars[:s.used], s.Classes}
}

// visit reports whether the search can go on.
func (s *search) visit(j Jar) bool {
	if info, err := os.Stat(j.Path); os.IsNotExist(err) {
		s.Jars = append(s.Jars, j)
		return true
	} else if err != nil || !info.Mode().IsRegular() {
		return false
	}
	jar, err := zip.OpenReader(j.Path)
	if err != nil {
		return false
	}
	defer jar.Close() //nolint:errcheck // nothing was written
	if !j.describe(jar) {
		return false
	}
	again := slices.ContainsFunc(s.Jars, func(earlier Jar) bool { return earlier.Path == j.Path })
	place := len(s.Jars)
	if s.Jars = append(s.Jars, j); again {
		return true
	}
	s.take(jar, place)
	for _, listed := range classPathOf(j.Manifest) {
		if path := s.beside(place, listed); path == "" || !s.visit(Jar{Path: path, Listed: listed, Referrer: place}) {
			return false
		}
	}
	return true
}

func (j *Jar) describe(jar *zip.ReadCloser) (ok bool) {
	for _, f := range jar.File {
		start, err := f.DataOffset()
		if strings.EqualFold(f.Name, "META-INF/MANIFEST.MF") && err == nil {
			j.Manifest, err = contents(f)
		}
		if err != nil || f.Name == "META-INF/INDEX.LIST" { // by which JDK 17 searches in another order
			return false
		}
		j.tail = max(j.tail, int(start)+int(f.CompressedSize64))
	}
	j.size, j.sum = measure(j.Path, j.tail)
	return j.size > 0
}

func contents(f *zip.File) ([]byte, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // nothing was written
	return io.ReadAll(r)
}

func (s *search) take(jar *zip.ReadCloser, place int) {
	var signed bool
	for _, f := range jar.File {
		upper := strings.ToUpper(f.Name)
		signed = signed || strings.HasPrefix(upper, "META-INF/") && strings.HasSuffix(upper, ".SF")
		if versioned, ok := strings.CutPrefix(f.Name, "META-INF/versions/"); ok {
			_, name, _ := strings.Cut(versioned, "/")
			delete(s.unfound, strings.TrimSuffix(name, ".class"))
		}
	}
	for _, f := range jar.File {
		name, isClass := strings.CutSuffix(f.Name, ".class")
		if loaded := s.unfound[name]; isClass && loaded != nil {
			delete(s.unfound, name)
			if data, err := contents(f); err == nil && !signed && bytes.Equal(data, loaded) {
				s.Classes, s.used = append(s.Classes, Class{Name: name, Bytes: loaded, Jar: place}), place+1
			}
		}
	}
}

// classPathOf returns the words of the attribute Class-Path, in the main section of a manifest.
func classPathOf(manifest []byte) (words []string) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(manifest))
	main, _, _ := strings.Cut(text, "\n\n")
	for line := range strings.Lines(strings.ReplaceAll(main, "\n ", "")) {
		if name, value, _ := strings.Cut(line, ": "); strings.EqualFold(name, "Class-Path") {
			words = strings.Fields(value)
		}
	}
	return words
}
