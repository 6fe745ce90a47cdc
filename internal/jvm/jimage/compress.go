package jimage

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
)

// A compressed resource starts with a magic number, two 64-bit sizes, the
// offsets of two strings, of which the first names the method, and a flag.
const (
	maxResource = 1 << 30 // bounds what a damaged image can expand to

	compressedMagic       = 0xCAFEFAFA
	compressedMethodAt    = 20
	compressedHeaderBytes = 29
)

// decompress undoes jlink's --compress=2, which slim container images use.
func (im *Image) decompress(data []byte, size uint64) ([]byte, error) {
	if len(data) < compressedHeaderBytes || word(data, 0) != compressedMagic {
		return nil, errDamaged
	}
	if method := im.text(uint64(binary.NativeEndian.Uint32(data[compressedMethodAt:]))); method != "zip" {
		return nil, fmt.Errorf("the runtime image is compressed with %q; only zip is supported", method)
	}
	r, err := zlib.NewReader(bytes.NewReader(data[compressedHeaderBytes:]))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, int64(min(size, maxResource))+1))
	}
	if err != nil || uint64(len(data)) != size {
		return nil, errDamaged
	}
	return data, nil
}
