package flags

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/config"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"-Xms20m -Xmx20m -Xmn10m -XX:+UseParallelGC -XX:InitialSurvivorRatio=3 -XX:+PrintFlagsFinal main",
		"-XX:+UseConcMarkSweepGC -XX:OldSize=0x1m -XX:MaxNewSize=18446744073709551615 -XX:MaxPermSize=1t",
		"-XX:+UseG1GC -XX:NewRatio=1k -XX:MaxRAMPercentage=0.0 -XX:G1HeapRegionSize=3m -XX:+UseNUMA",
		unlock + "-XX:+ScavengeALot '-XX:G1NewSizePercent=70' # comment\r\n\"-Xlog:gc\\\n\"",
		"-XX:+UseG1Gc", "-XX:", "-XX:+=", "-Xmx",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		args, _ := split(text, argumentFileSyntax)
		if slices.ContainsFunc(args, func(arg string) bool {
			return strings.HasPrefix(arg, "@") || strings.HasPrefix(arg, optionsFilePrefix) || strings.HasPrefix(arg, settingsFilePrefix)
		}) {
			t.Skip("it would open a file")
		}
		r := runWith(nil, args...)
		if r.err != nil {
			if !errors.As(r.err, new(*config.Error)) {
				t.Fatalf("an error of the wrong type: %#v", r.err)
			}
			return
		}
		if !slices.Equal(slices.Concat(r.Log.CommandLine, r.Args), args) {
			t.Errorf("%q was cut into %q and %q", args, r.Log.CommandLine, r.Args)
		}
		again, err := r.resolved.Resolve() // as tenure.New does
		equal(t, "error on resolving again", err, nil)
		equal(t, "resolved again", again, r.resolved)
	})
}
