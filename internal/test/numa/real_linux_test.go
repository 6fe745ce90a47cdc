package numa

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// emulated says that this is the machine of .ci/numa, where processor n is on node n.
var emulated = os.Getpid() == 1 && os.Args[0] == "/init"

func TestMain(m *testing.M) {
	if emulated {
		for _, fs := range [][2]string{{"proc", "/proc"}, {"sysfs", "/sys"}, {"cgroup2", "/sys/fs/cgroup"}} {
			_ = os.Mkdir(fs[1], 0o755) // the last is there already
			if err := unix.Mount(fs[0], fs[1], fs[0], 0, ""); err != nil {
				panic(err)
			}
		}
	}
	m.Run()
}

func needMachine(t *testing.T) {
	t.Helper()
	if !emulated {
		t.Skip("run .ci/numa")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runOn ties the goroutine to a processor. Its thread ends with it.
func runOn(t *testing.T, cpu int) {
	t.Helper()
	runtime.LockOSThread()
	var set unix.CPUSet
	set.Set(cpu)
	must(t, unix.SchedSetaffinity(0, &set))
}

func init() { runtime.LockOSThread() } // keeps the tests off the first thread, whose affinity is the process's

// spread returns the share of a chain's links that the kernel has on each node.
func spread(t *testing.T, m *tenure.Mutator, c *fixture.Chain) (shares [3]float64) {
	t.Helper()
	const nodeOfAddress = 3
	for link := c.Head.Get(); link != nil; link = link.Next.Get(m) {
		var node int32
		if _, _, errno := unix.Syscall6(unix.SYS_GET_MEMPOLICY, uintptr(unsafe.Pointer(&node)), 0, 0, fixture.Address(link), nodeOfAddress, 0); errno != 0 {
			t.Fatal(errno)
		}
		shares[node] += 1 / float64(c.Length)
	}
	return shares
}

func sized(cfg config.Config) config.Config {
	cfg.MaxHeap, cfg.InitialHeap, cfg.MinHeap = 128*mb, 128*mb, 8*mb
	cfg.Generations.InitialYoung, cfg.Generations.MaxYoung, cfg.Generations.SurvivorRatio = 64*mb, 64*mb, 3
	cfg.Memory.PreTouch = true // by one thread, so that only the heap's policies can spread the pages
	return cfg
}

func TestRealBuffersComeFromTheThreadsNode(t *testing.T) {
	needMachine(t)
	eachCollector(t, func(t *testing.T, cfg config.Config) {
		cfg = sized(cfg)
		cfg.MinHeap = cfg.MaxHeap
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for _, when := range []string{"at the start", "after a young collection", "after a full one"} {
				var chains [2]*fixture.Chain
				for node := range chains {
					runOn(t, node)
					fixture.Litter(m, 2*mb) // uses up the buffer from the other node
					chains[node] = fixture.NewChain(m).Grow(m, 3*mb)
				}
				check := func(what string) {
					for node, chain := range chains {
						if shares := spread(t, m, chain); shares[node] < 0.99 {
							t.Errorf("%s, %s of node %d lie on the nodes as %.2f", when, what, node, shares)
						}
					}
				}
				check("new objects")
				if m.CollectYoung(); cfg.Collector == config.G1 && when == "at the start" {
					check("survivors")
				}
				for _, chain := range chains {
					chain.Check(t, m)
					chain.Drop()
				}
				if when != "at the start" {
					m.Collect()
				}
			}
		})
	})
}

func TestRealOldAndInterleavedHeapsLieOnBothNodes(t *testing.T) {
	needMachine(t)
	for name, cfg := range map[string]config.Config{
		"Parallel":       {Collector: config.Parallel, Memory: config.Memory{NUMA: true}},
		"Serial":         {Collector: config.Serial, Memory: config.Memory{NUMA: true}},
		"G1 interleaved": {Collector: config.G1, Memory: config.Memory{Interleave: true}},
		"G1":             {Collector: config.G1, Memory: config.Memory{NUMA: true}},
	} {
		t.Run(name, func(t *testing.T) {
			runOn(t, 0)
			cfg = sized(cfg)
			cfg.Sizing.MaxFreePercent = new(50)
			h := heaptest.OpenUnverified(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				m.Collect() // gives most of the heap back, and the policies have to outlast that
				chain := fixture.NewChain(m).Grow(m, 32*mb)
				m.Collect()
				shares := spread(t, m, chain)
				if even := shares[0] > 0.3 && shares[1] > 0.3; !even || shares[2] > 0 || h.Placement().Nodes != 2 {
					t.Errorf("old lies on the nodes as %.2f", shares)
				}
			})
		})
	}
}

