// Command gen writes the assembly of package dedup.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func main() {
	ConstraintExpr("!purego")
	TEXT("firstNearAVX512", NOSPLIT, "func(own, parities *[8]uint64, list []int32, most int) int")
	Pragma("noescape")
	parities, most := Load(Param("parities"), GP64()), Load(Param("most"), GP64())
	list, size := Load(Param("list").Base(), GP64()), Load(Param("list").Len(), GP64())
	own, differ, counts, zero, at, scalar := ZMM(), ZMM(), XMM(), XMM(), GP64(), GP64()
	VMOVDQU64(Mem{Base: Load(Param("own"), GP64())}, own)
	VPXOR(zero, zero, zero)
	XORQ(at, at)
	JMP(LabelRef("test"))

	Label("next")
	MOVL(Mem{Base: list, Index: at, Scale: 4}, scalar.As32())
	SHLQ(U8(6), scalar)
	VPXORQ(Mem{Base: parities, Index: scalar, Scale: 1}, own, differ)
	VPOPCNTQ(differ, differ)
	VPMOVQB(differ, counts)
	VPSADBW(zero, counts, counts)
	VMOVQ(counts, scalar)
	CMPQ(scalar, most)
	JLE(LabelRef("end"))
	INCQ(at)
	Label("test")
	CMPQ(at, size)
	JB(LabelRef("next"))

	Label("end")
	Store(at, ReturnIndex(0))
	VZEROUPPER()
	RET()
	Generate()
}
