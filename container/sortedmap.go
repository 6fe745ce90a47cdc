package container

import (
	"cmp"
	"iter"
	"reflect"
	"unsafe"

	"github.com/tenure-gc/tenure"
)

// A SortedMap is a map whose keys are numbers or strings, in the order of [cmp.Compare].
// It keeps its own copy of each string. It grows and shrinks a small node at a time.
type SortedMap[K cmp.Ordered, V any] struct {
	_ tenure.Standalone
	treeFields[V]
}

// A tree is a [SortedMap] less the type of its keys.
type tree[V any] struct {
	_ tenure.Standalone
	treeFields[V]
}

type treeFields[V any] struct {
	root    tenure.WideField[node[V]]
	length  int
	changes uint64 // counts those that may have moved an entry to another place
	// These are set with the first root.
	number number
	plain  bool
}

func hasSize[V any]() bool { return unsafe.Sizeof(*new(V)) > 0 }

// isPlain reports whether a type has no slot, nor any other field of Tenure's.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if f.PkgPath == reflect.TypeFor[tenure.Value]().PkgPath() || !isPlain(f.Type) {
				return false
			}
		}
	default:
	}
	return true
}

// NewSortedMap returns an empty map, as its [tenure.Layout] does. It may reach a safepoint.
func NewSortedMap[K cmp.Ordered, V any](m *tenure.Mutator) *SortedMap[K, V] {
	return tenure.NewObject[SortedMap[K, V]](m)
}

// Len returns the number of entries.
func (t *SortedMap[K, V]) Len() int { return t.length }

// locate returns where a key is or belongs. There must be a root.
func (t *treeFields[V]) locate(m *tenure.Mutator, key sortKey) (leaf *node[V], place int, found bool) {
	n := t.root.Get(m)
	for n.texts.IsNil() { // numbers are spared the call of search
		place = countBelow(&n.words, key.word)
		if n.isLeaf() {
			return n, place, place < n.len() && n.words[place] == key.word
		}
		n = n.child(m, place).Get(m)
	}
	for {
		if place, found = n.search(m, key); n.isLeaf() {
			return n, place, found
		}
		n = n.child(m, place).Get(m)
	}
}

// Get returns the value for a key, or nil if there is none.
func (t *SortedMap[K, V]) Get(m *tenure.Mutator, key K) *V {
	if t.length == 0 {
		return nil
	}
	if leaf, place, found := t.locate(m, sortKeyOf(key, t.number)); found {
		return leaf.value(m, place)
	}
	return nil
}

// Put returns the value for a key, after adding a zero one if there was none. It may
// reach a safepoint.
func (t *SortedMap[K, V]) Put(m *tenure.Mutator, key K) *V {
	if m.PollDue() {
		t = rehearsed(m, t)
	}
	if t.root.IsNil() {
		t.number, t.plain = numberOf[K](), isPlain(reflect.TypeFor[V]())
	}
	k := sortKeyOf(key, t.number)
	var leaf *node[V]
	var place int
	if !t.root.IsNil() {
		var found bool
		if leaf, place, found = t.locate(m, k); found {
			return leaf.value(m, place)
		}
		if leaf.len() < fanout && k.rest == "" {
			return t.add(m, leaf, place, k, nil)
		}
	}
	return tenure.Scope(m, func() *V {
		kept, keptLeaf := tenure.Keep(m, (*tree[V])(unsafe.Pointer(t))), tenure.Keep(m, leaf)
		for keptLeaf.Get() == nil || keptLeaf.Get().len() == fanout {
			makeRoom(m, kept, k, isText[K]())
			found, at, _ := kept.Get().locate(m, k)
			keptLeaf.Set(found)
			place = at
		}
		var rest *String
		if k.rest != "" {
			rest = NewString(m, k.rest)
		}
		return kept.Get().add(m, keptLeaf.Get(), place, k, rest)
	})
}

func (t *treeFields[V]) add(m *tenure.Mutator, leaf *node[V], place int, key sortKey, rest *String) *V {
	t.length++
	t.changes++
	leaf.insert(m, place, storedKey{key.word, key.second, rest})
	return leaf.value(m, place)
}

// makeRoom adds one node on the way to a key whose leaf is full or missing. The tree is whole
// after each, so a failure loses nothing. It may reach a safepoint.
func makeRoom[V any](m *tenure.Mutator, t tenure.Handle[tree[V]], key sortKey, withTexts bool) {
	// The node to split is a child of the lowest one that has room.
	var parent *node[V]
	place := 0
	for n := t.Get().root.Get(m); n != nil && !n.isLeaf(); {
		at, _ := n.search(m, key)
		if n.len() < fanout {
			parent, place = n, at
		}
		n = n.child(m, at).Get(m)
	}
	if parent == nil {
		top := newNode(m, t, t.Get().root.IsNil(), withTexts)
		if root := t.Get().root.Get(m); root != nil {
			top.insert(m, 0, storedKey{word: beyond, second: beyond})
			top.child(m, 0).Set(m, root)
		}
		t.Get().root.Set(m, top)
		return
	}
	m.Scope(func() {
		kept := tenure.Keep(m, parent)
		empty := newNode(m, t, parent.child(m, place).Get(m).isLeaf(), withTexts)
		kept.Get().split(m, place, empty, key)
		t.Get().changes++
	})
}

