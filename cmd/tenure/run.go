package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/process"
	"github.com/tenure-gc/tenure/internal/workload"
)

// run is "tenure run".
func run(args []string) (status int) {
	var (
		chosen  workload.Workload
		unknown error
		totals  *summary // only if no workload is named
	)
	opts := hotspot.Options{
		Adjust: func(cfg *config.Config) {
			// The library spares small heaps huge pages since a program may hold
			// thousands of them. Here there is one.
			cfg.Memory.HugePages = cmp.Or(cfg.Memory.HugePages, new(true))
			cfg.Listener = func(e event.Event) {
				if totals != nil {
					totals.listen(e)
				}
			}
		},
		Check: func(args []string) error {
			if len(args) == 0 {
				totals, args = new(summary), []string{"binarytrees"}
			}
			chosen, unknown = workload.Find(args[0])
			return unknown
		},
	}
	vm, err := hotspot.Start(args, opts)
	if unknown != nil {
		return exitStatus(unknown)
	}
	if err != nil {
		return opts.Report(err)
	}

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	vm.Program.EndsInOrder = true
	_ = vm.Publish() // refused only where the tools are not supported
	process.ShedStartupCode()
	done := make(chan error, 1)
	go func() {
		if totals != nil {
			done <- repeat(chosen, vm)
		} else {
			done <- chosen.Run(vm.Heap, vm.Args[1:], afterLogs{vm})
		}
	}()
	select {
	case err = <-done:
		vm.Withdraw()
		signal.Stop(signals)
		err = cmp.Or(err, vm.Close())
	case s := <-signals:
		signal.Stop(signals) // so that a second one ends a wait for a blocked log
		vm.Abandon()
		status = 128 + int(s.(syscall.Signal))
	}
	if err == nil && totals != nil {
		err = totals.write(os.Stdout, vm.Config())
	}
	return cmp.Or(status, exitStatus(err))
}

// afterLogs is stdout, in order with the log lines that another goroutine writes there.
type afterLogs struct{ vm *hotspot.VM }

func (w afterLogs) Write(text []byte) (int, error) {
	w.vm.AwaitStdout()
	n, err := process.SurvivePipe(os.Stdout).Write(text)
	if errors.Is(err, syscall.EPIPE) {
		w.vm.Withdraw() // the next write ends the process, by SIGPIPE
		return os.Stdout.Write(text)
	}
	return n, err
}

// repeat runs binarytrees for a few seconds, with trees that suit the heap.
func repeat(trees workload.Workload, vm *hotspot.VM) error {
	const (
		duration    = 3 * time.Second
		deepest     = 18 // one run still takes well under a second
		largestNode = 24 // with wide references
	)
	cfg, depth := vm.Config(), deepest
	// At most 4<<depth nodes are live at once. Let them fill half the heap.
	for depth > 4 && max(largestNode, cfg.Memory.Alignment)*4<<depth > cfg.MaxHeap/2 {
		depth--
	}
	if _, err := fmt.Fprintf(afterLogs{vm}, "Running %s %d for %v. \"tenure help\" lists the other workloads.\n", trees.Name, depth, duration); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < duration; {
		if err := trees.Run(vm.Heap, []string{strconv.Itoa(depth)}, io.Discard); err != nil {
			return err
		}
	}
	return nil
}
