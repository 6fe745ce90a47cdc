package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/process"
)

var churned = []config.Collector{config.Serial, config.Parallel, config.CMS, config.G1}

// churnAll churns under each collector at once, in processes whose memory can be told apart.
func churnAll(out io.Writer, length time.Duration, run child) error {
	outputs, errs := make([][]byte, len(churned)), make([]error, len(churned))
	var all sync.WaitGroup
	for i, c := range churned {
		all.Go(func() { outputs[i], errs[i] = run("-for", length.String(), "-churn", "-collector", c.String()) })
	}
	all.Wait()
	fmt.Fprintf(out, "%s", slices.Concat(outputs...))
	return errors.Join(errs...)
}

const (
	churnHeap    = 96 * config.MB // above config.SmallHeap, so memory is committed and given back
	churnEntries = 20_000         // of a kilobyte on average
	// A batch replaces a tenth of the entries, and is followed by a rest.
	batchRest = 100 * time.Millisecond
)

// An entry has one of everything that takes memory outside the heap too.
type entry struct {
	Data   tenure.Field[tenure.Array[byte]]
	Weak   tenure.Field[tenure.Reference[entry]]
	Buffer tenure.Field[tenure.External]
}

// churn replaces live objects at a steady pace, and fails if resident memory grows.
func churn(out io.Writer, name string, length time.Duration) error {
	i := slices.IndexFunc(churned, func(c config.Collector) bool { return c.String() == name })
	if i < 0 {
		return fmt.Errorf("the collector %q is not one of %v", name, churned)
	}
	heap, err := tenure.New(tenure.Config{Collector: churned[i], MaxHeap: churnHeap, Listener: func(event.Event) {}})
	if err != nil {
		return err
	}
	var (
		entries   = make([]tenure.Global[entry], churnEntries)
		r         = rand.New(rand.NewPCG(1, 2))
		allocated config.Bytes
		sizes     []config.Bytes
	)
	for start := time.Now(); err == nil && (len(sizes) < quarters || time.Since(start) < length); time.Sleep(batchRest) {
		err = heap.Do(func(m *tenure.Mutator) error {
			for range churnEntries / 10 {
				replace(m, r, &entries[r.IntN(churnEntries)])
			}
			tenure.NewArray[byte](m, r.IntN(int(config.MB))) // humongous, half of the time
			allocated += m.Allocated()
			return nil
		})
		size, unknown := process.Resident()
		sizes, err = append(sizes, size), errors.Join(err, unknown)
	}
	if err = errors.Join(err, heap.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	peaks := peaksOf(sizes)
	fmt.Fprintf(out, "%s allocated %d times its heap; most resident MB in each quarter: %d %d %d %d\n",
		name, allocated/churnHeap, peaks[0]/config.MB, peaks[1]/config.MB, peaks[2]/config.MB, peaks[3]/config.MB)
	if grows(peaks) {
		return fmt.Errorf("%s: resident memory grows", name)
	}
	return nil
}

func replace(m *tenure.Mutator, r *rand.Rand, place *tenure.Global[entry]) {
	place.Release()
	*place = tenure.NewGlobal(m, tenure.NewObject[entry](m))
	data := tenure.NewArray[byte](m, r.IntN(2000))
	place.Get(m).Data.Set(m, data)
	if r.IntN(10) == 0 {
		weak := tenure.NewReference(m, tenure.Weak, place.Get(m), nil)
		place.Get(m).Weak.Set(m, weak)
		buffer := tenure.NewExternal(m, 100)
		place.Get(m).Buffer.Set(m, buffer)
		tenure.AddCleanup(m, place.Get(m), func() {})
	}
}

const quarters = 4

func peaksOf(sizes []config.Bytes) (peaks [quarters]config.Bytes) {
	for i, size := range sizes {
		quarter := i * quarters / len(sizes)
		peaks[quarter] = max(peaks[quarter], size)
	}
	return peaks
}

// grows compares the last quarter with the first half, in which the heap finds its size.
// It allows a twentieth for the timing of Go's own collector.
func grows(peaks [quarters]config.Bytes) bool {
	settled := max(peaks[0], peaks[1])
	return peaks[3] > settled+settled/20
}
