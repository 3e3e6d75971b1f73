// Package simhash makes Charikar's fingerprints ("Similarity Estimation Techniques from Rounding Algorithms", STOC
// 2002). Each element of a set votes on every bit, so the fingerprints of similar sets differ in few bits.
package simhash

import (
	"math/bits"
	"slices"

	"example.com/simjoin/algorithms/text"
)

// Append appends a fingerprint of 64 bits a word to dst. The set holds distinct hashes in increasing order, and is not
// empty. A shorter fingerprint is a prefix of a longer one.
func Append(dst, set []uint64, words int) []uint64 {
	for word := range uint64(words) {
		dst = append(dst, vote(set, text.Mix(word+1)))
	}
	return dst
}

const lowBits = 0x0101010101010101

func vote(set []uint64, salt uint64) (fingerprint uint64) {
	const mostInAByte = 255
	// Ties would otherwise favour 0. Similar sets are likely to share their least element, and so to break ties alike.
	casting := text.Mix(set[0] ^ ^salt)
	if len(set) < 128 {
		// Each byte reaches 128 exactly when twice its votes and the casting one exceed the size.
		for i, lane := range count(set, salt) {
			fingerprint |= (lane<<1 + casting>>i&lowBits + uint64(127-len(set))*lowBits) >> 7 & lowBits << i
		}
		return fingerprint
	}
	var votes [64]int
	for batch := range slices.Chunk(set, mostInAByte) {
		lanes := count(batch, salt)
		for bit := range votes {
			votes[bit] += int(byte(lanes[bit%8] >> (bit &^ 7)))
		}
	}
	for bit, n := range votes {
		fingerprint |= uint64(len(set)-2*n-int(casting>>bit&1)) >> 63 << bit
	}
	return fingerprint
}

// count returns the votes of some elements. Each byte of a lane counts one bit, so eight additions count all 64.
func count(batch []uint64, salt uint64) [8]uint64 {
	var a, b, c, d, e, f, g, h uint64
	for _, element := range batch {
		x := text.Mix(element ^ salt)
		a, b, c, d = a+x&lowBits, b+x>>1&lowBits, c+x>>2&lowBits, d+x>>3&lowBits
		e, f, g, h = e+x>>4&lowBits, f+x>>5&lowBits, g+x>>6&lowBits, h+x>>7&lowBits
	}
	return [8]uint64{a, b, c, d, e, f, g, h}
}

// Distance counts the bits in which two fingerprints of one size differ.
func Distance(a, b []uint64) (distance int) {
	for i, word := range a {
		distance += bits.OnesCount64(word ^ b[i])
	}
	return distance
}
