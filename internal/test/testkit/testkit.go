// Package testkit holds what tests need that has nothing to do with a heap. It imports
// nothing of Tenure, so that the tests of any layer can use it.
package testkit

import (
	"cmp"
	"testing"
)

// Must ends the test at the first of errs that is not nil.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}
