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
	ADDQ       $8, SI

test:
	DECQ CX
	JGE  next
	RET

// func Prefetch512(a Addr)
TEXT ·Prefetch512(SB), NOSPLIT, $0-8
	MOVQ       a+0(FP), AX
	PREFETCHT0 0(AX)
	PREFETCHT0 64(AX)
	PREFETCHT0 128(AX)
	PREFETCHT0 192(AX)
	PREFETCHT0 256(AX)
	PREFETCHT0 320(AX)
	PREFETCHT0 384(AX)
	PREFETCHT0 448(AX)
	RET
