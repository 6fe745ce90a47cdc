// Package plain knows nothing of Tenure.
package plain

import (
	"os"
	"sync"
)

func Load(path string) []byte { return read(path) }

func read(path string) []byte {
	data, _ := os.ReadFile(path)
	return data
}

var (
	mu    sync.Mutex
	count int
)

func Count() {
	mu.Lock()
	defer mu.Unlock()
	count++
}

func Twice(f func()) { f(); f() }

func Take(c chan int) int { return <-c }

func Offer(c chan int) {
	select {
	case c <- 1:
	default:
	}
}
