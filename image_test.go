package tenure_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// imageOf captures what build makes in a new heap.
func imageOf[T any](t testing.TB, cfg config.Config, build func(m *tenure.Mutator) *T) (image *tenure.Image) {
	t.Helper()
	heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) { image = captured(t, m, build(m)) })
	return image
}

func captured[T any](t testing.TB, m *tenure.Mutator, root *T) *tenure.Image {
	t.Helper()
	image, err := tenure.Capture(m, root)
	if err == nil {
		err = image.Verify()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = image.Close() })
	return image
}

func sampleImage(t testing.TB, cfg config.Config) *tenure.Image {
	return imageOf(t, cfg, func(m *tenure.Mutator) *sample { return newSample(m).Get() })
}

func bytesOf(image *tenure.Image) []byte {
	var data bytes.Buffer
	must(image.WriteTo(&data))
	return data.Bytes()
}

// bothWays runs f on the root of an image, in each way that a heap can come by it.
func bothWays[T any](t *testing.T, image *tenure.Image, cfg config.Config, f func(t *testing.T, m *tenure.Mutator, root tenure.Handle[T])) {
	t.Helper()
	t.Run("copied", func(t *testing.T) {
		heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) { f(t, m, tenure.Keep(m, must(tenure.LoadImage[T](m, image, greeting)))) })
	})
	t.Run("mapped", func(t *testing.T) {
		heaptest.OpenImage(t, cfg, image, greeting).Run(func(m *tenure.Mutator) { f(t, m, tenure.Keep(m, must(tenure.ImageRoot[T](m)))) })
	})
}

// encodings returns a configuration for each way in which a heap can lay objects out.
func encodings() []heaptest.Setup {
	return []heaptest.Setup{
		{Name: "narrow"},
		{Name: "wide", Config: config.Config{Memory: config.Memory{WideReferences: true}}},
		{Name: "aligned", Config: config.Config{Memory: config.Memory{Alignment: 64}}},
	}
}

func wantError(t *testing.T, err, kind error, texts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(err.Error(), text) }) {
		t.Errorf("got the error %v, want %v with %q", err, kind, texts)
	}
}

func TestImageCarriesEverythingBetweenEncodings(t *testing.T) {
	heaptest.Each(t, encodings(), func(t *testing.T, from config.Config) {
		image := must(tenure.ReadImage(bytesOf(sampleImage(t, from))))
		defer func() { _ = image.Close() }()
		heaptest.Each(t, encodings(), func(t *testing.T, to config.Config) {
			bothWays(t, image, to, func(t *testing.T, m *tenure.Mutator, s tenure.Handle[sample]) {
				again := captured(t, m, s.Get()) // before the heap has met most of the Go types
				checkSample(t, m, s)
				derived, refs := sampleLayouts(m)
				if derived != m.DynamicLayoutOf(s.Get().derived.Get().Ref()) || refs != m.DynamicLayoutOf(s.Get().refs.Get().Ref()) {
					t.Error("DefineLayout did not find the image's layouts")
				}
				second := tenure.Keep(m, must(tenure.LoadImage[sample](m, again, greeting)))
				m.Collect()
				checkSample(t, m, second)
				if derived != m.DynamicLayoutOf(second.Get().derived.Get().Ref()) {
					t.Error("a second image did not find the heap's layouts")
				}
				var queued []int
				for ref := s.Get().queue.Get(m).Poll(m); ref != nil; ref = s.Get().queue.Get(m).Poll(m) {
					queued = append(queued, must(tenure.LayoutOf[link](m.Heap())).Cast(ref.Data.Get().Ref()).n)
				}
				if slices.Sort(queued); !slices.Equal(queued, []int{1, 2, 3}) {
					t.Errorf("the queue has the references of %v, want the weak, the final and the phantom one", queued)
				}
			})
		})
	})
}

func TestImageSurvivesEveryCollector(t *testing.T) {
	image := sampleImage(t, config.Config{})
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.Checks.YoungEvery, cfg.Checks.FullEvery = 7, 101
		bothWays(t, image, cfg, func(t *testing.T, m *tenure.Mutator, s tenure.Handle[sample]) {
			heaptest.CollectConcurrently(m)
			checkSample(t, m, s)
		})
	})
}

func TestCaptureLeavesTheHeapAsItWas(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.Collectors(), config.CMS, config.G1), func(t *testing.T, cfg config.Config) {
		cfg.Generations.MaxTenuringThreshold = new(0)
		h, stepper := heaptest.OpenStepped(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			s := newSample(m)
			lonely := tenure.Keep(m, s.Get().references[1][1].Get(m).Get(m))
			before := captured(t, m, s.Get())
			if lonely.Get() == nil || !s.Get().references[1][1].Get(m).RefersTo(m, lonely.Get()) {
				t.Fatal("a reference was cleared in the heap")
			}
			heaptest.StartCycle(m)
			for range 12 {
				stepper.Advance(m, 1)
				image := captured(t, m, s.Get())
				heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
					checkSample(t, m, tenure.Keep(m, must(tenure.LoadImage[sample](m, image, greeting))))
				})
				if image.Size() > before.Size() {
					t.Fatalf("the image has grown from %d to %d bytes", before.Size(), image.Size())
				}
			}
			stepper.Finish(m)
		})
	})
}

