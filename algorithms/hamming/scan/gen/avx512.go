package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// nearAVX512 holds a plane of the tile in one register and counts bits with VPOPCNTD.
func nearAVX512() {
	TEXT("nearAVX512", NOSPLIT, "func("+parameters+") int")
	Pragma("noescape")
	k := newKernel()
	limit, first, sums := ZMM(), ZMM(), vectors(ZMM)
	VPBROADCASTD(Load(Param("limit"), GP64()).(GPVirtual).As32(), limit)
	VMOVDQU32(Mem{Base: k.tile}, first)

	distances := func(plane, queries Register, into [burst]VecVirtual) {
		for i, d := range into {
			VPXORD_BCST(Mem{Base: queries, Disp: 4 * i}, plane, d)
			VPOPCNTD(d, d)
		}
	}
	within := func(sum Register) Register {
		const lessOrEqual = 2
		near := K()
		VPCMPUD(U8(lessOrEqual), limit, sum, near)
		return near
	}
	test := func(found LabelRef) {
		a, b := ZMM(), ZMM()
		VPMINUD(sums[0], sums[1], a)
		VPMINUD(sums[2], sums[3], b)
		VPMINUD(a, b, a)
		near := within(a)
		KORTESTW(near, near)
		JNZ(found)
	}
	mask := func() Register {
		low, high, all := K(), K(), GP64()
		KUNPCKWD(within(sums[0]), within(sums[1]), low)
		KUNPCKWD(within(sums[2]), within(sums[3]), high)
		KUNPCKDQ(low, high, low)
		KMOVQ(low, all)
		return all
	}

	CMPQ(Load(Param("planes"), GP64()), U8(1))
	JA(LabelRef("many_span"))
	k.steps("one", func(queries Register, found LabelRef) {
		distances(first, queries, sums)
		test(found)
	}, mask)
	k.steps("many", func(queries Register, found LabelRef) {
		distances(first, queries, sums)
		tile := copyOf(k.tile)
		eachPlane("many_plane", 1, func() {
			plane, more := ZMM(), vectors(ZMM)
			ADDQ(k.stride, tile)
			ADDQ(k.stride, queries)
			VMOVDQU32(Mem{Base: tile}, plane)
			distances(plane, queries, more)
			for i, sum := range sums {
				VPADDD(more[i], sum, sum)
			}
		})
		test(found)
	}, mask)
}
