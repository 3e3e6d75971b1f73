package dedup

// A tokenTable maps tokens, whose low bits are evenly spread, to their first lists. Unlike a map it can fetch many slots at
// once, and a large walk is mostly waiting for them. The zero value is empty.
type tokenTable struct {
	slots   []tokenSlot
	used    int
	fetched int32 // keeps the loads of prefetch from being dropped
}

type tokenSlot struct {
	token uint64
	list  int32 // 0 in a free slot
}

func (t *tokenTable) find(token uint64) *tokenSlot {
	for at := token; ; at++ {
		if slot := &t.slots[at&uint64(len(t.slots)-1)]; slot.list == 0 || slot.token == token {
			return slot
		}
	}
}

func (t *tokenTable) get(token uint64) int32 {
	if t.used == 0 {
		return 0
	}
	return t.find(token).list
}

// insert returns the slot of a token. If it has no list, the caller must give it one.
func (t *tokenTable) insert(token uint64) *tokenSlot {
	if old := t.slots; 3*t.used >= 2*len(old) {
		t.slots = make([]tokenSlot, max(2*len(old), 512))
		for _, slot := range old {
			if slot.list != 0 {
				*t.find(slot.token) = slot
			}
		}
	}
	slot := t.find(token)
	if slot.list == 0 {
		slot.token, t.used = token, t.used+1
	}
	return slot
}

func (t *tokenTable) prefetch(tokens []uint64) {
	for i := 0; i < len(tokens) && t.used > 0; i++ {
		t.fetched |= t.slots[tokens[i]&uint64(len(t.slots)-1)].list
	}
}
