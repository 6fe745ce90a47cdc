package vm

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"sync"
)

// A classPath is some folders and jars for the boot loader, opened at its first use.
type classPath struct {
	paths   []string
	open    sync.Once
	entries []fs.FS
	origins sync.Map // the path for each package that has come from one
}

func (p *classPath) read(name string) (data []byte, origin string, err error) {
	p.open.Do(func() {
		for _, path := range p.paths {
			if jar, err := zip.OpenReader(path); err == nil {
				p.entries = append(p.entries, jar)
			} else {
				p.entries = append(p.entries, os.DirFS(path))
			}
		}
	})
	for i, entry := range p.entries {
		// As on any class path, an entry that cannot be read has no classes.
		if _, err := fs.Stat(entry, name+".class"); err == nil {
			p.origins.LoadOrStore(packageOf(name), p.paths[i])
			data, err = fs.ReadFile(entry, name+".class")
			return data, p.paths[i], err
		}
	}
	return nil, "", fs.ErrNotExist
}

// findOn returns nil if the path, which may be nil, has no such class.
func (t *Thread) findOn(path *classPath, name string) *Class {
	if path == nil || path.paths == nil {
		return nil
	}
	d := Definition{Loader: t.VM.Boot, Name: name, fromPath: true}
	var err error
	t.M.Blocking(func() { d.Bytes, d.Source, err = path.read(name) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		t.Throwf(noClassDef, "%s: %v", name, err)
	}
	return t.record(d.Loader, t.derive(d))
}
