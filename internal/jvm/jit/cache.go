package jit

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A Cache is the memory that compiled code lies in.
type Cache struct {
	executable
	machine Machine
	body    uintptr // what a reference lacks of being a [tenure.Ref]
	stubs   stubs
	text    []byte // the compiler's, on its way in

	mu    sync.Mutex //tenure:leaf
	free  []extent   // in order
	codes map[*Code]struct{}
	usage Usage
}

// Usage is the bytes of a cache.
type Usage struct{ Used, Peak, Committed, Reserved int }

// An extent is a range of granules.
type extent struct{ start, end int }

// granule is the unit of allocation. It is a cache line.
const granule = 64

// The limits on the size of a cache. Calls within it have distances of 32 bits.
const (
	LeastSize = 64 << 10
	MostSize  = 2 << 30
)

// ErrFull says that the cache has no room for a method.
var ErrFull = errors.New("the code cache is full")

// NewCache fails where there is no compiler, or where the system refuses executable memory.
func NewCache(size int, machine Machine) (*Cache, error) {
	memory, err := mapExecutable(size)
	if err != nil {
		return nil, err
	}
	c := &Cache{
		executable: memory, machine: machine, body: machine.Heap.Base + uintptr(machine.Heap.HeaderSize),
		free: []extent{{0, size / granule}}, codes: map[*Code]struct{}{}, usage: Usage{Reserved: size},
	}
	return c, c.addStubs()
}

// add copies code that has been laid out into the cache.
func (c *Cache) add(code *Code, a *amd64.Assembler) error {
	at, ok := c.allocate(code)
	if !ok {
		return ErrFull
	}
	code.Entry = c.start + uintptr(at.start*granule)
	c.text = a.Append(c.text[:0], code.Entry)
	if err := c.write(at.start*granule, c.text); err != nil {
		c.Free(code)
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	for i := at.start; i < at.end; i++ {
		c.index[i] = uintptr(unsafe.Pointer(code))
	}
	return nil
}

func (c *Code) granules() int { return (c.size + granule - 1) / granule }

func (c *Cache) allocate(code *Code) (at extent, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.free, func(e extent) bool { return e.end-e.start >= code.granules() })
	if i < 0 {
		return at, false
	}
	at = extent{c.free[i].start, c.free[i].start + code.granules()}
	if c.free[i].start = at.end; at.end == c.free[i].end {
		c.free = slices.Delete(c.free, i, i+1)
	}
	c.codes[code] = struct{}{}
	u := &c.usage
	u.Used += code.granules() * granule
	u.Peak, u.Committed = max(u.Peak, u.Used), max(u.Committed, at.end*granule)
	return at, true
}

// Free takes back code that no frame is running, and that nothing will call.
func (c *Cache) Free(code *Code) {
	c.mu.Lock()
	defer c.mu.Unlock()
	start := int(code.Entry-c.start) / granule
	at := extent{start, start + code.granules()}
	first, _ := slices.BinarySearchFunc(c.free, start, func(e extent, start int) int { return e.start - start })
	last := first
	if last < len(c.free) && c.free[last].start == at.end {
		at.end, last = c.free[last].end, last+1
	}
	if first > 0 && c.free[first-1].end == at.start {
		at.start, first = c.free[first-1].start, first-1
	}
	c.free = slices.Replace(c.free, first, last, at)
	c.usage.Used -= code.granules() * granule
	delete(c.codes, code)
}

// Usage may be called from any goroutine.
func (c *Cache) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.usage
}

// ResetPeak lowers the peak to what is used now.
func (c *Cache) ResetPeak() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.usage.Peak = c.usage.Used
}

// codeAt takes no lock: the entry was written before the code was published.
func (c *Cache) codeAt(pc uintptr) *Code {
	return *(**Code)(unsafe.Pointer(&c.index[(pc-c.start)/granule]))
}
