package tenure_test

import (
	"container/list"
	"math/big"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// roundTrip moves the copy and overwrites where it was, before and after reading it.
func roundTrip[T any](t *testing.T, v T) (copied T) {
	t.Helper()
	heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 64 * MB}).Run(func(m *tenure.Mutator) {
		p := tenure.Keep(m, Must(tenure.Pack(m, v)))
		m.Collect()
		copied = tenure.AsPacked[T](m, tenure.RefOf(p.Get())).Unpack()
		Equal(t, "another type's cast", tenure.AsPacked[[]T](m, tenure.RefOf(p.Get())), nil)
		p.Set(nil)
		m.Collect()
		Litter(m, MB)
	})
	return copied
}

func comesBackEqual[T any](t *testing.T, v T) {
	t.Helper()
	if got := roundTrip(t, v); !reflect.DeepEqual(got, v) {
		t.Errorf("a %T came back as %.300v", v, got)
	}
}

type (
	label    string
	deadline time.Time
	point    struct {
		flag bool
		x    float64
	}
	everything struct {
		ID       uint64
		name     label
		Tags     []string
		body     []byte
		Points   []point
		Grid     [2][]int16
		Attrs    map[label]string
		counts   map[string]float64
		links    map[int]int64
		Nested   map[point]map[string][]*everything
		Pages    map[int8][3000]byte
		Optional *int32
		Empty    []struct{}
		Due      deadline
		Where    netip.AddrPort
		Big      *big.Int
		_        int
	}
)

func TestPackedValuesComeBackEqual(t *testing.T) {
	full := everything{
		ID: 1 << 63, name: "naïve", Tags: []string{"", "b"}, body: []byte{}, Points: []point{{true, 1.5}, {}}, Grid: [2][]int16{{-1, 2, 3}},
		Attrs: map[label]string{"a": "b"}, counts: map[string]float64{"x": 0.5}, links: map[int]int64{-1: 2},
		Nested:   map[point]map[string][]*everything{{true, 2}: {"k": {nil, {ID: 2}}, "none": nil}, {}: nil},
		Optional: new(int32(7)), Empty: make([]struct{}, 1<<40), Due: deadline(time.Unix(-1e10, 5).UTC()),
		Where: netip.MustParseAddrPort("[2001:db8::1%eth0]:80"), Big: new(big.Int).Lsh(big.NewInt(-3), 200),
	}
	Equal(t, "the length of a slice of nothing", len(roundTrip(t, full).Empty), 1<<40)
	full.Empty = full.Empty[:3]
	comesBackEqual(t, full)
	full.body, full.name, full.Pages = make([]byte, 1<<20), label(strings.Repeat("x", 5000)), map[int8][3000]byte{1: {1}, 2: {2}}
	comesBackEqual(t, &full)
	comesBackEqual(t, everything{})
	comesBackEqual(t, (*everything)(nil))
	comesBackEqual(t, struct{}{})
	comesBackEqual(t, "text")
	comesBackEqual(t, 3+4i)
	comesBackEqual(t, netip.MustParseAddr("192.0.2.1"))
}

func TestPackedElementsMayTakeNoBytes(t *testing.T) {
	comesBackEqual(t, make([]struct{ stripes [4]sync.Mutex }, 100))
	comesBackEqual(t, make([][2]struct{ _ *int }, 100))
}

func TestPackedTimesKeepTheirZones(t *testing.T) {
	now := time.Now()
	for _, location := range []*time.Location{time.UTC, time.Local, time.FixedZone("CET", 3600), Must(time.LoadLocation("Europe/Berlin")), Must(time.LoadLocation("Etc/GMT+5"))} {
		got, later := roundTrip(t, now.In(location)), now.In(location).AddDate(0, 6, 0)
		Equal(t, "half a year on", got.AddDate(0, 6, 0).String(), later.String())
		Equal(t, "the zone", roundTrip(t, location).String(), location.String())
	}
	Equal(t, "a local time", roundTrip(t, now), now.Round(0))
	Equal(t, "the zero time", roundTrip(t, time.Time{}), time.Time{})
}

func TestPackedValuesKeepTheirShape(t *testing.T) {
	type ring struct {
		next, prev *ring
		n          int
	}
	const length = 300_000
	first := new(ring)
	last := first
	for n := 1; n < length; n++ {
		last.next = &ring{prev: last, n: n}
		last = last.next
	}
	last.next, first.prev = first, last
	at := roundTrip(t, first)
	for n := range 2 * length {
		if at.n != n%length || at.next.prev != at {
			t.Fatalf("link %d has the number %d, or the wrong neighbour", n, at.n)
		}
		at = at.next
	}

	type loop []loop
	type table map[string]table
	type shared struct {
		mu       sync.Mutex
		Loop     loop
		Table    table
		Second   *point // comes before what it points into
		A, B     []point
		Own      point
		OwnField *float64
		Texts    []string
	}
	s := &shared{Loop: make(loop, 1), Table: table{}, A: make([]point, 3)}
	s.Loop[0], s.Table["self"], s.B, s.Second, s.OwnField = s.Loop, s.Table, s.A, &s.A[1], &s.Own.x
	for text := strings.Repeat("x", 1<<20); len(s.Texts) < 1000; { // a gigabyte, if it were not shared
		s.Texts = append(s.Texts, text)
	}
	s.mu.Lock()
	got := roundTrip(t, s)
	got.Table["new"] = nil
	Equal(t, "the cycles", &got.Loop[0][0] == &got.Loop[0] && len(got.Table["self"]) == 2 && len(s.Table) == 1, true)
	Equal(t, "the sharing", &got.A[0] == &got.B[0] && got.Second == &got.A[1] && got.OwnField == &got.Own.x, true)
	Equal(t, "a text", got.Texts[999], s.Texts[0])
	Equal(t, "the copy is unlocked", got.mu.TryLock(), true)
}

func TestPackedPartsDoNotOverlap(t *testing.T) {
	type record struct {
		Bytes []byte
		Name  string
	}
	got := roundTrip(t, record{[]byte("ab"), "name"})
	got.Bytes = append(got.Bytes, "overflow"...)
	Equal(t, "the name", got.Name, "name")
}

func TestPackNamesWhatItRefuses(t *testing.T) {
	type inner struct{ Done chan int }
	type outer struct{ Items map[string][]*inner }
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		second := func(_ any, err error) error { return err }
		WantRefusal(t, second(tenure.Pack(m, &outer{})), "outer.Items[][].Done is of type chan int")
		WantRefusal(t, second(tenure.Pack(m, struct{ F func() }{})), ".F is of type func()")
		WantRefusal(t, second(tenure.Pack(m, list.New())), "list.List.root.next.Value is of type interface {}")
		WantRefusal(t, second(tenure.Pack(m, struct{ V tenure.Value }{})), ".V is of type tenure.Value, which belongs to a heap")
		WantRefusal(t, second(tenure.Pack(m, &struct{ Once sync.Once }{})), ".Once is of type sync.Once")
		WantRefusal(t, second(tenure.Pack(m, struct{ Out *os.File }{})), ".Out is of type os.File")
	})
}
