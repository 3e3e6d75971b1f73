// Command gen writes the vector kernels of package scan. They do what its nearPortable does.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	burst      = 4 // queries in a step
	parameters = "columns *uint32, stride, planes, tile, limit int, spans *uint32, count int, hits *uint64"
)

func main() {
	ConstraintExpr("!purego")
	nearAVX512()
	nearAVX2()
	Generate()
}

// A kernel has the registers that both kernels use. The stride is in bytes, and tile is an address.
type kernel struct{ columns, stride, tile, span, count, hit Register }

func newKernel() kernel {
	load := func(name string) Register { return Load(Param(name), GP64()) }
	k := kernel{load("columns"), load("stride"), load("tile"), load("spans"), load("count"), load("hits")}
	SHLQ(U8(2), k.stride)
	LEAQ(Mem{Base: k.columns, Index: k.tile, Scale: 4}, k.tile)
	return k
}

// steps walks the spans and returns from the function. Given the address of its queries, step jumps to found if any
// pair is near; mask then gives a bit for each.
func (k kernel) steps(name string, step func(queries Register, found LabelRef), mask func() Register) {
	query, end, address := GP64(), GP64(), GP64()
	Label(name + "_span")
	MOVL(Mem{Base: k.span}, query.As32())
	MOVL(Mem{Base: k.span, Disp: 4}, end.As32())
	Label(name + "_step")
	LEAQ(Mem{Base: k.columns, Index: query, Scale: 4}, address)
	step(address, LabelRef(name+"_found"))
	Label(name + "_next")
	ADDQ(U8(burst), query)
	CMPQ(query, end)
	JB(LabelRef(name + "_step"))
	ADDQ(U8(8), k.span)
	DECQ(k.count)
	JNZ(LabelRef(name + "_span"))

	SUBQ(Load(Param("hits"), GP64()), k.hit)
	SHRQ(U8(4), k.hit)
	Store(k.hit, ReturnIndex(0))
	VZEROUPPER()
	RET()

	Label(name + "_found")
	MOVQ(mask(), Mem{Base: k.hit})
	MOVL(query.As32(), Mem{Base: k.hit, Disp: 8})
	MOVL(end.As32(), Mem{Base: k.hit, Disp: 12})
	ADDQ(U8(16), k.hit)
	JMP(LabelRef(name + "_next"))
}

// eachPlane repeats body for the planes after the first skip, of which there must be some.
func eachPlane(label string, skip int, body func()) {
	left := Load(Param("planes"), GP64())
	Label(label)
	body()
	DECQ(left)
	CMPQ(left, U8(skip))
	JA(LabelRef(label))
}

func copyOf(r Register) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func vectors(kind func() VecVirtual) (v [burst]VecVirtual) {
	for i := range v {
		v[i] = kind()
	}
	return v
}
