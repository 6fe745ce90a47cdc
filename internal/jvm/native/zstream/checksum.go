package zstream

// Adler32 continues a checksum, which starts at 1. Package hash/adler32 cannot
// start from a given value.
func Adler32(sum uint32, data []byte) uint32 {
	const modulus, longestRun = 65521, 5552 // no sum overflows within a run
	a, b := sum&0xffff, sum>>16
	for len(data) > 0 {
		n := min(len(data), longestRun)
		for _, c := range data[:n] {
			a += uint32(c)
			b += a
		}
		a, b, data = a%modulus, b%modulus, data[n:]
	}
	return b<<16 | a
}
