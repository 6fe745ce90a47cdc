//go:build !unix

package main

import "time"

var started = time.Now()

// cpuTime is wall time here: Windows counts processor time in steps of 16 ms.
func cpuTime() time.Duration { return time.Since(started) }
