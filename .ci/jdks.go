//go:build ignore

// Jdks prints the major version of each JDK that the tests will find.
package main

import (
	"fmt"

	"github.com/tenure-gc/tenure/internal/jdk"
)

func main() {
	for _, kit := range jdk.All() {
		fmt.Println(kit.Major)
	}
}
