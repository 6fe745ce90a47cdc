// Package blocking waits inside Do, where it holds up every collection.
package blocking

import (
	"sync"

	"github.com/tenure-gc/tenure"
)

// A Counter lives in the heap.
type Counter struct{ Total int64 }

// Add takes a lock whose holder may be waiting for a collection.
func Add(heap *tenure.Heap, mu *sync.Mutex, counter tenure.Global[Counter]) error {
	return heap.Do(func(m *tenure.Mutator) error {
		mu.Lock()
		defer mu.Unlock()
		counter.Get(m).Total++
		return nil
	})
}

// AddFixed leaves the heap if it has to wait.
func AddFixed(heap *tenure.Heap, mu *sync.Mutex, counter tenure.Global[Counter]) error {
	return heap.Do(func(m *tenure.Mutator) error {
		m.Lock(mu)
		defer mu.Unlock()
		counter.Get(m).Total++
		return nil
	})
}

// Receive waits for a channel.
func Receive(m *tenure.Mutator, amounts <-chan int64, counter tenure.Handle[Counter]) {
	amount := <-amounts
	counter.Get().Total += amount
}

// ReceiveFixed waits outside the heap.
func ReceiveFixed(m *tenure.Mutator, amounts <-chan int64, counter tenure.Handle[Counter]) {
	var amount int64
	m.Blocking(func() { amount = <-amounts })
	counter.Get().Total += amount
}
