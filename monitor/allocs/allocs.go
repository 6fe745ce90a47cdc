// Package allocs profiles the allocations of a heap, for go tool pprof.
//
// It samples about one object in every so many bytes, notes its call stack, and follows
// it until it dies. Each sample is weighted by the inverse of its chance of being picked,
// so the figures are unbiased for small and large objects alike.
package allocs

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure"
)

// DefaultInterval is that of Go's own heap profile. It is cheap enough to leave on.
const DefaultInterval tenure.Bytes = 512 << 10

const (
	maxDepth = 128
	// Recursion over a tree has a stack for each path. Past maxSites, a new stack keeps
	// only its innermost shortDepth frames, of which about six are the heap's own.
	maxSites   = 1 << 16
	shortDepth = 14
)

// A Profiler samples one heap. Any number of goroutines may use it at once, and any
// number of profilers and agents may sample the same heap.
type Profiler struct {
	interval tenure.Bytes
	started  time.Time
	stop     func()

	mu    sync.Mutex //tenure:leaf
	sites map[siteKey]*site
	// objects is the samples that may be alive, as weak roots, and samples has what is
	// known of each. The first survivors of them have been through a collection.
	objects   []tenure.Ref
	samples   []sample
	survivors int
	stopped   bool
}

type siteKey struct {
	stack  string // the bytes of the program counters
	layout string
}

// A site is the allocations of one layout from one call stack.
type site struct {
	stack            []uintptr
	layout           string
	allocated, inUse estimate
}

type estimate struct{ objects, bytes float64 }

func (e *estimate) add(other estimate) {
	e.objects, e.bytes = e.objects+other.objects, e.bytes+other.bytes
}

type sample struct {
	site      *site
	standsFor estimate
}

// Start samples one object in about every interval bytes, or each if that is zero. It
// may be called inside Do or outside, and is not a safepoint.
func Start(heap *tenure.Heap, interval tenure.Bytes) *Profiler {
	p := &Profiler{interval: interval, started: time.Now(), sites: map[siteKey]*site{}}
	removeRoots := heap.AddWeakRoots("Allocation profile", p.follow)
	stopSampling := heap.SampleAllocations(interval, p.record)
	p.stop = func() {
		stopSampling()
		removeRoots()
	}
	return p
}

// Stop ends the sampling. The profile can still be written, as it was then.
func (p *Profiler) Stop() {
	p.mu.Lock()
	p.stopped, p.objects = true, nil
	p.mu.Unlock()
	p.stop()
}

func (p *Profiler) record(_ *tenure.Mutator, obj tenure.ObjectInfo) {
	var pcs [maxDepth]uintptr
	stack := pcs[:runtime.Callers(2, pcs[:])]
	// An interval of zero makes the exponent infinite, and the weight one.
	size := float64(obj.Size)
	weight := -1 / math.Expm1(-size/float64(p.interval))

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	s := sample{p.siteOf(stack, obj.Name), estimate{weight, weight * size}}
	s.site.allocated.add(s.standsFor)
	p.objects, p.samples = append(p.objects, obj.Ref), append(p.samples, s) //tenure:ignore they are weak roots
}

func (p *Profiler) siteOf(stack []uintptr, layout string) *site {
	if s := p.sites[keyOf(stack, layout)]; s != nil {
		return s
	}
	if len(p.sites) >= maxSites && len(stack) > shortDepth {
		return p.siteOf(stack[:shortDepth], layout)
	}
	s := &site{stack: slices.Clone(stack), layout: layout}
	p.sites[keyOf(s.stack, layout)] = s
	return s
}

// keyOf returns a key that shares the memory of stack.
func keyOf(stack []uintptr, layout string) siteKey {
	return siteKey{unsafe.String((*byte)(unsafe.Pointer(&stack[0])), uintptr(len(stack))*unsafe.Sizeof(stack[0])), layout}
}

// follow drops the samples that a collection finds dead.
func (p *Profiler) follow(v tenure.RootVisitor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	tenure.VisitPointers(v, p.objects)
	n := 0
	for i, obj := range p.objects {
		if obj != nil {
			p.objects[n], p.samples[n] = obj, p.samples[i]
			n++
		}
	}
	p.objects, p.samples, p.survivors = p.objects[:n], p.samples[:n], n
}

// tally returns a copy of the sites. An object is in use only once a collection has
// found it alive, or the garbage in eden would drown out everything else.
func (p *Profiler) tally() []site {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.samples[:p.survivors] {
		s.site.inUse.add(s.standsFor)
	}
	sites := make([]site, 0, len(p.sites))
	for _, s := range p.sites {
		sites = append(sites, *s)
		s.inUse = estimate{}
	}
	return sites
}
