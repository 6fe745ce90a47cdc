package sizing

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A program allocates a byte each nanosecond, and its pauses copy one in the same time.
type program struct {
	fixed    mem.Bytes // survives whatever the size of eden
	survival float64   // and so does this share of it
}

func (p program) collect(eden mem.Bytes) YoungCollection {
	survived := min(eden, p.fixed+mem.Bytes(p.survival*float64(eden)))
	pause := 100*time.Microsecond + time.Duration(survived)
	return YoungCollection{Collection: Collection{pause, pause + time.Duration(eden)}, Survived: survived, Persistence: -1}
}

func adaptive(t *testing.T, sizing config.Sizing) *Adaptive {
	t.Helper()
	return NewAdaptive(resolved(t, config.Config{Collector: config.Parallel, InitialHeap: 96 * mb, MaxHeap: 6144 * mb, Sizing: sizing}))
}

// settle returns the means of a program's collections once the policy has had time.
func (p program) settle(t *testing.T, a *Adaptive) (eden, pause, cost float64) {
	t.Helper()
	for i := -100.0; i < 100; i++ {
		c := p.collect(a.Eden)
		if i >= 0 {
			eden, pause, cost = eden+float64(a.Eden)/100, pause+c.Pause.Seconds()/100, cost+c.cost()/100
		}
		a.AfterYoung(c)
		if a.Eden == 0 || a.Survivor == 0 || a.Eden+2*a.Survivor > a.cfg.Generations.MaxYoung {
			t.Fatalf("eden of %d and survivors of %d bytes are out of bounds", a.Eden, a.Survivor)
		}
	}
	return eden, pause, cost
}

func TestAdaptiveMeetsTheTimeRatioWithoutWaste(t *testing.T) {
	a := adaptive(t, config.Sizing{})
	for _, fixed := range []mem.Bytes{2 * mb, mb / 4} { // the second needs eden to shrink
		eden, _, cost := program{fixed: fixed}.settle(t, a)
		if enough := 99 * float64(fixed+100_000); cost > 0.01 || eden > 3*enough {
			t.Errorf("collections take %.2f%% with an eden of %.0f bytes, where %.0f would do", 100*cost, eden, enough)
		}
	}
}

func TestAdaptivePutsThePauseGoalFirst(t *testing.T) {
	p := program{survival: 0.1} // no size meets the time ratio
	for _, goal := range []time.Duration{time.Millisecond, 20 * time.Millisecond} {
		_, pause, _ := p.settle(t, adaptive(t, config.Sizing{PauseGoal: goal}))
		near(t, "the pause", pause, 0.8*goal.Seconds(), 0.25)
	}
	if eden, _, _ := p.settle(t, adaptive(t, config.Sizing{})); eden < float64(1400*mb) {
		t.Errorf("with no pause goal, eden has only %.0f of young's 2 GB", eden)
	}
}

func TestAdaptiveSurvivorsAndThreshold(t *testing.T) {
	a := adaptive(t, config.Sizing{})
	program{fixed: 3 * mb}.settle(t, a)
	near(t, "the survivor space", float64(a.Survivor), float64(3*mb), 0.1)

	c := program{fixed: 3 * mb}.collect(a.Eden)
	thresholds := []int{a.Threshold}
	c.Overflowed, c.Promoted = true, 5*mb
	a.AfterYoung(c)
	if thresholds = append(thresholds, a.Threshold); a.Survivor < 5*mb {
		t.Errorf("after an overflow, the survivor space has %d bytes", a.Survivor)
	}
	c.Persistence = 1
	a.AfterYoung(c)
	if thresholds = append(thresholds, a.Threshold); !slices.Equal(thresholds, []int{15, 14, 1}) {
		t.Errorf("the thresholds at ease, after an overflow and when nothing dies are %v", thresholds)
	}
}

func TestAdaptiveGivesOldRoomWhileFullCollectionsAreDear(t *testing.T) {
	dear, cheap := Collection{time.Second, 2 * time.Second}, Collection{time.Second, time.Hour}
	more, less := adaptive(t, config.Sizing{}).AfterFull(dear, 100*mb), adaptive(t, config.Sizing{}).AfterFull(cheap, 100*mb)
	if more <= 100*mb || less >= 100*mb {
		t.Errorf("100 MB of free space become %d when dear and %d when cheap", more, less)
	}
}

