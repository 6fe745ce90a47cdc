package management

import (
	"github.com/tenure-gc/tenure/hotspot/hprof"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/internal/process"
)

// dumpHeap is behind HotSpotDiagnosticMXBean.dumpHeap.
func dumpHeap(t *vm.Thread, a vm.Args) {
	if _, err := hprof.Dump(t.M, a.String(1), hprof.Options{Live: a.Bool(2), Language: t.VM.Describe}); err != nil {
		t.Throw("java/io/IOException", process.Reason(err))
	}
}
