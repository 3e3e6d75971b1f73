// Command gen writes the assembly of package jsonscan.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The kernel takes 64 bytes at a time, and stops before any escape that the table lacks.
func main() {
	ConstraintExpr("!purego")
	TEXT("unescapeAVX512", NOSPLIT, "func(dst, src []byte, table *[256]byte) (read, written int)")
	Pragma("noescape")
	dst, src := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	size, table := Load(Param("src").Len(), GP64()), Mem{Base: Load(Param("table"), GP64())}
	read, written, odd, taken, present, slashes, starts, stops := GP64(), GP64(), GP64(), GP64(), GP64(), GP64(), GP64(), GP64()
	backslash, block, meanings, mask, escapes := ZMM(), ZMM(), ZMM(), K(), K()
	MOVQ(U32('\\'), taken)
	VPBROADCASTB(taken.As32(), backslash)
	MOVQ(U64(0xaaaaaaaaaaaaaaaa), odd)
	XORQ(read, read)
	XORQ(written, written)
	firstBits := func() {
		MOVQ(I32(-1), present)
		BZHIQ(taken, present, present)
		KMOVQ(present, mask)
	}

	Label("next")
	MOVQ(size, taken)
	SUBQ(read, taken)
	MOVQ(U32(64), stops)
	CMPQ(taken, stops)
	CMOVQHI(stops, taken)
	firstBits()
	VMOVDQU8_Z(Mem{Base: src, Index: read, Scale: 1}, mask, block)
	VPCMPEQB(backslash, block, escapes)
	KMOVQ(escapes, slashes)

	Comment("In each run of backslashes, every other one starts an escape (Langdale and Lemire's simdjson).")
	LEAQ(Mem{Base: slashes, Index: slashes, Scale: 1}, starts)
	ORQ(odd, starts)
	SUBQ(slashes, starts)
	XORQ(odd, starts)
	ANDQ(slashes, starts)
	KMOVQ(starts, escapes)
	KSHIFTLQ(U8(1), escapes, escapes)

	Comment("An escape stops the block unless its letter is in it, is ASCII and has a meaning.")
	VMOVDQU64(table, meanings)
	VPERMT2B(table.Offset(64), block, meanings)
	VPTESTMB(meanings, meanings, mask)
	KMOVQ(mask, stops)
	VPMOVB2M(block, mask)
	KMOVQ(mask, slashes)
	ANDNQ(stops, slashes, stops)
	SHRQ(U8(1), stops)
	ANDNQ(starts, stops, stops)
	TZCNTQ(stops, stops)
	CMPQ(stops, taken)
	CMOVQCS(stops, taken)

	firstBits()
	VMOVDQU8(meanings, escapes, block)
	ANDNQ(present, starts, present)
	KMOVQ(present, escapes)
	VPCOMPRESSB_Z(block, escapes, block)
	VMOVDQU8(block, mask, Mem{Base: dst, Index: written, Scale: 1})
	POPCNTQ(present, present)
	ADDQ(present, written)
	ADDQ(taken, read)
	CMPQ(taken, U8(63))
	JAE(LabelRef("next"))

	Store(read, Return("read"))
	Store(written, Return("written"))
	VZEROUPPER()
	RET()
	Generate()
}
