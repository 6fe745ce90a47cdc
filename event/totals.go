package event

import "time"

// A Pool is a part of a heap that is watched as one.
type Pool int

// The pools.
const (
	EdenPool Pool = iota
	SurvivorPool
	OldPool // with G1's humongous objects
	PermanentPool
	Pools // how many there are
)

// Pool returns the state of one pool.
func (u *Usage) Pool(p Pool) Space {
	s := *[...]*Space{&u.Eden, &u.From, &u.Old, &u.Permanent}[p]
	if p == OldPool {
		s.Used += u.Humongous.Used
		s.Capacity += u.Humongous.Capacity
		s.Regions += u.Humongous.Regions
	}
	return s
}

// Totals is what a heap has done since it was made. The heap keeps it itself, so it
// is right whatever becomes of the events.
type Totals struct {
	Usage  Usage
	ByPool [Pools]PoolTotals
	// Young and Full count the steps of those kinds, and CyclePauses those that
	// belong to concurrent cycles: InitialMark, Remark and Cleanup.
	Young, Full, CyclePauses Tally
	// Cycles counts the concurrent cycles that ran to their end, with their wall time.
	// Its Last has the kind Full, and the usage at the end for both Before and After.
	Cycles Tally
	Pauses Pauses
	Stalls Stalls
	// LastCause is that of the last young or full collection, or else NoCause.
	LastCause Cause
	// Allocated is the bytes of all objects, layouts and external memory. It may be up
	// to 32 KB behind for each mutator that is running.
	Allocated Bytes
	// Promoted is the sum of [Step.Promoted].
	Promoted Bytes
	// Tenuring is that of the last young collection that had any.
	Tenuring Tenuring
	// Exhausted counts the requests that failed for want of memory.
	Exhausted int
}

// PoolTotals is the history of a [Pool].
type PoolTotals struct {
	// Initial is the capacity with which it began.
	Initial Bytes
	// PeakUsed and PeakCapacity need not have come at the same time.
	PeakUsed, PeakCapacity Bytes
	// Collections counts those that collected the pool, and Collected is what the last
	// one left. The old pool is collected by full and mixed steps and by cycles.
	Collections int
	Collected   Space
}

// A Tally adds up the steps of some kind.
type Tally struct {
	Count int
	Time  time.Duration
	Last  Step
}

// Pauses adds up every stop of the world, whether or not it collected.
type Pauses struct {
	Count                     int
	Time, TimeToStop, Longest time.Duration
	// GivenUp counts each [GivenUp], and GivenUpTime adds them up. They are not pauses.
	GivenUp     int
	GivenUpTime time.Duration
	// Within[i] counts those that took no longer than [PauseBound](i).
	Within [18]int
}

// Stalls adds up each [Stall].
type Stalls struct {
	Count         int
	Time, Longest time.Duration
}

// PauseBound returns the limit of a bucket of [Pauses], from 0.1 ms to 13 s.
func PauseBound(i int) time.Duration { return 100 * time.Microsecond << i }
