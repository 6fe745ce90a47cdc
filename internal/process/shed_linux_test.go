package process

import (
	"crypto/sha256"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSheddingKeepsWhatTheFileLacks(t *testing.T) {
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = program.Close() }()
	const size = 2 << 20
	mapped := func() []byte {
		pages, err := unix.Mmap(int(program.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = unix.Munmap(pages) })
		return pages
	}
	clean, patched := mapped(), mapped()
	patched[0] = 42
	if unix.Mprotect(clean, unix.PROT_READ) != nil || unix.Mprotect(patched, unix.PROT_READ) != nil {
		t.Fatal("the pages stay writable")
	}
	sum := sha256.Sum256(clean)
	before, _ := readStatus("RssFile:")
	ShedStartupCode()
	after, _ := readStatus("RssFile:")
	if after+size/2 > before || patched[0] != 42 || sha256.Sum256(clean) != sum {
		t.Errorf("%d bytes were resident and %d are; the patched byte is %d", before, after, patched[0])
	}
}
