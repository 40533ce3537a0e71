#include "textflag.h"

// func lines(address, bytes uintptr)
TEXT ·lines(SB), NOSPLIT, $0-16
	MOVQ address+0(FP), AX
	MOVQ bytes+8(FP), BX
next:
	PREFETCHT0 (AX)
	ADDQ $64, AX
	SUBQ $64, BX
	JG   next
	RET
