package inspect_test

import (
	"testing"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/inspect"
)

// byHand does what a compiler would, from the description alone.
type byHand struct {
	inspect.FastPaths
	m *tenure.Mutator
}

func at[T any](address uintptr) *T { return (*T)(unsafe.Add(nil, address)) }

func (h byHand) field(offset uintptr) *uintptr {
	return (*uintptr)(unsafe.Add(unsafe.Pointer(h.m), offset))
}
func (h byHand) header(obj tenure.Ref) uintptr {
	return uintptr(unsafe.Pointer(obj)) - uintptr(h.HeaderSize)
}

func (h byHand) newArray(layout *tenure.DynamicLayout, length int) (_ tenure.Ref, fast bool) {
	a, obj := inspect.AllocationOf(layout), *h.field(h.Top)
	end := obj + (a.Rounded+uintptr(length)*a.Element)&a.Mask
	if uint(length) >= *a.SlowLength || end > *h.field(h.Limit) {
		return layout.NewArray(h.m, length), false
	}
	*h.field(h.Top), *at[uint64](obj), *at[uint32](obj + uintptr(h.HeaderSize)) = end, a.Header, uint32(length)
	return at[tenure.Object](obj + uintptr(h.HeaderSize)), true
}

func (h byHand) store(obj tenure.Ref, offset tenure.Offset, v tenure.Ref) {
	slot, bits := h.header(obj)+uintptr(offset), (h.header(v)-h.Base)>>h.Shift
	if slot-*h.field(h.Start) >= *h.field(h.Span) {
		h.m.KeepAlive(h.m.GetRef(obj, offset))
	}
	if h.SlotSize == 4 {
		*at[uint32](slot) = uint32(bits)
	} else {
		*at[uintptr](slot) = bits
	}
	*at[byte](h.CardBias + slot>>h.CardShift) = h.Dirty
}

// Young arrays are reachable only from an old one, through stores that Go never sees.
func TestFastPathsAgreeWithGo(t *testing.T) {
	for _, size := range []tenure.Bytes{16 << 20, 40 << 30} {
		heap, err := tenure.New(tenure.Config{MaxHeap: size, Collector: config.Serial})
		if err != nil {
			t.Fatal(err)
		}
		err = heap.Do(func(m *tenure.Mutator) error {
			h := byHand{inspect.FastPathsOf(m), m}
			layout, err := m.DefineLayout(tenure.Spec{Name: "references", Element: tenure.RefKind})
			if err != nil {
				return err
			}
			const n = 500
			old, quick := tenure.Keep(m, layout.NewArray(m, n)), 0
			m.Collect()
			for i := range n {
				young, fast := h.newArray(layout, i)
				if h.store(old.Get(), layout.Index(i), young); fast {
					quick++
				}
			}
			m.CollectYoung()
			for i := range n {
				if got := m.GetRef(old.Get(), layout.Index(i)); m.LayoutID(got) != layout.ID() || m.SizeOf(got) != layout.Size(i) {
					t.Fatalf("array %d has %d bytes", i, m.SizeOf(got))
				}
			}
			hash := m.IdentityHash(old.Get())
			m.CompareAndSwapLockBits(old.Get(), 0, 2)
			header := *at[uint64](h.header(old.Get()))
			if tenure.LayoutID(header>>h.IDShift) != layout.ID() || uint32(header>>h.HashShift)<<1>>1 != hash || header>>h.LockShift&3 != 2 {
				t.Errorf("the header is %#x", header)
			}
			attention := (*uint32)(unsafe.Pointer(h.field(h.Attention)))
			before := *attention
			if m.Interrupter()(nil); quick < n/2 || *h.field(h.Span) != h.Size || before != 0 || *attention == 0 {
				t.Errorf("%d were quick, the span is %d of %d, and attention went from %d to %d", quick, *h.field(h.Span), h.Size, before, *attention)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
		if err := heap.Close(); err != nil {
			t.Error(err)
		}
	}
}
