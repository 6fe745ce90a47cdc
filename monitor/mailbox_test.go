package monitor

import (
	"runtime"
	"testing"
)

func TestMailboxOutlivesACallbackThatEndsItsGoroutine(t *testing.T) {
	delivered := make(chan int)
	b := mailbox[int]{deliver: func(i int) {
		delivered <- i
		runtime.Goexit()
	}}
	for i := range 10 {
		b.post(i)
	}
	for want := range 10 {
		if got := <-delivered; got != want {
			t.Fatalf("got item %d, want %d", got, want)
		}
	}
}
