//go:build !(amd64 || arm64) || purego

package mem

// Prefetch is only a hint, which plain Go cannot give.
func Prefetch([]Addr) {}

// Prefetch512 is only a hint too.
func Prefetch512(Addr) {}
