package agent

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/tenure-gc/tenure"
)

// A Tag is an agent's own number for an object. Zero means none.
type Tag int64

// tags is a table of tagged objects, found by their identity hashes.
type tags struct {
	mu      sync.Mutex   //tenure:leaf
	objects []tenure.Ref // weak, and nil in a free entry
	held    []tenure.Ref // the same object, in the entries that keep theirs alive
	entries []entry
	byHash  map[uint32][]int
	free    []int
	freed   []Tag // not yet reported
}

type entry struct {
	tag  Tag
	hash uint32
}

// SetTag gives obj a tag, or takes it away if tag is zero. A tag does not keep its
// object alive. SetTag is not a safepoint.
func (a *Agent) SetTag(m *tenure.Mutator, obj tenure.Ref, tag Tag) { a.tags.set(m, obj, tag, false) }

// Hold is SetTag, except that the object stays alive until its tag is set again.
func (a *Agent) Hold(m *tenure.Mutator, obj tenure.Ref, tag Tag) { a.tags.set(m, obj, tag, true) }

// Tag returns the tag of obj. It is not a safepoint.
func (a *Agent) Tag(m *tenure.Mutator, obj tenure.Ref) Tag {
	t, hash := &a.tags, m.IdentityHash(obj)
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.find(obj, hash); i >= 0 {
		return t.entries[i].tag
	}
	return 0
}

// Tagged returns handles for the objects that have a tag, in the caller's scope. It
// looks at every tagged object, and is not a safepoint.
func (a *Agent) Tagged(m *tenure.Mutator, tag Tag) (found []tenure.Handle[tenure.Object]) {
	t := &a.tags
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, e := range t.entries {
		if e.tag == tag && tag != 0 {
			m.KeepAlive(t.objects[i])
			found = append(found, tenure.Keep(m, t.objects[i])) //tenure:ignore the handles are the result
		}
	}
	return found
}

func (t *tags) find(obj tenure.Ref, hash uint32) int {
	for _, i := range t.byHash[hash] {
		if t.objects[i] == obj {
			return i
		}
	}
	return -1
}

func (t *tags) set(m *tenure.Mutator, obj tenure.Ref, tag Tag, hold bool) {
	hash := m.IdentityHash(obj)
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.find(obj, hash); i >= 0 {
		t.remove(i)
	}
	if tag == 0 {
		return
	}
	if len(t.free) == 0 {
		t.free = append(t.free, len(t.entries))
		t.objects, t.held, t.entries = append(t.objects, nil), append(t.held, nil), append(t.entries, entry{})
	}
	i := t.free[len(t.free)-1]
	t.free = t.free[:len(t.free)-1]
	t.objects[i], t.entries[i], t.byHash[hash] = obj, entry{tag, hash}, append(t.byHash[hash], i)
	if hold {
		t.held[i] = obj
	}
}

func (t *tags) remove(i int) {
	hash := t.entries[i].hash
	if t.byHash[hash] = slices.DeleteFunc(t.byHash[hash], func(j int) bool { return j == i }); len(t.byHash[hash]) == 0 {
		delete(t.byHash, hash)
	}
	t.objects[i], t.held[i], t.entries[i], t.free = nil, nil, entry{}, append(t.free, i)
}

func (t *tags) visitHeld(v tenure.RootVisitor) { tenure.VisitPointers(v, t.held) }

func (t *tags) visit(v tenure.RootVisitor) {
	t.mu.Lock() // against takeFreed, which runs outside the heap
	defer t.mu.Unlock()
	tenure.VisitPointers(v, t.objects)
	for i, e := range t.entries {
		if e.tag != 0 && t.objects[i] == nil {
			t.freed = append(t.freed, e.tag)
			t.remove(i)
		}
	}
}

func (t *tags) takeFreed() (freed []Tag) {
	t.mu.Lock()
	defer t.mu.Unlock()
	freed, t.freed = t.freed, nil
	return freed
}

func (t *tags) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.objects, t.held, t.entries, t.free = nil, nil, nil, nil
	clear(t.byHash)
}

// byAddress returns the tags by where their objects are now. The world must be stopped.
func (t *tags) byAddress() map[uintptr]Tag {
	tags := make(map[uintptr]Tag, len(t.entries))
	for i, e := range t.entries {
		tags[address(t.objects[i])] = e.tag
	}
	return tags
}

func address(obj tenure.Ref) uintptr { return uintptr(unsafe.Pointer(obj)) }
