package cache_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/process"
)

func TestRestartsWarmUnderAnyLimit(t *testing.T) {
	const count = 20_000
	path, old := filepath.Join(t.TempDir(), "cache"), open[int, []byte](t, 16*MB)
	length := func(key int) int { return 100 + key%400 + key/(count-1)*int(MB) }
	for key := range count {
		WantError(t, old.Set(key, valueOf(key, 0, length(key))), nil)
		if key%10 == 0 {
			old.Get(key)
		}
	}
	WantError(t, old.Save(path), nil)
	for _, limit := range []tenure.Bytes{16 * MB, 2 * MB} {
		c := open[int, []byte](t, limit)
		WantError(t, c.Set(10, []byte("newer")), nil)
		WantError(t, c.Load(path), nil)
		Between(t, "the bytes loaded", c.Stats().Bytes, min(old.Stats().Bytes-KB, limit*3/4), limit)
		for key := range count {
			want := valueOf(key, 0, length(key))
			if key == 10 {
				want = []byte("newer")
			}
			if got, ok := c.Get(key); (ok || key%10 == 0 || limit == 16*MB) && !bytes.Equal(got, want) {
				t.Fatalf("under %d bytes, key %d has %d wrong bytes", limit, key, len(got))
			}
		}
		wantNoCollection(t, c.Heap(), limit)
	}
}

func TestExpiryTimesSurvive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache")
	synctest.Test(t, func(t *testing.T) {
		old := open[int, int](t, 2*MB)
		for minutes := range 4 {
			WantError(t, old.SetFor(minutes, 0, time.Duration(minutes)*time.Minute), nil)
		}
		WantError(t, old.Save(path), nil)
		time.Sleep(90 * time.Second)
		c := open[int, int](t, 2*MB)
		WantError(t, c.Load(path), nil)
		Equal(t, "the entries loaded", c.Stats().Entries, 3)
		time.Sleep(30 * time.Second)
		Equal(t, "which are left", [...]bool{has(c, 0), has(c, 1), has(c, 2), has(c, 3)}, [...]bool{true, false, false, true})
	})
}

func TestFileHoldsNothingThatWasRemoved(t *testing.T) {
	path, c, secret := filepath.Join(t.TempDir(), "cache"), open[int, []byte](t, 2*MB), []byte("secret")
	for key := range 3000 {
		WantError(t, c.Set(key, bytes.Repeat(secret, 100)), nil)
	}
	for key := range 3000 {
		if key%2 == 0 {
			c.Delete(key)
		} else if has(c, key) {
			WantError(t, c.Set(key, make([]byte, 300+key%200)), nil)
		}
	}
	WantError(t, c.Save(path), nil)
	Equal(t, "the file has the secret", bytes.Contains(Must(os.ReadFile(path)), secret), false)
}

// A tool's pause would give a large heap a ballast that MaxBytes does not cover.
func TestHeapTakesNoSecondBallast(t *testing.T) {
	Equal(t, "the heap wants none", open[int, int](t, 128*MB).Heap().Config().Memory.NoBallast, true)
}

// The other keys come and go, so the kept ones are moved and the indexes change size.
func TestSavingMissesNothingWhileEntriesMove(t *testing.T) {
	const kept = 5000
	path, old := filepath.Join(t.TempDir(), "cache"), open[int, []byte](t, 8*MB)
	for key := range kept {
		WantError(t, old.Set(key, valueOf(key, 0, 100)), nil)
	}
	var stop atomic.Bool
	var changing sync.WaitGroup
	changing.Go(func() {
		for step := 0; !stop.Load(); step++ {
			if key := -1 - step%20_000; step/20_000%2 == 1 {
				old.Delete(key)
			} else {
				WantError(t, old.Set(key, nil), nil)
			}
			WantError(t, old.Set(step%kept, valueOf(step%kept, 0, 100+step%3*100)), nil)
		}
	})
	for range 10 {
		c := open[int, []byte](t, 8*MB)
		WantError(t, errors.Join(old.Save(path), c.Load(path)), nil)
		for key := range kept {
			if got, _ := c.Get(key); !bytes.Equal(got, valueOf(key, 0, max(100, len(got)))) {
				t.Errorf("key %d has %d wrong bytes", key, len(got))
				break
			}
		}
	}
	stop.Store(true)
	changing.Wait()
	wantNoCollection(t, old.Heap(), 8*MB)
}

