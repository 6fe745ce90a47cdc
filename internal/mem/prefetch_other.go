//go:build !(amd64 || arm64) || purego

package mem

// Prefetch is only a hint, which plain Go cannot give.
func Prefetch([]Addr) {}
