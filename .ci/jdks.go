//go:build ignore

// Jdks prints those of the major versions that the tests need which they will find.
package main

import (
	"fmt"

	"github.com/tenure-gc/tenure/internal/jdk"
)

func main() {
	for _, major := range []int{8, 17, 21, 25} {
		if _, err := jdk.Find(major); err == nil {
			fmt.Println(major)
		}
	}
}
