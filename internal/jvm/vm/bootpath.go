package vm

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"sync"
)

// An appendedPath is [Options.BootPath], opened at its first use.
type appendedPath struct {
	open    sync.Once
	entries []fs.FS
	origins sync.Map // the entry of the path for each package that has come from it
}

func (p *appendedPath) read(path []string, name string) ([]byte, error) {
	p.open.Do(func() {
		for _, entry := range path {
			if jar, err := zip.OpenReader(entry); err == nil {
				p.entries = append(p.entries, jar)
			} else {
				p.entries = append(p.entries, os.DirFS(entry))
			}
		}
	})
	for i, entry := range p.entries {
		// As on any class path, an entry that cannot be read has no classes.
		if _, err := fs.Stat(entry, name+".class"); err == nil {
			p.origins.LoadOrStore(packageOf(name), path[i])
			return fs.ReadFile(entry, name+".class")
		}
	}
	return nil, fs.ErrNotExist
}

func (t *Thread) findAppended(name string) *Class {
	vm := t.VM
	if vm.BootPath == nil {
		return nil
	}
	var data []byte
	var err error
	t.M.Blocking(func() { data, err = vm.appended.read(vm.BootPath, name) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		t.Throwf(noClassDef, "%s: %v", name, err)
	}
	return t.record(vm.Boot, t.derive(Definition{Loader: vm.Boot, Name: name, Bytes: data}))
}
