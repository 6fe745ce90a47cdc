// Tenurevet finds mistakes in the use of a Tenure heap. Run it on packages, or
// through go vet, which caches its work:
//
//	tenurevet ./...
//	go vet -vettool="$(command -v tenurevet)" ./...
package main

import (
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/tenure-gc/tenure/rooting"
)

func main() { singlechecker.Main(rooting.Analyzer) }
