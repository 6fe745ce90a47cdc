package hprof

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestDumpHasTheObjectsOfAMappedImage(t *testing.T) {
	var image *tenure.Image
	var err error
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		target := tenure.Keep(m, tenure.NewObject[global](m))
		root := tenure.NewArray[point](m, 1)
		root.At(0).Tag.Set(m, tenure.ValueOf(target.Get()))
		image, err = tenure.Capture(m, root)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = image.Close() }()
	path := filepath.Join(t.TempDir(), "dump.hprof")
	var target inspect.Address
	heaptest.OpenImage(t, tenure.Config{}, image).Run(func(m *tenure.Mutator) {
		root, _ := tenure.ImageRoot[tenure.Array[point]](m)
		target = inspect.AddressOf(root.At(0).Tag.Get().Ref())
		_, err = Dump(m, path, Options{Live: true})
	})
	dump, _ := os.ReadFile(path)
	if n := bytes.Count(dump, binary.BigEndian.AppendUint64(nil, uint64(target))); err != nil || n != 2 {
		t.Errorf("the dump names the target %d times, want its own record and the value that refers to it (%v)", n, err)
	}
}
