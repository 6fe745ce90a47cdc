package zstream

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

// sample mixes noise, runs and repeats from near and far.
func sample(r *rand.Rand) (data []byte) {
	for size := r.IntN(1 << r.IntN(19)); len(data) < size; {
		back, alphabet := r.IntN(1<<r.IntN(16))+1, 1+r.IntN(256)
		for range r.IntN(600) {
			if back <= len(data) && alphabet%2 == 0 {
				data = append(data, data[len(data)-back])
			} else {
				data = append(data, byte(r.IntN(1+r.IntN(alphabet))))
			}
		}
	}
	return data
}

func TestRoundTripInPieces(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		data, wrapped, most := sample(r), r.IntN(2) == 0, 2<<r.IntN(17)
		piece := func(b []byte) []byte { return b[:min(len(b), r.IntN(most))] }
		room := make([]byte, most)
		var dictionary, packed, got []byte

		d := NewDeflater(r.IntN(12)-2, wrapped)
		if r.IntN(3) == 0 {
			dictionary = slices.Concat(data[:len(data)/2], []byte{1})
			d.SetDictionary(dictionary)
		}
		for rest := data; !d.Finished(); {
			in, mode := piece(rest), NoFlush
			switch {
			case len(in) == len(rest):
				mode = Finish
			case r.IntN(1+len(data)/most) == 0:
				mode = SyncFlush + Flush(r.IntN(2))
				d.SetLevel(r.IntN(10))
			}
			written, read := d.Deflate(piece(room), in, mode)
			packed, rest = append(packed, room[:written]...), rest[read:]
		}

		reader := flate.NewReaderDict(bytes.NewReader(packed), dictionary)
		if wrapped {
			var err error
			if reader, err = zlib.NewReaderDict(bytes.NewReader(packed), dictionary); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		if theirs, err := io.ReadAll(reader); err != nil || !bytes.Equal(theirs, data) {
			t.Fatalf("seed %d: the standard library reads something else: %v", seed, err)
		}

		const after = "what follows the stream"
		z, rest := NewInflater(wrapped), slices.Concat(packed, []byte(after))
		if !wrapped {
			z.SetDictionary(dictionary)
		}
		for !z.Finished() {
			written, read, err := z.Inflate(piece(room), piece(rest))
			if err != nil || z.NeedsDictionary() && (z.SetDictionary([]byte("wrong")) || !z.SetDictionary(dictionary)) {
				t.Fatalf("seed %d: %v", seed, err)
			}
			got, rest = append(got, room[:written]...), rest[read:]
		}
		if !bytes.Equal(got, data) || string(rest) != after || wrapped && z.Adler() != adler32.Checksum(data) {
			t.Fatalf("seed %d: got %d of %d bytes, and left %q", seed, len(got), len(data), rest)
		}
	}
}

func FuzzInflateAgreesWithFlate(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 0))
	for range 200 {
		data, packed := sample(r), make([]byte, 400)
		n, _ := NewDeflater(6, false).Deflate(packed, data[:min(len(data), 300)], Finish)
		packed[r.IntN(n)] ^= 1 << r.IntN(8)
		f.Add(packed[:n])
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		want, wantErr := io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
		z, got := NewInflater(false), make([]byte, len(want)+1)
		n, _, err := z.Inflate(got, packed)
		if z.Finished() != (wantErr == nil) || z.Finished() && !bytes.Equal(got[:n], want) {
			t.Errorf("got %d bytes and %v, want %d and %v", n, err, len(want), wantErr)
		}
	})
}
