// Command gen writes the assembly of package signatures.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	nextAVX512()
	nextAVX2()
	Generate()
}

// A kernel has the query's words and the two limits in every lane, and the address of each word of the signatures.
type kernel struct {
	columns, query         []Register
	mostSymbols, mostGrams Register
}

func begin(name string, vector func() VecVirtual) (k kernel) {
	TEXT(name, NOSPLIT, "func(words *uint64, stride, n int, symbols *uint64, grams *[4]uint64, mostSymbols, mostGrams int) int")
	Doc(name + " returns the index of the first signature that passes, or some index from n on.")
	Pragma("noescape")
	load := func(name string) Register { return Load(Param(name), GP64()) }
	broadcast := func(from Op) Register {
		all, one := vector(), XMM()
		VMOVQ(from, one)
		VPBROADCASTQ(one, all)
		return all
	}
	stride, grams := load("stride"), load("grams")
	k.columns, k.query = []Register{load("words")}, []Register{broadcast(Mem{Base: load("symbols")})}
	for word := range 4 {
		column := GP64()
		LEAQ(Mem{Base: k.columns[word], Index: stride, Scale: 8}, column)
		k.columns, k.query = append(k.columns, column), append(k.query, broadcast(Mem{Base: grams, Disp: 8 * word}))
	}
	k.mostSymbols, k.mostGrams = broadcast(load("mostSymbols")), broadcast(load("mostGrams"))
	return k
}

// loop takes so many signatures at a step, until the step sets a bit of passed.
func loop(lanes uint8, step func(i, passed Register)) {
	n, i, passed := Load(Param("n"), GP64()), GP64(), GP64()
	XORQ(i, i)
	Label("step")
	step(i, passed.As32())
	BSFL(passed.As32(), passed.As32())
	JNZ(LabelRef("found"))
	ADDQ(U8(lanes), i)
	CMPQ(i, n)
	JLT(LabelRef("step"))
	XORQ(passed, passed)

	Label("found")
	ADDQ(passed, i)
	Store(i, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func nextAVX512() {
	k := begin("nextAVX512", ZMM)
	loop(8, func(i, passed Register) {
		var lost []Register
		for word, column := range k.columns {
			lost = append(lost, ZMM())
			VMOVDQU64(Mem{Base: column, Index: i, Scale: 8}, lost[word])
			VPANDNQ(k.query[word], lost[word], lost[word])
			VPOPCNTQ(lost[word], lost[word])
			if word > 1 {
				VPADDQ(lost[word], lost[1], lost[1])
			}
		}
		const lessOrEqual = 2
		bySymbols, byBoth := K(), K()
		VPCMPQ(U8(lessOrEqual), k.mostSymbols, lost[0], bySymbols)
		VPCMPQ(U8(lessOrEqual), k.mostGrams, lost[1], bySymbols, byBoth)
		KMOVW(byBoth, passed)
	})
}

// nextAVX2 has no instruction to count bits with, so it looks up the count of each nibble.
func nextAVX2() {
	k := begin("nextAVX2", YMM)
	data, counts, nibble, zero := GLOBL("nibbles", RODATA|NOPTR), YMM(), YMM(), YMM()
	for i, quadword := range []U64{0x0302020102010100, 0x0403030203020201, 0x0f0f0f0f0f0f0f0f} {
		DATA(8*i, quadword)
	}
	VBROADCASTI128(data, counts)
	VPBROADCASTQ(data.Offset(16), nibble)
	VPXOR(zero, zero, zero)
	loop(4, func(i, passed Register) {
		var lost []Register
		for word, column := range k.columns {
			low, high := YMM(), YMM()
			VMOVDQU(Mem{Base: column, Index: i, Scale: 8}, low)
			VPANDN(k.query[word], low, low)
			VPSRLW(U8(4), low, high)
			for _, half := range []Register{low, high} {
				VPAND(nibble, half, half)
				VPSHUFB(half, counts, half)
			}
			VPADDB(high, low, low)
			if lost = append(lost, low); word > 1 {
				VPADDB(low, lost[1], lost[1])
			}
		}
		for word, most := range []Register{k.mostSymbols, k.mostGrams} {
			VPSADBW(zero, lost[word], lost[word])
			VPCMPGTQ(most, lost[word], lost[word])
		}
		VPOR(lost[0], lost[1], lost[0])
		VMOVMSKPD(lost[0], passed)
		XORL(U8(0b1111), passed)
	})
}
