package blocking

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type M = *tenure.Mutator

type guarded struct {
	sync.RWMutex
	count int
}

func (g *guarded) bump() { g.Lock(); g.count++; g.Unlock() }

func waits(m M, g *guarded, c chan int, wg *sync.WaitGroup, w io.Writer) {
	g.Lock()      // want blocking: use m.Lock
	g.RLock()     // want blocking: use m.RLock
	g.bump()      // want blocking: g.bump, through sync.RWMutex.Lock, may wait
	c <- 1        // want blocking: a send on c
	for range c { // want blocking: a receive from c
	}
	select { // want blocking: a select with no default
	case <-c:
	case <-time.After(time.Second):
	}
	defer wg.Wait()                           // want blocking: wg.Wait may wait
	time.Sleep(1)                             // want blocking: time.Sleep may wait
	fmt.Println()                             // want blocking: fmt.Println may wait
	fmt.Fprintln(os.Stderr)                   // want blocking: fmt.Fprintln may wait
	w.Write(nil)                              // want blocking: w.Write may wait
	os.ReadFile("a")                          // want blocking: os.ReadFile may wait
	bufio.NewScanner(os.Stdin).Scan()         // want blocking: Scan may wait
	m.Heap().Do(func(M) error { return nil }) // want blocking: pass the Mutator down
	m.Heap().Flush()                          // want blocking: Flush may wait
	m.Heap().Close()                          // want blocking: Close may wait
}

func legal(m M, g *guarded, c chan int, w io.Writer, h tenure.Handle[lib.Node]) {
	m.Lock(g)
	g.Unlock()
	m.RLock(&g.RWMutex)
	defer g.RUnlock()
	select {
	case c <- 1:
	default:
	}
	close(c)
	go g.bump()
	go func() { <-c }()
	time.AfterFunc(1, g.bump)
	var text strings.Builder
	var buffer bytes.Buffer
	fmt.Fprintf(&text, "%v", time.Now())
	io.Copy(&buffer, strings.NewReader(""))
	fmt.Fprint(io.Discard)
	fnv.New32().Write(nil)
	bufio.NewScanner(&buffer).Scan()
	m.Blocking(g.bump)
	m.Blocking(func() {
		w.Write(buffer.Bytes())
		m.Heap().Do(func(inner M) error {
			lib.New(inner)
			<-c // want blocking: a receive from c
			return nil
		})
		lib.New(m) // want blocking: lib.New uses the heap under m.Blocking
		h.Get()    // want blocking: h.Get uses the heap under m.Blocking
	})
	tenure.Critical(m, lib.Bytes(m), func(data []byte) { w.Write(data) })
}

func outside(heap *tenure.Heap, g *guarded) {
	defer heap.Close()
	g.Lock()
	defer g.Unlock()
	heap.Do(func(M) error {
		enter(heap) // want blocking: enter, through Heap.Do, may wait
		return nil
	})
	enter(heap)
}

func enter(heap *tenure.Heap) { heap.Do(func(M) error { return nil }) }

// A function that has been reported is not reported again at each of its calls.
func caller(m M) { waits(m, nil, nil, nil, nil) }

type machine struct{ m M }

func (vm *machine) print() {
	fmt.Println(lib.New(vm.m).Key) // want blocking: fmt.Println may wait
}

func (vm *machine) statement(g *guarded) {
	g.bump() // want blocking: g.bump, through
	vm.print()
}

func (vm *machine) program(heap *tenure.Heap, g *guarded) error {
	g.bump()
	return heap.Do(func(m M) error { vm.m = m; vm.statement(g); return nil })
}

func images(m M, image *tenure.Image) {
	_ = image.Save("a")             // want blocking: image.Save
	_, _ = tenure.OpenImage("a")    // want blocking: tenure.OpenImage
	_, _ = image.WriteTo(os.Stdout) // want blocking: image.WriteTo
	_, _ = image.WriteTo(new(bytes.Buffer))
	_ = m.Heap().Trim()      // want blocking: Trim
	_ = m.Heap().SetLimit(1) // want blocking: SetLimit
	m.Blocking(func() { _ = image.Save("a") })
}
