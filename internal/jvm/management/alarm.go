package management

import (
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// An alarm tells a sun.management.Sensor when a pool reaches a threshold. Usage
// is looked at before and after each pause, and whenever a bean is queried.
type alarm struct {
	threshold int64 // zero turns it off
	raised    bool
	sensor    vm.Ref // set before the threshold is
}

// check sounds a usage alarm once for each crossing, and a collection alarm,
// which repeats, after every collection that leaves too much. The caller holds mu.
func (b *Beans) check(a *alarm, u usage, repeats bool) {
	was := a.raised
	switch a.raised = a.threshold > 0 && u.used >= a.threshold; {
	case a.raised && (repeats || !was):
		b.alarms.post(func(t *vm.Thread) {
			figures := newUsage(t, u)
			t.CallVirtual("trigger", "(IL"+api+"MemoryUsage;)V", vm.Object(a.sensor), vm.Int(1), vm.Object(figures))
		})
	case was && !a.raised:
		b.alarms.post(func(t *vm.Thread) { t.CallVirtual("clear", "(I)V", vm.Object(a.sensor), vm.Int(0)) })
	}
}

// A queue holds work for the notification thread.
type queue chan func(*vm.Thread)

// maxQueued bounds what waits for a slow listener. Later notifications are lost.
const maxQueued = 1024

// post never waits: a listener in Java may itself be waiting for the heap's events.
func (q queue) post(notification func(*vm.Thread)) {
	select {
	case q <- notification:
	default:
	}
}

func (b *Beans) startNotifier(t *vm.Thread) {
	if b.notifying.Swap(true) {
		return
	}
	t.VM.StartDaemon(t, "Notification Thread", func(t *vm.Thread) {
		for {
			var next func(*vm.Thread)
			t.M.Blocking(func() {
				select {
				case next = <-b.alarms:
				case next = <-b.announcements:
				}
			})
			t.Catch(func() { next(t) }) // one listener's failure must not silence the rest
		}
	})
}

func (b *Beans) addAlarms(all vm.Natives) {
	const class = "sun/management/MemoryPoolImpl."
	for kind, alarmOf := range map[string]func(*pool) *alarm{
		"Usage":      func(p *pool) *alarm { return &p.usageAlarm },
		"Collection": func(p *pool) *alarm { return &p.collectionAlarm },
	} {
		all[class+"setPool"+kind+"Sensor"] = func(t *vm.Thread, a vm.Args) vm.Value {
			b.startNotifier(t)
			b.publish(t, &alarmOf(b.poolOf(t, a.Ref(0))).sensor, a.Ref(1))
			return vm.Void
		}
		all[class+"set"+kind+"Threshold0"] = func(t *vm.Thread, a vm.Args) vm.Value {
			p := b.poolOf(t, a.Ref(0))
			return current(t, b, func(now event.Usage) vm.Value {
				alarmOf(p).threshold = a.Long(2)
				b.observe(now)
				return vm.Void
			})
		}
	}
}
