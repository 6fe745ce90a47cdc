package mem

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From <linux/mempolicy.h>.
const (
	policyPreferred  = 1
	policyBind       = 2
	policyInterleave = 3
	policyModes      = 0xff // the rest of a mode is flags
	askAllowedNodes  = 4
	mostNodes        = 1024
)

type nodeMask [mostNodes / 64]uint64

func (m *nodeMask) has(id int) bool { return m[id/64]>>(id%64)&1 != 0 }

func maskOf(ids ...int) (m nodeMask) {
	for _, id := range ids {
		m[id/64] |= 1 << (id % 64)
	}
	return m
}

func getPolicy(flags uintptr) (mode int32, mask nodeMask, ok bool) {
	_, _, errno := unix.Syscall6(unix.SYS_GET_MEMPOLICY, uintptr(unsafe.Pointer(&mode)), uintptr(unsafe.Pointer(&mask)), mostNodes, 0, flags, 0)
	return mode & policyModes, mask, errno == 0
}

func setPolicy(r Range, mode uintptr, mask nodeMask) bool {
	_, _, errno := unix.Syscall6(unix.SYS_MBIND, uintptr(r.Start), uintptr(r.Size()), mode, uintptr(unsafe.Pointer(&mask)), mostNodes+1, 0)
	return errno == 0
}

// findNodes keeps to the control group's nodes, and to those of "numactl --membind",
// "--interleave" and "--cpunodebind": the policy of a mapping would outrank them.
func findNodes() *Nodes {
	_, allowed, ok := getPolicy(askAllowedNodes)
	mode, chosen, _ := getPolicy(0)
	var cpus unix.CPUSet
	if !ok || unix.SchedGetaffinity(os.Getpid(), &cpus) != nil {
		return nil
	}
	n := &Nodes{bound: mode == policyBind}
	for id := range mostNodes {
		if allowed.has(id) && (chosen.has(id) || mode != policyBind && mode != policyInterleave) && hasAnyOf(id, &cpus) {
			n.IDs = append(n.IDs, id)
		}
	}
	if len(n.IDs) < 2 || currentNode() < 0 {
		return nil
	}
	// Containers often refuse these calls.
	page, err := reserve(0, PageSize, false)
	if err != nil {
		return nil
	}
	defer unreserve(page.Span(PageSize))
	if !n.prefer(page.Span(PageSize), 0) {
		return nil
	}
	return n
}

func hasAnyOf(node int, cpus *unix.CPUSet) bool {
	entries, _ := os.ReadDir(fmt.Sprint("/sys/devices/system/node/node", node)) // without it, the node is not used
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		cpu, err := strconv.Atoi(strings.TrimPrefix(e.Name(), "cpu"))
		return err == nil && cpus.IsSet(cpu)
	})
}

// currentNode returns an id, or -1.
func currentNode() int {
	var id uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_GETCPU, 0, uintptr(unsafe.Pointer(&id)), 0); errno != 0 {
		return -1
	}
	return int(id)
}

// Once findNodes has tried them, the calls below fail only for want of mappings. The
// memory then lies wherever it is first touched.

func (n *Nodes) interleave(r Range) {
	if n.Pretended == nil {
		setPolicy(r, policyInterleave, maskOf(n.IDs...))
	}
}

func (n *Nodes) prefer(r Range, node int) bool {
	switch {
	case n.Pretended != nil:
		return true
	case !n.bound:
		return setPolicy(r, policyPreferred, maskOf(n.IDs[node]))
	case !setPolicy(r, policyBind, maskOf(n.IDs...)):
		return false
	}
	_, _, errno := unix.Syscall6(unix.SYS_SET_MEMPOLICY_HOME_NODE, uintptr(r.Start), uintptr(r.Size()), uintptr(n.IDs[node]), 0, 0, 0) // Linux 5.17
	return errno == 0
}
