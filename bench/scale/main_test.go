package main

import (
	"regexp"
	"strings"
	"testing"
)

// Each feature checks that its work had its effect.
func TestEveryFeatureRuns(t *testing.T) {
	var out strings.Builder
	if err := printTable(&out, options{features: regexp.MustCompile(""), collectors: regexp.MustCompile("G1"), size: 0.001}); err != nil {
		t.Fatal(err)
	}
	if got := regexp.MustCompile(`(?m)\ds +[\d.]+[num]?s.$|\d[num]s +[\d.]+[num]?s.$`).FindAllString(out.String(), -1); len(got) != len(features) {
		t.Errorf("%d rows for %d features:\n%s", len(got), len(features), &out)
	}
}
