package hotspot

import (
	"os"
	"os/signal"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/internal/attach"
	"github.com/tenure-gc/tenure/hotspot/internal/perfdata"
)

// tmp is where the tools look, whatever TMPDIR says.
const tmp = "/tmp"

// A publication is the signal, the socket and the counter file of a published heap.
type publication struct {
	vm    *VM
	quits chan os.Signal
	ended chan struct{}

	mu       sync.Mutex // orders end with a late opening of the socket
	server   *attach.Server
	counters *perfdata.File
	janitors []*janitor
}

func (vm *VM) publish() (end func(), err error) {
	p := &publication{vm: vm, quits: make(chan os.Signal, 1), ended: make(chan struct{})}
	// First, since a tool that finds no socket sends this signal.
	signal.Notify(p.quits, unix.SIGQUIT)
	tools := vm.Tools()
	var paths []string
	if !tools.NoAttach && !tools.LateAttach {
		paths = p.listen()
	}
	if !tools.NoCounters && !tools.NoCounterFile {
		first := vm.counters()
		if p.counters, err = perfdata.Create(tmp, first); err != nil {
			vm.settings.Load().Warnf("jps and jstat will not see this process: %v", err)
		} else {
			paths = append(paths, p.counters.Path())
			go p.sample(tools.SamplingInterval, first)
		}
	}
	p.removeAtExit(paths)
	go p.answerQuits()
	return p.end, nil
}

// listen returns the path of the socket, if it could be made.
func (p *publication) listen() (paths []string) {
	var err error
	if p.server, err = attach.Listen(tmp, p.vm.operate); err != nil {
		p.vm.settings.Load().Warnf("jcmd, jmap, jinfo and jstack cannot attach: %v", err)
		return nil
	}
	return []string{attach.SocketPath(tmp)}
}

func (p *publication) removeAtExit(paths []string) {
	if len(paths) == 0 || p.vm.Program.EndsInOrder {
		return
	}
	// Without a shell, the files wait for the next process that publishes a heap.
	if j, err := startJanitor(paths); err == nil {
		p.janitors = append(p.janitors, j)
	}
}

// sample keeps the file up to date. Pauses know nothing of it. last is what the file holds.
func (p *publication) sample(interval time.Duration, last []perfdata.Counter) {
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	for swept := false; ; swept = true {
		select {
		case <-p.ended:
			return
		case <-ticks.C:
		}
		if !swept { // not sooner, to spare the start of the program
			p.counters.Sweep()
		}
		// Reading the counters waits for the end of a pause.
		if cause := p.vm.Collecting(); cause != event.NoCause {
			_ = p.counters.Update(withCause(last, cause))
			continue
		}
		last = p.vm.counters()
		_ = p.counters.Update(last) // the next one may find room on the disk
	}
}

func (p *publication) answerQuits() {
	// A thread dump can wait long for a pause or for stdout, and tools must not.
	var printing sync.Mutex
	for {
		select {
		case <-p.ended:
			return
		case <-p.quits:
		}
		if !p.vm.Tools().NoAttach && attach.IsWanted(tmp) {
			p.listenAgain()
		} else if printing.TryLock() {
			go func() {
				defer printing.Unlock()
				p.vm.printState()
			}()
		}
	}
}

func (p *publication) listenAgain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.ended:
		return
	default:
	}
	switch {
	case p.server == nil:
		p.removeAtExit(p.listen())
	case !p.server.IsReachable():
		p.server.Close()
		p.listen()
	}
}

func (p *publication) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.ended)
	if p.counters != nil {
		p.counters.Close()
	}
	if p.server != nil {
		p.server.Close()
	}
	for _, j := range p.janitors {
		j.dismiss()
	}
	signal.Stop(p.quits)
}

// abort ends the process by SIGABRT. Go's own handler would print every goroutine and exit
// with 2, and os/signal cannot take it away.
func abort() {
	var defaultAction [4]uint64
	const maskSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGABRT), uintptr(unsafe.Pointer(&defaultAction)), 0, maskSize, 0, 0)
	if unix.Kill(os.Getpid(), unix.SIGABRT) == nil {
		time.Sleep(time.Second)
	}
	os.Exit(128 + int(unix.SIGABRT)) // the first process of a container is immune
}
