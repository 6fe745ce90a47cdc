// Package micro times single operations of the typed and the dynamic API, beside
// the same operations on Go's heap:
//
//	go test -bench . ./bench/micro
package micro
