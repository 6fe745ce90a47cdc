package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestDemonstration(t *testing.T) {
	var out strings.Builder
	if err := run(&out, 20_000); err != nil {
		t.Fatal(err)
	}
	var requests, hits, inTenure, inGo int
	var elapsed string
	_, err := fmt.Sscanf(out.String(), "100 handlers served %d requests in %s %d from the cache\nTenure's heap holds %d KB, and Go's %d KB",
		&requests, &elapsed, &hits, &inTenure, &inGo)
	if err != nil || hits < requests/2 || hits > requests*3/4 || inTenure < 2000 || inGo > inTenure/2 {
		t.Errorf("%v:\n%s", err, &out)
	}
}

func TestRefusesBadCapacity(t *testing.T) {
	if err := run(io.Discard, -1); err == nil || !strings.Contains(err.Error(), "-entries") {
		t.Errorf("the error is %v", err)
	}
}
