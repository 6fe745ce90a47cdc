package gc

import (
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
	mu      sync.Mutex
	weight  []byte
	users   int
	checked time.Time
	made    mem.Bytes // by Go's allocator, as of then
}

const (
	heaviestBallast = 64 * mem.MB
	ballastPeriod   = 500 * time.Millisecond
	// busyAllocator is the bytes a second at which Go would collect a tiny heap five times in each.
	busyAllocator = 20 << 20
)

// holdBallast changes the count of users.
func holdBallast(change int) {
	ballast.mu.Lock()
	defer ballast.mu.Unlock()
	if ballast.users += change; ballast.users == 0 {
		ballast.weight, ballast.checked = nil, time.Time{}
	}
}

func wantsBallast(cfg *config.Config) bool {
	return cfg.MaxHeap > config.SmallHeap && !cfg.Memory.NoBallast
}

// trimBallast is called after each pause, and now and then looks at what the program does.
func (c *Core) trimBallast() {
	b := &ballast
	if !wantsBallast(&c.Config) || !b.mu.TryLock() {
		return
	}
	defer b.mu.Unlock()
	elapsed := time.Since(b.checked)
	if elapsed < ballastPeriod {
		return
	}
	made := [...]metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(made[:])
	rate := float64(mem.Less(mem.Bytes(made[0].Value.Uint64()), b.made)) / elapsed.Seconds()
	b.checked, b.made = time.Now(), mem.Bytes(made[0].Value.Uint64())

	// GOMEMLIMIT counts the ballast, so it gets little of that. External memory weighs enough by itself.
	size := min(heaviestBallast, mem.Bytes(debug.SetMemoryLimit(-1))/16)
	switch {
	case rate < busyAllocator/4 || c.ledger.outside() > size/16 || mem.Bytes(len(b.weight)) > size:
		b.weight = nil
	case rate > busyAllocator && b.weight == nil:
		b.weight = make([]byte, size)
		b.made += size
		mem.Forget(b.weight) // Go clears memory that it has used before
	}
}