// A bundle is large enough for every batch, stride and table to run over.
type bundle = container.List[tenure.WideField[link]]

func newBundle(m *tenure.Mutator, count int) *bundle {
	list := tenure.Keep(m, container.NewList[tenure.WideField[link]](m))
	list.Get().Grow(m, count)
	for n := range count {
		l := newLink(m, n)
		list.Get().Push(m).Set(m, l) //tenure:ignore there is room
	}
	for n := range count {
		list.Get().At(m, n).Get(m).next.Set(m, list.Get().At(m, n*7919%count).Get(m))
	}
	return list.Get()
}

func checkBundle(t *testing.T, m *tenure.Mutator, list *bundle) {
	t.Helper()
	for n := range list.Len() {
		if l := list.At(m, n).Get(m); l.n != n || l.next.Get(m) != list.At(m, n*7919%list.Len()).Get(m) {
			t.Fatalf("link %d is wrong", n)
		}
	}
}

func TestLoadingGoesOnThroughCollections(t *testing.T) {
	image := imageOf(t, config.Config{MaxHeap: 32 * config.MB}, func(m *tenure.Mutator) *bundle { return newBundle(m, 100_000) })
	heaptest.Each(t, heaptest.Combinations(), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap = 12 * config.MB
		h := heaptest.OpenUnverified(t, cfg)
		var loaders sync.WaitGroup
		for range 2 {
			loaders.Go(func() {
				for range 3 {
					if err := h.Do(func(m *tenure.Mutator) error {
						heaptest.StartCycle(m)
						checkBundle(t, m, must(tenure.LoadImage[bundle](m, image)))
						return nil
					}); err != nil {
						t.Error(err)
					}
				}
			})
		}
		loaders.Wait()
	})
}

func TestLoadingThatFailsLeavesTheHeapUsable(t *testing.T) {
	image := sampleImage(t, config.Config{})
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		for n := 1; ; n += 1 + n/4 {
			m.FailAllocation(n)
			err := m.Try(func() error { _, err := tenure.LoadImage[sample](m, image, greeting); return err })
			m.FailAllocation(0)
			if m.Collect(); err == nil {
				break
			}
			wantError(t, err, tenure.ErrOutOfMemory)
		}
		checkSample(t, m, tenure.Keep(m, must(tenure.LoadImage[sample](m, image, greeting))))
	})
}

func TestLayoutMayComeBeforeItsOwner(t *testing.T) {
	// An array of this size starts out old, which lies above young.
	cfg := config.Config{Collector: config.Serial, Generations: config.Generations{PretenureSize: config.KB}}
	image := imageOf(t, cfg, func(m *tenure.Mutator) *tenure.Object {
		owner := tenure.Keep(m, tenure.RefOf(tenure.NewArray[byte](m, 4000)))
		inner := must(m.DefineLayout(tenure.Spec{Name: "inner", Element: tenure.Scalar8, Owner: owner.Get()}))
		owner.Set(inner.NewArray(m, 4000))
		outer := must(m.DefineLayout(tenure.Spec{Name: "outer", Fields: baseFields, Owner: owner.Get()}))
		obj := outer.New(m)
		m.SetRef(obj, outer.Offset("ref"), owner.Get())
		return obj
	})
	bothWays(t, image, config.Config{Checks: config.Checks{YoungEvery: 1}}, func(t *testing.T, m *tenure.Mutator, root tenure.Handle[tenure.Object]) {
		m.Collect()
		outer := m.DynamicLayoutOf(root.Get())
		inner := m.DynamicLayoutOf(m.GetRef(root.Get(), outer.Offset("ref")))
		if array := inner.NewArray(m, 1); m.Length(array) != 1 || captured(t, m, root.Get()).Size() != image.Size() {
			t.Error("an owner was lost, or made twice")
		}
	})
}

func TestHostsNeedNamesAndBindings(t *testing.T) {
	image := sampleImage(t, config.Config{})
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		_, err := tenure.LoadImage[sample](m, image)
		wantError(t, err, tenure.ErrImageMismatch, `"greeting"`, "no binding")
		_, err = tenure.LoadImage[sample](m, image, tenure.Bind("greeting", 42, 0))
		wantError(t, err, tenure.ErrImageMismatch, `"greeting"`, "Host[func() string]", "Host[int]")

		s := newSample(m)
		host := tenure.NewHost(m, t, 0)
		s.Get().list.Get(m).At(m, 3).value.Set(m, tenure.ValueOf(host))
		_, err = tenure.Capture(m, s.Get())
		wantError(t, err, nil, "Host[*testing.T] has no name", "in [3].value of a []tenure_test.pairOf", "in list of a tenure_test.sample, which is the root")
	})
}

