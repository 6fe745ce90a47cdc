package config

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func findAllowance() allowance {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only on bad arguments
	return readCgroups(os.DirFS("/"), Bytes(info.Totalram)*Bytes(info.Unit))
}

// readCgroups returns the tightest limits of the process's control groups and their parents,
// of either version. A file that is missing, or says "max" or -1, is no limit.
func readCgroups(root fs.FS, physical Bytes) allowance {
	read := func(name ...string) string {
		text, _ := fs.ReadFile(root, strings.TrimPrefix(path.Join(name...), "/"))
		return string(text)
	}
	a := allowance{ram: physical}
	for _, dir := range cgroupFolders(read("proc/self/cgroup"), read("proc/self/mountinfo")) {
		var ram, quota, period int64
		_, _ = fmt.Sscan(read(dir, "memory.max")+read(dir, "memory.limit_in_bytes"), &ram)
		_, _ = fmt.Sscan(read(dir, "cpu.max")+read(dir, "cpu.cfs_quota_us")+read(dir, "cpu.cfs_period_us"), &quota, &period)
		if ram > 0 {
			a.ram = min(a.ram, Bytes(ram))
		}
		if quota <= 0 || period <= 0 {
			continue
		}
		if cpus := int((quota + period - 1) / period); a.cpus == 0 || cpus < a.cpus {
			a.cpus = cpus
		}
	}
	return a
}

// cgroupFolders returns where the groups for memory and CPU are mounted, with their parents.
func cgroupFolders(groups, mounts string) (folders []string) {
	for group := range strings.Lines(groups) {
		g := strings.SplitN(strings.TrimSpace(group), ":", 3) // id:controllers:path
		if len(g) < 3 {
			continue
		}
		for mount := range strings.Lines(mounts) {
			place, kind, _ := strings.Cut(mount, " - ")
			p, k := strings.Fields(place), strings.Fields(kind) // _ _ _ root point; type source options
			if len(p) < 5 || len(k) < 3 {
				continue
			}
			shares := func(controller string) bool {
				return slices.Contains(strings.Split(g[1], ","), controller) && slices.Contains(strings.Split(k[2], ","), controller)
			}
			within, ok := strings.CutPrefix(g[2]+"/", strings.TrimSuffix(p[3], "/")+"/")
			if ok && (k[0] == "cgroup2" && g[1] == "" || k[0] == "cgroup" && (shares("memory") || shares("cpu"))) {
				for within = path.Clean("/" + within); within != "/"; within = path.Dir(within) {
					folders = append(folders, p[4]+within)
				}
				folders = append(folders, p[4])
			}
		}
	}
	return folders
}
