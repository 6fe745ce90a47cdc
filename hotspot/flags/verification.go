package flags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// listed splits the value of a flag that may be given several times, or with commas.
func listed(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

// narrowVerification applies VerifySubSet and VerifyGCType.
func (s *Settings) narrowVerification() error {
	checks := &s.Config.Checks
	if parts := listed(s.switches.verifiedParts); len(parts) > 0 {
		known := strings.Fields(`threads heap symbol_table string_table codecache dictionary classloader_data_graph
			metaspace jni_handles codecache_oops resolved_method_table stringdedup`)
		for _, part := range parts {
			if !slices.Contains(known, part) {
				return &config.Error{Stage: config.Building, Message: fmt.Sprintf("VerifySubSet: '%s' memory sub-system is unknown, please correct it", part)}
			}
		}
		checks.VerifyRootsOnly = !slices.Contains(parts, "heap")
	}
	kinds := map[string]uint{
		"young-normal": 1<<event.Young | 1<<event.YoungPrepareMixed, "concurrent-start": 1<<event.YoungConcurrentStart | 1<<event.InitialMark,
		"mixed": 1 << event.YoungMixed, "remark": 1 << event.Remark, "cleanup": 1 << event.Cleanup, "full": 1 << event.Full,
	}
	var wanted uint
	for _, name := range listed(s.switches.verifiedKinds) {
		if wanted |= kinds[name]; kinds[name] == 0 {
			s.warnInLog("gc,verify", fmt.Sprintf("VerifyGCType: '%s' is unknown. Available types are: young-normal, concurrent-start, mixed, remark, cleanup and full", name))
		}
	}
	if wanted != 0 {
		checks.SkipKinds = ^wanted
	}
	return nil
}