// Delete removes a key, and reports whether it was there.
func (t *SortedMap[K, V]) Delete(m *tenure.Mutator, key K) bool {
	root := t.root.Get(m)
	if root == nil || !root.delete(m, sortKeyOf(key, t.number)) {
		return false
	}
	t.length--
	t.changes++
	for !root.isLeaf() && root.len() == 1 {
		root = root.child(m, 0).Get(m)
		t.root.Set(m, root)
	}
	return true
}

// Clear removes every entry, and gives up the room that they took.
func (t *SortedMap[K, V]) Clear(m *tenure.Mutator) {
	t.root.Set(m, nil)
	t.length = 0
	t.changes++
}

// All yields the entries in order. Each turn takes the next key that the map has by then,
// so the loop sees what is added ahead of it, and not what is deleted.
func (t *SortedMap[K, V]) All(m *tenure.Mutator) iter.Seq2[K, *V] {
	cursor := tenure.NewCursor(m, tenure.Ref(unsafe.Pointer(t)))
	return func(yield func(K, *V) bool) { scan(m, cursor, 1, nil, nil, yield) }
}

// Backward is [SortedMap.All] in reverse.
func (t *SortedMap[K, V]) Backward(m *tenure.Mutator) iter.Seq2[K, *V] {
	cursor := tenure.NewCursor(m, tenure.Ref(unsafe.Pointer(t)))
	return func(yield func(K, *V) bool) { scan(m, cursor, -1, nil, nil, yield) }
}

// Range is [SortedMap.All] for the keys from one up to, but not including, another.
func (t *SortedMap[K, V]) Range(m *tenure.Mutator, from, to K) iter.Seq2[K, *V] {
	cursor := tenure.NewCursor(m, tenure.Ref(unsafe.Pointer(t)))
	return func(yield func(K, *V) bool) { scan(m, cursor, 1, &from, &to, yield) }
}

// From is [SortedMap.All] for a key and those above it.
func (t *SortedMap[K, V]) From(m *tenure.Mutator, key K) iter.Seq2[K, *V] {
	cursor := tenure.NewCursor(m, tenure.Ref(unsafe.Pointer(t)))
	return func(yield func(K, *V) bool) { scan(m, cursor, 1, &key, nil, yield) }
}

// DownFrom is [SortedMap.Backward] for a key and those below it.
func (t *SortedMap[K, V]) DownFrom(m *tenure.Mutator, key K) iter.Seq2[K, *V] {
	cursor := tenure.NewCursor(m, tenure.Ref(unsafe.Pointer(t)))
	return func(yield func(K, *V) bool) { scan(m, cursor, -1, &key, nil, yield) }
}

// scan runs a loop. The cursor holds the map at first, and then the leaf of the last entry.
//
// Inlined, it would have nothing inlined into its function literal.
//
//go:noinline
func scan[K cmp.Ordered, V any](m *tenure.Mutator, cursor tenure.Cursor[tenure.Object], step int, from, to *K, yield func(K, *V) bool) {
	cursor.Loop(func(held tenure.Ref) {
		t := (*tree[V])(unsafe.Pointer(held))
		next, kind := bound{open: from == nil, step: step}, t.number
		var key K
		if from != nil {
			key = *from
		}
		var texts textBuffer
		for t.length > 0 {
			next.key = sortKeyOf(key, kind)
			leaf, place := t.root.Get(m).seek(m, next)
			if leaf == nil {
				return
			}
			cursor.Set(tenure.RefOf(leaf))
			next.open, next.exclusive = false, true
			for changes := t.changes; t.changes == changes && uint(place) < uint(leaf.count); place += step {
				word, slot := leaf.words[place&(fanout-1)], leaf.slot(place)
				if isText[K]() {
					*(*string)(unsafe.Pointer(&key)) = texts.text(m, word, leaf.texts.Get(m).At(slot))
				} else {
					key = numberFrom[K](word, kind)
				}
				value := (*V)(unsafe.Pointer(&nothing))
				if hasSize[V]() {
					value = leaf.values.Get(m).At(slot)
				}
				if to != nil && !cmp.Less(key, *to) || !yield(key, value) {
					return
				}
				leaf = (*node[V])(unsafe.Pointer(cursor.Next()))
				t = leaf.tree.Get(m)
			}
		}
	})
}

// nothing stands for any value of no size.
var nothing struct{}
