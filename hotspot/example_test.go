package hotspot_test

import (
	"fmt"
	"log"
	"os"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot"
)

func Example() {
	var opts hotspot.Options
	vm, err := hotspot.Start([]string{"-Xmx32m", "-XX:+UseSerialGC", "-Xlog:gc::level,tags", "input.txt"}, opts)
	if err != nil {
		os.Exit(opts.Report(err))
	}
	fmt.Println(vm.Config().MaxHeap>>20, "MB for", vm.Args)
	if err := vm.Close(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// [info][gc] Using Serial
	// 32 MB for [input.txt]
}

func ExamplePublish() {
	heap, err := tenure.New(tenure.Config{MaxHeap: 16 << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer heap.Close() //nolint:errcheck // it also withdraws the heap

	// From here on, "jcmd PID GC.heap_info" and the other tools work.
	if _, err := hotspot.Publish(heap, "-XX:+HeapDumpOnOutOfMemoryError"); err != nil {
		log.Print(err)
	}
}
