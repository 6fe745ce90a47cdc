package cache_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/cache"
)

func open[K comparable, V any](t *testing.T, limit tenure.Bytes) *cache.Cache[K, V] {
	t.Helper()
	c := Must(cache.New[K, V](cache.Config{MaxBytes: limit}))
	t.Cleanup(func() { WantError(t, c.Close(), nil) })
	return c
}

// valueOf returns bytes that say which key and version they belong to, from end to end.
func valueOf(key, version, length int) []byte {
	stamp := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte{0xA5}, uint32(key)), uint32(version))
	return bytes.Repeat(stamp, length/len(stamp)+1)[:length]
}

func has[K comparable, V any](c *cache.Cache[K, V], key K) bool {
	_, ok := c.Get(key)
	return ok
}

func wantNoCollection(t *testing.T, heap *tenure.Heap, limit tenure.Bytes) {
	t.Helper()
	totals := heap.Totals()
	Equal(t, "the collections", totals.Young.Count+totals.Full.Count, 0)
	Between(t, "the memory in use", heap.Usage().Used, 0, limit)
}

// Each goroutine has keys of its own, so it knows what a hit must return.
func TestValuesOfEverySizeFromManyGoroutines(t *testing.T) {
	for _, limit := range []tenure.Bytes{2 * MB, 9*MB + 123} {
		c := open[int, []byte](t, limit)
		var running sync.WaitGroup
		for worker := range 16 {
			running.Go(func() {
				type version struct{ number, length int }
				random, latest := rand.New(rand.NewPCG(1, uint64(worker))), map[int]version{}
				for step := range 6000 {
					key := worker + 16*int(math.Exp(7*random.Float64()))
					want, exists := latest[key]
					got, ok := c.Get(key)
					if ok && (!exists || !bytes.Equal(got, valueOf(key, want.number, want.length))) {
						t.Errorf("key %d has %d wrong bytes, want version %v", key, len(got), want)
						return
					}
					if random.IntN(20) == 0 {
						c.Delete(key)
						delete(latest, key)
					} else if !ok || random.IntN(4) == 0 {
						length := 10 + random.IntN([]int{30, 300, 300, 9000}[random.IntN(4)])
						if random.IntN(300) == 0 {
							length = int(limit / 10)
						}
						WantError(t, c.Set(key, valueOf(key, step, length)), nil)
						latest[key] = version{step, length}
					}
				}
			})
		}
		running.Wait()
		stats := c.Stats()
		Equal(t, "the reads", stats.Hits+stats.Misses, 16*6000)
		Between(t, "the hits", stats.Hits, 5000, 90_000)
		wantNoCollection(t, c.Heap(), limit)
	}
}

func TestAllOfTheLimitServesAnySize(t *testing.T) {
	const limit = 8 * MB
	c, key := open[int, []byte](t, limit), 0
	for _, size := range []struct{ length, percent int }{{10, 56}, {int(limit / 10), 70}, {300, 83}, {5000, 85}} {
		value := make([]byte, size.length)
		for range int(limit) * 3 / 2 / (size.length + 20) {
			key++
			WantError(t, c.Set(key, value), nil)
		}
		Equal(t, "the last entry is there", has(c, key), true)
		Between(t, "the bytes of the entries", c.Stats().Bytes, limit*tenure.Bytes(size.percent)/100, limit)
	}
	wantNoCollection(t, c.Heap(), limit)
}

func TestNothingIsEvictedWhileThereIsRoom(t *testing.T) {
	for _, kept := range []int{1000, 18_000} { // a thirtieth of the limit, and over half
		c := open[int, []byte](t, 8*MB)
		for key := range kept {
			WantError(t, c.Set(key, valueOf(key, 0, 240)), nil)
		}
		for step := range 20_000 {
			WantError(t, c.Set(-1, make([]byte, 100+step%2*3000)), nil)
		}
		Equal(t, "the entries", c.Stats().Entries, kept+1)
		Between(t, "the memory in use", c.Heap().Usage().Used, 0, 2*c.Stats().Bytes+MB)
		for key := range kept {
			if got, _ := c.Get(key); !bytes.Equal(got, valueOf(key, 0, 240)) {
				t.Fatalf("key %d has changed", key)
			}
		}
	}
}

func TestPopularKeysOutlastAScan(t *testing.T) {
	c, value := open[int, []byte](t, 4*MB), make([]byte, 200)
	for key := range 100_000 {
		WantError(t, c.Set(key, value), nil)
		if key < 5000 {
			c.Get(key)
		}
	}
	for key := range 5000 {
		Equal(t, "a key that was read is there", has(c, key), true)
	}
	stats := c.Stats()
	Equal(t, "the entries and evictions", stats.Entries+int(stats.Evictions), 100_000)
}

func TestEntriesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Must(cache.New[string, int](cache.Config{MaxBytes: 2 * MB, TTL: time.Minute}))
		defer func() { WantError(t, c.Close(), nil) }()
		present := func() (keys string) {
			for _, key := range []string{"a", "b", "c", "d", "e", "f"} {
				if has(c, key) {
					keys += key
				}
			}
			return keys
		}
		for _, err := range []error{
			c.Set("a", 1), c.SetFor("b", 2, time.Hour), c.Set("c", 3), c.SetFor("c", 3, 0), c.SetFor("d", 4, math.MaxInt64),
			c.Set("e", 5), c.SetFor("e", 5, math.MinInt64), c.SetFor("f", 6, 0), c.Set("f", 6),
		} {
			WantError(t, err, nil)
		}
		time.Sleep(time.Minute - 1)
		Equal(t, "the keys just before a minute", present(), "abcdf")
		time.Sleep(time.Nanosecond)
		Equal(t, "deleting an expired key", c.Delete("a"), false)
		Equal(t, "the keys after a minute", present(), "bcd")
		time.Sleep(time.Hour)
		Equal(t, "the keys after an hour", present(), "cd")
		Equal(t, "the expirations", c.Stats().Expirations, 4)
	})
}

func TestKeysGoByTheirContents(t *testing.T) {
	type key struct {
		Small bool // padding follows
		Names [2]string
		From  netip.Addr
	}
	c := open[key, int](t, 2*MB)
	keys := []key{
		{}, {Small: true}, {Names: [2]string{"a", ""}}, {Names: [2]string{"", "a"}}, {Names: [2]string{strings.Repeat("x", 9000)}},
		{From: netip.MustParseAddr("192.0.2.1")}, {From: netip.MustParseAddr("::ffff:192.0.2.1")},
	}
	for i, k := range keys {
		WantError(t, c.Set(k, i), nil)
	}
	for i, k := range keys {
		k.Names[0] = strings.Clone(k.Names[0])
		got, ok := c.Get(k)
		Equal(t, "the value", ok && got == i, true)
	}
}

func TestRefusals(t *testing.T) {
	second := func(_ any, err error) error { return err }
	cfg := cache.Config{MaxBytes: 2 * MB}
	WantRefusal(t, second(cache.New[int, int](cache.Config{})), "MaxBytes is 0")
	WantRefusal(t, second(cache.New[int, int](cache.Config{MaxBytes: 2 * MB, TTL: -1})), "negative")
	WantRefusal(t, second(cache.New[struct{ P *int }, int](cfg)), ".P is of type *int")
	WantRefusal(t, second(cache.New[float64, int](cfg)), "is of type float64")
	WantRefusal(t, second(cache.New[int, struct{ Err error }](cfg)), ".Err is of type error")

	c := open[string, []byte](t, 2*MB)
	WantError(t, c.Set("a", make([]byte, MB/2-16)), nil)
	WantError(t, c.Set("a", make([]byte, MB/2)), cache.ErrTooLarge)
	WantError(t, c.Set(strings.Repeat("k", 1<<16), nil), cache.ErrTooLarge)
	Equal(t, "the old value is there", has(c, "a"), true)
	WantError(t, c.Close(), nil)
	WantError(t, c.Set("a", nil), tenure.ErrClosed)
	Equal(t, "a closed cache has it", has(c, "a") || c.Delete("a"), false)
}

func TestToolsMayCollectTheHeap(t *testing.T) {
	c := open[int, []byte](t, 4*MB)
	var running sync.WaitGroup
	running.Go(func() {
		for range 20 {
			WantError(t, c.Heap().Do(func(m *tenure.Mutator) error { m.Collect(); return nil }), nil)
		}
	})
	for key := range 30_000 {
		WantError(t, c.SetFor(key, valueOf(key, 0, 300), time.Duration(key%2)), nil)
		if got, _ := c.Get(key); key%2 == 0 && !bytes.Equal(got, valueOf(key, 0, 300)) {
			t.Fatalf("key %d has changed", key)
		}
	}
	running.Wait()
}

func TestSetAllocatesNothingInGosHeap(t *testing.T) {
	if RaceDetector {
		t.Skip("the race detector drops a quarter of what is put in a pool")
	}
	c, record, key := open[uint64, *Record](t, 2*MB), &Record{Name: "n", Tags: []string{"t"}, Body: make([]byte, 200)}, uint64(0)
	Between(t, "the allocations", int(testing.AllocsPerRun(20_000, func() { key++; _ = c.Set(key, record) })), 0, 0)
}
