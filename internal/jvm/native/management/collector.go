package management

import (
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/monitor"
)

const (
	collectorBean = "com/sun/management/internal/GarbageCollectorExtImpl"
	infoBuilder   = "com/sun/management/internal/GcInfoBuilder"
	gcInfo        = "com/sun/management/GcInfo"
)

func (b *Beans) addCollectors(all vm.Natives) {
	const class = "sun/management/GarbageCollectorImpl."
	all[class+"getCollectionCount"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return vm.Long(int64(b.collectorOf(t, a.Ref(0)).Count))
	}
	all[class+"getCollectionTime"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return vm.Long(b.collectorOf(t, a.Ref(0)).Time.Milliseconds())
	}
	all[collectorBean+".setNotificationEnabled"] = func(t *vm.Thread, a vm.Args) vm.Value {
		b.startNotifier(t)
		b.setAnnouncing(t, b.managerOf(t, a.NonNull(1)), a.Bool(2))
		return vm.Void
	}

	// A GcInfo has one attribute beyond the standard ones.
	all[infoBuilder+".getNumGcExtAttributes"] = func(*vm.Thread, vm.Args) vm.Value { return vm.Int(1) }
	all[infoBuilder+".fillGcAttributeInfo"] = func(t *vm.Thread, a vm.Args) vm.Value {
		name := t.NewString("GcThreadCount")
		t.SetElement(a.Ref(3), 0, name)
		vm.Elements[uint16](a.Ref(4))[0] = 'I'
		description := t.NewString("Number of GC threads")
		t.SetElement(a.Ref(5), 0, description)
		return vm.Void
	}
	all[infoBuilder+".getLastGcInfo0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		last := b.collectorOf(t, a.NonNull(1))
		if last.Count == 0 {
			return vm.Null
		}
		return vm.Object(b.newInfo(t, a.Ref(0), last))
	}
}

func (b *Beans) collectorOf(t *vm.Thread, bean vm.Ref) monitor.Collector {
	return monitor.Read(b.heap).Collectors[b.managerOf(t, bean).id]
}

func (b *Beans) setAnnouncing(t *vm.Thread, m *manager, on bool) {
	t.M.Lock(&b.mu)
	defer b.mu.Unlock()
	switch {
	case on && m.silence == nil:
		m.silence = monitor.OnCollection(b.heap, func(c monitor.Collector) {
			if c.Name == m.name {
				b.notifications <- func(t *vm.Thread) { b.announce(t, m, c) } //tenure:ignore the callback has a goroutine of its own
			}
		})
	case !on && m.silence != nil:
		m.silence()
		m.silence = nil
	}
}

func (b *Beans) millisAt(at time.Time) vm.Value { return vm.Long(at.Sub(b.started).Milliseconds()) }

func (b *Beans) newInfo(t *vm.Thread, builder vm.Ref, c monitor.Collector) vm.Ref {
	keptBuilder := tenure.Keep(t.M, builder)
	usages := func(u event.Usage) tenure.Handle[tenure.Object] {
		return tenure.Keep(t.M, t.ArrayOf(t.Class(api+"MemoryUsage"), len(b.pools), func(i int) vm.Ref {
			if b.pools[i].isCode {
				return newUsage(t, codePool(t).Usage)
			}
			return newUsage(t, monitor.PoolUsage(b.heap, &u, b.pools[i].id))
		}))
	}
	before, after := usages(c.Last.Before), usages(c.Last.After)
	extra := t.ArrayOf(t.VM.ObjectClass, 1, func(int) vm.Ref { return t.Box(vm.Int(int32(c.Last.Workers)), 'I') })
	return t.Construct(gcInfo, "(L"+infoBuilder+";JJJ[L"+api+"MemoryUsage;[L"+api+"MemoryUsage;[Ljava/lang/Object;)V",
		vm.Object(keptBuilder.Get()), vm.Long(int64(c.Count)), b.millisAt(c.Last.At), b.millisAt(c.Last.End()),
		vm.Object(before.Get()), vm.Object(after.Get()), vm.Object(extra))
}

func (b *Beans) announce(t *vm.Thread, m *manager, c monitor.Collector) {
	keep := func(obj vm.Ref) tenure.Handle[tenure.Object] { return tenure.Keep(t.M, obj) }
	info := keep(b.newInfo(t, t.CallVirtual("getGcInfoBuilder", "()L"+infoBuilder+";", vm.Object(m.bean)).Ref(), c))
	name, action, cause := keep(t.NewString(m.name)), keep(t.NewString(m.action)), keep(t.NewString(string(c.Last.Cause)))
	t.CallVirtual("createGCNotification", "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;L"+gcInfo+";)V",
		vm.Object(m.bean), vm.Long(c.Last.End().UnixMilli()),
		vm.Object(name.Get()), vm.Object(action.Get()), vm.Object(cause.Get()), vm.Object(info.Get()))
}
