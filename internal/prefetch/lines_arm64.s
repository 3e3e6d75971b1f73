//go:build !purego

#include "textflag.h"

TEXT ·lines(SB), NOSPLIT, $0-16
	MOVD from+0(FP), R0
	MOVD bytes+8(FP), R1
	ADD  R0, R1
	SUB  $1, R1, R2
	PRFM (R2), PLDL1KEEP

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  line
	RET
