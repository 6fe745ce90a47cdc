package process

import (
	"runtime/debug"
	"sync"
)

// Version returns that of this module, whether it is the main one or a dependency.
var Version = sync.OnceValue(func() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if m.Path == "github.com/tenure-gc/tenure" && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(unknown)"
})
