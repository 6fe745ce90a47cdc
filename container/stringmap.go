package container

import (
	"encoding/binary"
	"iter"

	"github.com/tenure-gc/tenure"
)

// A StringMap is an [IntMap] with string keys. It keeps its own copy of each. Looking
// one up allocates nothing, in either heap.
type StringMap[V any] struct {
	_ tenure.Standalone
	table[stringKey, V]
	// middling is about how many more keys need a [tail] than do not, among recent ones.
	middling int32
}

// NewStringMap returns an empty map, as its [tenure.Layout] does. It may reach a safepoint.
func NewStringMap[V any](m *tenure.Mutator) *StringMap[V] { return tenure.NewObject[StringMap[V]](m) }

// Get returns the value for a key, or nil if there is none.
func (t *StringMap[V]) Get(m *tenure.Mutator, key string) *V {
	start, h := pack(t.seed, key)
	if t.length == 0 {
		return nil
	}
	g := t.index(m).group(h, 0)
	if p := g.candidates(h); g.rulesOut(p) {
		return nil
	} else if p != 0 {
		position := int(g.positions[p.first()])
		if e := t.entries.Get(m).At(position); e.key.start == start && (len(key) <= maxPacked || string(rest(m, &t.table, &e.key, position)) == key[maxPacked:]) {
			return &e.value
		}
	}
	return t.search(m, key, start, h).valueOrNil()
}

// Put returns the value for a key, after adding a zero one if there was none. It may
// reach a safepoint.
func (t *StringMap[V]) Put(m *tenure.Mutator, key string) *V {
	start, h := pack(t.seed, key)
	if e := t.search(m, key, start, h); e != nil {
		return &e.value
	}
	fits := len(key) <= maxPacked+len(tail{})
	if len(key) > maxPacked && fits {
		t.middling = min(t.middling+1, manyMiddling)
	} else {
		t.middling = max(t.middling-1, 0)
	}
	before, wantsTails := t.seed, t.middling == manyMiddling
	moved := t.withRoomForOne(m, rehashString[V])
	if moved.seed != before {
		_, h = pack(moved.seed, key)
	}
	if len(key) <= maxPacked || fits && !moved.tails.IsNil() {
		return addString(m, moved, h, key, start, nil)
	}
	return tenure.Scope(m, func() *V {
		kept := tenure.Keep(m, moved)
		if fits && wantsTails {
			tails := tenure.NewArray[tail](m, int(moved.capacity))
			kept.Get().tails.Set(m, tails)
			return addString(m, kept.Get(), h, key, start, nil)
		}
		rest := NewString(m, key[maxPacked:])
		return addString(m, kept.Get(), h, key, start, rest)
	})
}

func addString[V any](m *tenure.Mutator, t *table[stringKey, V], h hash, key string, start packed, rest *String) *V {
	e, position := t.add(m, h)
	e.key.start = start
	if rest != nil {
		e.key.rest.Set(m, rest)
	} else if len(key) > maxPacked {
		copy(t.tails.Get(m).At(position)[:], key[maxPacked:])
	}
	return &e.value
}

// Delete removes a key, and reports whether it was there.
func (t *StringMap[V]) Delete(m *tenure.Mutator, key string) bool {
	start, h := pack(t.seed, key)
	return t.remove(m, h, func(k *stringKey, position int) bool { return t.is(m, k, position, key, start) })
}

// All is [IntMap.All]. It yields copies of the keys.
func (t *StringMap[V]) All(m *tenure.Mutator) iter.Seq2[string, *V] {
	cursor := tenure.NewCursor(m, &t.table)
	return func(yield func(string, *V) bool) {
		each(m, cursor, func(t *table[stringKey, V], e *entry[stringKey, V], position int) bool {
			return yield(keyAt(m, t, position), &e.value)
		})
	}
}

func (t *StringMap[V]) search(m *tenure.Mutator, key string, start packed, h hash) *entry[stringKey, V] {
	return t.find(m, h, func(k *stringKey, position int) bool { return t.is(m, k, position, key, start) })
}

// A stringKey holds the start of a string in place. For a short one, that saves an
// object and a cache miss.
type stringKey struct {
	start packed
	rest  tenure.WideField[String] // nil if there is none, or it is in the entry's tail
}

// A tail holds the rest of a key of middling length, such as a UUID. Its address follows
// from the entry's position, so the processor fetches the two at once. A map has tails only
// once many of its keys are of that kind.
type tail [32]byte

// manyMiddling is the lead at which such keys get tails.
const manyMiddling = 16

// A packed string has up to maxPacked bytes in little-endian order. The last byte is its
// length, or all ones if that does not fit.
type packed struct{ low, high uint64 }

const maxPacked = 15

func packStart(s string) packed {
	p, _ := pack(0, s[:min(len(s), maxPacked)])
	return p
}

// pack returns the packed form of s, and its hash.
func pack(secret seed, s string) (p packed, h hash) {
	// The loads overlap, so that none has a variable length.
	switch n := uint(len(s)); {
	case n > maxPacked:
		p = packed{load64(s), load64(s[8:])<<8>>8 | uint64(min(n, 0xFF))<<56}
		last, state := s[n-16:], secret.other()
		for ; len(s) > 16; s = s[16:] {
			state = fold(load64(s)^uint64(secret)^0xE7037ED1A0B428DB, load64(s[8:])^state)
		}
		return p, finish(fold(load64(last)^uint64(secret), load64(last[8:])^state) ^ uint64(n))
	case n >= 8:
		p = packed{load64(s), load64(s[n-8:]) >> (8 * (16 - n))}
	case n >= 4:
		p.low = load32(s) | load32(s[n-4:])<<(8*(n-4))
	case n > 0:
		p.low = uint64(s[0]) | uint64(s[n/2])<<(8*(n/2)) | uint64(s[n-1])<<(8*(n-1))
	}
	p.high |= uint64(len(s)) << 56
	return p, secret.hashWords(p.low, p.high)
}

func rehashString[V any](m *tenure.Mutator, s seed, t *table[stringKey, V], position int) hash {
	_, h := pack(s, keyAt(m, t, position))
	return h
}

func load64(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }
func load32(s string) uint64 { return uint64(binary.LittleEndian.Uint32([]byte(s[:4]))) }

func (p packed) length() int { return int(p.high >> 56) }

// rest returns what follows the packed start of a long key.
func rest[V any](m *tenure.Mutator, t *table[stringKey, V], k *stringKey, position int) []byte {
	if k.rest.IsNil() {
		return t.tails.Get(m).At(position)[:k.start.length()-maxPacked]
	}
	return k.rest.Get(m).View()
}

func (t *StringMap[V]) is(m *tenure.Mutator, k *stringKey, position int, key string, start packed) bool {
	return k.start == start && (len(key) <= maxPacked || string(rest(m, &t.table, k, position)) == key[maxPacked:])
}

func keyAt[V any](m *tenure.Mutator, t *table[stringKey, V], position int) string {
	k := &t.entries.Get(m).At(position).key
	var start [maxPacked + 1]byte
	binary.LittleEndian.PutUint64(start[:], k.start.low)
	binary.LittleEndian.PutUint64(start[8:], k.start.high)
	if k.start.length() > maxPacked {
		return string(start[:maxPacked]) + string(rest(m, t, k, position))
	}
	return string(start[:k.start.length()])
}
