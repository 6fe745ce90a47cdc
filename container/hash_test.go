package container

import (
	"fmt"
	"testing"
)

// Keys that collide under one secret must not under the next.
func TestHashesDependOnTheSecret(t *testing.T) {
	original := secret
	defer func() { secret = original }()
	text := func(format string) func(int) hash {
		return func(i int) hash { _, h := pack(fmt.Sprintf(format, i)); return h }
	}
	for name, hashOf := range map[string]func(int) hash{
		"integers":    hashInteger[int],
		"high bits":   func(i int) hash { return hashInteger(i << 44) },
		"short":       text("%d"),
		"long prefix": text("%040d"),
		"long suffix": text("%-40d"),
	} {
		secret = [3]uint64{0x243F6A8885A308D3, 0x13198A2E03707344, 0xA4093822299F31D0}
		var colliding []int
		for i := range 1 << 14 {
			if hashOf(i)%64 == 0 {
				colliding = append(colliding, i)
			}
		}
		secret = [3]uint64{0x082EFA98EC4E6C89, 0x452821E638D01377, 0xBE5466CF34E90C6C}
		groups := map[hash]bool{}
		for _, i := range colliding {
			groups[hashOf(i)%64] = true
		}
		if len(colliding) < 200 || len(colliding) > 320 || len(groups) < 58 {
			t.Errorf("%s: %d keys shared a group, want about 256; then they had %d groups, want about 64", name, len(colliding), len(groups))
		}
	}
}
