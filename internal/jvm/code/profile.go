package code

// A Profile is what the interpreter has seen an instruction do. Threads race to write it,
// which can lose a count: compiled code checks whatever it concludes from one. Counts stop
// at a limit, so that threads which share a loop do not fight over its cache lines for long.
type Profile struct {
	// Counts says how often a jump was taken and was not. For a call, it says how often it ran,
	// and how often the receiver was of neither layout in Receivers.
	Counts    [2]uint16
	Receivers [2]uint16
}

// The places in [Profile.Counts].
const (
	Taken    = 0
	NotTaken = 1
	Calls    = 0
	Misses   = 1
)

const mostCounted = 1<<16 - 1

// Count adds one to a count.
//
//go:norace
func (p *Profile) Count(which int) {
	if p.Counts[which] < mostCounted {
		p.Counts[which]++
	}
}

// Receive records a call on an object with a layout id.
//
//go:norace
func (p *Profile) Receive(layout uint32) {
	switch {
	case uint32(p.Receivers[0]) == layout, uint32(p.Receivers[1]) == layout:
	case p.Receivers[1] == 0 && layout <= mostCounted:
		p.Receivers = [2]uint16{uint16(layout), p.Receivers[0]}
	default:
		p.Count(Misses)
	}
	p.Count(Calls)
}

// Read returns an instruction that other threads may be counting in, or resolving.
//
//go:norace
func (b *Body) Read(i int) Instr {
	op := b.Instrs[i].Load()
	in := b.Instrs[i]
	in.Op = op
	return in
}
