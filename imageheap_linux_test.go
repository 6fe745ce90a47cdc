package tenure_test

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// ownPages counts the pages of a heap's image that are no longer the file's.
func ownPages(t *testing.T, h *tenure.Heap) (count int) {
	pages := heaptest.CoreOf(h).Image.Objects.Outward(mem.PageSize)
	f, err := os.Open("/proc/self/pagemap")
	if err != nil || testing.Short() {
		t.Skip("the process's pages cannot be seen, or are an emulator's")
	}
	defer func() { _ = f.Close() }()
	entries := make([]byte, pages.Size()/mem.PageSize*8)
	must(f.ReadAt(entries, int64(mem.Bytes(pages.Start)/mem.PageSize*8)))
	for ; len(entries) > 0; entries = entries[8:] {
		const present, ofFile = 1 << 63, 1 << 61
		if binary.LittleEndian.Uint64(entries)&(present|ofFile) == present {
			count++
		}
	}
	return count
}

func TestMappedPagesStayShared(t *testing.T) {
	image := imageOf(t, config.Config{}, func(m *tenure.Mutator) *bundle { return newBundle(m, 20_000) })
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		h := heaptest.OpenImage(t, cfg, image)
		h.Run(func(m *tenure.Mutator) {
			list := tenure.Keep(m, must(tenure.ImageRoot[bundle](m)))
			checkBundle(t, m, list.Get())
			for n := range list.Get().Len() {
				m.IdentityHash(tenure.RefOf(list.Get().At(m, n).Get(m)))
			}
			l := newLink(m, 0)
			list.Get().At(m, 7).Get(m).next.Set(m, l)
			collectEveryWay(m)
		})
		if own := ownPages(t, h.Heap); own != 1 {
			t.Errorf("the heap has its own copy of %d pages, want only the one that it changed", own)
		}
	})
}

// saverVariable makes the test binary save images to a path until it is killed.
const saverVariable = "TENURE_TEST_SAVE_TO"

func TestSaveReplacesNothingUntilItIsDone(t *testing.T) {
	image := imageOf(t, config.Config{MaxHeap: 32 * config.MB}, func(m *tenure.Mutator) *container.String { return container.MakeString(m, 3<<20) })
	if path := os.Getenv(saverVariable); path != "" {
		// A limit on the size of files stands in for a full disk.
		var limit syscall.Rlimit
		must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
		if image.Save(path) == nil || string(must(os.ReadFile(path))) != "old" {
			os.Exit(1)
		}
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		for {
			must(0, image.Save(path))
			must(os.Stdout.WriteString("."))
		}
	}
	if testing.Short() {
		t.Skip("an emulator cannot start the test binary")
	}
	for round := range 3 {
		path := writeFile(t, []byte("old"))
		saver := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		saver.Env = append(os.Environ(), saverVariable+"="+path)
		saved := must(saver.StdoutPipe())
		must(0, saver.Start())
		if _, err := saved.Read(make([]byte, 1)); err != nil {
			t.Fatalf("a save without room did not fail, or harmed the old file: %v", saver.Wait())
		}
		time.Sleep(time.Duration(round) * time.Millisecond)
		must(0, saver.Process.Kill())
		_ = saver.Wait() // it was killed
		// A draft has a name only once it is whole, unless the file system needs one sooner.
		opened, err := tenure.OpenImage(path)
		if files := must(os.ReadDir(filepath.Dir(path))); err != nil || len(files) > 2 {
			t.Fatalf("after a kill there are %v, and opening gives %v", files, err)
		}
		_ = opened.Close()
	}
}
