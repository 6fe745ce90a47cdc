package mem

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"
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
	v := reserved(t, Request{Size: 2 * TouchStep, Align: TouchStep, Whole: true})
	if !v.SetHugePages(v.Range, true) || !asksForHugePages(t, v.Start) {
		t.Skip("the system has no transparent huge pages")
	}
	p := Populator{Huge: v.Range}
	if p.learn(TouchStep, 300*time.Microsecond); p.smallFor != 0 {
		t.Error("a quick page counts as slow")
	}
	p.learn(MB, 5*time.Millisecond)
	for range smallStretch / TouchStep {
		if p.Populate(v.Start.Span(TouchStep)); asksForHugePages(t, v.Start) {
			t.Fatalf("huge pages are asked for with %d bytes of the stretch left", p.smallFor)
		}
	}
	if p.Populate(v.Start.Span(TouchStep)); !asksForHugePages(t, v.Start) {
		t.Error("huge pages are not asked for after the stretch")
	}
	p.learn(MB, 5*time.Millisecond)
	p.Populate(v.Start.Span(TouchStep))
	if p.Rest(); !asksForHugePages(t, v.Start) {
		t.Error("huge pages are not asked for at rest")
	}
}

func TestTouchingWithoutTheKernelsCall(t *testing.T) {
	defer func(advice int) { populateAdvice = advice }(populateAdvice)
	populateAdvice = -1
	v, err := Reserve(Request{Size: 8 * PageSize, Align: PageSize})
	if err != nil {
		t.Fatal(err)
	}
	defer v.Free()
	committed := v.Start.Span(4 * PageSize)
	if err := v.Commit(committed); err != nil {
		t.Fatal(err)
	}
	*At[byte](v.Start) = 7
	v.Touch() // which runs on into pages that are not committed
	var resident [4]byte
	_, _, errno := syscall.Syscall(syscall.SYS_MINCORE, uintptr(v.Start), uintptr(committed.Size()), uintptr(unsafe.Pointer(&resident)))
	if errno != 0 || resident != [4]byte{1, 1, 1, 1} || *At[byte](v.Start) != 7 {
		t.Errorf("resident pages: %v (%v); the first byte is %d", resident, errno, *At[byte](v.Start))
	}
}
