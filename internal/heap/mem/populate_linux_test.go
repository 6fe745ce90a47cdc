package mem

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// asksForHugePages reads the kernel's own record of the mapping that starts at a.
func asksForHugePages(t *testing.T, a Addr) bool {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(maps), fmt.Sprintf("\n%x-", a))
	_, rest, _ = strings.Cut(rest, "VmFlags:")
	flags, _, _ := strings.Cut(rest, "\n")
	return strings.Contains(flags, " hg")
}

func TestSlowHugePageSuspendsThemForAWhile(t *testing.T) {
	v := reserved(t, Request{Size: 2 * HugePage, Align: HugePage, Whole: true})
	if !v.SetHugePages(v.Range, true) || !asksForHugePages(t, v.Start) {
		t.Skip("the system has no transparent huge pages")
	}
	p := Populator{Huge: v.Range}
	if p.learn(HugePage, 300*time.Microsecond); p.smallFor != 0 {
		t.Error("a quick page counts as slow")
	}
	p.learn(MB, 5*time.Millisecond)
	for range smallStretch / HugePage {
		if p.Populate(v.Start.Span(HugePage)); asksForHugePages(t, v.Start) {
			t.Fatalf("huge pages are asked for with %d bytes of the stretch left", p.smallFor)
		}
	}
	if p.Populate(v.Start.Span(HugePage)); !asksForHugePages(t, v.Start) {
		t.Error("huge pages are not asked for after the stretch")
	}
	p.learn(MB, 5*time.Millisecond)
	p.Populate(v.Start.Span(HugePage))
	if p.Rest(); !asksForHugePages(t, v.Start) {
		t.Error("huge pages are not asked for at rest")
	}
}
