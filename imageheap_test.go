package tenure_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func sampleOf(m *tenure.Mutator) tenure.Handle[sample] {
	return tenure.Keep(m, must(tenure.ImageRoot[sample](m)))
}

func collectEveryWay(m *tenure.Mutator) {
	m.CollectYoung()
	heaptest.CollectConcurrently(m)
	m.CollectYoung()
	m.Collect()
}

// change replaces each link of the sample's containers with a new one, which only they hold.
func change(t *testing.T, m *tenure.Mutator, kept tenure.Handle[sample]) {
	s := kept.Get
	for n := range chainLength {
		l := tenure.Keep(m, newLink(m, 1000+n))
		if !s().values.Get(m).At(n).CompareAndSwap(m, tenure.ValueOf(s().link(m, n)), tenure.ValueOf(l.Get())) {
			t.Fatal("a value of the image is not equal to itself")
		}
		s().pairs.Get(m).At(n).set(m, l.Get())
		s().byInt.Get(m).Put(m, n+1).Set(m, l.Get())
		*s().byString.Get(m).Put(m, keyOf(n+chainLength)) = n
		pair := s().list.Get(m).Push(m)
		pair.set(m, l.Get())
		s().interned.Get(m).Put(m, uint32(n%5), l.Get(), tenure.Int(1))
		doomed := tenure.Keep(m, newLink(m, -3))
		s().interned.Get(m).Put(m, uint32(n%5), doomed.Get(), tenure.Int(2))
		doomed.Set(nil)
		l.Set(nil)
	}
	copy(s().buffer.Get(m).Get(m), "changed")
	s().count++
}

func TestMappedObjectsCanBeChangedByOneHeapAlone(t *testing.T) {
	path := writeFile(t, bytesOf(sampleImage(t, config.Config{})))
	before := must(os.ReadFile(path))
	for _, options := range [][]tenure.ImageOption{nil, {tenure.MapFile}} {
		image := must(tenure.OpenImage(path, options...))
		bystander := heaptest.OpenImage(t, config.Config{}, image, greeting)
		heaptest.Each(t, heaptest.Combinations(), func(t *testing.T, cfg config.Config) {
			cfg.Checks.YoungEvery = 29
			heaptest.OpenImage(t, cfg, image, greeting).Run(func(m *tenure.Mutator) {
				s := sampleOf(m)
				change(t, m, s)
				collectEveryWay(m)
				for n := range chainLength {
					l := s.Get().byInt.Get(m).Get(m, n+1).Get(m)
					if l.n != 1000+n || s.Get().values.Get(m).At(n).Get() != tenure.ValueOf(l) || !s.Get().pairs.Get(m).At(n).holds(m, l) ||
						!s.Get().list.Get(m).At(m, chainLength+n).holds(m, l) || !s.Get().list.Get(m).At(m, n).holds(m, s.Get().link(m, n)) {
						t.Fatalf("link %d was lost", n)
					}
				}
				if got := s.Get().interned.Get(m).Len(); got != 2*chainLength {
					t.Errorf("the weak table has %d entries, want %d", got, 2*chainLength)
				}
				must(0, heaptest.CheckSnapshot(m))
			})
		})
		if !bytes.Equal(bytesOf(image), before) || !bytes.Equal(must(os.ReadFile(path)), before) {
			t.Error("the image has changed")
		}
		_ = image.Close()
		_, err := image.NewHeap(config.Config{})
		wantError(t, err, nil, "closed")
		bystander.Run(func(m *tenure.Mutator) { checkSample(t, m, sampleOf(m)) })
	}
}

func TestMappedHeapOutlivesItsFile(t *testing.T) {
	path := writeFile(t, bytesOf(sampleImage(t, config.Config{})))
	image := must(tenure.OpenImage(path))
	defer func() { _ = image.Close() }()
	h := heaptest.OpenImage(t, config.Config{}, image, greeting)
	for _, data := range [][]byte{bytes.Repeat([]byte{0xFF}, 1<<16), nil} {
		must(0, os.WriteFile(path, data, 0o600))
		h.Run(func(m *tenure.Mutator) { checkSample(t, m, sampleOf(m)) })
	}
}

func TestMappedValuesCanBeCopied(t *testing.T) {
	image := imageOf(t, config.Config{}, func(m *tenure.Mutator) *tenure.Array[pairOf] {
		pairs := tenure.Keep(m, tenure.NewArray[pairOf](m, 250))
		for n := range 250 {
			l := newLink(m, n)
			pairs.Get().At(n).set(m, l)
		}
		return pairs.Get()
	})
	for name, test := range map[string]struct {
		change func(m *tenure.Mutator, a *tenure.Array[pairOf]) *tenure.Array[pairOf]
		want   func(i int) int
	}{
		"clone": {tenure.Clone[tenure.Array[pairOf]], func(i int) int { return i }},
		"up": {func(m *tenure.Mutator, a *tenure.Array[pairOf]) *tenure.Array[pairOf] {
			a.Copy(m, 1, a, 0, 249)
			return a
		}, func(i int) int { return max(0, i-1) }},
		"down": {func(m *tenure.Mutator, a *tenure.Array[pairOf]) *tenure.Array[pairOf] {
			a.Copy(m, 0, a, 1, 249)
			return a
		}, func(i int) int { return min(249, i+1) }},
		"swap": {func(m *tenure.Mutator, a *tenure.Array[pairOf]) *tenure.Array[pairOf] {
			for i := range 125 {
				a.Swap(m, i, 249-i)
			}
			return a
		}, func(i int) int { return 249 - i }},
	} {
		heaptest.OpenImage(t, config.Config{}, image).Run(func(m *tenure.Mutator) {
			pairs := tenure.Keep(m, test.change(m, must(tenure.ImageRoot[tenure.Array[pairOf]](m))))
			m.Collect()
			for i := range 250 {
				if p := pairs.Get().At(i); p.ref.Get(m).n != test.want(i) || !p.holds(m, p.ref.Get(m)) {
					t.Fatalf("%s: element %d is wrong", name, i)
				}
			}
		})
	}
}

