//go:build !purego

#include "textflag.h"

// func Prefetch(addrs []Addr)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVD addrs_base+0(FP), R0
	MOVD addrs_len+8(FP), R1
	CBZ  R1, done

next:
	MOVD.P 8(R0), R2
	SUB    $64, R2
	PRFM   64(R2), PLDL1KEEP
	PRFM   (R2), PLDL1KEEP
	PRFM   128(R2), PLDL1KEEP
	SUB    $1, R1
	CBNZ   R1, next

done:
	RET
