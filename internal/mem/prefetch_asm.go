//go:build (amd64 || arm64) && !purego

package mem

// Prefetch starts loading the cache line of each address, and the lines on
// either side. Go has no prefetch instruction, and a call costs as much as
// several of them, so addresses come in batches. They need not be valid.
//
//go:noescape
func Prefetch(addrs []Addr)
