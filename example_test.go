package tenure_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

type Node struct {
	Left, Right tenure.Field[Node]
	Key         int64
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// withHeap calls f with a new heap, and its layout for a Node.
func withHeap(f func(heap *tenure.Heap, nodes *tenure.Layout[Node]) error) {
	heap, err := tenure.New(tenure.Config{MaxHeap: 4 * config.MB})
	check(err)
	nodes, err := tenure.LayoutOf[Node](heap)
	check(err)
	check(errors.Join(f(heap, nodes), heap.Close()))
}

// withMutator calls f inside a new heap.
func withMutator(f func(m *tenure.Mutator, nodes *tenure.Layout[Node])) {
	withHeap(func(heap *tenure.Heap, nodes *tenure.Layout[Node]) error {
		return heap.Do(func(m *tenure.Mutator) error { f(m, nodes); return nil })
	})
}

func Example() {
	heap, err := tenure.New(tenure.Config{MaxHeap: 16 * config.MB})
	check(err)
	nodes, err := tenure.LayoutOf[Node](heap)
	check(err)

	var key int64
	check(heap.Do(func(m *tenure.Mutator) error {
		root := tenure.Keep(m, nodes.New(m)) // a handle follows its object
		leaf := nodes.New(m)                 // a *Node, good until the next safepoint
		leaf.Key = 7
		root.Get().Left.Set(m, leaf)
		m.Collect()
		key = root.Get().Left.Get(m).Key // data leaves Do as a copy
		return nil
	}))
	fmt.Println(key) // 7
	check(heap.Close())
	// Output: 7
}

func buildTree(m *tenure.Mutator, nodes *tenure.Layout[Node], depth int) *Node {
	if depth == 0 {
		return nodes.New(m)
	}
	return tenure.Scope(m, func() *Node {
		left := tenure.Keep(m, buildTree(m, nodes, depth-1))
		right := tenure.Keep(m, buildTree(m, nodes, depth-1))
		parent := nodes.New(m) // the last safepoint
		parent.Left.Set(m, left.Get())
		parent.Right.Set(m, right.Get())
		return parent
	})
}

func ExampleScope() {
	withMutator(func(m *tenure.Mutator, nodes *tenure.Layout[Node]) {
		depth := 0
		for n := buildTree(m, nodes, 10); !n.Left.IsNil(); n = n.Left.Get(m) {
			depth++
		}
		fmt.Println(depth)
	})
	// Output: 10
}

func ExampleMutator_Reserve() {
	withMutator(func(m *tenure.Mutator, nodes *tenure.Layout[Node]) {
		m.Reserve(2 * nodes.Size())
		parent, child := nodes.New(m), nodes.New(m) // neither is a safepoint
		parent.Left.Set(m, child)
		fmt.Println(parent.Left.Get(m) == child)
	})
	// Output: true
}

func ExampleNewGlobal() {
	withHeap(func(heap *tenure.Heap, nodes *tenure.Layout[Node]) error {
		var root tenure.Global[Node]
		check(heap.Do(func(m *tenure.Mutator) error {
			root = tenure.NewGlobal(m, nodes.New(m))
			return nil
		}))
		defer root.Release()

		var key int64
		check(heap.Do(func(m *tenure.Mutator) error { // later, on any goroutine
			root.Get(m).Key++
			key = root.Get(m).Key
			return nil
		}))
		fmt.Println(key)
		return nil
	})
	// Output: 1
}

func ExampleNewArray() {
	withMutator(func(m *tenure.Mutator, nodes *tenure.Layout[Node]) {
		table := tenure.Keep(m, tenure.NewArray[tenure.Field[Node]](m, 8))
		node := nodes.New(m)
		table.Get().At(3).Set(m, node)

		bytes := tenure.NewArray[byte](m, 5)
		copy(tenure.View(bytes), "hello") // a []byte, good until the next safepoint
		fmt.Println(table.Get().Len(), string(tenure.View(bytes)))
	})
	// Output: 8 hello
}

func ExampleMutator_Lock() {
	withHeap(func(heap *tenure.Heap, nodes *tenure.Layout[Node]) error {
		var mu sync.Mutex
		var top tenure.Global[Node]
		check(heap.Do(func(m *tenure.Mutator) error {
			top = tenure.NewGlobal[Node](m, nil)
			return nil
		}))
		defer top.Release()

		push := func(m *tenure.Mutator) error {
			m.Lock(&mu)
			defer mu.Unlock() // New may unwind
			n := nodes.New(m)
			n.Left.Set(m, top.Get(m))
			top.Set(m, n)
			return nil
		}
		var pushers sync.WaitGroup
		for range 10 {
			pushers.Go(func() { check(heap.Do(push)) })
		}
		pushers.Wait()
		return heap.Do(func(m *tenure.Mutator) error {
			count := 0
			for n := top.Get(m); n != nil; n = n.Left.Get(m) {
				count++
			}
			fmt.Println(count)
			return nil
		})
	})
	// Output: 10
}

func ExampleMutator_Try() {
	withMutator(func(m *tenure.Mutator, nodes *tenure.Layout[Node]) {
		err := m.Try(func() error {
			buildTree(m, nodes, 30)
			return nil
		})
		fmt.Println(errors.Is(err, tenure.ErrOutOfMemory)) // true
		fmt.Println(buildTree(m, nodes, 3) != nil)         // true: the heap is usable
	})
	// Output:
	// true
	// true
}

func ExampleHeap_DoContext() {
	withHeap(func(heap *tenure.Heap, _ *tenure.Layout[Node]) error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		defer cancel()
		err := heap.DoContext(ctx, func(m *tenure.Mutator) error {
			m.SetBudget(100 * config.MB)
			for {
				m.Poll()
			}
		})
		fmt.Println(err) // context deadline exceeded
		return nil
	})
	// Output: context deadline exceeded
}

