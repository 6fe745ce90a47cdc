// Goheap runs the workloads on Go's own heap, for the benchmark runner:
//
//	goheap WORKLOAD ARGS
//
// They have the objects and links of the Java versions, and are otherwise written
// as a Go programmer who cared for speed would write them.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
)

func main() {
	log.SetFlags(0)
	var sum int64
	switch name := text(1); name {
	case "binarytrees":
		threads := 1
		if len(os.Args) > 3 {
			threads = number(3)
		}
		sum = binaryTrees(number(2), threads)
	case "cache":
		sum = cache(number(2), number(3))
	case "graph":
		sum = graph(number(2), text(3) == "tree")
	case "treap":
		sum = treap(number(2), number(3))
	case "window":
		sum = window(number(2), number(3))
	case "wordindex":
		var err error
		if sum, err = wordIndex(text(2)); err != nil {
			log.Fatal(err)
		}
	default:
		log.Fatalf("unknown workload %q", name)
	}
	fmt.Println("checksum", sum)
}

func text(i int) string {
	if i >= len(os.Args) {
		log.Fatalf("argument %d is missing; usage: goheap WORKLOAD ARGS", i)
	}
	return os.Args[i]
}

func number(i int) int {
	n, err := strconv.Atoi(text(i))
	if err != nil {
		log.Fatal(err)
	}
	return n
}

// random is Knuth's MMIX generator.
type random uint64

func (r *random) next() uint64 {
	*r = *r*6364136223846793005 + 1442695040888963407
	return uint64(*r)
}
