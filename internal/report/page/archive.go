package page

import (
	"archive/zip"
	"io"
	"path"
	"strings"
)

// Unzip returns the files in a zip archive. Those without GC lines will be passed over.
func Unzip(name string, archive io.ReaderAt, size int64) (sources []Source, err error) {
	files, err := zip.NewReader(archive, size)
	if err != nil {
		return nil, err
	}
	for _, f := range files.File {
		if !f.Mode().IsRegular() || strings.HasPrefix(path.Base(f.Name), "._") { // macOS's copies of attributes
			continue
		}
		sources = append(sources, Source{Name: name + "/" + f.Name, Open: f.Open, Modified: f.Modified, Size: f.FileInfo().Size(), archive: name})
	}
	if len(sources) == 0 {
		return nil, errNoLines
	}
	return sources, nil
}
