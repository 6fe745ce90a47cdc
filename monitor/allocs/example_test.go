package allocs_test

import (
	"fmt"
	"io"
	"log"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/monitor/allocs"
)

func ExampleStart() {
	heap, err := tenure.New(tenure.Config{MaxHeap: 64 << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = heap.Close() }()

	profiler := allocs.Start(heap, allocs.DefaultInterval)
	defer profiler.Stop()
	err = heap.Do(func(m *tenure.Mutator) error {
		for range 10_000 {
			tenure.NewArray[int64](m, 100)
		}
		return nil
	})

	out := io.Discard // a file or an HTTP response, for go tool pprof
	fmt.Println(err, profiler.Write(out))
	// Output: <nil> <nil>
}
