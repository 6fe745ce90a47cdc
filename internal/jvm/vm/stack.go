package vm

import (
	"os"
	"sync"
	"unsafe"
)

// A stackPool cuts stacks from memory that is only reserved, so that each costs the pages
// that it touches, and none ever moves. A stack is used from both ends. Neighbours meet in
// the middle of a page, so a shallow one costs a single page.
type stackPool struct {
	mu     sync.Mutex //tenure:leaf
	bySize map[int]*stackSupply
}

type stackSupply struct {
	// used are those of threads that have ended, and the rest have no pages of their own.
	used, untouched [][]Value
	cut             int
}

const (
	stackUnit    = 64 << 10
	mostUsed     = 64        // stacks of one size that keep their pages
	largestBatch = 256 << 20 // of address space, in bytes
)

// take returns nil if the system has no more address space. The stack is not cleared.
func (p *stackPool) take(size int) []Value {
	size = (size + stackUnit - 1) &^ (stackUnit - 1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bySize == nil {
		p.bySize = map[int]*stackSupply{}
	}
	s := p.bySize[size]
	if s == nil {
		s = new(stackSupply)
		p.bySize[size] = s
	}
	from := &s.used
	if len(s.used) == 0 {
		from = &s.untouched
	}
	if len(*from) == 0 && !s.refill(size) {
		return nil
	}
	stack := (*from)[len(*from)-1]
	*from = (*from)[:len(*from)-1]
	return stack
}

func (s *stackSupply) refill(size int) bool {
	page, n := os.Getpagesize(), min(max(s.cut, 1), largestBatch/size)
	batch := reserveStacks(n*size + page)
	if batch == nil {
		return false
	}
	for i := range n {
		s.untouched = append(s.untouched, unsafe.Slice((*Value)(unsafe.Pointer(&batch[page/2+i*size])), size/regSize))
	}
	s.cut += n
	return true
}

// put takes back a stack that is no longer a root.
func (p *stackPool) put(stack []Value) {
	size, half := len(stack)*regSize, os.Getpagesize()/2
	p.mu.Lock()
	s := p.bySize[size]
	keep := len(s.used) < mostUsed
	if keep {
		s.used = append(s.used, stack)
	}
	p.mu.Unlock()
	if keep {
		return
	}
	releasePages(unsafe.Slice((*byte)(unsafe.Pointer(&stack[0])), size)[half : size-half])
	p.mu.Lock()
	defer p.mu.Unlock()
	s.untouched = append(s.untouched, stack)
}
