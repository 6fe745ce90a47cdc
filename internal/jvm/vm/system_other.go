//go:build !linux

package vm

import (
	"sync/atomic"
	"time"
)

// Java programs run only on Linux.

func reserveStacks(int) []byte { return nil }
func releasePages([]byte)      {}

func futexWait(*atomic.Uint32, uint32, time.Duration) {}
func futexWake(*atomic.Uint32)                        {}

func setAlarm(time.Duration) (release func()) { return func() {} }
