package management

import (
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/monitor"
)

// A pool is the Java side of a [monitor.Pool].
type pool struct {
	id                          event.Pool
	name                        string
	isCode                      bool // it is the code cache, which the heap knows nothing of
	usageAlarm, collectionAlarm alarm
	bean                        vm.Ref
}

// A manager is the Java side of a [monitor.Collector], or the manager of class metadata.
type manager struct {
	id     int
	name   string
	action string // empty unless it is a collector
	pools  []*pool
	// silence ends its notifications. It is nil while there are none.
	silence func()
	bean    vm.Ref
}

func describe(s *monitor.Snapshot) (pools []*pool, managers []*manager) {
	for id := range event.Pools {
		pools = append(pools, &pool{id: id, name: s.Pools[id].Name})
	}
	for id, action := range []string{"end of minor GC", "end of major GC"} {
		m := &manager{id: id, name: s.Collectors[id].Name, action: action}
		for _, p := range s.Collectors[id].Pools {
			m.pools = append(m.pools, pools[p])
		}
		managers = append(managers, m)
	}
	return pools, append(managers, &manager{name: "Metaspace Manager", pools: pools[event.PermanentPool:]})
}
