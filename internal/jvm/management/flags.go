package management

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	flagClass = "com/sun/management/internal/Flag"
	// periodicFlag is the one flag that a running heap can change. The library
	// refuses to set the others, since they are reported as not writeable.
	periodicFlag = "G1PeriodicGCInterval"
	maxPeriodic  = int64(math.MaxInt64 / time.Millisecond)
)

// origins names the constants of VMOption.Origin.
var origins = map[string]string{
	"default": "DEFAULT", "command line": "VM_CREATION", "environment": "ENVIRON_VAR",
	"config file": "CONFIG_FILE", "ergonomic": "ERGONOMIC", "management": "MANAGEMENT",
}

func (b *Beans) addFlags(all vm.Natives) {
	all[flagClass+".initialize"] = vm.Nothing
	all[flagClass+".getInternalFlagCount"] = figure(func(*vm.Thread) int64 { return int64(len(b.flags())) })
	all[flagClass+".getFlags"] = func(t *vm.Thread, a vm.Args) vm.Value {
		found := b.flags()
		if a.Ref(0) != nil {
			found = named(t, found, a.Ref(0))
		}
		found = found[:min(len(found), int(a.Int(2)))]
		for i, f := range found {
			if f.Name != "" {
				t.M.Scope(func() {
					flag := b.newFlag(t, f)
					t.SetElement(a.Ref(1), i, flag)
				})
			}
		}
		return vm.Long(int64(len(found)))
	}
	all[flagClass+".setLongValue"] = vm.Do(func(t *vm.Thread, a vm.Args) { // synchronized, so the two stores agree
		name, millis := a.String(0), a.Long(1)
		if name != periodicFlag || millis < 0 || millis > maxPeriodic {
			t.Throwf("java/lang/IllegalArgumentException", "%s error: only %s can be set, to [ 0 ... %d ]", name, periodicFlag, maxPeriodic)
		}
		t.M.Blocking(func() { b.heap.SetPeriodicInterval(time.Duration(millis) * time.Millisecond) })
		b.periodic.Store(&millis)
	})
	all["com/sun/management/internal/HotSpotDiagnostic.dumpHeap0"] = vm.Do(dumpHeap)
}

// named gives the zero Value for a name that is unknown.
func named(t *vm.Thread, all []flags.Value, names vm.Ref) []flags.Value {
	found := make([]flags.Value, vm.Length(names))
	for i := range found {
		name := t.GoString(t.Element(names, i))
		if at := slices.IndexFunc(all, func(f flags.Value) bool { return f.Name == name }); at >= 0 {
			found[i] = all[at]
		}
	}
	return found
}

func (b *Beans) newFlag(t *vm.Thread, f flags.Value) vm.Ref {
	const originClass = "com/sun/management/VMOption$Origin"
	if set := b.periodic.Load(); set != nil && f.Name == periodicFlag {
		f.Text, f.Origin = strconv.FormatInt(*set, 10), "management"
	}
	if strings.HasSuffix(f.Origin, "ergonomic") {
		f.Origin = "ergonomic"
	}
	origin := tenure.Keep(t.M, t.Get(t.Class(originClass).Statics(), origins[f.Origin]))
	value := tenure.Keep(t.M, box(t, f))
	name, writeable := t.NewString(f.Name), vm.Bool(f.Name == periodicFlag)
	return t.Construct(flagClass, "(Ljava/lang/String;Ljava/lang/Object;ZZL"+originClass+";)V",
		vm.Object(name), vm.Object(value.Get()), writeable, writeable, vm.Object(origin.Get()))
}

// box gives a value the class by which the library prints it and parses a new one.
func box(t *vm.Thread, f flags.Value) vm.Ref {
	class := "java/lang/Long"
	switch f.Type {
	case "bool":
		class = "java/lang/Boolean"
	case "double":
		class = "java/lang/Double"
	}
	return t.CallStatic(class, "valueOf", "(Ljava/lang/String;)L"+class+";", vm.Object(t.NewString(f.Text))).Ref()
}
