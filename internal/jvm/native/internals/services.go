package internals

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/jvm/jimage"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// builtIn lists the JDK's libraries that count as loaded. Those of their natives that
// this VM lacks fail one by one, when they are called.
var builtIn = []string{"zip", "nio", "net", "jimage", "management", "management_ext", "java", "extnet", "prefs", "jaas", "awt", "rmi", "systemconf"}

func addServices(n vm.Natives) {
	id := func(f func() int) vm.Native { return func(*vm.Thread, vm.Args) vm.Value { return vm.Value(f()) } }
	n.Add("jdk/internal/misc/VM", vm.Natives{
		"initialize": vm.Nothing,
		"getuid":     id(os.Getuid), "geteuid": id(os.Geteuid), "getgid": id(os.Getgid), "getegid": id(os.Getegid),
		"getRuntimeArguments": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.NewStrings(t.VM.Arguments)) },
		"getNanoTimeAdjustment": func(_ *vm.Thread, a vm.Args) vm.Value {
			now := time.Now()
			if seconds := now.Unix() - a.Long(0); max(seconds, -seconds) < 1<<32 {
				return vm.Long(seconds*1e9 + int64(now.Nanosecond()))
			}
			return vm.Long(-1)
		},
	})
	n["jdk/internal/jimage/NativeImageBuffer.getNativeMap"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if a.String(0) != jimage.Path(t.VM.Home) {
			return vm.Null
		}
		return directBuffer(t, t.VM.Image.Bytes())
	}
	n.Add("java/lang/ProcessHandleImpl", vm.Natives{"initNative": vm.Nothing, "getCurrentPid0": id(os.Getpid)})
	// The library finds its archived objects in place, and is not told of sharing, or it would ask for lambdas too.
	n.Add("jdk/internal/misc/CDS", vm.Natives{
		"isDumpingClassList0": vm.Nothing, "isDumpingArchive0": vm.Nothing, "isSharingEnabled0": vm.Nothing,
		"initializeFromArchive": vm.Nothing, "getRandomSeedForDumping": vm.Nothing,
		"getCDSConfigStatus": vm.Nothing, "needsClassInitBarrier0": vm.Nothing,
		"defineArchivedModules": vm.Do(func(t *vm.Thread, _ vm.Args) { t.DefineArchivedModules() }),
	})
	n["jdk/internal/misc/PreviewFeatures.isPreviewEnabled"] = func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Bool(t.VM.Preview) }
	n.Add("jdk/internal/vm/VMSupport", vm.Natives{
		"getVMTemporaryDirectory": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.NewString("/tmp")) },
		"initAgentProperties":     func(_ *vm.Thread, a vm.Args) vm.Value { return a.Value(0) },
	})
	// The Vector API then runs its plain Java code.
	n.Add("jdk/internal/vm/vector/VectorSupport", vm.Natives{
		"getMaxLaneCount": vm.Returns(-1),
		"getCPUFeatures":  func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.NewString("")) },
	})
	// No C function can be called, which the library has a way to say.
	n["jdk/internal/vm/ForeignLinkerSupport.isSupported0"] = vm.Nothing
	n["jdk/internal/loader/RawNativeLibraries.load0"] = vm.Nothing
	// Red Hat's builds ask this when java.security.Security starts.
	n["java/security/SystemConfigurator.getSystemFIPSEnabled"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		var setting []byte
		t.M.Blocking(func() { setting, _ = os.ReadFile("/proc/sys/crypto/fips_enabled") }) // a kernel without it has no such mode
		return vm.Bool(bytes.HasPrefix(setting, []byte("1")))
	}
	n.Add("jdk/internal/loader/NativeLibraries", vm.Natives{
		"findBuiltinLib": func(t *vm.Thread, a vm.Args) vm.Value {
			if name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(a.String(0)), "lib"), ".so"); slices.Contains(builtIn, name) {
				return vm.Object(t.NewString(name))
			}
			return vm.Null
		},
		"load": func(t *vm.Thread, a vm.Args) vm.Value {
			if !a.Bool(2) {
				t.Throw("java/lang/UnsatisfiedLinkError", a.String(1)+": this VM cannot load native libraries")
			}
			return vm.Bool(true)
		},
		"unload": vm.Nothing,
	})
}
