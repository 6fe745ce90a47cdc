package internals

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/tenure-gc/tenure/internal/jvm/library"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const rawProperties = "jdk/internal/util/SystemProps$Raw"

func addProperties(n vm.Natives) {
	n[rawProperties+".vmProperties"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(t.VM.Properties)) {
			pairs = append(pairs, key, t.VM.Properties[key])
		}
		return vm.Object(t.NewStrings(pairs))
	}
	n[rawProperties+".platformProperties"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		// The class has a constant for the index of each property.
		raw := t.Class(rawProperties)
		values := make([]string, *vm.Scalar[int32](t, raw.Statics(), "FIXED_LENGTH"))
		for name, value := range platformProperties(t.VM.Release) {
			values[*vm.Scalar[int32](t, raw.Statics(), "_"+name+"_NDX")] = value
		}
		return vm.Object(t.ArrayOf(t.VM.StringClass, len(values), func(i int) vm.Ref {
			if values[i] == "" {
				return nil
			}
			return t.NewString(values[i])
		}))
	}
}

func platformProperties(release *library.Release) map[string]string {
	_, _, encoding := locale("LC_CTYPE")
	p := map[string]string{
		release.EncodingProperty: encoding, "file_separator": "/", "path_separator": ":", "line_separator": "\n", "java_io_tmpdir": "/tmp",
		"os_name": "Linux", "os_version": osVersion(), "os_arch": strings.Replace(runtime.GOARCH, "arm64", "aarch64", 1),
		"sun_arch_data_model": "64", "sun_cpu_endian": "little", "sun_io_unicode_encoding": "UnicodeLittle",
		"sun_jnu_encoding": "UTF-8", // as the natives spell paths
		"user_name":        "?", "user_home": "?",
	}
	p["display_language"], p["display_country"], _ = locale("LC_MESSAGES")
	p["format_language"], p["format_country"], _ = locale("LC_CTYPE")
	p["user_dir"], _ = syscall.Getwd() // not os.Getwd, which believes $PWD; the library reports its absence
	if current, err := user.Current(); err == nil {
		p["user_name"], p["user_home"] = current.Username, current.HomeDir
	}
	return p
}

// locale reads a name such as de_CH.UTF-8 from the environment, as setlocale would.
func locale(category string) (language, country, encoding string) {
	name, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv(category), os.Getenv("LANG"), "C"), "@")
	name, encoding, _ = strings.Cut(name, ".")
	if strings.EqualFold(encoding, "utf8") {
		encoding = "UTF-8"
	}
	if name == "C" || name == "POSIX" {
		if encoding == "" {
			return "en", "US", "ANSI_X3.4-1968"
		}
		return "en", "", encoding
	}
	language, country, _ = strings.Cut(name, "_")
	return language, country, cmp.Or(encoding, "ISO-8859-1")
}
