// Command lru uses a large cache of linked values from concurrent handlers, and shows
// that Go's collector does not notice it. The cache is in the package beside this file.
//
// Usage:
//
//	lru [-entries 10000000]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/examples/lru/cache"
)

const handlers = 100

func main() {
	entries := flag.Int("entries", 200_000, "the capacity of the cache")
	flag.Parse()
	log.SetFlags(0)
	if err := run(os.Stdout, *entries); err != nil {
		log.Fatal("lru: ", err)
	}
}

// load stands for a database.
func load(id int) *cache.Order {
	return &cache.Order{
		Customer: "customer " + strconv.Itoa(id),
		Items:    []cache.Item{{Product: int32(id), Quantity: 1, Cents: 250}, {Product: 7, Quantity: 2, Cents: 99}},
	}
}

// handle serves one request, and reports whether the cache had its order.
func handle(orders *cache.Cache, id int) (hit bool, err error) {
	var order cache.Order
	key := "order:" + strconv.Itoa(id)
	if hit, err = orders.Get(key, &order); err != nil {
		return false, err
	}
	if !hit {
		return false, orders.Put(key, load(id))
	}
	if order.Items[0].Product != int32(id) {
		return false, fmt.Errorf("%s is somebody else's: %v", key, order)
	}
	return true, nil
}

func run(out io.Writer, entries int) (err error) {
	if entries < 1 || entries > 50_000_000 {
		return fmt.Errorf("-entries must be from 1 to 50000000, not %d", entries)
	}
	heap, err := tenure.New(tenure.Config{MaxHeap: 16*config.MB + 400*tenure.Bytes(entries)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, heap.Close()) }()
	orders, err := cache.New(heap, entries)
	if err != nil {
		return err
	}

	// There are more orders than fit, so the cache fills and then evicts.
	var (
		running  sync.WaitGroup
		hits     atomic.Int64
		failures [handlers]error
	)
	each, start := 3*entries/handlers+1, time.Now()
	for h := range handlers {
		running.Go(func() {
			for i := 0; i < each && failures[h] == nil; i++ {
				var hit bool
				if hit, failures[h] = handle(orders, rand.IntN(entries+entries/4)); hit {
					hits.Add(1)
				}
			}
		})
	}
	running.Wait()
	if err := errors.Join(failures[:]...); err != nil {
		return err
	}
	fmt.Fprintf(out, "%d handlers served %d requests in %v, %d from the cache\n",
		handlers, handlers*each, time.Since(start).Round(time.Millisecond), hits.Load())

	start = time.Now()
	runtime.GC()
	cycle := time.Since(start)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Fprintf(out, "Tenure's heap holds %d KB, and Go's %d KB\n", heap.Usage().Used/config.KB, stats.HeapAlloc/1024)
	fmt.Fprintf(out, "a cycle of Go's collector takes %v\n", cycle.Round(time.Microsecond))
	return nil
}
