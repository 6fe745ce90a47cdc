package management

import (
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// A usage is a java.lang.management.MemoryUsage, in bytes.
type usage struct{ initial, used, committed, limit int64 }

const undefined = -1

type poolKind int

const (
	edenPool poolKind = iota
	survivorPool
	oldPool
	metadataPool
)

type pool struct {
	name     string
	kind     poolKind
	regional bool // G1's young pools have no limit of their own, and its old one may fill the heap
	maxHeap  int64
	initial  int64

	peak, collected             usage
	usageAlarm, collectionAlarm alarm
	bean                        vm.Ref
}

func (p *pool) measure(u event.Usage) usage {
	s := [...]event.Space{u.Eden, u.From, u.Old, u.Permanent}[p.kind]
	m := usage{p.initial, int64(s.Used), int64(s.Capacity), int64(s.Reserved)}
	switch {
	case p.regional && p.kind == oldPool:
		m.used += int64(u.Humongous.Used)
		m.limit = p.maxHeap
	case p.regional && p.kind != metadataPool:
		m.limit = undefined
	}
	return m.consistent()
}

// consistent keeps to the order that MemoryUsage insists on. Under G1 a space's
// capacity is only a target, which it can outgrow.
func (u usage) consistent() usage {
	if u.committed = max(u.committed, u.used); u.limit != undefined {
		u.limit = max(u.limit, u.committed)
	}
	return u
}

// A manager is a collector, or the manager of class metadata.
type manager struct {
	name   string
	action string // empty unless it is a collector
	pools  []*pool

	count    int64
	time     time.Duration
	last     collection
	notifies bool
	bean     vm.Ref
}

// The positions of the collectors among the managers.
const (
	youngCollector = iota
	oldCollector
)

type collection struct {
	number int64 // from one
	step   event.Step
}

// describe gives the pools and managers the names that they have in HotSpot.
func describe(cfg config.Config, now event.Usage) (pools []*pool, managers []*manager) {
	prefix, tenured, young, old := "", "Tenured Gen", "Copy", "MarkSweepCompact"
	c := cfg.Collector
	switch {
	case c == config.G1:
		prefix, tenured, young, old = "G1 ", "G1 Old Gen", "G1 Young Generation", "G1 Old Generation"
	case c.IsParallel():
		prefix, tenured, young, old = "PS ", "PS Old Gen", "PS Scavenge", "PS MarkSweep"
	case c == config.ParNew, c == config.CMS:
		prefix, young = "Par ", "ParNew"
	}
	if c.IsCMS() {
		tenured, old = "CMS Old Gen", "ConcurrentMarkSweep"
	}
	for kind, name := range []string{prefix + "Eden Space", prefix + "Survivor Space", tenured, "Metaspace"} {
		p := &pool{name: name, kind: poolKind(kind), regional: c == config.G1, maxHeap: int64(cfg.MaxHeap)}
		p.initial = p.measure(now).committed
		p.collected = usage{p.initial, 0, 0, p.measure(now).limit}
		pools = append(pools, p)
	}
	youngPools := pools[:oldPool]
	if c == config.G1 {
		youngPools = pools[:metadataPool]
	}
	return pools, []*manager{
		youngCollector: {name: young, action: "end of minor GC", pools: youngPools},
		oldCollector:   {name: old, action: "end of major GC", pools: pools[:metadataPool]},
		{name: "Metaspace Manager", pools: pools[metadataPool:]},
	}
}
