package management

import (
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	collectorBean = "com/sun/management/internal/GarbageCollectorExtImpl"
	infoBuilder   = "com/sun/management/internal/GcInfoBuilder"
	gcInfo        = "com/sun/management/GcInfo"
)

func (b *Beans) addCollectors(all vm.Natives) {
	const class = "sun/management/GarbageCollectorImpl."
	for name, figure := range map[string]func(*manager) int64{
		"getCollectionCount": func(m *manager) int64 { return m.count },
		"getCollectionTime":  func(m *manager) int64 { return m.time.Milliseconds() },
	} {
		all[class+name] = func(t *vm.Thread, a vm.Args) vm.Value {
			m := b.managerOf(t, a.Ref(0))
			return vm.Long(current(t, b, func(event.Usage) int64 { return figure(m) }))
		}
	}
	all[collectorBean+".setNotificationEnabled"] = func(t *vm.Thread, a vm.Args) vm.Value {
		b.startNotifier(t)
		m := b.managerOf(t, a.NonNull(1))
		return current(t, b, func(event.Usage) vm.Value {
			m.notifies = a.Bool(2)
			return vm.Void
		})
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
		m := b.managerOf(t, a.NonNull(1))
		last := current(t, b, func(event.Usage) collection { return m.last })
		if last.number == 0 {
			return vm.Null
		}
		return vm.Object(b.newInfo(t, a.Ref(0), last))
	}
}

func (b *Beans) millisAt(at time.Time) vm.Value { return vm.Long(at.Sub(b.started).Milliseconds()) }

func (b *Beans) newInfo(t *vm.Thread, builder vm.Ref, c collection) vm.Ref {
	keptBuilder := tenure.Keep(t.M, builder)
	usages := func(u event.Usage) tenure.Handle[tenure.Object] {
		return tenure.Keep(t.M, t.ArrayOf(t.Class(api+"MemoryUsage"), len(b.pools), func(i int) vm.Ref {
			return newUsage(t, b.pools[i].measure(u))
		}))
	}
	before, after := usages(c.step.Before), usages(c.step.After)
	extra := t.ArrayOf(t.VM.ObjectClass, 1, func(int) vm.Ref { return t.Box(vm.Int(int32(c.step.Workers)), 'I') })
	return t.Construct(gcInfo, "(L"+infoBuilder+";JJJ[L"+api+"MemoryUsage;[L"+api+"MemoryUsage;[Ljava/lang/Object;)V",
		vm.Object(keptBuilder.Get()), vm.Long(c.number), b.millisAt(c.step.At), b.millisAt(c.step.At.Add(c.step.Duration)),
		vm.Object(before.Get()), vm.Object(after.Get()), vm.Object(extra))
}

func (b *Beans) announce(t *vm.Thread, m *manager, c collection) {
	keep := func(obj vm.Ref) tenure.Handle[tenure.Object] { return tenure.Keep(t.M, obj) }
	info := keep(b.newInfo(t, t.CallVirtual("getGcInfoBuilder", "()L"+infoBuilder+";", vm.Object(m.bean)).Ref(), c))
	name, action, cause := keep(t.NewString(m.name)), keep(t.NewString(m.action)), keep(t.NewString(string(c.step.Cause)))
	t.CallVirtual("createGCNotification", "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;L"+gcInfo+";)V",
		vm.Object(m.bean), vm.Long(c.step.At.Add(c.step.Duration).UnixMilli()),
		vm.Object(name.Get()), vm.Object(action.Get()), vm.Object(cause.Get()), vm.Object(info.Get()))
}
