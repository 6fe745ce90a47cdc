package tenure_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// resealed gives changed bytes the checksums that docs/image-format.md describes.
func resealed(data []byte) []byte {
	const header, piece = 64, 256 << 10
	if len(data) < header {
		return data
	}
	data, table := slices.Clone(data), crc32.MakeTable(crc32.Castagnoli)
	var sums []byte
	for at := 0; at < len(data); at += piece {
		sums = binary.LittleEndian.AppendUint32(sums, crc32.Checksum(data[max(at, header):min(at+piece, len(data))], table))
	}
	binary.LittleEndian.PutUint32(data[12:], crc32.Checksum(sums, table))
	binary.LittleEndian.PutUint32(data[60:], crc32.Checksum(data[:60], table))
	return data
}

func writeFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "saved.image")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadFilesAreRefused(t *testing.T) {
	good := bytesOf(sampleImage(t, config.Config{}))
	if !bytes.Equal(resealed(good), good) {
		t.Fatal("the checksums are not as documented")
	}
	newer := slices.Clone(good)
	newer[8] = 2
	for text, data := range map[string][]byte{
		"it is empty":        nil,
		"does not start":     []byte("PK\x03\x04"),
		"not start as one":   bytes.ReplaceAll(good, []byte("\r\n"), []byte("\n")),
		"cut short, at 20":   good[:20],
		"cut short, at 1000": good[:1000],
		"bytes instead of":   append(slices.Clone(good), 0),
		"version 2":          resealed(newer),
		"its header is":      newer,
		"checksum is wrong":  slices.Concat(good[:100], []byte{^good[100]}, good[101:]),
	} {
		_, err := tenure.ReadImage(data)
		wantError(t, err, tenure.ErrBadImage, text)
		path := writeFile(t, data)
		for _, options := range [][]tenure.ImageOption{nil, {tenure.MapFile}} {
			_, err = tenure.OpenImage(path, options...)
			wantError(t, err, tenure.ErrBadImage, text, path)
		}
	}
	for at := 0; at < len(good); at += 1 + at/64 {
		good[at] ^= 1 << (at % 8)
		_, err := tenure.ReadImage(good)
		wantError(t, err, tenure.ErrBadImage)
		good[at] ^= 1 << (at % 8)
	}
	_, err := tenure.OpenImage(t.TempDir())
	wantError(t, err, tenure.ErrBadImage, "not a file")
	_, err = tenure.OpenImage(filepath.Join(t.TempDir(), "missing"))
	wantError(t, err, fs.ErrNotExist)
}

func TestSaveReplacesTheFile(t *testing.T) {
	// The large one gets its memory while it is traced, is written in two ways, and has several checksums.
	var large *tenure.Image
	heaptest.OpenUnverified(t, config.Config{MaxHeap: 64 * config.MB}).Run(func(m *tenure.Mutator) { large = captured(t, m, newBundle(m, 400_000)) })
	path := writeFile(t, []byte("old"))
	name := path
	if runtime.GOOS != "windows" {
		name = filepath.Join(t.TempDir(), "link")
		if err := errors.Join(os.Chmod(path, 0o640), os.Symlink(path, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, image := range []*tenure.Image{large, sampleImage(t, config.Config{})} {
		if err := image.Save(name); err != nil {
			t.Fatal(err)
		}
		data := must(os.ReadFile(path))
		if !bytes.Equal(data, bytesOf(image)) || !bytes.Equal(data, resealed(data)) || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
			t.Error("the file is not the image, or not alone")
		}
		for _, options := range [][]tenure.ImageOption{nil, {tenure.MapFile}, {tenure.SkipChecksum}, {tenure.MapFile, tenure.SkipChecksum}} {
			opened := must(tenure.OpenImage(name, options...))
			if !bytes.Equal(bytesOf(opened), data) {
				t.Errorf("with options %v, the image is not the file", options)
			}
			_ = opened.Close()
			wantError(t, opened.Save(path), nil, "closed")
		}
	}
	if mode := must(os.Stat(path)).Mode(); name != path && mode != 0o640 {
		t.Errorf("the mode has become %v", mode)
	}
	wantError(t, large.Save(filepath.Dir(path)), nil, "not a file")
	wantError(t, large.Save(filepath.Join(path+"-missing", "x")), fs.ErrNotExist)
}

// useForged does all that may be done with an image that has a good checksum and passes Verify.
func useForged(t *testing.T, data []byte) {
	image, err := tenure.ReadImage(resealed(data))
	if err == nil {
		defer func() { _ = image.Close() }()
		err = image.Verify()
	}
	if err != nil {
		wantError(t, err, tenure.ErrBadImage)
		return
	}
	use := func(m *tenure.Mutator, root tenure.Ref, err error) error {
		if err == nil {
			kept := tenure.Keep(m, root)
			m.Collect()
			if again, err := tenure.Capture(m, kept.Get()); err == nil {
				_ = again.Close()
			}
		}
		return nil
	}
	for _, setup := range encodings()[:2] {
		h := heaptest.Open(t, setup.Config)
		_ = h.Do(func(m *tenure.Mutator) error { // it may be full
			root, err := tenure.LoadImage[tenure.Object](m, image, greeting)
			return use(m, root, err)
		})
	}
	h, err := image.NewHeap(config.Config{MaxHeap: heaptest.DefaultSize, Checks: config.Checks{VerifyBefore: true}}, greeting)
	if err != nil {
		return
	}
	_ = h.Do(func(m *tenure.Mutator) error {
		root, err := tenure.ImageRoot[tenure.Object](m)
		return use(m, root, err)
	})
	if err := h.Close(); err != nil {
		t.Error(err)
	}
}

func FuzzReadImage(f *testing.F) {
	good := bytesOf(sampleImage(f, config.Config{}))
	f.Add(good, 0, uint64(0))
	for at := 0; at < len(good); at += 8 * 97 {
		f.Add([]byte(nil), at, uint64(8))
	}
	// Most changes to the bytes move the catalog, so the fuzzer can also add to one word of a good image.
	f.Fuzz(func(t *testing.T, data []byte, at int, change uint64) {
		if len(data) < 64 {
			data = slices.Clone(good)
			word := data[uint(at)%uint(len(data)-8):]
			binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)+change)
		}
		useForged(t, data)
	})
}