func ExampleMutator_SetBudget() {
	withHeap(func(heap *tenure.Heap, nodes *tenure.Layout[Node]) error {
		err := heap.Do(func(m *tenure.Mutator) error {
			m.SetBudget(10 * config.MB)
			for {
				nodes.New(m) // garbage, which would never fill the heap
			}
		})
		fmt.Println(errors.Is(err, tenure.ErrBudget))
		return nil
	})
	// Output: true
}

func ExampleNewReference() {
	withMutator(func(m *tenure.Mutator, nodes *tenure.Layout[Node]) {
		node := tenure.Keep(m, nodes.New(m))
		weak := tenure.Keep(m, tenure.NewReference(m, tenure.Weak, node.Get(), nil))
		node.Set(nil)
		m.Collect()
		fmt.Println(weak.Get().Get(m) == nil) // true
	})
	// Output: true
}

func ExampleAddCleanup() {
	withHeap(func(heap *tenure.Heap, nodes *tenure.Layout[Node]) error {
		defer heap.Flush()
		return heap.Do(func(m *tenure.Mutator) error {
			tenure.AddCleanup(m, nodes.New(m), func() { fmt.Println("gone") })
			m.Collect()
			return nil
		})
	})
	// Output: gone
}

func ExampleNewHost() {
	withMutator(func(m *tenure.Mutator, _ *tenure.Layout[Node]) {
		builtin := tenure.NewHost(m, strings.ToUpper, 0)
		fmt.Println(builtin.Get(m)("quiet")) // QUIET
	})
	// Output: QUIET
}

func ExampleNewOwned() {
	withMutator(func(m *tenure.Mutator, nodes *tenure.Layout[Node]) {
		node := tenure.Keep(m, nodes.New(m))
		type counter struct{ state tenure.Owned[Node] }
		c := new(counter)
		host := tenure.Keep(m, tenure.NewHost(m, c, 0))
		c.state = tenure.NewOwned(m, host.Get(), node.Get()) // alive while host is
		c.state.Get(m).Key++
		fmt.Println(node.Get().Key)
	})
	// Output: 1
}

func ExampleNewExternal() {
	withMutator(func(m *tenure.Mutator, _ *tenure.Layout[Node]) {
		source := strings.NewReader("input")
		external := tenure.Keep(m, tenure.NewExternal(m, 64*config.KB))
		buffer := external.Get().Get(m) // does not move
		var n int
		var err error
		m.Blocking(func() { n, err = source.Read(buffer) })
		fmt.Println(string(buffer[:n]), err)
	})
	// Output: input <nil>
}

func ExampleHeap_AddRoots() {
	withHeap(func(heap *tenure.Heap, nodes *tenure.Layout[Node]) error {
		var stack []tenure.Value
		remove := heap.AddRoots("stack", func(v tenure.RootVisitor) { v.Values(stack) })
		defer remove()

		return heap.Do(func(m *tenure.Mutator) error {
			node := nodes.New(m)
			node.Key = 40
			stack = append(stack, tenure.ValueOf(node), tenure.Int(2))
			m.Collect() // updates stack[0]
			n, _ := stack[1].Int()
			fmt.Println(nodes.Cast(stack[0].Ref()).Key + n) // 42
			return nil
		})
	})
	// Output: 42
}

func ExamplePack() {
	type order struct {
		Items  map[string]int
		placed time.Time
	}
	withMutator(func(m *tenure.Mutator, _ *tenure.Layout[Node]) {
		packed, err := tenure.Pack(m, order{Items: map[string]int{"tea": 2}, placed: time.Now()})
		check(err)
		fmt.Println(packed.Unpack().Items) // map[tea:2]
	})
	// Output: map[tea:2]
}

func ExampleMutator_PollDue() {
	withMutator(func(m *tenure.Mutator, nodes *tenure.Layout[Node]) {
		var vm struct {
			stack [1024]tenure.Value
			sp    int
		}
		defer m.Heap().AddRoots("stack", func(v tenure.RootVisitor) { v.Values(vm.stack[:vm.sp]) })()
		script := func() error {
			for sp := vm.sp; ; sp++ {
				if m.PollDue() {
					vm.sp = sp
					m.Poll()
				}
				vm.sp = sp
				vm.stack[sp] = tenure.ValueOf(tenure.NewArray[byte](m, 100_000))
			}
		}
		base := vm.sp
		if err := m.Try(script); err != nil {
			vm.sp = base
			fmt.Println(err) // Java heap space
		}
		fmt.Println(nodes.New(m).Key)
	})
	// Output:
	// Java heap space
	// 0
}

func ExamplePull() {
	withMutator(func(m *tenure.Mutator, nodes *tenure.Layout[Node]) {
		next, stop := tenure.Pull(m, func(yield func(int64) bool) {
			n := tenure.Keep(m, nodes.New(m))
			for yield(n.Get().Key) {
				n.Get().Key++
			}
		})
		defer stop()
		m.Scope(func() { next() })
		m.Collect()
		fmt.Println(next())
	})
	// Output: 1 true
}

// Each block of Go in the guide is an excerpt of code that is compiled and run.
func TestGuideQuotesTestedCode(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	tested := words(read("example_test.go") + read("container/example_test.go") + read("bench/embed/loops.go"))
	blocks := regexp.MustCompile("(?s)```go\\s(.*?)```").FindAllStringSubmatch(read("docs/guide.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the guide has no code")
	}
	for _, block := range blocks {
		if !strings.Contains(tested, words(block[1])) {
			t.Errorf("this is in no example:\n%s", block[1])
		}
	}
}
