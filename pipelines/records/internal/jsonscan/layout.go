package jsonscan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

// A Layout is the text of an object apart from its values. The records of a file mostly share one, and comparing with it
// is much quicker than scanning their keys. The zero Layout matches nothing.
type Layout struct {
	// Members have the values of the last match.
	Members []Member

	closing []byte
	misses  uint
}

// A Member is a key, as JSON text, and the range of its value.
type Member struct {
	Key        []byte
	Start, End int

	lead []byte // from the previous value to this one
	// word is the first 8 bytes of lead, and mask covers as many as it has.
	word, mask uint64
}

// mostMembers tells a record from a map of many words, whose keys differ each time.
const mostMembers = 256

// Match returns the end of the object at data[i], if it has the layout and its values are valid.
func (l *Layout) Match(data []byte, i int) (end int, ok bool) {
	for k := range l.Members {
		m := &l.Members[k]
		if len(m.lead) <= 8 && i+8 <= len(data) {
			ok = binary.LittleEndian.Uint64(data[i:])&m.mask == m.word
		} else {
			ok = bytes.HasPrefix(data[i:], m.lead)
		}
		if !ok {
			return 0, false
		}
		var err error
		m.Start = i + len(m.lead)
		if i, err = value(data, m.Start, 1); err != nil {
			return 0, false
		}
		m.End = i
	}
	return i + len(l.closing), ok && bytes.HasPrefix(data[i:], l.closing)
}

var errTooMany = errors.New("too many members")

// Learn is told of a valid value that did not match, and reports whether it changed the layout. It does so ever more rarely,
// so that records which all differ cost little.
func (l *Layout) Learn(text []byte) bool {
	if l.misses++; bits.OnesCount(l.misses) > 1 && l.misses%1024 != 0 || text[0] != '{' {
		return false
	}
	l.Members = l.Members[:0]
	at := 0
	end, err := Object(text, 0, func(key, value []byte) error {
		if len(l.Members) == mostMembers {
			return errTooMany
		}
		start := cap(text) - cap(value) // value is a part of text
		var word [8]byte
		n := copy(word[:], text[at:start])
		l.Members = append(l.Members, Member{
			Key: bytes.Clone(key), lead: bytes.Clone(text[at:start]), word: binary.LittleEndian.Uint64(word[:]), mask: 1<<(8*n) - 1,
		})
		at = start + len(value)
		return nil
	})
	if err != nil {
		l.Members = l.Members[:0]
	} else {
		l.closing = bytes.Clone(text[at:end])
	}
	return true
}
