//go:build !purego

#include "textflag.h"

// func dotNEON(a, b []float32, lanes *[4]float32)
TEXT ·dotNEON(SB), NOSPLIT, $0-56
	MOVD a_base+0(FP), R0
	MOVD a_len+8(FP), R2
	MOVD b_base+24(FP), R1
	MOVD lanes+48(FP), R3
	VEOR V0.B16, V0.B16, V0.B16
	VEOR V1.B16, V1.B16, V1.B16
	VEOR V2.B16, V2.B16, V2.B16
	VEOR V3.B16, V3.B16, V3.B16
	CBZ  R2, fold

by16:
	VLD1.P 64(R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1.P 64(R1), [V16.S4, V17.S4, V18.S4, V19.S4]
	VFMLA  V4.S4, V16.S4, V0.S4
	VFMLA  V5.S4, V17.S4, V1.S4
	VFMLA  V6.S4, V18.S4, V2.S4
	VFMLA  V7.S4, V19.S4, V3.S4
	SUB    $16, R2
	CBNZ   R2, by16

fold:
	// The assembler lacks a vector addition of floats, so multiply by one.
	MOVW  $0x3f800000, R4
	VDUP  R4, V4.S4
	VFMLA V4.S4, V1.S4, V0.S4
	VFMLA V4.S4, V3.S4, V2.S4
	VFMLA V4.S4, V2.S4, V0.S4
	VST1  [V0.S4], (R3)
	RET