// loadAs loads an image of a root that leads to a Saved, where it is taken to lead to a Now.
func loadAs[Saved, Now any](t *testing.T) (err error) {
	image := imageOf(t, config.Config{}, func(m *tenure.Mutator) *tenure.Field[tenure.Array[Saved]] {
		root := tenure.Keep(m, tenure.NewObject[tenure.Field[tenure.Array[Saved]]](m))
		array := tenure.NewArray[Saved](m, 1)
		root.Get().Set(m, array)
		return root.Get()
	})
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		must(tenure.LoadImage[tenure.Object](m, image))
		_, err = tenure.ArrayLayoutOf[Now](m.Heap())
		if _, again := tenure.LoadImage[tenure.Field[tenure.Array[Now]]](m, image); again == nil {
			t.Errorf("LayoutOf said %v, but the root was accepted", err)
		}
	})
	return err
}

//nolint:unused // only reflection reads the fields
func TestChangedTypesAreNamed(t *testing.T) {
	type inner struct{ x, y int16 }
	type account struct {
		id     int64
		inside inner
		next   tenure.Field[link]
	}
	type saved = account
	{
		type account struct {
			id     uint64
			inside inner
			next   tenure.Field[link]
		}
		wantError(t, loadAs[saved, account](t), tenure.ErrImageMismatch, "account[].id is uint64, but was int64")
	}
	{
		type inner struct{ y, x int16 }
		type account struct {
			id     int64
			inside inner
			next   tenure.Field[link]
		}
		wantError(t, loadAs[saved, account](t), tenure.ErrImageMismatch, "account[].inside.y is where x was")
	}
	{
		type account struct {
			id     int64
			inside inner
			next   tenure.Field[sample]
		}
		wantError(t, loadAs[saved, account](t), tenure.ErrImageMismatch, "next is a reference to a tenure_test.sample, but was a reference to a tenure_test.link")
	}
	{
		type account struct {
			id     int64
			inside inner
		}
		wantError(t, loadAs[saved, account](t), tenure.ErrImageMismatch, "account[].next is gone")
	}
	{
		type account struct {
			id     int64
			inside inner
			next   tenure.Field[link]
			extra  bool
		}
		wantError(t, loadAs[saved, account](t), tenure.ErrImageMismatch, "account[].extra is new")
	}
}

// A Field never asks for the layout of what it yields, so the root must answer for it.
//
//nolint:unused // only reflection reads the fields
func TestTypesBehindTheRootAreChecked(t *testing.T) {
	image := sampleImage(t, config.Config{})
	type outer = link
	type link struct {
		n    float64
		next tenure.WideField[outer]
	}
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		_, err := tenure.LoadImage[outer](m, image, greeting)
		wantError(t, err, tenure.ErrImageMismatch, "its root is a tenure_test.sample, not a tenure_test.link")
		tenure.NewObject[link](m)
		_, err = tenure.LoadImage[sample](m, image, greeting)
		wantError(t, err, tenure.ErrImageMismatch, "link.n is float64, but was int")
	})

	type holder struct{ item tenure.Field[outer] }
	image = imageOf(t, config.Config{}, func(m *tenure.Mutator) *holder {
		item := tenure.Keep(m, newLink(m, 1))
		h := tenure.NewObject[holder](m)
		h.item.Set(m, item.Get())
		return h
	})
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		type holder struct{ item tenure.Field[link] }
		_, err := tenure.LoadImage[holder](m, image)
		wantError(t, err, tenure.ErrImageMismatch, "link.n is float64, but was int")
	})
	heaptest.Open(t, encodings()[1].Config).Run(func(m *tenure.Mutator) {
		_, err := tenure.LoadImage[holder](m, image)
		wantError(t, err, tenure.ErrImageMismatch, "holder.item is a 32-bit Field")
	})
}

func TestAnyKindOfObjectCanBeTheRoot(t *testing.T) {
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		s := newSample(m)
		carry(t, m, s.Get().text.Get(m))
		carry(t, m, s.Get().pairs.Get(m))
		carry(t, m, s.Get().byInt.Get(m))
		carry(t, m, s.Get().queue.Get(m))
		carry(t, m, s.Get().buffer.Get(m))
		carry(t, m, s.Get().references[0][0].Get(m))
		carry(t, m, s.Get().ephemerons[0].Get(m))
		_, err := tenure.Capture[link](m, nil)
		wantError(t, err, nil, "nil")
	})
}

func carry[T any](t *testing.T, m *tenure.Mutator, root *T) {
	t.Helper()
	id := m.LayoutID(tenure.RefOf(root))
	copied, err := tenure.LoadImage[T](m, captured(t, m, root))
	if err != nil || m.LayoutID(tenure.RefOf(copied)) != id {
		t.Errorf("the copy of a %T has another layout, or the error %v", copied, err)
	}
}
