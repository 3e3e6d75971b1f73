// Command gen writes the assembly of package text. Each function has a portable twin, which says what it does.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of comparisons.
const (
	less    = 1
	greater = 6
)

func main() {
	ConstraintExpr("!purego")
	counting := GLOBL("counting", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(0x0706050403020100+0x0808080808080808*uint64(i)))
	}
	spellASCII()
	findEdges(counting)
	hashWords(counting)
	roll()
	Generate()
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func param(name string) reg.Register { return Load(Param(name), GP64()) }

func eachLane(value uint64) reg.VecVirtual {
	scalar, vector := GP64(), ZMM()
	MOVQ(U64(value), scalar)
	VPBROADCASTQ(scalar, vector)
	return vector
}

func eachByte(value uint64) reg.VecVirtual { return eachLane(value * 0x0101010101010101) }

// apply returns the result of an instruction in a new register.
func apply(instruction func(...Op), operands ...Op) reg.VecVirtual {
	result := ZMM()
	instruction(append(operands, result)...)
	return result
}

func spellASCII() {
	function("spellASCIIAVX512", "func(spelt, text *byte, size int) int")
	spelt, text, left := param("spelt"), param("text"), param("size")
	lowerCase, zero, digits, a, letters := eachByte(0x20), eachByte('0'), eachByte(10), eachByte('a'), eachByte(26)
	at, all, present, wide, block, letter, digit := GP64(), GP64(), GP64(), GP64(), ZMM(), K(), K()
	XORQ(at, at)
	MOVQ(I32(-1), all)

	Label("next")
	MOVQ(all, present)
	CMPQ(left, U8(64))
	JAE(LabelRef("load"))
	BZHIQ(left, all, present)
	Label("load")
	loaded := K()
	KMOVQ(present, loaded)
	VMOVDQU8_Z(Mem{Base: text, Index: at, Scale: 1}, loaded, block)
	lowered := apply(VPORQ, lowerCase, block)
	VPCMPUB(U8(less), letters, apply(VPSUBB, a, lowered), letter)
	VPCMPUB(U8(less), digits, apply(VPSUBB, zero, block), digit)
	KORQ(digit, letter, letter)
	VMOVDQU8_Z(lowered, letter, lowered)
	VMOVDQU64(lowered, Mem{Base: spelt, Index: at, Scale: 1})
	VPMOVB2M(block, digit)
	KMOVQ(digit, wide)
	NOTQ(present)
	ORQ(present, wide)
	JNZ(LabelRef("end"))
	ADDQ(U8(64), at)
	SUBQ(U8(64), left)
	JMP(LabelRef("next"))

	Label("end")
	TZCNTQ(wide, wide)
	ADDQ(wide, at)
	Store(at, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func findEdges(counting Mem) {
	function("findEdgesAVX512", "func(edges *uint32, spelt *byte, from, to int, before uint64) int")
	edges, spelt, at, to, before := param("edges"), param("spelt"), param("from"), param("to"), param("before")
	offsets, base, step := apply(VMOVDQU64, counting), apply(VPBROADCASTD, at.(reg.GPVirtual).As32()), eachLane(64<<32|64)
	count, inside, changes, mask := GP64(), GP64(), GP64(), K()
	XORQ(count, count)

	Label("next")
	block := apply(VMOVDQU64, Mem{Base: spelt, Index: at, Scale: 1})
	VPTESTMB(block, block, mask)
	KMOVQ(mask, inside)
	LEAQ(Mem{Base: before, Index: inside, Scale: 2}, changes)
	XORQ(inside, changes)
	SHRQ(U8(63), inside)
	MOVQ(inside, before)
	KMOVQ(changes, mask)
	POPCNTQ(changes, changes)
	VPCOMPRESSB_Z(offsets, mask, block)
	for quarter := range 4 {
		if quarter == 2 {
			CMPQ(changes, U8(32))
			JBE(LabelRef("written"))
		}
		some := XMM()
		VEXTRACTI32X4(U8(quarter), block, some)
		VMOVDQU64(apply(VPADDD, base, apply(VPMOVZXBD, some)), Mem{Base: edges, Index: count, Scale: 4, Disp: 64 * quarter})
	}
	Label("written")
	ADDQ(changes, count)
	VPADDD(step, base, base)
	ADDQ(U8(64), at)
	CMPQ(at, to)
	JB(LabelRef("next"))
	Store(count, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// hashWords picks eight words at a time out of the 128 bytes from the start of the first. It marks as missed those that
// are long or lie further on.
func hashWords(counting Mem) {
	function("hashWordsAVX512", "func(hashes *uint64, missed *uint64, spelt *byte, edges *uint32, vectors int)")
	hashes, missed, spelt, edges, vectors := param("hashes"), param("missed"), param("spelt"), param("edges"), param("vectors")
	lowHalf, longest, window := eachLane(1<<32-1), eachLane(16), eachLane(128)
	lowestByte := apply(VPANDQ, counting, eachByte(8))
	offsets := [2]reg.VecVirtual{eachLane(0x0706050403020100), eachLane(0x0f0e0d0c0b0a0908)}
	salts := [2]reg.VecVirtual{eachLane(0xa0761d64f8bd642f), eachLane(0xe7037ed1a0b4f9db)}
	first, long, far := GP64(), K(), K()

	Label("next")
	MOVL(Mem{Base: edges}, first.As32())
	pairs := apply(VPSUBD, apply(VPBROADCASTD, Mem{Base: edges}), apply(VMOVDQU64, Mem{Base: edges}))
	starts, ends := apply(VPANDQ, lowHalf, pairs), apply(VPSRLQ, U8(32), pairs)
	sizes := apply(VPSUBQ, starts, ends)
	VPCMPUQ(U8(greater), longest, sizes, long)
	VPCMPUQ(U8(greater), window, ends, far)
	KORB(far, long, long)
	KMOVB(long, Mem{Base: missed})
	starts, sizes = apply(VPSHUFB, lowestByte, starts), apply(VPSHUFB, lowestByte, sizes)
	near := apply(VMOVDQU64, Mem{Base: spelt, Index: first, Scale: 1})
	further := apply(VMOVDQU64, Mem{Base: spelt, Index: first, Scale: 1, Disp: 64})
	var factors [2]reg.VecVirtual
	for half := range factors {
		inWord, picked := K(), apply(VPADDB, offsets[half], starts)
		VPCMPUB(U8(less), sizes, offsets[half], inWord)
		VPERMI2B_Z(further, near, inWord, picked)
		factors[half] = apply(VPXORQ, salts[half], picked)
	}
	VMOVDQU64(foldedProduct(factors[0], factors[1], lowHalf), Mem{Base: hashes})
	ADDQ(U8(64), hashes)
	ADDQ(U8(64), edges)
	INCQ(missed)
	DECQ(vectors)
	JNZ(LabelRef("next"))
	VZEROUPPER()
	RET()
}

// foldedProduct multiplies to 128 bits by halves, and returns the upper word xor the lower.
func foldedProduct(a, b, lowHalf reg.VecVirtual) reg.VecVirtual {
	top := func(x reg.VecVirtual) reg.VecVirtual { return apply(VPSRLQ, U8(32), x) }
	topA, topB, least := top(a), top(b), apply(VPMULUDQ, a, b)
	first := apply(VPADDQ, apply(VPMULUDQ, topA, b), top(least))
	second := apply(VPADDQ, apply(VPMULUDQ, a, topB), apply(VPANDQ, lowHalf, first))
	upper := apply(VPADDQ, apply(VPADDQ, apply(VPMULUDQ, topA, topB), top(first)), top(second))
	const xorOfAll = 0x96
	VPTERNLOGQ(U8(xorOfAll), apply(VPSLLQ, U8(32), second), apply(VPANDQ, lowHalf, least), upper)
	return upper
}

// roll sums each run afresh by Horner's rule, which for short runs is faster than rolling.
func roll() {
	function("rollAVX512", "func(units *uint64, vectors, k int)")
	units, vectors, k := param("units"), param("vectors"), param("k")
	base, mixers := eachLane(0x9e3779b97f4a7c15), [2]reg.VecVirtual{eachLane(0xbf58476d1ce4e5b9), eachLane(0x94d049bb133111eb)}
	unit := GP64()

	Label("next")
	sum := apply(VMOVDQU64, Mem{Base: units})
	MOVQ(U32(1), unit)
	JMP(LabelRef("test"))
	Label("add")
	VPADDQ(Mem{Base: units, Index: unit, Scale: 8}, apply(VPMULLQ, base, sum), sum)
	INCQ(unit)
	Label("test")
	CMPQ(unit, k)
	JB(LabelRef("add"))
	for i, shift := range []U8{30, 27, 31} {
		if sum = apply(VPXORQ, apply(VPSRLQ, shift, sum), sum); i < len(mixers) {
			sum = apply(VPMULLQ, mixers[i], sum)
		}
	}
	VMOVDQU64(sum, Mem{Base: units})
	ADDQ(U8(64), units)
	DECQ(vectors)
	JNZ(LabelRef("next"))
	VZEROUPPER()
	RET()
}