func TestEntriesLargerThanTheBuffer(t *testing.T) {
	path, old := filepath.Join(t.TempDir(), "cache"), open[int, []byte](t, 16*MB)
	length := func(key int) int { return int(MB/2) - 20 + key + key/8*int(2*MB) }
	for key := range 10 {
		WantError(t, old.SetFor(key, valueOf(key, 0, length(key)), time.Duration(key%2)*time.Hour), nil)
	}
	WantError(t, old.Save(path), nil)
	for limit, entries := range map[tenure.Bytes]int{16 * MB: 10, 8 * MB: 8} {
		c := open[int, []byte](t, limit)
		WantError(t, errors.Join(c.Set(7, nil), c.Load(path)), nil)
		Equal(t, "the entries", c.Stats().Entries, entries)
		for key := range entries {
			want := valueOf(key, 0, length(key))
			if key == 7 {
				want = nil
			}
			got, _ := c.Get(key)
			Equal(t, "the value is whole", bytes.Equal(got, want), true)
		}
	}
	image := Must(tenure.OpenImage(path))
	WantError(t, errors.Join(image.Verify(), image.Close()), nil)
}

func TestSaveAndLoadNeedLittleMemory(t *testing.T) {
	if runtime.GOOS != "linux" || RaceDetector {
		t.Skip("this needs Linux's figures, without the race detector's memory")
	}
	path, c := filepath.Join(t.TempDir(), "cache"), open[int, []byte](t, 64*MB)
	value := make([]byte, 12*MB)
	for key := range 20_000 {
		WantError(t, c.Set(key, value[:2000]), nil)
	}
	WantError(t, c.Set(-1, value), nil)
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		t.Skip("the peak cannot be reset:", err)
	}
	before := Must(process.PeakResident())
	WantError(t, errors.Join(c.Save(path), c.Load(path)), nil)
	Between(t, "the peak", Must(process.PeakResident()), 0, before+10*MB)
}

func TestLoadRefusesOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache")
	{
		type user struct{ Name, Email string }
		old := open[int, user](t, 2*MB)
		WantError(t, old.Load(path), fs.ErrNotExist)
		WantError(t, old.Set(1, user{"a", "b"}), nil)
		WantError(t, old.Save(path), nil)
	}
	WantError(t, open[string, int](t, 2*MB).Load(path), tenure.ErrImageMismatch)

	file := Must(os.ReadFile(path))
	WantError(t, os.WriteFile(path, file[:len(file)/2], 0o600), nil)
	WantError(t, open[int, int](t, 2*MB).Load(path), tenure.ErrBadImage)

	c := open[int, string](t, 2*MB)
	WantError(t, errors.Join(c.Set(1, "whole"), c.Save(path)), nil)
	WantError(t, os.WriteFile(path, bytes.Replace(Must(os.ReadFile(path)), []byte("whole"), []byte("whale"), 1), 0o600), nil)
	WantError(t, c.Load(path), tenure.ErrBadImage)
	WantError(t, c.Load("../testdata/v1.image"), tenure.ErrImageMismatch)
}

// A Renamed had a field Name where it now has Title, when its file below was saved.
type Renamed struct{ Title string }

// Stored data keeps opening. If this fails, mend the code: the files stay as they are.
func TestFilesOfTheFirstVersionLoad(t *testing.T) {
	unzipped := func(name string) string {
		path := filepath.Join(t.TempDir(), name)
		zipped := Must(os.ReadFile("testdata/" + name + ".gz"))
		WantError(t, os.WriteFile(path, Must(io.ReadAll(Must(gzip.NewReader(bytes.NewReader(zipped))))), 0o600), nil)
		return path
	}
	for _, name := range []string{"v1-records", "streamed-records"} {
		c := open[string, *Record](t, 2*MB)
		WantError(t, c.Load(unzipped(name)), nil)
		got, _ := c.Get("ada")
		want := &Record{"Ada", []string{"admin"}, map[string]string{"plan": "free"}, valueOf(1, 2, 5000), time.Unix(1e9, 0).UTC()}
		Equal(t, "the record is as it was saved", reflect.DeepEqual(got, want), true)
		Equal(t, "the entries", [...]bool{has(c, "for a century"), has(c, "for a second"), has(c, "deleted")}, [...]bool{true, false, false})
	}
	WantRefusal(t, open[int, Renamed](t, 2*MB).Load(unzipped("streamed-renamed")), "Name is gone")
	err := open[int, Renamed](t, 2*MB).Load(unzipped("v1-renamed"))
	WantError(t, err, tenure.ErrImageMismatch)
	WantRefusal(t, err, "Name is gone")
}
