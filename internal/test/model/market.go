package model

import (
	"math/rand/v2"
	"slices"

	"github.com/tenure-gc/tenure"
)

// A market is objects that goroutines race for with no lock around them. No twin can
// follow that, so each token says what it should hold, and none may be lost or doubled.
// A token is on a stall, or in the hand of one trader.
type market struct {
	stalls tenure.Global[tenure.Object]
	row    *tenure.DynamicLayout
	hands  []tenure.Global[token]
}

const stallCount = 300 // a few cards' worth

type token struct {
	ID    uint64
	Hash  uint32 // the first that anybody saw
	Goods tenure.WideField[tenure.Array[uint64]]
	Self  tenure.WideField[tenure.Reference[token]] // weak
	// Begun and Ended differ only while the lock bits are held.
	Begun, Ended uint64
}

func newMarket(m *tenure.Mutator, traders int) *market {
	k := &market{row: must(m.DefineLayout(tenure.Spec{Name: "stalls", Element: tenure.RefKind}))}
	k.stalls = tenure.NewGlobal(m, k.row.NewArray(m, stallCount))
	for i := range stallCount {
		t := newToken(m, uint64(i))
		m.SetRef(k.stalls.Get(m), k.row.Index(i), tenure.RefOf(t))
	}
	for i := range traders {
		k.hands = append(k.hands, tenure.NewGlobal(m, newToken(m, uint64(stallCount+i))))
	}
	return k
}

func newToken(m *tenure.Mutator, id uint64) *token {
	return tenure.Scope(m, func() *token {
		t := tenure.Keep(m, tenure.NewObject[token](m))
		goods := newGoods(m, id, 1)
		t.Get().ID = id
		t.Get().Goods.Set(m, goods)
		self := tenure.NewReference(m, tenure.Weak, t.Get(), nil)
		t.Get().Self.Set(m, self)
		return t.Get()
	})
}

func newGoods(m *tenure.Mutator, id uint64, length int) *tenure.Array[uint64] {
	goods := tenure.NewArray[uint64](m, length)
	for i := range length {
		*goods.At(i) = ^id + uint64(i*length)
	}
	return goods
}

func (k *market) at(m *tenure.Mutator, stall int) *token {
	t := must(tenure.LayoutOf[token](m.Heap())).Cast(m.LoadRef(k.stalls.Get(m), k.row.Index(stall)))
	if t == nil {
		mismatch("stall %d holds no token", stall)
	}
	return t
}

// trade does one thing at a stall, or to the token in a trader's hand.
func (k *market) trade(m *tenure.Mutator, r *rand.Rand, trader int) {
	hand, stall := k.hands[trader], r.IntN(1+r.IntN(stallCount)) // the first stalls are crowded
	seen := k.at(m, stall)
	seen.inspect(m)
	switch r.IntN(4) {
	case 0:
		hand.Set(m, newToken(m, hand.Get(m).ID))
	case 1:
		restock(m, tenure.Keep(m, seen), 1+r.IntN(1<<r.IntN(8)))
	default:
		if m.CompareAndSwapRef(k.stalls.Get(m), k.row.Index(stall), tenure.RefOf(seen), tenure.RefOf(hand.Get(m))) {
			hand.Set(m, seen)
		}
	}
}

// restock holds a token's lock bits across a safepoint.
func restock(m *tenure.Mutator, t tenure.Handle[token], length int) {
	if !m.CompareAndSwapLockBits(tenure.RefOf(t.Get()), 0, 1) {
		return
	}
	t.Get().Begun++
	defer func() {
		if t.Get().Ended++; t.Get().Ended != t.Get().Begun || !m.CompareAndSwapLockBits(tenure.RefOf(t.Get()), 1, 0) {
			mismatch("the lock of token %d was lost", t.Get().ID)
		}
	}()
	goods := newGoods(m, t.Get().ID, length)
	t.Get().Goods.Store(m, goods)
}

func (t *token) inspect(m *tenure.Mutator) {
	hash := m.IdentityHash(tenure.RefOf(t))
	if !tenure.CompareAndSwapScalar(&t.Hash, 0, hash) && tenure.LoadScalar(&t.Hash) != hash {
		mismatch("token %d has hash %#x, not %#x", t.ID, hash, t.Hash)
	}
	if t.Self.Get(m).Get(m) != t {
		mismatch("the weak reference to token %d has lost it", t.ID)
	}
	goods := tenure.View(t.Goods.Load(m))
	for i, word := range goods {
		if word != ^t.ID+uint64(i*len(goods)) {
			mismatch("word %d of the goods of token %d is %#x", i, t.ID, word)
		}
	}
}

// audit finds every token once. Nobody may be trading.
func (k *market) audit(m *tenure.Mutator) {
	counts := make([]int, stallCount+len(k.hands))
	count := func(t *token) {
		t.inspect(m)
		counts[t.ID]++
	}
	for stall := range stallCount {
		count(k.at(m, stall))
	}
	for _, hand := range k.hands {
		count(hand.Get(m))
	}
	if lost := slices.Index(counts, 0); lost >= 0 {
		mismatch("token %d is lost", lost)
	}
}
