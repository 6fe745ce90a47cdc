package management

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/monitor"
)

// addCodeCache gives the cache the names that it has in HotSpot when it is in one piece.
func (b *Beans) addCodeCache() {
	code := &pool{id: event.PermanentPool, name: "CodeCache", isCode: true}
	b.pools, b.managers = append(b.pools[:len(b.pools):len(b.pools)], code), append(b.managers, &manager{name: "CodeCacheManager", pools: []*pool{code}})
}

func codePool(t *vm.Thread) monitor.Pool {
	u := t.VM.CodeCache()
	usage := monitor.Usage{Used: tenure.Bytes(u.Used), Committed: tenure.Bytes(u.Committed), Max: tenure.Bytes(u.Reserved)}
	peak := usage
	peak.Used = tenure.Bytes(u.Peak)
	return monitor.Pool{Usage: usage, Peak: peak}
}

func (b *Beans) read(t *vm.Thread, p *pool) monitor.Pool {
	if p.isCode {
		return codePool(t)
	}
	return monitor.Read(b.heap).Pools[p.id]
}

// outsideHeap adds the code cache to the permanent space.
func outsideHeap(t *vm.Thread, u monitor.Usage) monitor.Usage {
	code := codePool(t).Usage
	if u.Used, u.Committed = u.Used+code.Used, u.Committed+code.Committed; u.Max != 0 {
		u.Max += code.Max
	}
	return u
}

func addCompiler(all vm.Natives) {
	all[runtimeClass+".getTotalCompileTime"] = figure(func(t *vm.Thread) int64 { return t.VM.CompileTime().Milliseconds() })
}
