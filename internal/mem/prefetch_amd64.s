//go:build !purego

#include "textflag.h"

// func Prefetch(addrs []Addr)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ addrs_base+0(FP), SI
	MOVQ addrs_len+8(FP), CX
	JMP  test

next:
	MOVQ       (SI), AX
	PREFETCHT0 (AX)
	PREFETCHT0 -64(AX)
	PREFETCHT0 64(AX)
	ADDQ       $8, SI

test:
	DECQ CX
	JGE  next
	RET
