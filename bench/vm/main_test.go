package main

import (
	"io"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

func TestBothSidesAgree(t *testing.T) {
	if err := compare(io.Discard, all, 1, 1); err != nil {
		t.Fatal(err)
	}
}

func TestRootsAreRight(t *testing.T) {
	p, err := compile(`
		func adder(n) { return func(x) { n = n + x; return "sum " + text(n) } }
		func main(scale) {
			add, seen := adder(1), table{}
			for i := 0; i < 20; i++ { seen[add(i % 2)] = table{}; seen[i] = add }
			return len(seen[19](0)) + len(seen["sum 11"])
		}`)
	if err != nil {
		t.Fatal(err)
	}
	got, err := runInHeap(p, 1, tenure.Config{MaxHeap: 4 * config.MB, Checks: config.Checks{MoveEvery: 1}})
	if got != 6 || err != nil || runInGo(p, 1) != 6 {
		t.Errorf("got %v and %v, want 6", got, err)
	}
}