func TestRealFullNodeFallsBackOnAnother(t *testing.T) {
	needMachine(t)
	// Half of this heap's stripes are more than node 1 has memory for. Node 2 is allowed, unless bound.
	for _, bound := range []bool{false, true} {
		t.Run(fmt.Sprint("bound=", bound), func(t *testing.T) {
			runOn(t, 1)
			if bound {
				bindTo(t, 0b011)
			}
			h := heaptest.OpenUnverified(t, config.Config{
				Collector: config.G1, MaxHeap: 640 * mb, InitialHeap: 640 * mb, Workers: new(1), Memory: config.Memory{NUMA: true},
				Generations: config.Generations{InitialYoung: 600 * mb, MaxYoung: 600 * mb},
			})
			h.Run(func(m *tenure.Mutator) {
				chain := fixture.NewChain(m).Grow(m, 280*mb)
				chain.Check(t, m)
				if shares := spread(t, m, chain); shares[1] < 0.5 || shares[1] > 0.95 || bound && shares[2] > 0 {
					t.Errorf("the objects lie on the nodes as %.2f", shares)
				}
			})
		})
	}
}

// bindTo is "numactl --membind" for the calling thread.
func bindTo(t *testing.T, nodes uint64) {
	t.Helper()
	runtime.LockOSThread()
	const bind = 2
	if _, _, errno := unix.Syscall(unix.SYS_SET_MEMPOLICY, bind, uintptr(unsafe.Pointer(&nodes)), 64); errno != 0 {
		t.Fatal(errno)
	}
}

// logOf runs a small program under flags.
func logOf(t *testing.T, flags string) string {
	t.Helper()
	var log strings.Builder
	vm, err := hotspot.Start(strings.Fields("-Xms64m -Xmx64m -Xlog:gc+init,gc+heap+numa::none "+flags), hotspot.Options{Stdout: &log})
	must(t, err)
	must(t, vm.Do(func(m *tenure.Mutator) error {
		fixture.Litter(m, mb)
		m.CollectYoung()
		return nil
	}))
	must(t, vm.Close())
	return log.String()
}

func TestRealLog(t *testing.T) {
	needMachine(t)
	runOn(t, 1)
	want := regexp.MustCompile(`(?s)NUMA Support: Enabled\nNUMA Nodes: 2\n.*GC\(0\) Placement match ratio: 100% (\d+)/\d+ \(0: 0% 0/0, 1: 100% [1-9]\d*/\d+\)\n`)
	for _, collector := range []string{"G1", "Parallel"} {
		if log := logOf(t, "-XX:+UseNUMA -XX:+Use"+collector+"GC"); !want.MatchString(log) {
			t.Error(log)
		}
	}
}

func wantOff(t *testing.T) {
	t.Helper()
	log := logOf(t, "-XX:+UseG1GC -XX:+UseNUMA -XX:+PrintFlagsFinal")
	if !regexp.MustCompile(`(?s)UseNUMA += false.*UseNUMAInterleaving += false.*NUMA Support: Disabled`).MatchString(log) || strings.Contains(log, "Placement") {
		t.Error(log)
	}
}

func TestOffWithOneNode(t *testing.T) {
	if mem.FindNodes() != nil {
		t.Skip("this machine has several")
	}
	wantOff(t)
}

func TestRealLimitsTurnItOff(t *testing.T) {
	needMachine(t)
	t.Run("membind", func(t *testing.T) {
		bindTo(t, 0b110)
		wantOff(t)
	})
	t.Run("cpunodebind", func(t *testing.T) {
		var all, one unix.CPUSet
		one.Set(0)
		must(t, unix.SchedGetaffinity(1, &all))
		must(t, unix.SchedSetaffinity(1, &one))
		wantOff(t)
		must(t, unix.SchedSetaffinity(1, &all))
	})
	t.Run("refused calls", func(t *testing.T) {
		runtime.LockOSThread()
		filter := []unix.SockFilter{
			{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
			{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, Jf: 1, K: unix.SYS_MBIND},
			{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
			{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
		}
		program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
			t.Fatal(errno)
		}
		wantOff(t)
	})
	t.Run("control group", func(t *testing.T) {
		write := func(file, text string) { must(t, os.WriteFile("/sys/fs/cgroup/"+file, []byte(text), 0)) }
		write("cgroup.subtree_control", "+cpuset")
		must(t, os.Mkdir("/sys/fs/cgroup/one", 0o755))
		write("one/cpuset.mems", "0")
		write("one/cgroup.procs", "1")
		wantOff(t)
		write("cgroup.procs", "1")
	})
}
