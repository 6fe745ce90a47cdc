package hprof

import (
	"os"
	"sync/atomic"
)

// growth is how much of a large file is allocated at a time.
const growth = 8 << 20

// A plainFile takes its blocks ahead of the writes, which spares ext4 a quarter of its work.
type plainFile struct {
	*os.File
	allocated atomic.Int64
}

func (f *plainFile) WriteAt(b []byte, at int64) (int, error) {
	if before, end := f.allocated.Load(), at+int64(len(b)); end > max(before, growth) && f.allocated.CompareAndSwap(before, end+growth) {
		allocate(f.File, at, end+growth-at)
	}
	return f.File.WriteAt(b, at)
}

// trim gives back what was taken beyond the end of the dump.
func (f *plainFile) trim(size int64) error {
	if f.allocated.Load() == 0 {
		return nil
	}
	return f.Truncate(size)
}
