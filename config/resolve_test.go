package config

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
)

func mustResolve(t *testing.T, c Config) Config {
	t.Helper()
	r, err := c.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSpaces(t *testing.T) {
	for _, tt := range []struct {
		collector           Collector
		initial, max        Bytes
		asked               Generations
		eden, survivor, old Bytes // in KB, as HotSpot reports them
	}{
		{Serial, 64 * MB, 64 * MB, Generations{}, 17472, 2176, 43712},
		{Serial, 20 * MB, 20 * MB, Generations{InitialYoung: 10 * MB, MaxYoung: 10 * MB}, 8192, 1024, 10240},
		{Serial, 16 * MB, 256 * MB, Generations{}, 4416, 512, 10944},
		{Serial, 99 * MB, 99 * MB, Generations{OldRatio: 3, SurvivorRatio: 6}, 19200, 3200, 76800},
		{Parallel, 64 * MB, 64 * MB, Generations{}, 16384, 2560, 44032},
		{CMS, GB, GB, Generations{}, 136320, 17024, 878208},
	} {
		c := mustResolve(t, Config{Collector: tt.collector, InitialHeap: tt.initial, MaxHeap: tt.max, Generations: tt.asked, Workers: new(2)})
		g := c.Generations
		if eden, survivor := g.Split(g.InitialYoung, c.Collector); eden != tt.eden*KB || survivor != tt.survivor*KB || g.InitialOld != tt.old*KB {
			t.Errorf("%+v: got eden %dK, survivor %dK, old %dK", tt, eden/KB, survivor/KB, g.InitialOld/KB)
		}
	}
}

func TestDefaultCollector(t *testing.T) {
	for _, tt := range []struct {
		heap Bytes
		cpus int
		ram  Bytes
		want Collector
	}{{64 * MB, 8, 8 * GB, Serial}, {66 * MB, 2, 2 * GB, G1}, {GB, 1, 8 * GB, Serial}, {GB, 8, 1536 * MB, Serial}} {
		if got := defaultCollector(tt.heap, tt.cpus, tt.ram); got != tt.want {
			t.Errorf("%+v: got %v", tt, got)
		}
	}
}

func TestZeroWorkersFallBack(t *testing.T) {
	for asked, want := range map[Collector]Collector{Serial: Serial, ParNew: Serial, CMS: CMSSerialYoung, CMSSerialYoung: CMSSerialYoung} {
		given := Config{Collector: asked, Workers: new(0)}
		if c := mustResolve(t, given); c.Collector != want || *c.Workers != 1 || *given.Workers != 0 {
			t.Errorf("%v: got %v with %d workers, leaving %d in the original", asked, c.Collector, *c.Workers, *given.Workers)
		}
	}
}

func TestReferenceWidth(t *testing.T) {
	for name, tt := range map[string]struct {
		config Config
		wide   bool
	}{
		"huge machine":   {Config{Machine: Machine{RAM: 900 * GB}}, false},
		"largest narrow": {Config{MaxHeap: 32766 * MB, Collector: Serial}, false},
		"smallest wide":  {Config{MaxHeap: 32767 * MB, Collector: Serial}, true},
		"initial alone":  {Config{InitialHeap: 40 * GB}, true},
		"aligned to 16":  {Config{MaxHeap: 40 * GB, Memory: Memory{Alignment: 16}}, false},
	} {
		if got := mustResolve(t, tt.config).Memory.WideReferences; got != tt.wide {
			t.Errorf("%s: wide is %v", name, got)
		}
	}
}

func TestSmallHeapsAreCheap(t *testing.T) {
	for size, want := range map[Bytes]bool{SmallHeap: false, SmallHeap + 1: true} {
		if m := mustResolve(t, Config{MaxHeap: size}).Memory; *m.HugePages != want || *m.ProtectBase != want {
			t.Errorf("%d bytes: huge pages %v, protected base %v", size, *m.HugePages, *m.ProtectBase)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, tt := range []struct {
		config Config
		stage  Stage
		want   string
	}{
		{Config{Collector: 99}, Checking, "Collector=99 is outside"},
		{Config{Workers: new(-1)}, Checking, "Workers=-1 is outside"},
		{Config{Machine: Machine{MaxRAMPercent: new(math.NaN())}}, Checking, "Machine.MaxRAMPercent=NaN is outside"},
		{Config{Memory: Memory{Alignment: 24}}, Checking, "ObjectAlignmentInBytes (24) must be power of 2"},
		{Config{Memory: Memory{Alignment: 4}}, Checking, "Memory.Alignment=4 is outside"},
		{Config{Sizing: Sizing{MinFreePercent: new(80)}}, Checking, "MinHeapFreeRatio (80) must be less"},
		{Config{MaxHeap: MB}, Building, "Too small maximum heap"},
		{Config{MaxHeap: math.MaxUint64}, Building, "Could not reserve enough space"},
		{Config{InitialHeap: math.MaxUint64}, Building, "Could not reserve enough space"},
		{Config{Permanent: Permanent{Initial: KB, PermGen: true}}, Building, "Too small initial permanent heap"},
	} {
		_, err := tt.config.Resolve()
		if e, ok := errors.AsType[*Error](err); !ok || e.Stage != tt.stage || !strings.HasPrefix(e.Message, tt.want) {
			t.Errorf("got %#v, want %q at stage %d", err, tt.want, tt.stage)
		}
	}
}

func randomConfig(rng *rand.Rand) Config {
	size := func() Bytes {
		if rng.IntN(2) == 0 {
			return 0
		}
		return Bytes(rng.Uint64N(1 << []int{18, 22, 23, 25, 27, 30, 35, 41, 63}[rng.IntN(9)]))
	}
	return Config{
		Collector: Collector(rng.IntN(int(G1) + 1)),
		MaxHeap:   size(), InitialHeap: size(), MinHeap: size(),
		Workers: new(rng.IntN(4)),
		Machine: Machine{RAM: size()},
		Memory:  Memory{MinAddress: size(), WideReferences: rng.IntN(8) == 0},
		Generations: Generations{
			InitialYoung: size(), MaxYoung: size(), InitialOld: size(),
			OldRatio: rng.IntN(3) * rng.IntN(50), SurvivorRatio: rng.IntN(3) * rng.IntN(50),
		},
		Sizing:    Sizing{MinDelta: size()},
		Permanent: Permanent{Initial: size(), Max: size(), PermGen: rng.IntN(4) == 0},
	}
}

func hasNilPointer(v reflect.Value) bool {
	if v.Kind() == reflect.Struct {
		for _, field := range v.Fields() {
			if hasNilPointer(field) {
				return true
			}
		}
	}
	return v.Kind() == reflect.Pointer && v.IsNil()
}

// brokenPromise names a promise of Resolve that c does not keep.
func brokenPromise(c Config) string {
	g, grain := c.Generations, c.Collector.Grain()
	again, warnings, err := c.ResolveWithWarnings()
	eden, survivor := g.Split(g.InitialYoung, c.Collector)
	switch {
	case err != nil || len(warnings) > 0 || !reflect.DeepEqual(c, again):
		return "idempotent"
	case hasNilPointer(reflect.ValueOf(c)) || c.Collector == Default || *c.Workers < 1:
		return "complete"
	case c.MinHeap > c.InitialHeap || c.InitialHeap > c.MaxHeap || (c.MinHeap|c.InitialHeap|c.MaxHeap)%heapGrain != 0:
		return "heap bounds"
	case c.Permanent.Initial > c.Permanent.Max || c.Permanent.Max > LargestPermanent:
		return "permanent bounds"
	case (g.InitialYoung|g.MaxYoung|g.InitialOld)%grain != 0:
		return "grain"
	case c.Collector == G1:
		if (c.InitialHeap|c.MaxHeap)%c.G1.RegionSize != 0 {
			return "whole regions"
		}
	case g.InitialYoung+g.InitialOld != c.InitialHeap:
		return "sum"
	case g.InitialYoung > g.MaxYoung || g.InitialOld > c.MaxHeap-g.MaxYoung || g.MaxYoung >= c.MaxHeap:
		return "generation bounds"
	case min(eden, survivor, g.InitialOld) < grain || eden > g.InitialYoung:
		return "no empty space"
	}
	return ""
}

func TestResolveKeepsItsPromises(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	const tries = 50000
	accepted := 0
	for range tries {
		given := randomConfig(rng)
		c, err := given.Resolve()
		if err != nil {
			continue
		}
		accepted++
		if promise := brokenPromise(c); promise != "" {
			t.Fatalf("%s:\n given %+v\n   got %+v", promise, given, c)
		}
	}
	if accepted < tries/10 {
		t.Errorf("only %d of %d configurations were accepted", accepted, tries)
	}
}

func BenchmarkResolve(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := (Config{MaxHeap: 16 * MB}).Resolve(); err != nil {
			b.Fatal(err)
		}
	}
}

func TestDurationWithoutItsUnitIsRefused(t *testing.T) {
	for want, cfg := range map[string]Config{
		"Sizing.PauseGoal=10ns is less than 1µs; it is a time.Duration, such as 10 * time.Millisecond":  {Sizing: Sizing{PauseGoal: 10}},
		"SafepointTimeout=5µs is less than 1ms; it is a time.Duration, such as 5000 * time.Millisecond": {SafepointTimeout: 5000},
	} {
		if _, err := cfg.Resolve(); err == nil || err.Error() != want {
			t.Errorf("got the error %v, want %s", err, want)
		}
	}
}

func TestBriefGoalsHaveSmallerRegions(t *testing.T) {
	for _, c := range []struct {
		heap, given Bytes
		goal        time.Duration
		want        Bytes
	}{
		{64 * MB, 0, 0, MB},
		{64 * MB, 0, BriefGoal, MB},
		{64 * MB, 0, time.Millisecond, 512 * KB},
		{64 * MB, 4 * MB, time.Millisecond, 4 * MB},
		{8 * GB, 0, 0, 4 * MB},
		{8 * GB, 0, time.Millisecond, 2 * MB},
	} {
		got, err := Config{Collector: G1, MaxHeap: c.heap, G1: G1Tuning{RegionSize: c.given}, Sizing: Sizing{PauseGoal: c.goal}}.Resolve()
		if err != nil || got.G1.RegionSize != c.want {
			t.Errorf("%+v: got %d and %v", c, got.G1.RegionSize, err)
		}
	}
}
