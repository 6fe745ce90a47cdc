package sizing

import (
	"time"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A PauseModel predicts G1's pauses from what the last ones cost.
//
// A pause's work is the bytes it copies, plus a share of those it scans for
// being on dirty cards. The model learns the time that a unit of work takes, and
// the share of young bytes that survive.
type PauseModel struct {
	Goal time.Duration
	// Margin scales what predictions allow for the scatter of the samples. It is usually 1.
	Margin float64

	youngRate, mixedRate         recent // seconds per byte of work
	survival                     recent
	cards, mixedCards, oldCopied recent // bytes
	cardsPerByte                 recent // of young, in a pause that is not mixed
}

// recent is an average that believes bad news at once.
type recent struct {
	Average
	last float64
}

func (r *recent) add(sample float64) {
	r.Add(sample, 0.3)
	r.last = sample
}

func (m *PauseModel) high(r *recent, unknown float64) float64 {
	if r.Samples() == 0 {
		return unknown
	}
	return max(r.Padded(2*m.Margin), r.last)
}

func (m *PauseModel) usual(r *recent, unknown float64) float64 {
	if r.Samples() == 0 {
		return unknown
	}
	return r.Padded(0.5 * m.Margin)
}

const (
	// aim is the part of the goal that is planned for. The rest is for what no
	// model foresees, such as a helper that is not scheduled in time.
	aim = 0.55
	// cardShare is the cost of scanning a byte, relative to copying one.
	cardShare = 0.3
	// baseWork stands for what every pause costs.
	baseWork = float64(256 * mem.KB)
	// firstRate is a slow machine's.
	firstRate = 1e-9
)

// An Evacuation is what the model is told of a pause.
type Evacuation struct {
	Pause                 time.Duration
	Young, Survived       mem.Bytes // before and after
	OldCopied, CardsFound mem.Bytes
	Mixed                 bool
}

// Learn takes a pause that traced the young generation.
func (m *PauseModel) Learn(e Evacuation) {
	rate := e.Pause.Seconds() / (baseWork + float64(e.Survived+e.OldCopied) + cardShare*float64(e.CardsFound))
	if e.Mixed {
		m.mixedRate.add(rate)
		m.oldCopied.add(float64(e.OldCopied))
		m.mixedCards.add(float64(e.CardsFound))
	} else {
		m.youngRate.add(rate)
		m.cards.add(float64(e.CardsFound))
		m.cardsPerByte.add(float64(e.CardsFound) / float64(max(e.Young, 1)))
	}
	if e.Young > 0 {
		m.survival.add(min(1, float64(e.Survived)/float64(e.Young)))
	}
}

// Survivors returns how much of a young generation may have to be copied.
func (m *PauseModel) Survivors(young mem.Bytes) mem.Bytes {
	return mem.Bytes(min(1, m.high(&m.survival, 1)) * float64(young))
}

// copying returns the bytes that a pause has time to copy.
func (m *PauseModel) copying(mixed bool) float64 {
	rate, cards := m.high(&m.youngRate, firstRate), m.high(&m.cards, 0)
	if mixed {
		rate, cards = m.high(&m.mixedRate, 2*rate), max(cards, m.high(&m.mixedCards, 0))
	}
	work, fixed := aim*m.Goal.Seconds()/rate, baseWork+cardShare*cards
	// If the fixed part alone breaks the goal, tiny pauses would only break it
	// more often.
	return max(work-fixed, fixed/4)
}

// Young returns the size of young generation that a pause can collect. In a
// mixed one, half of the time is left for old regions.
func (m *PauseModel) Young(mixed bool) mem.Bytes {
	copying := m.copying(mixed)
	if mixed {
		copying /= 2
	}
	return mem.Bytes(min(copying/min(1, max(m.high(&m.survival, 1), 0.001)), 1<<62))
}

// Old returns the live old bytes that a pause can copy beside a young generation.
func (m *PauseModel) Old(young mem.Bytes) mem.Bytes {
	return mem.Less(mem.Bytes(min(m.copying(true), 1<<62)), m.Survivors(young))
}

// Brief returns the sizes of young and of the live old bytes beside it that fit in a goal of a
// millisecond or so. At that scale the dirty cards are in proportion to young, and one pause that
// was preempted must not count for much, so it goes by the averages.
func (m *PauseModel) Brief(goal time.Duration, mixed bool) (young, old mem.Bytes) {
	rate := m.usual(&m.youngRate, firstRate)
	if mixed {
		rate = m.usual(&m.mixedRate, 2*rate)
	}
	work := max(aim*goal.Seconds()/rate-baseWork, baseWork/4)
	if mixed {
		work /= 2
		old = mem.Bytes(work / (1 + cardShare*m.usual(&m.mixedCards, 0)/max(m.usual(&m.oldCopied, 1), 1)))
	}
	perByte := min(1, max(m.high(&m.survival, 1), 0.001)) + cardShare*m.high(&m.cardsPerByte, 0)
	return mem.Bytes(min(work/perByte, 1<<62)), old
}

// CardsDominate reports whether the program dirties so many cards for what it allocates that they
// are nearly all of a pause's work.
func (m *PauseModel) CardsDominate() bool { return cardShare*m.cardsPerByte.Mean > 4 }

// CardsMatter reports whether scanning so many bytes of cards takes a real part
// of the goal.
func (m *PauseModel) CardsMatter(cards mem.Bytes) bool { return m.CardsExceed(cards, 5) }

// CardsExceed reports whether it takes more than the given percentage.
func (m *PauseModel) CardsExceed(cards mem.Bytes, percent int) bool {
	return cardShare*float64(cards)*m.high(&m.youngRate, firstRate) > m.Goal.Seconds()*float64(percent)/100
}

// InPlace decides when young regions are so full of live objects that they are
// better promoted as they stand, without being traced.
//
// Only a traced pause can tell, so one is run now and then, and each that finds
// nearly everything alive buys a quarter more promotion than the last. What is left
// of that when the program changes its ways is spent on garbage.
type InPlace struct{ credit, granted mem.Bytes }

// mostlyLive is the survival from which copying frees too little to be worth it.
const mostlyLive = 0.75

// Learn takes a traced pause, and the most that may be promoted on its word.
func (p *InPlace) Learn(e Evacuation, most mem.Bytes) {
	if e.Young == 0 || float64(e.Survived) < mostlyLive*float64(e.Young) {
		*p = InPlace{}
		return
	}
	p.granted = min(max(e.Young, p.granted+p.granted/4), most)
	p.credit = p.granted
}

// IsOn reports whether the last traced pause found its regions mostly live.
func (p *InPlace) IsOn() bool { return p.granted > 0 }

// IsNext reports whether the next pause should promote in place.
func (p *InPlace) IsNext() bool { return p.credit > 0 }

// Spend notes a promotion in place.
func (p *InPlace) Spend(bytes mem.Bytes) { p.credit = mem.Less(p.credit, bytes) }
