package hotspot

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/internal/process"
)

// exhaustion makes the flags for running out of memory act once. Others that fail
// meanwhile wait, or they could end the program in the middle of a dump.
type exhaustion struct {
	once   sync.Once
	acting atomic.Bool
}

// outOfMemory runs on the goroutine that failed, outside the heap, before it unwinds.
func (vm *VM) outOfMemory(failure error) {
	t := vm.Tools()
	if !t.DumpOnOutOfMemory && t.OnOutOfMemory == "" && !t.CrashOnOutOfMemory && !t.ExitOnOutOfMemory {
		return
	}
	vm.exhaustion.once.Do(func() {
		vm.exhaustion.acting.Store(true)
		defer vm.exhaustion.acting.Store(false)
		message := "java.lang.OutOfMemoryError: " + failure.Error()
		vm.awaitLogs()
		if t.DumpOnOutOfMemory {
			fmt.Fprintln(vm.stdout, message)
			vm.dump(vm.stdout, vm.nextDumpPath(&t), false, t.DumpGzipLevel)
		}
		if t.OnOutOfMemory != "" {
			fmt.Fprintf(vm.stdout, "#\n# %s\n# -XX:OnOutOfMemoryError=\"%s\"\n", message, t.OnOutOfMemory)
			vm.execute(t.OnOutOfMemory)
		}
		if t.CrashOnOutOfMemory {
			fmt.Fprintln(vm.stdout, "Aborting due to", message)
			vm.crash(failure, &t)
		}
		if t.ExitOnOutOfMemory {
			fmt.Fprintln(vm.stdout, "Terminating due to", message)
			withdrawAny()
			os.Exit(3)
		}
	})
}

func withdrawAny() { withdraw(func(*VM) bool { return true }) }

func withPID(text string) string {
	return strings.NewReplacer("%p", strconv.Itoa(os.Getpid()), "%%", "%").Replace(text)
}

// execute runs each command to its end. As in HotSpot, quotes do not hide a semicolon.
func (vm *VM) execute(commands string) {
	shell, option := "/bin/sh", "-c"
	if runtime.GOOS == "windows" {
		shell, option = "cmd", "/C"
	}
	for command := range strings.SplitSeq(commands, ";") {
		if command = withPID(strings.TrimLeft(command, " ")); command == "" {
			continue
		}
		fmt.Fprintf(vm.stdout, "#   Executing %s %s \"%s\"...\n", shell, option, command)
		cmd := exec.Command(shell, option, command)
		cmd.Stdout, cmd.Stderr = vm.env.Stdout, vm.env.Stderr
		cmd.WaitDelay = time.Second // for a child in the background that keeps a pipe open
		if err := cmd.Run(); cmd.ProcessState == nil {
			fmt.Fprintf(vm.stdout, "# Could not run it: %v\n", err)
		}
	}
}

func (vm *VM) crash(failure error, t *flags.Tools) {
	heading := fmt.Sprintf("#\n# A fatal error has been detected by the Java Runtime Environment:\n#\n"+
		"#  Internal Error, pid=%d\n#  fatal error: OutOfMemory encountered: %v\n#\n# Java VM: %s (%s, %v, %s-%s)\n",
		os.Getpid(), failure, vmName, process.Version(), vm.Config().Collector, runtime.GOOS, runtime.GOARCH)
	if t.NoCoreDump {
		heading += "# CreateCoredumpOnCrash turned off, no core file dumped\n"
	}
	fmt.Fprint(vm.stdout, heading)
	folder, _ := os.Getwd() // without it, the path is relative
	path := filepath.Join(folder, withPID("hs_err_pid%p.log"))
	err := create(path, func(file *os.File) error {
		_, err := fmt.Fprintf(file, "%s#\n\nCommand Line: %s\n\n%s", heading, vm.Program.Command, vm.state(true))
		flags.Print(file, vm.Flags())
		return err
	})
	if err != nil {
		fmt.Fprintf(vm.stdout, "#\n# Unable to create %s: %s\n", path, process.Reason(err))
	} else {
		fmt.Fprintf(vm.stdout, "#\n# An error report file with more information is saved as:\n# %s\n", path)
	}
	withdrawAny()
	if t.NoCoreDump {
		os.Exit(1)
	}
	abort()
}
