package vm

import (
	"runtime"
	"time"
)

// Only the system's threads have clocks of processor time, and goroutines move among
// them. Tying each to one makes every wait several times dearer, so that begins only when
// a program shows an interest.

// CPUTime is the processor time that a thread has used.
type CPUTime struct{ Total, User time.Duration }

// A cpuMeter is written under VM.mu by its own thread.
type cpuMeter struct {
	thread int // the system's, or zero until the meter starts
	before CPUTime
}

// MeterCPU makes every thread measure its processor time from now on.
func (t *Thread) MeterCPU() {
	if !t.VM.metersCPU.Swap(true) {
		t.inPause(func() {}) // those that are running have to poll
	}
	t.meterIfWanted()
}

// CPUTime reports false for a thread that is nil or has ended. Any thread may call it.
func (vm *VM) CPUTime(t *Thread) (used CPUTime, alive bool) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if !t.isAlive() || t.cpu.thread == 0 {
		return CPUTime{}, t.isAlive()
	}
	now := readClocks(t.cpu.thread)
	used.Total = now.Total - t.cpu.before.Total
	used.User = min(now.User-t.cpu.before.User, used.Total) // its clock is coarser
	return used, true
}

func (t *Thread) poll() {
	t.M.Poll()
	t.meterIfWanted()
}

func (t *Thread) meterIfWanted() {
	if t.VM.metersCPU.Load() && t.cpu.thread == 0 && !t.virtual {
		t.startMeter()
	}
}

func (t *Thread) startMeter() {
	runtime.LockOSThread()
	t.VM.mu.Lock()
	defer t.VM.mu.Unlock()
	t.cpu.thread = systemThread()
	t.cpu.before = readClocks(t.cpu.thread)
}

// stop lets the system's thread outlive the goroutine.
func (m *cpuMeter) stop() {
	if m.thread != 0 {
		runtime.UnlockOSThread()
	}
}
