package tenure

import (
	"iter"
	"math/bits"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A WeakTable is a hash table that does not keep its keys alive, and keeps a value alive
// only while its key is. The caller hashes and compares, so it can find a key by its
// contents, as interning strings needs. If strangers choose the keys, seed the hash.
//
// The collection that finds a key dead removes its entry. Young pauses spend nothing on
// old entries, as they do on weak roots. Many goroutines may read a table at once, but a
// change needs a lock.
type WeakTable[K any] struct {
	_              Standalone
	buckets, old   ValueField // these are the fields of an [object.WeakTable]
	length, serial uint32
}

// maxLoad is the most entries that a table has for each bucket.
const maxLoad = 2

// NewWeakTable returns an empty table. It may reach a safepoint.
func NewWeakTable[K any](m *Mutator) *WeakTable[K] { return NewObject[WeakTable[K]](m) }

func (t *WeakTable[K]) raw() *object.WeakTable {
	return (*object.WeakTable)(unsafe.Add(unsafe.Pointer(t), -object.HeaderSize))
}

// Len returns the number of keys that no collection has yet found dead.
func (t *WeakTable[K]) Len() int { return int(t.length) }

// spread makes the top of a code from a hash, whose own top bits may be poor.
func spread(hash uint32) uint64 { return uint64(hash*0x9E3779B1) << 32 }

// Find returns a key that was put with this hash and matches, and its value. The key is
// nil if there is none. match must not reach a safepoint.
func (t *WeakTable[K]) Find(m *Mutator, hash uint32, match func(key *K) bool) (*K, Value) {
	e := t.find(hash, func(key mem.Addr) bool {
		m.t.KeepAlive(key)
		return match(bodyOf[K](key))
	})
	if e == nil {
		return nil, Value{}
	}
	return bodyOf[K](object.Read(&e.Referent)), valueIn(m, e)
}

func valueIn(m *Mutator, e *object.WeakEntry) Value {
	m.t.KeepAlive(e.Extra)
	return Value{bits: object.Read(&e.Extra)}
}

func (t *WeakTable[K]) find(hash uint32, match func(key mem.Addr) bool) *object.WeakEntry {
	buckets, code := object.Buckets(&t.raw().Buckets), spread(hash)
	if buckets == nil {
		return nil
	}
	for at := object.Read(&buckets[object.BucketOf(code, len(buckets))]); at != 0; {
		e := mem.At[object.WeakEntry](at)
		if e.Code>>32 == code>>32 && match(object.Read(&e.Referent)) {
			return e
		}
		at = object.Read(&e.Chain)
	}
	return nil
}

func (t *WeakTable[K]) entryOf(hash uint32, key mem.Addr) *object.WeakEntry {
	return t.find(hash, func(k mem.Addr) bool { return k == key })
}

// Put stores the value for this very key, which must not be nil and must always come with
// the same hash. It may reach a safepoint, and changes nothing if it fails.
func (t *WeakTable[K]) Put(m *Mutator, hash uint32, key *K, value Value) {
	if e := t.entryOf(hash, objectOf(m, key)); e != nil {
		m.write(&e.Extra, m.t.Tagged(value.bits))
		return
	}
	m.Scope(func() {
		table, keptKey, keptValue := Keep(m, t), Keep(m, key), KeepValue(m, value)
		entry := Keep(m, Ref(gc.Instance(&m.t, weakEntryLayout(m), gc.InstanceSlow)))
		// A collection during one resize may empty the table, which drops its buckets.
		for !table.Get().isWellSized() {
			resize(m, table)
		}
		raw, e := table.Get().raw(), mem.At[object.WeakEntry](objectOf(m, entry.Get()))
		raw.Length++
		raw.Serial++
		e.Code = spread(hash) | uint64(raw.Serial)
		m.write(&e.Referent, objectOf(m, keptKey.Get()))
		m.write(&e.Extra, keptValue.Get().bits)
		m.write(&e.Queue, mem.AddrOf(raw))
		link(m, object.Buckets(&raw.Buckets), e)
	})
}

func weakEntryLayout(m *Mutator) *gc.Layout {
	return builtin[object.WeakEntry](m, "tenure.WeakEntry", func() object.Spec {
		spec := referenceSpec(object.Ephemeron)
		spec.Base = object.WeakEntrySize
		return spec
	})
}

func link(m *Mutator, buckets []mem.Addr, e *object.WeakEntry) {
	head := &buckets[object.BucketOf(e.Code, len(buckets))]
	m.write(&e.Chain, object.Read(head))
	m.write(head, mem.AddrOf(e))
}

// isWellSized reports whether there is room for an entry, and not far too much.
func (t *WeakTable[K]) isWellSized() bool {
	buckets := len(object.Buckets(&t.raw().Buckets))
	return t.Len() < maxLoad*buckets && buckets <= max(object.FewestBuckets, 8*t.Len())
}

// resize moves the entries to an array with about a bucket for each.
func resize[K any](m *Mutator, table Handle[WeakTable[K]]) {
	const bucketsPerPoll = 4096
	size := max(object.FewestBuckets, 1<<bits.Len(uint(table.Get().Len()/2)))
	array := NewArray[ValueField](m, size)
	t := table.Get()
	t.old.Set(m, t.buckets.Get())
	t.buckets.Set(m, ValueOf(array))
	moved := 0
	// move empties some old buckets, and reports whether any are left.
	move := func(count int) bool {
		raw := table.Get().raw()
		from, to := object.Buckets(&raw.Old), object.Buckets(&raw.Buckets)
		for end := min(len(from), moved+count); moved < end; moved++ {
			for head := &from[moved]; *head != 0; {
				e := mem.At[object.WeakEntry](object.Read(head))
				m.write(head, object.Read(&e.Chain))
				link(m, to, e)
			}
		}
		if moved >= len(from) {
			m.write(&raw.Old, 0)
		}
		return raw.Old != 0
	}
	defer move(MaxArrayLength) // an interrupt must not leave entries where Find does not look
	for move(bucketsPerPoll) {
		m.Poll()
	}
}

// Delete removes this very key, and reports whether it was there.
func (t *WeakTable[K]) Delete(m *Mutator, hash uint32, key *K) bool {
	e := t.entryOf(hash, addrOf(m, key))
	if e != nil {
		t.raw().Remove(e, m.write)
		// An entry that lies uncollected must not hold its value, or be taken out again.
		m.write(&e.Referent, 0)
		m.write(&e.Extra, 0)
	}
	return e != nil
}

// All yields the keys and values, in the order of their hashes. The loop is that of a
// [Cursor], and its body may allocate and change the table. An entry that is added
// meanwhile may or may not be yielded.
func (t *WeakTable[K]) All(m *Mutator) iter.Seq2[*K, Value] {
	cursor := NewCursor(m, t)
	return func(yield func(*K, Value) bool) {
		cursor.Loop(func(t *WeakTable[K]) {
			for e := leastFrom(object.Buckets(&t.raw().Buckets), 0); e != nil; {
				next := e.Code + 1
				m.t.KeepAlive(e.Referent)
				if !yield(bodyOf[K](object.Read(&e.Referent)), valueIn(m, e)) || next == 0 {
					return
				}
				e = leastFrom(object.Buckets(&cursor.Next().raw().Buckets), next)
			}
		})
	}
}

// leastFrom returns the entry with the least code from a given one up, or nil. Going by
// codes, a loop keeps its place however the table is resized.
func leastFrom(buckets []mem.Addr, code uint64) (least *object.WeakEntry) {
	for i := object.BucketOf(code, len(buckets)); i < len(buckets) && least == nil; i++ {
		for at := object.Read(&buckets[i]); at != 0; {
			e := mem.At[object.WeakEntry](at)
			if e.Code >= code && (least == nil || e.Code < least.Code) {
				least = e
			}
			at = object.Read(&e.Chain)
		}
	}
	return least
}
