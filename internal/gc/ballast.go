package gc

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Once a program's data is in a large heap, Go's own is tiny, and Go collects it each time that a
// few megabytes of garbage have come. Every such cycle deschedules goroutines, some of them inside
// Do. The ballast is one untouched slice for the process, which Go counts as live, so that it lets
// about that much garbage build up.
//
// That garbage is resident. So there is a ballast only while the program makes much of it, and only
// for as long as a heap that wants it is open.
var ballast struct {
	mu       sync.Mutex
	weight   []byte
	users    map[*estate]struct{}
	watching bool // for the end of Go's next cycle
	checked  time.Time
	made     mem.Bytes // by Go's allocator, as of then
}

const (
	heaviestBallast = 64 * mem.MB
	ballastPeriod   = 500 * time.Millisecond
	// busyAllocator is the bytes a second at which Go would collect a tiny heap five times in each.
	busyAllocator = 20 << 20
)

func (e *estate) holdBallast() {
	b := &ballast
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users == nil {
		b.users, b.checked, b.made = map[*estate]struct{}{}, time.Now(), madeByGo()
	}
	if b.users[e] = struct{}{}; !b.watching {
		watchGo()
	}
}

func (e *estate) dropBallast() {
	b := &ballast
	b.mu.Lock()
	defer b.mu.Unlock()
	if delete(b.users, e); len(b.users) == 0 {
		b.users, b.weight = nil, nil
	}
}

func wantsBallast(cfg *config.Config) bool {
	return cfg.MaxHeap > config.SmallHeap && !cfg.Memory.NoBallast
}

func madeByGo() mem.Bytes {
	made := [...]metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(made[:])
	return mem.Bytes(made[0].Value.Uint64())
}

// watchGo has the ballast trimmed after Go's next cycle. The caller holds the lock.
func watchGo() {
	ballast.watching = true
	runtime.AddCleanup(new(*byte), func(struct{}) { trimBallast() }, struct{}{})
}

func trimBallast() {
	b := &ballast
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.watching = false; b.users == nil {
		return
	}
	watchGo()
	// GOMEMLIMIT counts the ballast, so it gets little of that. Dead external memory must not pile up.
	size := min(heaviestBallast, mem.Bytes(debug.SetMemoryLimit(-1))/16)
	for e := range b.users {
		if mem.Bytes(e.external.Load()) > heaviestBallast/16 {
			size = 0
		}
	}
	if mem.Bytes(len(b.weight)) > size {
		b.weight = nil
	}
	elapsed := time.Since(b.checked)
	if elapsed < ballastPeriod {
		return
	}
	made := madeByGo()
	rate := float64(mem.Less(made, b.made)) / elapsed.Seconds()
	b.checked, b.made = time.Now(), made
	switch {
	case rate < busyAllocator/4:
		b.weight = nil
	case rate > busyAllocator && b.weight == nil && size > 0:
		b.weight = make([]byte, size)
		b.made += size
		mem.Forget(b.weight) // Go clears memory that it has used before
	}
}
