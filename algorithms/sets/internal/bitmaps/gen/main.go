// Command gen writes the assembly of package bitmaps.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func main() {
	ConstraintExpr("!purego")
	TEXT("nearAVX512", NOSPLIT, "func(masks *uint64, bitmaps *uint64, vectors int, query uint64, limit int)")
	Pragma("noescape")
	masks, bitmaps, vectors := Load(Param("masks"), GP64()), Load(Param("bitmaps"), GP64()), Load(Param("vectors"), GP64())
	query, limit, differ, near := ZMM(), ZMM(), ZMM(), K()
	VPBROADCASTQ(Load(Param("query"), GP64()), query)
	VPBROADCASTQ(Load(Param("limit"), GP64()), limit)

	const lessOrEqual = 2
	Label("next")
	VPXORQ(Mem{Base: bitmaps}, query, differ)
	VPOPCNTQ(differ, differ)
	VPCMPQ(U8(lessOrEqual), limit, differ, near)
	KMOVB(near, Mem{Base: masks})
	ADDQ(U8(64), bitmaps)
	INCQ(masks)
	DECQ(vectors)
	JNZ(LabelRef("next"))
	VZEROUPPER()
	RET()
	Generate()
}
