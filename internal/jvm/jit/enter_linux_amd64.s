#include "go_asm.h"
#include "textflag.h"

// The stub changes stacks, and returns to the caller from its own.
TEXT ·enter(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ x+0(FP), R15
	MOVQ (TLS), AX
	MOVQ AX, Context_goroutine(R15)
	MOVQ Context_stub(R15), AX
	JMP  AX

TEXT ·extendedFeatures(SB), NOSPLIT, $0-4
	MOVL $0x80000001, AX
	CPUID
	MOVL CX, ret+0(FP)
	RET
