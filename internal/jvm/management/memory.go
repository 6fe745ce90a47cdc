package management

import (
	"slices"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	api     = "java/lang/management/"
	factory = "sun/management/ManagementFactoryHelper"
)

func newUsage(t *vm.Thread, u usage) vm.Ref {
	return t.Construct(api+"MemoryUsage", "(JJJJ)V", vm.Long(u.initial), vm.Long(u.used), vm.Long(u.committed), vm.Long(u.limit))
}

func nameOf(t *vm.Thread, bean vm.Ref) string { return t.GoString(t.Get(bean, "name")) }

func (b *Beans) poolOf(t *vm.Thread, bean vm.Ref) *pool {
	name := nameOf(t, bean)
	return b.pools[slices.IndexFunc(b.pools, func(p *pool) bool { return p.name == name })]
}

func (b *Beans) managerOf(t *vm.Thread, bean vm.Ref) *manager {
	name := nameOf(t, bean)
	return b.managers[slices.IndexFunc(b.managers, func(m *manager) bool { return m.name == name })]
}

// single returns the one bean that a root holds. Threads that race to make it
// all get the first.
func (b *Beans) single(t *vm.Thread, root *vm.Ref, create func() vm.Value) vm.Ref {
	if known := b.publish(t, root, nil); known != nil {
		return known
	}
	return b.publish(t, root, create().Ref())
}

func (b *Beans) publish(t *vm.Thread, root *vm.Ref, bean vm.Ref) vm.Ref {
	kept := tenure.Keep(t.M, bean)
	t.M.Lock(&b.mu)
	defer b.mu.Unlock()
	if *root == nil {
		*root = kept.Get()
	}
	return *root
}

func (b *Beans) poolBeans(t *vm.Thread, pools []*pool) vm.Value {
	return vm.Object(t.ArrayOf(t.Class(api+"MemoryPoolMXBean"), len(pools), func(i int) vm.Ref {
		p := pools[i]
		// A threshold starts at zero if it is supported, and at -1 if not.
		threshold := func(supported bool) vm.Value { return vm.Bool(supported) - 1 }
		return b.single(t, &p.bean, func() vm.Value {
			return t.CallStatic(factory, "createMemoryPool", "(Ljava/lang/String;ZJJ)L"+api+"MemoryPoolMXBean;",
				vm.Object(t.NewString(p.name)), vm.Bool(p.kind != metadataPool), threshold(p.kind >= oldPool), threshold(p.kind != metadataPool))
		})
	}))
}

func (b *Beans) managerBeans(t *vm.Thread, managers []*manager) vm.Value {
	return vm.Object(t.ArrayOf(t.Class(api+"MemoryManagerMXBean"), len(managers), func(i int) vm.Ref {
		m := managers[i]
		return b.single(t, &m.bean, func() vm.Value {
			name := vm.Object(t.NewString(m.name))
			if m.action == "" {
				return t.CallStatic(factory, "createMemoryManager", "(Ljava/lang/String;)L"+api+"MemoryManagerMXBean;", name)
			}
			return t.CallStatic(collectorBean, "createGarbageCollector",
				"(Ljava/lang/String;Ljava/lang/String;)L"+api+"GarbageCollectorMXBean;", name, vm.Null)
		})
	}))
}

func (b *Beans) addMemory(all vm.Natives) {
	const memory, poolClass = "sun/management/MemoryImpl.", "sun/management/MemoryPoolImpl."
	all[memory+"getMemoryPools0"] = func(t *vm.Thread, _ vm.Args) vm.Value { return b.poolBeans(t, b.pools) }
	all[memory+"getMemoryManagers0"] = func(t *vm.Thread, _ vm.Args) vm.Value { return b.managerBeans(t, b.managers) }
	all["sun/management/MemoryManagerImpl.getMemoryPools0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return b.poolBeans(t, b.managerOf(t, a.Ref(0)).pools)
	}
	all[poolClass+"getMemoryManagers0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		p := b.poolOf(t, a.Ref(0))
		return b.managerBeans(t, slices.DeleteFunc(slices.Clone(b.managers), func(m *manager) bool { return !slices.Contains(m.pools, p) }))
	}
	all[memory+"getMemoryUsage0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if heap := a.Bool(1); heap {
			return vm.Object(newUsage(t, b.heapUsage()))
		}
		return vm.Object(newUsage(t, b.pools[metadataPool].measure(b.heap.Usage())))
	}
	for name, figure := range map[string]func(*pool, event.Usage) usage{
		"getUsage0":           (*pool).measure,
		"getPeakUsage0":       func(p *pool, _ event.Usage) usage { return p.peak.consistent() },
		"getCollectionUsage0": func(p *pool, _ event.Usage) usage { return p.collected },
	} {
		all[poolClass+name] = func(t *vm.Thread, a vm.Args) vm.Value {
			p := b.poolOf(t, a.Ref(0))
			if name == "getCollectionUsage0" && p.kind == metadataPool {
				return vm.Null
			}
			return vm.Object(newUsage(t, current(t, b, func(now event.Usage) usage { return figure(p, now) })))
		}
	}
	all[poolClass+"resetPeakUsage0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		p := b.poolOf(t, a.Ref(0))
		return current(t, b, func(now event.Usage) vm.Value {
			p.peak = p.measure(now)
			return vm.Void
		})
	}
}

func (b *Beans) heapUsage() usage {
	cfg, now := b.heap.Config(), b.heap.Usage()
	// The empty survivor space can never be used.
	return usage{int64(cfg.InitialHeap), int64(now.Used), int64(now.Capacity), int64(cfg.MaxHeap - now.To.Reserved)}.consistent()
}
