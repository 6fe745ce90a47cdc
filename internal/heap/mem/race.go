//go:build race

package mem

import "sync/atomic"

var order atomic.Uint64

// Releasing and Acquired go before an atomic store to mapped memory and after an atomic load.
// The race detector does not see those, so they do the same to a word that it sees. That tells
// it of more order than there is, which can hide a race but never reports a false one.
func Releasing() { order.Add(1) }

// Acquired is described at [Releasing].
func Acquired() { order.Load() }
