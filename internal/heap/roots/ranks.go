package roots

import "github.com/tenure-gc/tenure/internal/heap/mem"

// A Rank says which pause next needs a root. It lets a pause that is about old objects visit few
// of a table's blocks: a survey ranks them while the mutators run, and the pause wakes its own.
// A block that is stored into afterwards is fresh, and the pause that finds it so ranks it again.
type Rank byte

// The ranks between these two mean whatever the survey's caller likes.
const (
	Young Rank = 0   // every pause needs it
	Never Rank = 255 // none does
)

// A Ranker ranks what a root holds, which is not nil.
type Ranker func(mem.Addr) Rank

func (t *Table) lowest(b *block, rank Ranker) Rank {
	lowest := Never
	for i := 0; i < blockCells && lowest != Young; i++ {
		p := Place{b, i}
		if ref := p.Load(); ref != 0 {
			lowest = min(lowest, rank(ref))
		} else if stamp := p.stamp(); t.Attaches && stamp != 0 && stamp&released == 0 {
			return Young // for Reap
		}
	}
	return lowest
}

// surveyStep is how many blocks a survey does between safepoints.
const surveyStep = 16

// Survey returns the steps of ranking every block of some tables anew. They may run beside the
// mutators but not in a pause, and are void once a table has been compacted.
func Survey(rank Ranker, tables ...*Table) func() (done bool) {
	next := 0
	return func() bool {
		if len(tables) == 0 {
			return true
		}
		t := tables[0]
		all := t.all()
		for end := min(next+surveyStep, len(all)); next < end; next++ {
			all[next].rank = t.lowest(all[next], rank)
		}
		if next >= len(all) {
			tables, next = tables[1:], 0
		}
		return len(tables) == 0
	}
}

// Wake has the next Visit take the blocks of the given rank or less. The world must be stopped.
func (t *Table) Wake(rank Rank) { t.wake(rank, func(*block) {}) }

func (t *Table) wake(rank Rank, each func(*block)) {
	for _, b := range t.all() {
		if b.rank <= rank {
			b.rank = Never
			t.freshen(b)
			each(b)
		}
	}
}

// VisitRanked passes v the blocks of the given rank or less, and no others.
func (t *Table) VisitRanked(v Visitor, rank Rank) {
	t.wake(rank, func(b *block) { v(words(b.cells[:])) })
}

// Age notes, in a pause, that nothing is young any more and that nothing needs a rank.
func (t *Table) Age() {
	for ; t.fresh != nil; t.fresh = t.fresh.nextFresh {
		t.fresh.fresh.Store(false)
	}
}
