package sizing

import (
	"time"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Growth decides how large an eden is worth having. A larger one makes pauses rarer,
// but the first touch of its memory takes time too: ten times as much on some virtual
// machines as on others. This is the choice between renting and buying, and the rule
// is the usual one: buy no more than the rent so far would have paid for.
type Growth struct {
	paused, touching time.Duration
	touched          mem.Bytes
}

// Paused notes the time of a young collection.
func (g *Growth) Paused(d time.Duration) { g.paused += d }

// Touched notes how long the system took to back new memory.
func (g *Growth) Touched(size mem.Bytes, d time.Duration) {
	g.touched, g.touching = g.touched+size, g.touching+d
}

// Affordable returns how much memory can be touched in the time of the pauses so far.
func (g *Growth) Affordable() mem.Bytes {
	// One usual megabyte stands in until there are measurements.
	const usual = 250 * time.Microsecond
	return mem.Bytes(min(g.paused.Seconds()/(g.touching+usual).Seconds()*float64(g.touched+mem.MB), 1<<62))
}
