package management

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/monitor"
)

// An alarm tells a sun.management.Sensor when a pool reaches a threshold.
type alarm struct {
	threshold *monitor.Threshold // made on first use
	sensor    vm.Ref             // set before the threshold is
}

func (b *Beans) sound(a *alarm, news monitor.Alarm) {
	b.notifications <- func(t *vm.Thread) {
		if !news.Raised {
			t.CallVirtual("clear", "(I)V", vm.Object(a.sensor), vm.Int(0))
			return
		}
		figures := newUsage(t, news.Usage)
		t.CallVirtual("trigger", "(IL"+api+"MemoryUsage;)V", vm.Object(a.sensor), vm.Int(1), vm.Object(figures))
	}
}

func (b *Beans) startNotifier(t *vm.Thread) {
	if b.notifying.Swap(true) {
		return
	}
	t.VM.StartDaemon(t, "Notification Thread", func(t *vm.Thread) {
		for {
			var next func(*vm.Thread)
			t.M.Blocking(func() { next = <-b.notifications })
			t.Catch(func() { next(t) }) // one listener's failure must not silence the rest
		}
	})
}

func (b *Beans) addAlarms(all vm.Natives) {
	const class = "sun/management/MemoryPoolImpl."
	type watcher func(*tenure.Heap, event.Pool, tenure.Bytes, func(monitor.Alarm)) (*monitor.Threshold, error)
	add := func(kind string, watch watcher, alarmOf func(*pool) *alarm) {
		all[class+"setPool"+kind+"Sensor"] = func(t *vm.Thread, a vm.Args) vm.Value {
			b.startNotifier(t)
			b.publish(t, &alarmOf(b.poolOf(t, a.Ref(0))).sensor, a.Ref(1))
			return vm.Void
		}
		all[class+"set"+kind+"Threshold0"] = func(t *vm.Thread, a vm.Args) vm.Value {
			p, level := b.poolOf(t, a.Ref(0)), tenure.Bytes(a.Long(2))
			t.M.Lock(&b.mu)
			defer b.mu.Unlock()
			alarm := alarmOf(p)
			if alarm.threshold != nil {
				alarm.threshold.Set(level)
				return vm.Void
			}
			var err error
			if alarm.threshold, err = watch(b.heap, p.id, level, func(news monitor.Alarm) { b.sound(alarm, news) }); err != nil { //tenure:ignore the callback has a goroutine of its own
				panic(err) // the class library asks only for what the bean said it supports
			}
			return vm.Void
		}
	}
	add("Usage", monitor.OnUsage, func(p *pool) *alarm { return &p.usageAlarm })
	add("Collection", monitor.OnCollectionUsage, func(p *pool) *alarm { return &p.collectionAlarm })
}
