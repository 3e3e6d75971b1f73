//go:build !purego

#include "textflag.h"

TEXT ·lines(SB), NOSPLIT, $0-16
	MOVQ from+0(FP), AX
	MOVQ bytes+8(FP), BX
	ADDQ AX, BX
	PREFETCHT0 -1(BX)

line:
	PREFETCHT0 (AX)
	ADDQ $64, AX
	CMPQ AX, BX
	JCS  line
	RET
