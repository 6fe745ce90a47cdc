//go:build unix

package hprof

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/process"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// withRoomFor stands in for a full disk: while f runs, no file can grow past a size.
func withRoomFor(t *testing.T, size uint64, f func()) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	set := func(l syscall.Rlimit) {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &l); err != nil {
			t.Fatal(err)
		}
	}
	set(syscall.Rlimit{Cur: size, Max: limit.Max})
	defer set(limit)
	f()
}

func TestAFullDiskLeavesNoFileAndTheProgramGoesOn(t *testing.T) {
	path := tempPath(t)
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		populate(t, m)
		for _, o := range []Options{{}, {Gzip: 1}} {
			whole, err := Dump(m, path, o)
			if info, _ := os.Stat(path); err != nil || info.Mode() != 0o600 {
				t.Fatalf("%v, %v", info, err)
			}
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
			for _, room := range []uint64{0, 2000, uint64(whole.Bytes) / 2, uint64(whole.Bytes) * 9 / 10} {
				withRoomFor(t, room, func() { _, err = Dump(m, path, o) })
				if !errors.Is(err, syscall.EFBIG) || process.Reason(err) != "File too large" {
					t.Errorf("with room for %d bytes: %v", room, err)
				}
				wantNoFile(t, path)
			}
		}
		m.Collect()
	})
}

func TestALinkIsNotFollowed(t *testing.T) {
	path, target := tempPath(t), tempPath(t)
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		if _, err := Dump(m, path, Options{}); !errors.Is(err, fs.ErrExist) || process.Reason(err) != "File exists" {
			t.Errorf("got %v", err)
		}
	})
	wantNoFile(t, target)
}
