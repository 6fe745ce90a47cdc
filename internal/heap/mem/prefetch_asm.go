//go:build (amd64 || arm64) && !purego

package mem

// Go has no prefetch instruction, and a call costs as much as several of them, so
// each routine issues many. The addresses need not be valid. Processors drop
// prefetches once about 64 are in flight.

// Prefetch starts loading the cache line of each address.
//
//go:noescape
func Prefetch(addrs []Addr)

// Prefetch512 starts loading the 512 bytes at a.
func Prefetch512(a Addr)
