package jimage

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
)

func words(values ...int) (b []byte) {
	for _, v := range values {
		b = binary.NativeEndian.AppendUint32(b, uint32(v))
	}
	return b
}

// The strings of [single], and their offsets.
const (
	sampleStrings                             = "\x00m\x00p\x00A\x00class\x00packages\x00zip\x00"
	atM, atP, atA, atClass, atPackages, atZip = 1, 3, 5, 7, 13, 22
)

// single returns an image of one resource. attributes go from its module on.
func single(data []byte, attributes ...int) []byte {
	var locations []byte
	for i, value := range attributes {
		locations = append(locations, byte(attrModule+i)<<3, byte(value))
	}
	locations = append(locations, attrEnd)
	header := append(binary.NativeEndian.AppendUint32(nil, magic), words(version, 0, 1, 1, len(locations), len(sampleStrings))...)
	return slices.Concat(header, words(-1, 0), locations, []byte(sampleStrings), data)
}

// samples returns an image with m/p/A.class, one with that compressed, and one that says
// which module has the package.
func samples(t testing.TB, contents []byte) (plain, compressed, packages []byte) {
	t.Helper()
	packed := bytes.NewBuffer(slices.Concat(binary.NativeEndian.AppendUint32(nil, compressedMagic), words(0, 0, 0, 0, atZip, 0), []byte{1}))
	w := zlib.NewWriter(packed)
	if _, err := w.Write(contents); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress the sample")
	}
	return single(contents, atM, atP, atA, atClass, 0, 0, len(contents)),
		single(packed.Bytes(), atM, atP, atA, atClass, 0, packed.Len(), len(contents)),
		single(words(0, atM), atPackages, 0, atP, 0, 0, 0, 8)
}

func TestSamples(t *testing.T) {
	contents := []byte("the bytes of a class")
	plain, compressed, packages := samples(t, contents)
	read := func(file []byte) *Image {
		im, err := parse(file)
		if err != nil {
			t.Fatal(err)
		}
		return im
	}
	for _, file := range [][]byte{plain, compressed} {
		if got, err := read(file).Resource("m", "p/A.class"); err != nil || !bytes.Equal(got, contents) {
			t.Errorf("got %q and %v", got, err)
		}
	}
	if got := read(packages).Module("p"); got != "m" {
		t.Errorf("the package is in %q", got)
	}
}

func FuzzImage(f *testing.F) {
	plain, compressed, packages := samples(f, []byte("the bytes of a class"))
	for _, file := range [][]byte{plain, compressed, packages} {
		f.Add(file, "m", "p/A.class")
	}
	f.Fuzz(func(t *testing.T, file []byte, module, name string) {
		im, err := parse(slices.Clip(file))
		if err != nil {
			return
		}
		im.Module("p")
		names := slices.Collect(im.Names(module))
		for _, wanted := range append(names, name) {
			if _, err := im.Resource(module, wanted); err == nil && !slices.Contains(names, wanted) {
				t.Errorf("%q was found, and is not listed", wanted)
			}
		}
	})
}
