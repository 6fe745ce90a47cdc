package container

import (
	"fmt"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// Keys that collide under one seed must not under the next.
func TestHashesDependOnTheSeed(t *testing.T) {
	var secret seed
	text := func(format string) func(int) hash {
		return func(i int) hash { _, h := pack(secret, fmt.Sprintf(format, i)); return h }
	}
	for name, hashOf := range map[string]func(int) hash{
		"integers":    func(i int) hash { return hashInteger(secret, i) },
		"high bits":   func(i int) hash { return hashInteger(secret, i<<44) },
		"short":       text("%d"),
		"long prefix": text("%040d"),
		"long suffix": text("%-40d"),
	} {
		secret = 0x243F6A8885A308D3
		var colliding []int
		for i := range 1 << 14 {
			if hashOf(i)%64 == 0 {
				colliding = append(colliding, i)
			}
		}
		secret = 0x082EFA98EC4E6C89
		groups := map[hash]bool{}
		for _, i := range colliding {
			groups[hashOf(i)%64] = true
		}
		if len(colliding) < 200 || len(colliding) > 320 || len(groups) < 58 {
			t.Errorf("%s: %d keys shared a group, want about 256; then they had %d groups, want about 64", name, len(colliding), len(groups))
		}
	}
}

// Saved maps hold these values. If this fails, put the function back.
func TestHashesNeverChange(t *testing.T) {
	const s = 0x243F6A8885A308D3
	got := []hash{hashInteger(s, 0), hashInteger(s, int8(-1)), hashInteger(s, uint64(1)<<63)}
	for _, length := range []int{0, 3, 7, 15, 16, 43} {
		_, h := pack(s, "The five boxing wizards jump quickly, again"[:length])
		got = append(got, h)
	}
	if text, want := fmt.Sprintf("%x", got), "[ca61797f c851cb3f d7374db9 ca61797f fe5e582a f6a61d40 eb469fa0 cf5319b4 9f7e9891]"; text != want {
		t.Errorf("the hashes are %s, want %s", text, want)
	}
}

func TestKeysChosenForAKnownSeedBringANewOne(t *testing.T) {
	heaptest.Open(t, config.Config{MaxHeap: 8 * config.MB, Checks: config.Checks{YoungEvery: 97}}).Run(func(m *tenure.Mutator) {
		attack(t, m, tenure.Keep(m, NewIntMap[int, int](m)), func(i int) int { return i },
			func(_ *tenure.Mutator, s seed, key *int) hash { return hashInteger(s, *key) },
			func(x *IntMap[int, int]) *table[int, int] { return &x.table })
		attack(t, m, tenure.Keep(m, NewStringMap[int](m)), func(i int) string { return fmt.Sprintf("%0*d", i%30, i) },
			func(_ *tenure.Mutator, s seed, key *string) hash { _, h := pack(s, *key); return h },
			func(x *StringMap[int]) *table[stringKey, int] { return &x.table })
	})
}

// attack fills a map with keys that all start at one group under its first seed.
func attack[T, K, Stored any, M interface {
	*T
	Get(*tenure.Mutator, K) *int
	Put(*tenure.Mutator, K) *int
	Delete(*tenure.Mutator, K) bool
}](t *testing.T, m *tenure.Mutator, x tenure.Handle[T], key func(int) K, hashOf func(*tenure.Mutator, seed, *K) hash, tableOf func(*T) *table[Stored, int]) {
	const groups = 128
	tableOf(x.Get()).Grow(m, groups*groupLoad)
	known := tableOf(x.Get()).seed
	var chosen []K
	for i := 0; len(chosen) < groups*groupLoad; i++ {
		if k := key(i); hashOf(m, known, &k)%groups == 0 {
			*M(x.Get()).Put(m, k) = len(chosen)
			chosen = append(chosen, k)
			if len(chosen) == 7*crowded {
				M(x.Get()).Delete(m, chosen[5]) // its room must still be found afterwards
			}
		}
	}
	if after := tableOf(x.Get()); after.seed == known || after.farthest > crowded/2 {
		t.Errorf("seed %x became %x, and an entry lies %d groups from its first", known, after.seed, after.farthest)
	}
	for i, k := range chosen {
		if v := M(x.Get()).Get(m, k); (v == nil) != (i == 5) || v != nil && *v != i {
			t.Fatalf("key %d, which is %v, has the value %v", i, k, v)
		}
	}
}
