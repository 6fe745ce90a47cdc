package container_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

// run calls f inside a new heap.
func run(f func(m *tenure.Mutator)) {
	heap, err := tenure.New(tenure.Config{MaxHeap: 16 << 20})
	if err != nil {
		log.Fatal(err)
	}
	if err := heap.Do(func(m *tenure.Mutator) error { f(m); return nil }); err != nil {
		log.Fatal(err)
	}
	if err := heap.Close(); err != nil {
		log.Fatal(err)
	}
}

func ExampleStringMap() {
	run(func(m *tenure.Mutator) {
		counts := tenure.Keep(m, container.NewStringMap[int](m))
		for _, word := range strings.Fields("to be or not to be") {
			*counts.Get().Put(m, word)++
		}
		counts.Get().Delete(m, "or")
		for word, count := range counts.Get().All(m) {
			fmt.Println(word, *count)
		}
	})
	// Output:
	// to 2
	// be 2
	// not 1
}

type Page struct {
	Title tenure.Field[container.String]
	Links tenure.Field[container.List[tenure.Field[Page]]]
}

func Example() {
	run(func(m *tenure.Mutator) {
		page := tenure.Keep(m, tenure.NewObject[Page](m))
		title := container.NewString(m, "home") // allocate first, then Get the holder
		page.Get().Title.Set(m, title)
		links := container.NewList[tenure.Field[Page]](m)
		page.Get().Links.Set(m, links)

		page.Get().Links.Get(m).Push(m).Set(m, page.Get()) // the argument is read after Push
		fmt.Println(page.Get().Links.Get(m).At(m, 0).Get(m).Title.Get(m).String())
	})
	// Output: home
}

func ExampleList() {
	run(func(m *tenure.Mutator) {
		names := tenure.Keep(m, container.NewList[tenure.Field[container.String]](m))
		for _, text := range []string{"eden", "survivor", "old"} {
			m.Scope(func() {
				name := tenure.Keep(m, container.NewString(m, text)) // Push may move it
				names.Get().Push(m).Set(m, name.Get())
			})
		}
		for i, name := range names.Get().All(m) {
			fmt.Println(i, name.Get(m).String())
			m.Collect() // the loop is not disturbed
		}
	})
	// Output:
	// 0 eden
	// 1 survivor
	// 2 old
}

func ExampleIntMap() {
	type point struct{ X, Y float64 }
	run(func(m *tenure.Mutator) {
		points := tenure.Keep(m, container.NewIntMap[uint32, point](m))
		*points.Get().Put(m, 7) = point{1, 2}
		if p := points.Get().Get(m, 7); p != nil {
			fmt.Println(*p)
		}
		fmt.Println(points.Get().Get(m, 8) == nil)
	})
	// Output:
	// {1 2}
	// true
}

func ExampleWeakMap() {
	run(func(m *tenure.Mutator) {
		visits := tenure.Keep(m, container.NewWeakMap[container.String](m))
		page := tenure.Keep(m, container.NewString(m, "home"))
		visits.Get().Set(m, page.Get(), tenure.Int(3))
		m.Collect()
		fmt.Println(visits.Get().Len(m))

		page.Set(nil)
		m.Collect()
		fmt.Println(visits.Get().Len(m))
	})
	// Output:
	// 1
	// 0
}
