//go:build !amd64.v3

package bitmap

const deBruijn = 0x03F79D71B4CA8B09

var positions = func() (table [64]uint8) {
	for i := range table {
		table[uint64(deBruijn)<<i>>58] = uint8(i)
	}
	return table
}()

// Lowest returns the position of the lowest set bit of a mask that is not zero.
//
// At this level of amd64, [math/bits] uses BSF, which waits for whatever last wrote
// its result register. In a loop that is often the previous turn's cache miss, so
// that misses which could overlap come one after another.
func Lowest(mask uint64) uintptr { return uintptr(positions[mask&-mask*deBruijn>>58]) }
