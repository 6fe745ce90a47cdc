package hotspot_test

import (
	"fmt"
	"os"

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
