package launcher

import (
	"maps"

	"github.com/tenure-gc/tenure/internal/jvm/lang"
	"github.com/tenure-gc/tenure/internal/jvm/library"
	"github.com/tenure-gc/tenure/internal/jvm/management"
	"github.com/tenure-gc/tenure/internal/jvm/misc"
	"github.com/tenure-gc/tenure/internal/jvm/reflection"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func natives(beans *management.Beans) vm.Natives {
	all := make(vm.Natives, 1024)
	for _, some := range []vm.Natives{lang.Natives(), reflection.Natives(), misc.Natives(), library.Natives(), beans.Natives()} {
		maps.Copy(all, some)
	}
	return all
}
