package flags

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// foreignNames lists the -XX flags of JDK 8, 17 and 25 that are not in the table.
// A name is followed by "=" if the flag takes a value.
//
//go:embed foreign.txt
var foreignNames string

// foreignFlags maps each of those names to whether the flag is a bool.
var foreignFlags = sync.OnceValue(func() map[string]bool {
	flags := map[string]bool{}
	for entry := range strings.FieldsSeq(foreignNames) {
		name, takesValue := strings.CutSuffix(entry, "=")
		flags[name] = !takesValue
	}
	return flags
})

// The JVM's other options that say nothing about the heap.
var (
	foreignWords = strings.Fields(`
		-server -client -d64 -ea -da -esa -dsa -enableassertions -disableassertions
		-enablesystemassertions -disablesystemassertions -verbose --enable-preview
		-Xint -Xcomp -Xmixed -Xbatch -Xrs -Xdebug -Xdiag -Xfuture -Xverify -noverify`)
	foreignPrefixes = strings.Fields(`
		-Xss -ss -Xshare: -Xverify: -Xcheck: -Xbootclasspath/a: -Xrunjdwp: -verbose:
		-ea: -da: -enableassertions: -disableassertions: -agentlib: -agentpath: -javaagent:
		--add-opens= --add-exports= --add-reads= --add-modules= --enable-native-access= --illegal-access=`)
)

// foreignOption returns the name to warn about, which leaves out the value:
// that of a system property may be a secret.
func foreignOption(option string) (name string, ok bool) {
	if strings.HasPrefix(option, "-D") {
		name, _, _ = strings.Cut(option, "=")
		return name, true
	}
	for _, prefix := range foreignPrefixes {
		if strings.HasPrefix(option, prefix) {
			return strings.TrimRight(prefix, ":="), true
		}
	}
	return option, slices.Contains(foreignWords, option)
}
