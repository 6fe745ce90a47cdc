// Package escape puts pointers into the heap where no collection can update them.
package escape

import "github.com/tenure-gc/tenure"

// An Account lives in the heap.
type Account struct{ Balance int64 }

// A Bank lives in Go's memory.
type Bank struct {
	latest     *Account
	latestRoot tenure.Global[Account]
}

// Open stores a pointer in Go's memory.
func (b *Bank) Open(m *tenure.Mutator) {
	b.latest = tenure.NewObject[Account](m)
}

// OpenFixed stores a global handle.
func (b *Bank) OpenFixed(m *tenure.Mutator) {
	account := tenure.NewObject[Account](m)
	b.latestRoot.Release()
	b.latestRoot = tenure.NewGlobal(m, account)
}

// Latest lets a pointer leave Do.
func (b *Bank) Latest(heap *tenure.Heap) (account *Account, err error) {
	err = heap.Do(func(m *tenure.Mutator) error {
		account = b.latestRoot.Get(m)
		return nil
	})
	return account, err
}

// LatestFixed copies the data out.
func (b *Bank) LatestFixed(heap *tenure.Heap) (balance int64, err error) {
	err = heap.Do(func(m *tenure.Mutator) error {
		balance = b.latestRoot.Get(m).Balance
		return nil
	})
	return balance, err
}
