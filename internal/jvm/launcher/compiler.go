package launcher

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/internal/jvm/jit"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

var compilerOptions = []string{
	"-Xint", "-Xcomp", "-Xmixed", "-Xbatch", "-XX:ReservedCodeCacheSize", "-XX:CompileThreshold",
	"-XX:+PrintCompilation", "-XX:-PrintCompilation", "-XX:+BackgroundCompilation", "-XX:-BackgroundCompilation",
	"-XX:+DeoptimizeRandom", "-XX:-DeoptimizeRandom",
}

func isForCompiler(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return slices.Contains(compilerOptions, name)
}

func (c *command) setCompilerOption(arg string) error {
	o := &c.Compilation
	name, text, hasValue := strings.Cut(arg, "=")
	improper := fmt.Errorf("Improperly specified VM option '%s'", strings.TrimPrefix(arg, "-XX:"))
	switch on := strings.HasPrefix(arg, "-XX:+"); {
	case name == "-XX:ReservedCodeCacheSize":
		size, ok := flags.ParseSize(text)
		switch o.CacheSize = size; {
		case !ok:
			return improper
		case size < jit.LeastSize:
			return fmt.Errorf("Invalid ReservedCodeCacheSize: %dK. Must be at least %dK.", size>>10, jit.LeastSize>>10)
		case size > jit.MostSize:
			return fmt.Errorf("Invalid ReservedCodeCacheSize=%dM. Must be at most %dM.", size>>20, jit.MostSize>>20)
		}
	case name == "-XX:CompileThreshold":
		calls, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return improper
		}
		if o.Threshold != 0 { // -Xint outranks it
			o.Threshold = int32(min(max(calls, 1), math.MaxInt32>>6))
		}
	case hasValue:
		return improper
	case arg == "-Xint":
		o.Threshold = 0
	case arg == "-Xcomp": // the first call resolves what the compiler needs
		o.Threshold, o.Wait = 1, true
	case arg == "-Xmixed":
		o.Threshold, o.Wait = vm.DefaultCompilation.Threshold, false
	case arg == "-Xbatch" || strings.HasSuffix(arg, "BackgroundCompilation"):
		o.Wait = !on
	case strings.HasSuffix(arg, "PrintCompilation"):
		o.Print = on
	default:
		o.Stress = on
	}
	return nil
}

const interpreted = "interpreted mode"

// executionMode returns java.vm.info.
func (c *command) executionMode() string {
	switch o := c.Compilation; {
	case o.Threshold == 0 || runtime.GOARCH != "amd64":
		return interpreted
	case o.Threshold == 1 && o.Wait:
		return "compiled mode"
	}
	return "mixed mode"
}
