package main

import (
	"math/rand/v2"
	"slices"

	"github.com/tenure-gc/tenure"
)

var references = []feature{
	{"soft references: make, keep", "ref", 50_000, kind(tenure.Soft, false)},
	{"weak references: make, clear, poll", "ref", 50_000, kind(tenure.Weak, true)},
	{"final references: make, enqueue, poll", "ref", 50_000, kind(tenure.Final, true)},
	{"phantom references: make, clear, poll", "ref", 50_000, kind(tenure.Phantom, true)},
	{"weak references: dynamic layout", "ref", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		l := define(m, tenure.Spec{Name: "Weak", Strength: tenure.Weak})
		t.timeReferences(m, n, n, func(obj tenure.Ref, q *tenure.Queue) tenure.Ref { return l.NewReference(m, obj, q) })
	}},
	{"weak references: young pause beside N", "pause", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		nodes := newNodes(m, n)
		newTable(m, n, func(i int) tenure.Ref { return tenure.RefOf(tenure.NewReference(m, tenure.Weak, nodes.at(m, i), nil)) })
		t.timeYoungPauses(m)
	}},
	{"final references: each guards the next", "ref", 20_000, func(t *trial, m *tenure.Mutator, n int) {
		queue, last := tenure.Keep(m, tenure.NewQueue(m)), tenure.Keep(m, newNode(m))
		t.time(n, func() {
			for range n {
				last.Set(tenure.RefOf(tenure.NewReference(m, tenure.Final, last.Get(), queue.Get())))
			}
			m.Collect()
		})
	}},
	{"ephemerons: chain in order, full", "link", 20_000, chain(inOrder, (*tenure.Mutator).Collect)},
	{"ephemerons: chain reversed, full", "link", 20_000, chain(reversed, (*tenure.Mutator).Collect)},
	{"ephemerons: chain shuffled, full", "link", 20_000, chain(shuffled, (*tenure.Mutator).Collect)},
	{"ephemerons: chain shuffled, young", "link", 20_000, chain(shuffled, (*tenure.Mutator).CollectYoung)},
	{"ephemerons: each holds the next", "link", 20_000, func(t *trial, m *tenure.Mutator, n int) {
		key, last := tenure.Keep(m, newNode(m)), tenure.KeepValue(m, tenure.Value{})
		for range n {
			last.Set(tenure.ValueOf(tenure.NewEphemeron(m, key.Get(), last.Get(), nil)))
		}
		t.time(n, m.Collect)
	}},
	{"ephemerons: one key for all, dying", "link", 20_000, func(t *trial, m *tenure.Mutator, n int) {
		key := tenure.Keep(m, newNode(m))
		newTable(m, n, func(int) tenure.Ref { return tenure.RefOf(tenure.NewEphemeron(m, key.Get(), tenure.Int(1), nil)) })
		key.Set(nil)
		t.time(n, m.Collect)
	}},
}

func kind(strength tenure.Strength, enqueued bool) func(*trial, *tenure.Mutator, int) {
	return func(t *trial, m *tenure.Mutator, n int) {
		want := 0
		if enqueued {
			want = n
		}
		t.timeReferences(m, n, want, func(obj tenure.Ref, q *tenure.Queue) tenure.Ref {
			return tenure.RefOf(tenure.NewReference(m, strength, obj, q))
		})
	}
}

func (t *trial) timeReferences(m *tenure.Mutator, n, wantEnqueued int, refer func(tenure.Ref, *tenure.Queue) tenure.Ref) {
	queue, enqueued := tenure.Keep(m, tenure.NewQueue(m)), 0
	t.time(n, func() {
		newTable(m, n, func(int) tenure.Ref {
			obj := newNode(m)
			return refer(obj, queue.Get())
		})
		m.Collect()
		for queue.Get().Poll(m) != nil {
			enqueued++
		}
	})
	t.expect("enqueued", enqueued, wantEnqueued)
}

func inOrder(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

func reversed(n int) []int {
	order := inOrder(n)
	slices.Reverse(order)
	return order
}

func shuffled(n int) []int { return rand.New(rand.NewPCG(1, 2)).Perm(n) }

// chain times a collection of ephemerons, each of whose values is the key of the next.
// They are made, and found, in the given order.
func chain(order func(n int) []int, collect func(*tenure.Mutator)) func(*trial, *tenure.Mutator, int) {
	return func(t *trial, m *tenure.Mutator, n int) {
		keys, link := newNodes(m, n+1), order(n)
		all := newTable(m, n, func(i int) tenure.Ref {
			return tenure.RefOf(tenure.NewEphemeron(m, keys.at(m, link[i]), tenure.ValueOf(keys.at(m, link[i]+1)), nil))
		})
		keys.Get().Clear(m, 1, n)
		t.time(n, func() { collect(m) })
		alive := 0
		for i := range n {
			if m.AsReference(all.at(m, i)).Get(m) != nil {
				alive++
			}
		}
		t.expect("alive", alive, n)
	}
}