// pauses runs a G1 whose machine takes about rate nanoseconds a byte.
func (p program) pauses(m *PauseModel, rate float64, n int) (pauses []time.Duration) {
	r := rand.New(rand.NewPCG(1, 2))
	for range n {
		young := min(m.Young(false), 4096*mb)
		c := p.collect(young)
		pause := time.Duration(float64(c.Pause) * rate * (0.8 + 0.4*r.Float64()))
		m.Learn(Evacuation{Pause: pause, Young: young, Survived: c.Survived})
		pauses = append(pauses, pause)
	}
	return pauses
}

func TestPauseModelKeepsTheGoalAndUsesIt(t *testing.T) {
	const goal = 10 * time.Millisecond
	m := &PauseModel{Goal: goal, Margin: 1}
	// Each phase starts with what the last has taught. Its first pause cannot be foreseen.
	for _, phase := range []struct {
		program
		rate float64
	}{{program{survival: 0.02}, 1}, {program{survival: 0.9}, 1}, {program{survival: 0.9}, 4}, {program{survival: 0.3}, 0.25}, {program{fixed: mb, survival: 0.1}, 1}} {
		pauses := phase.pauses(m, phase.rate, 200)[1:]
		slices.Sort(pauses)
		if median, longest := pauses[len(pauses)/2], slices.Max(pauses); longest > goal || median < goal/5 {
			t.Errorf("%+v: the median pause is %v and the longest %v", phase, median, longest)
		}
	}
}

func TestAWiderMarginPlansForLess(t *testing.T) {
	young := func(margin float64) mem.Bytes {
		m := &PauseModel{Goal: 10 * time.Millisecond, Margin: margin}
		for _, pause := range []int{2, 8, 2, 8, 2} {
			m.Learn(Evacuation{Pause: time.Duration(pause) * time.Millisecond, Young: 40 * mb, Survived: 4 * mb})
		}
		return m.Young(false)
	}
	if none, usual, wide := young(0), young(1), young(2); none <= usual || usual <= wide {
		t.Error(none, usual, wide)
	}
}

func TestPauseModelSharesAMixedPause(t *testing.T) {
	m := &PauseModel{Goal: 10 * time.Millisecond, Margin: 1}
	p := program{survival: 0.2}
	p.pauses(m, 1, 50)
	for range 50 {
		young := m.Young(true)
		c, old := p.collect(young), m.Old(young)
		pause := c.Pause + time.Duration(old)*3/2
		if pause > m.Goal || old < mb/2 || young < mb {
			t.Fatalf("%d young and %d old bytes take %v", young, old, pause)
		}
		m.Learn(Evacuation{Pause: pause, Young: young, Survived: c.Survived, OldCopied: old, Mixed: true})
	}
	if m.CardsMatter(64*mem.KB) || !m.CardsMatter(64*mb) {
		t.Error("a few cards matter, or a great many do not")
	}
}

func TestPromotionInPlaceIsSampledLessAndLess(t *testing.T) {
	var p InPlace
	got := ""
	for i := range 46 {
		survived := 9 * mb
		if i >= 40 {
			survived = mb
		}
		if p.IsNext() {
			p.Spend(10 * mb)
			got += "."
		} else {
			p.Learn(Evacuation{Young: 10 * mb, Survived: survived}, 40*mb)
			got += "T"
		}
	}
	if want := "T.T..T..T..T...T....T....T....T....T....TTTTTT"; got != want || p.IsOn() {
		t.Errorf("the traced pauses are %s, want %s", got, want)
	}
}

func TestForecastStartsACycleInTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, cycle := range []time.Duration{time.Millisecond, 300 * time.Millisecond, 5 * time.Second} {
		const interval = 100 * time.Millisecond
		var f Forecast
		promote := func() mem.Bytes {
			bytes := mb/2 + mem.Bytes(r.IntN(int(mb)))
			f.Promoted(bytes, interval)
			return bytes
		}
		for range 10 {
			promote()
		}
		if f.IsReady() {
			t.Error("ready before any cycle")
		}
		f.Cycled(cycle)
		for range 100 {
			// The next chance to start is one collection away.
			headroom, took := f.Headroom(), time.Duration(float64(cycle)*(0.8+0.4*r.Float64()))
			var needed mem.Bytes
			for elapsed := -interval; elapsed < took-interval/2; elapsed += interval {
				needed += promote()
			}
			if f.Cycled(took); headroom < needed || headroom > 10*max(needed, mb) {
				t.Fatalf("a cycle of %v needs %d bytes, and has %d", took, needed, headroom)
			}
		}
	}
}
