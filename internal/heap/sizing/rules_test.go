package sizing

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

const mb = mem.MB

func resolved(t *testing.T, cfg config.Config) *config.Config {
	t.Helper()
	cfg, err := cfg.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return &cfg
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*want) {
		t.Errorf("%s: got %g, want %g within %g%%", what, got, want, 100*tolerance)
	}
}

func TestAverage(t *testing.T) {
	var a Average
	for _, c := range [][2]float64{{100, 100}, {200, 150}, {0, 100}, {500, 200}, {600, 300}} {
		a.Add(c[0], 0.25)
		near(t, "mean", a.Mean, c[1], 1e-9)
	}
	near(t, "three deviations", a.Padded(3)-a.Mean, 3*(a.Padded(1)-a.Mean), 1e-9)
	for range 100 {
		a.Add(7, 0.25)
	}
	near(t, "a steady sample, padded", a.Padded(3), 7, 1e-6)
}

func TestTenuringThreshold(t *testing.T) {
	for _, c := range []struct {
		ages       [16]mem.Bytes
		most, want int
	}{
		{[16]mem.Bytes{}, 15, 15},
		{[16]mem.Bytes{1: 512}, 15, 15},
		{[16]mem.Bytes{1: 520}, 15, 1},
		{[16]mem.Bytes{1: 200, 2: 200, 5: 200, 6: 900}, 15, 5},
		{[16]mem.Bytes{1: 200, 5: 900}, 3, 3},
		{[16]mem.Bytes{1: 900}, 0, 0},
		{[16]mem.Bytes{1: 900}, 16, 16},
	} {
		got := Tenuring(&config.Generations{TargetSurvivorPercent: new(50), MaxTenuringThreshold: &c.most}, c.ages, 1024)
		if got.Threshold != c.want || got.Desired != 512 {
			t.Errorf("%v, at most %d: got %+v, want the threshold %d", c.ages, c.most, got, c.want)
		}
	}
}

func TestFreeRatios(t *testing.T) {
	cfg := &config.Sizing{MinFreePercent: new(40), MaxFreePercent: new(70), MinDelta: 5}
	for _, c := range []struct {
		why        string
		atOnce     bool
		used, want []mem.Bytes
	}{
		{"grows at once, up to the most", false, []mem.Bytes{900, 1500}, []mem.Bytes{1500, 2000}},
		{"stays between the ratios", false, []mem.Bytes{600, 330}, []mem.Bytes{1100, 1100}},
		{"ignores a small change", false, []mem.Bytes{662}, []mem.Bytes{1100}},
		{"shrinks by 0, 10, 40 and 100%", false, []mem.Bytes{30, 30, 30, 30}, []mem.Bytes{1100, 1000, 640, 100}},
		{"starts again after a busy spell", false, []mem.Bytes{30, 30, 500, 30}, []mem.Bytes{1100, 1000, 1000, 1000}},
		{"shrinks at once, down to the least", true, []mem.Bytes{3}, []mem.Bytes{50}},
	} {
		f, capacity := FreeRatio{AtOnce: c.atOnce}, mem.Bytes(1100)
		var got []mem.Bytes
		for _, used := range c.used {
			capacity = f.Capacity(cfg, used, capacity, 50, 2000)
			got = append(got, capacity)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.why, got, c.want)
		}
	}
}

func TestBuffersSettleAtFiftyRefillsEach(t *testing.T) {
	const eden = 100 * mb
	cfg := &resolved(t, config.Config{}).TLAB
	for _, share := range []float64{1, 0.3, 0.01, 0} {
		var tlab TLAB
		tlab.Start(cfg, eden, eden, 4)
		near(t, "the first buffer of four mutators", float64(tlab.Desired), float64(eden)/200, 1e-4)
		for range 30 {
			tlab.Sample(cfg, mem.Bytes(share*float64(eden)), eden, eden)
			tlab.Sample(cfg, eden/10, eden/10, eden) // too early to count
			tlab.Resize(cfg, eden, mb)
		}
		near(t, "the buffer", float64(tlab.Desired), min(max(share*float64(eden)/50, 2048), float64(mb)), 0.01)
		near(t, "its waste limit", float64(tlab.WasteLimit), float64(tlab.Desired)/64, 0.03)
	}
}

func TestOverheadLimitNeedsFiveBadCollectionsInARow(t *testing.T) {
	cfg := &resolved(t, config.Config{}).Sizing
	// b is bad, t leaves the mutators time, and f frees enough. n is near the limit.
	for history, want := range map[string]string{"bbbbbbbbbb": "...n!...n!", "bbbbtbbbb": "...n....n", "bbbbfbbbbb": "...n....n!"} {
		var o Overhead
		got := ""
		for _, kind := range history {
			c, free := Collection{Pause: 99, Interval: 100}, mem.Bytes(19)
			switch kind {
			case 't':
				c.Pause = 97
			case 'f':
				free = 20
			}
			switch {
			case o.Note(cfg, c, free, 1000):
				got += "!"
			case o.IsNear():
				got += "n"
			default:
				got += "."
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", history, got, want)
		}
	}
}

func TestGrowthBuysWhatThePausesWouldHavePaidFor(t *testing.T) {
	for _, perMB := range []time.Duration{100 * time.Microsecond, 2 * time.Millisecond} {
		var g Growth
		if g.Touched(200*mb, 200*perMB); g.Affordable() != 0 {
			t.Errorf("%d bytes are affordable before any pause", g.Affordable())
		}
		g.Paused(30 * perMB)
		g.Paused(20 * perMB)
		near(t, "affordable MB", float64(g.Affordable())/float64(mb), 50, 0.02)
	}
}
