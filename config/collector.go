package config

// A Collector is one of HotSpot's legal pairings of a young and an old
// collector.
type Collector int

// The collectors, with the HotSpot flags that select them.
const (
	Default           Collector = iota // chosen from the heap's size and the machine
	Serial                             // +UseSerialGC
	ParNew                             // +UseParNewGC
	Parallel                           // +UseParallelGC
	ParallelSerialOld                  // +UseParallelGC -UseParallelOldGC
	CMS                                // +UseConcMarkSweepGC
	CMSSerialYoung                     // +UseConcMarkSweepGC -UseParNewGC
	G1                                 // +UseG1GC
)

func (c Collector) String() string {
	names := [...]string{"Default", "Serial", "ParNew", "Parallel", "ParallelSerialOld", "CMS", "CMSSerialYoung", "G1"}
	if c < 0 || int(c) >= len(names) {
		return "unknown collector"
	}
	return names[c]
}

// IsParallel reports whether c is Parallel, with either old collector.
func (c Collector) IsParallel() bool { return c == Parallel || c == ParallelSerialOld }

// IsCMS reports whether c is CMS, with either young collector.
func (c Collector) IsCMS() bool { return c == CMS || c == CMSSerialYoung }

// Grain is the multiple to which c rounds generations and their spaces.
func (c Collector) Grain() Bytes {
	if c.IsParallel() {
		return 512 * KB
	}
	return 64 * KB
}
