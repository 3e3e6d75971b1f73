// Command gen writes the assembly of package signatures.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	TEXT("nextAVX512", NOSPLIT, "func(words *uint64, stride, n int, symbols *uint64, grams *[4]uint64, mostSymbols, mostGrams int) int")
	Doc("nextAVX512 returns the index of the first signature that passes, or some index from n on.")
	Pragma("noescape")
	load := func(name string) Register { return Load(Param(name), GP64()) }
	broadcast := func(from Op) Register {
		vector := ZMM()
		VPBROADCASTQ(from, vector)
		return vector
	}
	stride, n, grams := load("stride"), load("n"), load("grams")
	columns, query := []Register{load("words")}, []Register{broadcast(Mem{Base: load("symbols")})}
	for k := range 4 {
		column := GP64()
		LEAQ(Mem{Base: columns[k], Index: stride, Scale: 8}, column)
		columns, query = append(columns, column), append(query, broadcast(Mem{Base: grams, Disp: 8 * k}))
	}
	mostSymbols, mostGrams := broadcast(load("mostSymbols")), broadcast(load("mostGrams"))
	i, passed := GP64(), GP64()
	XORQ(i, i)

	Label("step")
	var lost []Register
	for k, column := range columns {
		lost = append(lost, ZMM())
		VMOVDQU64(Mem{Base: column, Index: i, Scale: 8}, lost[k])
		VPANDNQ(query[k], lost[k], lost[k])
		VPOPCNTQ(lost[k], lost[k])
		if k > 1 {
			VPADDQ(lost[k], lost[1], lost[1])
		}
	}
	const lessOrEqual = 2
	bySymbols, byBoth := K(), K()
	VPCMPQ(U8(lessOrEqual), mostSymbols, lost[0], bySymbols)
	VPCMPQ(U8(lessOrEqual), mostGrams, lost[1], bySymbols, byBoth)
	KMOVW(byBoth, passed.As32())
	BSFL(passed.As32(), passed.As32())
	JNZ(LabelRef("found"))
	ADDQ(U8(8), i)
	CMPQ(i, n)
	JLT(LabelRef("step"))
	XORQ(passed, passed)

	Label("found")
	ADDQ(passed, i)
	Store(i, ReturnIndex(0))
	VZEROUPPER()
	RET()
	Generate()
}
