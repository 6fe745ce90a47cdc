package management

import (
	"cmp"
	"slices"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/monitor"
)

const (
	api     = "java/lang/management/"
	factory = "sun/management/ManagementFactoryHelper"
)

// undefined stands for a figure that does not exist.
const undefined = -1

func newUsage(t *vm.Thread, u monitor.Usage) vm.Ref {
	return t.Construct(api+"MemoryUsage", "(JJJJ)V",
		vm.Long(int64(u.Initial)), vm.Long(int64(u.Used)), vm.Long(int64(u.Committed)), vm.Long(cmp.Or(int64(u.Max), undefined)))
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
		inHeap := p.id != event.PermanentPool
		// A threshold starts at zero if it is supported, and at -1 if not.
		threshold := func(supported bool) vm.Value { return vm.Bool(supported) - 1 }
		return b.single(t, &p.bean, func() vm.Value {
			return t.CallStatic(factory, "createMemoryPool", "(Ljava/lang/String;ZJJ)L"+api+"MemoryPoolMXBean;",
				vm.Object(t.NewString(p.name)), vm.Bool(inHeap), threshold(p.id >= event.OldPool && !p.isCode), threshold(inHeap))
		})
	}))
}

func (b *Beans) managerBeans(t *vm.Thread, managers []*manager) vm.Value {
	maker := collectorBean
	if t.FindClass(t.VM.Boot, maker) == nil { // the module jdk.management is left out
		maker = factory
	}
	return vm.Object(t.ArrayOf(t.Class(api+"MemoryManagerMXBean"), len(managers), func(i int) vm.Ref {
		m := managers[i]
		return b.single(t, &m.bean, func() vm.Value {
			name := vm.Object(t.NewString(m.name))
			if m.action == "" {
				return t.CallStatic(factory, "createMemoryManager", "(Ljava/lang/String;)L"+api+"MemoryManagerMXBean;", name)
			}
			return t.CallStatic(maker, "createGarbageCollector",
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
		s := monitor.Read(b.heap)
		if heap := a.Bool(1); heap {
			return vm.Object(newUsage(t, s.Heap))
		}
		return vm.Object(newUsage(t, outsideHeap(t, s.Pools[event.PermanentPool].Usage)))
	}
	for name, figure := range map[string]func(monitor.Pool) monitor.Usage{
		"getUsage0":           func(p monitor.Pool) monitor.Usage { return p.Usage },
		"getPeakUsage0":       func(p monitor.Pool) monitor.Usage { return p.Peak },
		"getCollectionUsage0": func(p monitor.Pool) monitor.Usage { return p.Collected },
	} {
		all[poolClass+name] = func(t *vm.Thread, a vm.Args) vm.Value {
			p := b.poolOf(t, a.Ref(0))
			if name == "getCollectionUsage0" && p.id == event.PermanentPool {
				return vm.Null
			}
			return vm.Object(newUsage(t, figure(b.read(t, p))))
		}
	}
	all[poolClass+"resetPeakUsage0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if p := b.poolOf(t, a.Ref(0)); p.isCode {
			t.VM.ResetCodeCachePeak()
		} else {
			b.heap.ResetPeak(p.id)
		}
		return vm.Void
	}
}
