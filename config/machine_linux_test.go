package config

import (
	"testing"
	"testing/fstest"
)

func TestCgroupLimits(t *testing.T) {
	const unified = "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  allowance
	}{
		"none": {nil, allowance{8 * GB, 0}},
		"unlimited": {map[string]string{
			"proc/self/cgroup": "0::/\n", "proc/self/mountinfo": unified,
			"sys/fs/cgroup/memory.max": "max\n", "sys/fs/cgroup/cpu.max": "max 100000\n",
		}, allowance{8 * GB, 0}},
		"a parent is tighter": {map[string]string{
			"proc/self/cgroup": "0::/pod/app\n", "proc/self/mountinfo": unified,
			"sys/fs/cgroup/pod/app/memory.max": "4294967296\n", "sys/fs/cgroup/pod/app/cpu.max": "250000 100000\n",
			"sys/fs/cgroup/pod/memory.max": "1073741824\n", "sys/fs/cgroup/pod/cpu.max": "50000 100000\n",
		}, allowance{GB, 1}},
		"version 1 in a container": {map[string]string{
			"proc/self/cgroup": "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n1:cpuset:/other\n",
			"proc/self/mountinfo": "1 0 0:1 /docker/a /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n" +
				"2 0 0:2 /docker/a /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "536870912\n",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us":         "150000\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
		}, allowance{512 * MB, 2}},
	} {
		root := fstest.MapFS{}
		for file, text := range test.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := readCgroups(root, 8*GB); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestAQuotaOfOneCPUGetsSerial(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	defer func(found func() allowance) { allowed = found }(allowed)
	allowed = func() allowance { return allowance{8 * GB, 1} }
	if cfg, err := (Config{MaxHeap: GB}).Resolve(); err != nil || cfg.Collector != Serial || cfg.Machine.CPUs != 1 {
		t.Errorf("got %v with %d CPUs: %v", cfg.Collector, cfg.Machine.CPUs, err)
	}
}
