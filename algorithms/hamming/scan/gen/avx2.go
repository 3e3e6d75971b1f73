package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// VPERM2I128 selectors for the low halves of two registers, and for their high halves.
const lowHalves, highHalves = 0x20, 0x31

// nearAVX2 has no instruction to count bits with. It transposes the tile so that a register holds one byte of all
// sixteen rows, the low nibbles and then the high. A byte of a query picks a row of the table, in which VPSHUFB looks
// up all 32 distances at once. Sums stop at 255.
func nearAVX2() {
	TEXT("nearAVX2", NOSPLIT, "func("+parameters+", scratch *uint64, table *uint8) int")
	Pragma("noescape")
	k := newKernel()
	transposeTile(k)
	table := Load(Param("table"), GP64())
	limit, narrow := YMM(), XMM()
	VMOVQ(Load(Param("limit"), GP64()), narrow)
	VPBROADCASTB(narrow, limit)

	totals := [2]VecVirtual{YMM(), YMM()} // two queries each
	within := func(total Register) Register {
		least, near := YMM(), GP64()
		VPMINUB(limit, total, least)
		VPCMPEQB(least, total, least)
		VPMOVMSKB(least, near.As32())
		return near
	}
	k.steps("scan", func(queries Register, found LabelRef) {
		sums, nibbles := vectors(YMM), Load(Param("scratch"), GP64())
		for _, sum := range sums {
			VPXOR(sum, sum, sum)
		}
		eachPlane("scan_plane", 0, func() {
			for b := range 4 {
				rows := YMM()
				VMOVDQU(Mem{Base: nibbles, Disp: 32 * b}, rows)
				for i, sum := range sums {
					index, distances := GP64(), YMM()
					MOVBLZX(Mem{Base: queries, Disp: 4*i + b}, index.As32())
					SHLL(U8(5), index.As32())
					VMOVDQU(Mem{Base: table, Index: index, Scale: 1}, distances)
					VPSHUFB(rows, distances, distances)
					VPADDUSB(distances, sum, sum)
				}
			}
			ADDQ(k.stride, queries)
			SUBQ(I8(-128), nibbles)
		})
		for i, total := range totals {
			high := YMM()
			VPERM2I128(U8(lowHalves), sums[2*i+1], sums[2*i], total)
			VPERM2I128(U8(highHalves), sums[2*i+1], sums[2*i], high)
			VPADDUSB(high, total, total)
		}
		least := YMM()
		VPMINUB(totals[0], totals[1], least)
		near := within(least)
		TESTQ(near, near)
		JNZ(found)
	}, func() Register {
		low, high := within(totals[0]), within(totals[1])
		SHLQ(U8(32), high)
		ORQ(high, low)
		return low
	})
}

// transposeTile writes four registers of nibbles to scratch for each plane.
func transposeTile(k kernel) {
	byByte := constant("byByte", 0x0d0905010c080400, 0x0f0b07030e0a0602, 0x0d0905010c080400, 0x0f0b07030e0a0602)
	byPair := constant("byPair", 4<<32|0, 5<<32|1, 6<<32|2, 7<<32|3)
	const nibble = 0x0f0f0f0f0f0f0f0f
	lowNibbles := constant("lowNibbles", nibble, nibble, nibble, nibble)

	out := Load(Param("scratch"), GP64())
	eachPlane("transpose", 0, func() {
		// Each half of the tile becomes four quadwords, one for each byte of its eight rows.
		halves := [2]VecVirtual{YMM(), YMM()}
		for i, half := range halves {
			VMOVDQU(Mem{Base: k.tile, Disp: 32 * i}, half)
			VPSHUFB(byByte, half, half)
			VPERMD(half, byPair, half)
		}
		even, odd := YMM(), YMM() // bytes 0 and 2 of all the rows, and bytes 1 and 3
		VPUNPCKLQDQ(halves[1], halves[0], even)
		VPUNPCKHQDQ(halves[1], halves[0], odd)
		for b, low := range []Register{even, odd} {
			high, both := YMM(), YMM()
			VPSRLW(U8(4), low, high)
			VPAND(lowNibbles, low, low)
			VPAND(lowNibbles, high, high)
			for i, selector := range []U8{lowHalves, highHalves} {
				VPERM2I128(selector, high, low, both)
				VMOVDQU(both, Mem{Base: out, Disp: 32 * (b + 2*i)})
			}
		}
		ADDQ(k.stride, k.tile)
		SUBQ(I8(-128), out)
	})
}

// constant loads four quadwords into a register.
func constant(name string, quadwords ...uint64) Register {
	data, register := GLOBL(name, RODATA|NOPTR), YMM()
	for i, q := range quadwords {
		DATA(8*i, U64(q))
	}
	VMOVDQU(data, register)
	return register
}
