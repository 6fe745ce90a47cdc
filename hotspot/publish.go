package hotspot

import (
	"errors"
	"sync"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot/flags"
)

// ErrPublished is the error for publishing a second heap. The tools know a process by its
// id alone, so they can see only one at a time.
var ErrPublished = errors.New("hotspot: this process has already published a heap")

// published is the process's one publication.
var published struct {
	mu  sync.Mutex
	vm  *VM
	end func()
}

// Publish is [VM.Publish] for a heap that [tenure.New] made. args may hold the flags for
// tools and for running out of memory, such as "-XX:+HeapDumpOnOutOfMemoryError". They act
// while the heap is published.
func Publish(heap *tenure.Heap, args ...string) (*VM, error) {
	env := Options{}.env()
	settings, err := flags.ParseTools(args, env)
	if err != nil {
		return nil, err
	}
	vm := newVM(heap, settings, env)
	if err := vm.Publish(); err != nil {
		return nil, err
	}
	return vm, nil
}

// Publish lets the same user's jps, jstat, jcmd, jmap, jinfo and jstack find the heap under
// the process's id, until it is withdrawn or closed. Meanwhile SIGQUIT prints a thread dump,
// and does not end the process. Other signals are left alone.
//
// If the counter file or the socket cannot be made safely, Publish prints a warning and does
// without, so that another user cannot keep the program from starting. On systems other
// than Linux its error matches [errors.ErrUnsupported].
func (vm *VM) Publish() error {
	published.mu.Lock()
	defer published.mu.Unlock()
	if published.vm != nil {
		return ErrPublished
	}
	unhook := func() {} // a heap from Start obeys its flags for life
	if vm.log == nil {
		unhook = vm.hook() // ahead of the check, so that no Close falls between
	}
	if vm.Usage().Capacity == 0 {
		unhook()
		return tenure.ErrClosed
	}
	end, err := vm.publish()
	if err != nil {
		unhook()
		return err
	}
	published.vm, published.end = vm, func() { vm.saveCounters(); end(); unhook() }
	return nil
}

// Withdraw undoes Publish, after which another heap can be published. It does nothing if
// this one is not.
func (vm *VM) Withdraw() { withdraw(func(current *VM) bool { return current == vm }) }

func withdraw(matches func(*VM) bool) {
	published.mu.Lock()
	defer published.mu.Unlock()
	if published.vm != nil && matches(published.vm) {
		published.end()
		published.vm, published.end = nil, nil
	}
}
