package main

import "bytes"

func window(size, ops int) (sum int64) {
	ring := make([][]byte, size)
	for i := range ops {
		slot := i % size
		if old := ring[slot]; old != nil {
			sum += int64(len(old)) + int64(old[len(old)-1])
		}
		length := 64 + i*31%1024
		if i%50_000 == 0 {
			length = 4 << 20
		}
		ring[slot] = bytes.Repeat([]byte{byte(i)}, length)
	}
	return sum
}
