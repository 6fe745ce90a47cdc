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
		if e := t.entries.Get(m).At(int(g.positions[p.first()])); e.key.is(m, key, start) {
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
	before := t.seed
	moved := t.withRoomForOne(m, rehashString)
	if moved.seed != before {
		_, h = pack(moved.seed, key)
	}
	if len(key) <= maxPacked {
		e := moved.add(m, h)
		e.key.start = start
		return &e.value
	}
	return tenure.Scope(m, func() *V {
		kept := tenure.Keep(m, moved)
		rest := NewString(m, key[maxPacked:])
		e := kept.Get().add(m, h)
		e.key.start = start
		e.key.rest.Set(m, rest)
		return &e.value
	})
}

// Delete removes a key, and reports whether it was there.
func (t *StringMap[V]) Delete(m *tenure.Mutator, key string) bool {
	start, h := pack(t.seed, key)
	return t.remove(m, h, func(k *stringKey) bool { return k.is(m, key, start) })
}

// All is [IntMap.All]. It yields copies of the keys.
func (t *StringMap[V]) All(m *tenure.Mutator) iter.Seq2[string, *V] {
	cursor := tenure.NewCursor(m, &t.table)
	return func(yield func(string, *V) bool) {
		each(m, cursor, func(e *entry[stringKey, V]) bool { return yield(e.key.text(m), &e.value) })
	}
}

func (t *StringMap[V]) search(m *tenure.Mutator, key string, start packed, h hash) *entry[stringKey, V] {
	return t.find(m, h, func(k *stringKey) bool { return k.is(m, key, start) })
}

// A stringKey holds the start of a string in place. For a short one, that saves an
// object and a cache miss.
type stringKey struct {
	start packed
	rest  tenure.WideField[String]
}

// A packed string has up to maxPacked bytes in little-endian order. The last byte is its
// length, or all ones if it goes on.
type packed struct{ low, high uint64 }

const maxPacked = 15

// pack returns the packed form of s, and its hash.
func pack(secret seed, s string) (p packed, h hash) {
	// The loads overlap, so that none has a variable length.
	switch n := uint(len(s)); {
	case n > maxPacked:
		p = packed{load64(s), load64(s[8:]) | 0xFF<<56}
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

func rehashString(m *tenure.Mutator, s seed, key *stringKey) hash {
	_, h := pack(s, key.text(m))
	return h
}

func load64(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }
func load32(s string) uint64 { return uint64(binary.LittleEndian.Uint32([]byte(s[:4]))) }

func (k *stringKey) is(m *tenure.Mutator, key string, start packed) bool {
	return k.start == start && (len(key) <= maxPacked || k.rest.Get(m).Equal(key[maxPacked:]))
}

func (k *stringKey) text(m *tenure.Mutator) string {
	var start [maxPacked + 1]byte
	binary.LittleEndian.PutUint64(start[:], k.start.low)
	binary.LittleEndian.PutUint64(start[8:], k.start.high)
	if rest := k.rest.Get(m); rest != nil {
		return string(start[:maxPacked]) + string(rest.View())
	}
	return string(start[:start[maxPacked]])
}
