package cache

import (
	"errors"
	"hash/maphash"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func open(t *testing.T, cfg config.Config, capacity int) *Cache {
	c, err := New(heaptest.OpenUnverified(t, cfg).Heap, capacity)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func orderFor(key string) *Order {
	return &Order{Customer: "customer " + key, Items: []Item{{1, 2, 3}, {4, 5, int32(len(key))}}}
}

func put(t *testing.T, c *Cache, key string) {
	if err := c.Put(key, orderFor(key)); err != nil {
		t.Error(err)
	}
}

func has(t *testing.T, c *Cache, key string) bool {
	var got Order
	found, err := c.Get(key, &got)
	if err != nil || found && !reflect.DeepEqual(&got, orderFor(key)) {
		t.Errorf("Get(%q) gave %v, %v", key, got, err)
	}
	return found
}

func TestEvictsLeastRecentlyUsed(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.Checks.YoungEvery = 1
		c := open(t, cfg, 3*Shards)
		var keys []string // of one shard
		for i := 0; len(keys) < 5; i++ {
			if key := strconv.Itoa(i); maphash.String(c.seed, key)%Shards == 0 {
				keys = append(keys, key)
			}
		}
		for _, i := range []int{0, 1, 2, 0, 3} {
			put(t, c, keys[i])
		}
		has(t, c, keys[2])
		put(t, c, keys[4])
		for i, want := range []bool{false, false, true, true, true} {
			if has(t, c, keys[i]) != want {
				t.Errorf("the presence of key %d is not %v", i, want)
			}
		}
	})
}

func TestConcurrentUse(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.Checks = config.Checks{YoungEvery: 2003, VerifyAfter: true}
		c := open(t, cfg, 1000)
		var clients sync.WaitGroup
		for client := range 8 {
			clients.Go(func() {
				for i := range 1000 {
					if key := strconv.Itoa((i*7 + client*300) % 2000); !has(t, c, key) {
						put(t, c, key)
					}
				}
			})
		}
		clients.Wait()
	})
}

func TestFailedPutChangesNothing(t *testing.T) {
	c := open(t, config.Config{}, 1)
	put(t, c, "key")
	if err := c.Put("key", &Order{Customer: strings.Repeat("x", int(heaptest.DefaultSize))}); !errors.Is(err, tenure.ErrOutOfMemory) {
		t.Errorf("Put returned %v", err)
	}
	if !has(t, c, "key") {
		t.Error("the order is gone")
	}
}
