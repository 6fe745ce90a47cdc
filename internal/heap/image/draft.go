package image

import (
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A draft is the memory of an image whose size is not known yet. To back that takes as long as
// tracing does, and tracing leaves the other cores idle. So one of them follows behind it.
type draft struct {
	memory    *mem.Template // nil until the image proves large
	most      mem.Bytes
	announced mem.Bytes
	sizes     chan mem.Bytes
	ended     atomic.Bool
	backing   sync.WaitGroup
}

// draftStep is how much an image grows between two announcements.
const draftStep = 4 * mem.TouchStep

// grow announces that the image will have at least size bytes.
func (d *draft) grow(size mem.Bytes) {
	if size < d.announced+draftStep {
		return
	}
	if d.announced == 0 {
		d.start()
	}
	d.announced = size
	select {
	case d.sizes <- size:
	default: // the follower is busy, or there is none
	}
}

func (d *draft) start() {
	if d.memory = mem.NewResizableTemplate(d.most); d.memory == nil {
		return
	}
	d.sizes = make(chan mem.Bytes, 1)
	d.backing.Go(func() {
		var done mem.Bytes
		for size := range d.sizes {
			for ; done+mem.TouchStep <= size && !d.ended.Load(); done += mem.TouchStep {
				d.memory.Prepare(d.memory.Start.Plus(done).Span(mem.TouchStep))
			}
		}
	})
}

// finish returns the memory, with the given size.
func (d *draft) finish(size mem.Bytes) (*mem.Template, error) {
	memory := d.take()
	if memory == nil {
		return mem.NewTemplate(size)
	}
	return memory.Resized(size)
}

// abandon frees the memory, unless the draft is finished.
func (d *draft) abandon() {
	if memory := d.take(); memory != nil {
		memory.Free()
	}
}

func (d *draft) take() (memory *mem.Template) {
	if d.memory != nil {
		d.ended.Store(true)
		close(d.sizes)
		d.backing.Wait()
	}
	memory, d.memory = d.memory, nil
	return memory
}
