package launcher

import (
	"maps"

	"github.com/tenure-gc/tenure/internal/jvm/library"
	"github.com/tenure-gc/tenure/internal/jvm/native/internals"
	"github.com/tenure-gc/tenure/internal/jvm/native/lang"
	"github.com/tenure-gc/tenure/internal/jvm/native/management"
	"github.com/tenure-gc/tenure/internal/jvm/native/reflection"
	"github.com/tenure-gc/tenure/internal/jvm/native/system"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func natives(beans *management.Beans) vm.Natives {
	all := make(vm.Natives, 1024)
	for _, some := range []vm.Natives{lang.Natives(), reflection.Natives(), internals.Natives(), system.Natives(), beans.Natives()} {
		maps.Copy(all, some)
	}
	for other, written := range library.Renamed() {
		if native := all[written]; native != nil { // some exist only on Linux
			all[other] = native
		}
	}
	return all
}
