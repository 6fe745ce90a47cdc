package main

import (
	"strings"
	"testing"
)

// Each measure checks its own results, and panics if they are wrong.
func TestMeasuresRun(t *testing.T) {
	for name, measure := range measures {
		var out strings.Builder
		if measure(&out, options{megabytes: 2, heaps: 10, folder: t.TempDir()}); strings.Count(out.String(), " ms\n") < 4 {
			t.Errorf("%s printed %q", name, out.String())
		}
	}
}