func TestMappedQueueTakesOldReferences(t *testing.T) {
	image := sampleImage(t, config.Config{})
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.Generations.MaxTenuringThreshold = new(0)
		heaptest.OpenImage(t, cfg, image, greeting).Run(func(m *tenure.Mutator) {
			s := sampleOf(m)
			m.Scope(func() {
				doomed := tenure.Keep(m, newLink(m, 0))
				tenure.Keep(m, tenure.NewReference(m, tenure.Weak, doomed.Get(), s.Get().queue.Get(m)))
				doomed.Set(nil)
				m.CollectYoung() // which promotes the reference, and enqueues it
			})
			collectEveryWay(m)
			count := 0
			for s.Get().queue.Get(m).Poll(m) != nil {
				count++
			}
			if count != 4 {
				t.Errorf("the queue has %d references, want the image's 3 and a new one", count)
			}
		})
	})
}

func TestCapturingAMappedHeapLeavesOutWhatDied(t *testing.T) {
	type shelf struct{ kept, dropped tenure.ValueField }
	image := imageOf(t, config.Config{}, func(m *tenure.Mutator) *shelf {
		kept, dropped := tenure.Keep(m, container.NewString(m, "kept")), tenure.Keep(m, newBundle(m, 1000))
		s := tenure.NewObject[shelf](m)
		s.kept.Set(m, tenure.ValueOf(kept.Get()))
		s.dropped.Set(m, tenure.ValueOf(dropped.Get()))
		return s
	})
	heaptest.OpenImage(t, config.Config{}, image).Run(func(m *tenure.Mutator) {
		fresh := container.NewString(m, "new")
		s := must(tenure.ImageRoot[shelf](m))
		s.dropped.Set(m, tenure.ValueOf(fresh))
		image = captured(t, m, s)
	})
	if image.Size() != 24+16+16 {
		t.Errorf("the image has %d bytes, want a shelf and two strings", image.Size())
	}
	bothWays(t, image, config.Config{}, func(t *testing.T, m *tenure.Mutator, s tenure.Handle[shelf]) {
		if !container.AsString(m, s.Get().kept.Get().Ref()).Equal("kept") || !container.AsString(m, s.Get().dropped.Get().Ref()).Equal("new") {
			t.Error("the strings were lost")
		}
	})
}

func TestMappedImageCountsAgainstTheLimit(t *testing.T) {
	const size, limit = 7 * config.MB, 8 * config.MB
	image := imageOf(t, config.Config{MaxHeap: 32 * config.MB}, func(m *tenure.Mutator) *container.String { return container.MakeString(m, int(size)) })
	_, err := image.NewHeap(config.Config{MaxHeap: 6 * config.MB})
	wantError(t, err, tenure.ErrOutOfMemory, "limit")
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap = limit
		h := heaptest.OpenImage(t, cfg, image)
		var held tenure.Bytes
		err := h.Do(func(m *tenure.Mutator) error {
			for ; ; held += 16 * config.KB {
				tenure.Keep(m, container.MakeString(m, int(16*config.KB)))
			}
		})
		if wantError(t, err, tenure.ErrOutOfMemory); held > limit-size || held < (limit-size)*3/4 {
			t.Errorf("the heap held %d KB beside an image that leaves 1024", held/config.KB)
		}
	})
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		_, err := tenure.ImageRoot[link](m)
		wantError(t, err, nil, "not made from an image")
	})
}

func TestImageKeepsAHeadThatIsOnlyASlot(t *testing.T) {
	type row = tenure.Tailed[tenure.Field[link], tenure.ValueField]
	image := imageOf(t, config.Config{}, func(m *tenure.Mutator) *row {
		l := tenure.Keep(m, newLink(m, 7))
		r := must(tenure.TailedLayoutOf[tenure.Field[link], tenure.ValueField](m.Heap())).New(m, 1)
		r.Head.Set(m, l.Get())
		r.At(0).Set(m, tenure.ValueOf(l.Get()))
		return r
	})
	bothWays(t, image, config.Config{}, func(t *testing.T, m *tenure.Mutator, r tenure.Handle[row]) {
		m.Collect()
		var tail [1]tenure.Value
		m.GetValues(tenure.RefOf(r.Get()), 0, tail[:])
		if l := r.Get().Head.Get(m); l == nil || l.n != 7 || must(tenure.LayoutOf[link](m.Heap())).CastValue(tail[0]) != l {
			t.Error("the head or the tail was lost")
		}
	})
}
