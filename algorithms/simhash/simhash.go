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

func vote(set []uint64, salt uint64) (fingerprint uint64) {
	const lowBits, mostInAByte = 0x0101010101010101, 255
	var votes [64]int
	for batch := range slices.Chunk(set, mostInAByte) {
		// Each byte of a lane counts one bit, so eight additions count all 64.
		var lanes [8]uint64
		for _, element := range batch {
			h := text.Mix(element ^ salt)
			for i := range lanes {
				lanes[i] += h >> i & lowBits
			}
		}
		for bit := range votes {
			votes[bit] += int(byte(lanes[bit%8] >> (bit &^ 7)))
		}
	}
	// Ties would otherwise favour 0. Similar sets are likely to share their least element, and so to break ties alike.
	casting := text.Mix(set[0] ^ ^salt)
	for bit, count := range votes {
		if 2*count+int(casting>>bit&1) > len(set) {
			fingerprint |= 1 << bit
		}
	}
	return fingerprint
}

// Distance counts the bits in which two fingerprints of one size differ.
func Distance(a, b []uint64) (distance int) {
	for i, word := range a {
		distance += bits.OnesCount64(word ^ b[i])
	}
	return distance
}
