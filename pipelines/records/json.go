package records

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"example.com/simjoin/pipelines/records/internal/jsonscan"
	"example.com/simjoin/pipelines/records/internal/lines"
)

// A jsonFramer frames the elements of one array, or values that simply follow each other.
// What lies between two records goes with the second, and what follows the last makes the final chunk's tail.
type jsonFramer struct {
	started, inArray bool
	layout           jsonscan.Layout
}

func (j *jsonFramer) frame(c *Chunk, atEnd bool) (int, error) {
	framed := 0
	for {
		record, err := j.next(c.data, framed)
		switch {
		case err == nil && (atEnd || int(record.End) < len(c.data)): // a number might go on
			j.started, framed = true, int(record.End)
			c.rows = append(c.rows, record)
			c.Count++
		case errors.Is(err, errNoRecord) && atEnd:
			return len(c.data), nil
		case err == nil, errors.Is(err, errNoRecord), !atEnd && errors.Is(err, jsonscan.ErrEnd):
			return framed, nil
		default:
			return framed, c.errorAt(int(record.End), err)
		}
	}
}

// next returns the first record after data[:i]. With an error, the span ends at the fault.
func (j *jsonFramer) next(data []byte, i int) (lines.Span, error) {
	fault := func(at int, err error) (lines.Span, error) { return lines.NewSpan(at, at), err }
	i = jsonscan.Space(data, i)
	if !j.started {
		j.inArray = i < len(data) && data[i] == '['
	}
	switch {
	case !j.inArray && i == len(data):
		return fault(i, errNoRecord)
	case j.inArray:
		if !j.started {
			i = jsonscan.Space(data, i+1)
		}
		if i < len(data) && data[i] == ']' {
			if i = jsonscan.Space(data, i+1); i < len(data) {
				return fault(i, jsonscan.Unexpected(data, i, "the end of the file"))
			}
			return fault(i, errNoRecord)
		}
		if j.started {
			if i == len(data) || data[i] != ',' {
				return fault(i, jsonscan.Unexpected(data, i, "a comma or ]"))
			}
			i = jsonscan.Space(data, i+1)
		}
	}
	if end, ok := j.layout.Match(data, i); ok {
		return lines.NewSpan(i, end), nil
	}
	end, err := jsonscan.Value(data, i)
	if err == nil {
		j.layout.Learn(data[i:end])
	}
	return lines.NewSpan(i, end), err
}

// A key is a member of an object that is wanted, for itself or for members of its own.
type key struct {
	name   []byte
	column int  // or -1
	exact  bool // another column differs from it only in case
	inner  []key
}

// addKey adds a column under its name and, since "a.b" may mean b within a, under each reading of its dots.
func addKey(keys []key, name string, column int, exact bool) []key {
	keys = append(keys, key{name: []byte(name), column: column, exact: exact})
	if outer, inner, nested := strings.Cut(name, "."); nested {
		keys = append(keys, key{name: []byte(outer), column: -1, exact: exact, inner: addKey(nil, inner, column, exact)})
	}
	return keys
}

// An objectParser picks the wanted columns out of JSON records.
type objectParser struct {
	keys []key
	bare bool

	layout jsonscan.Layout
	wanted []wantedMember
}

// A wantedMember is a member of the layout that answers to a key.
type wantedMember struct {
	member *jsonscan.Member
	key    *key
	same   bool // and not only alike but for case
}

func newObjectParser(f *File) *objectParser {
	p := &objectParser{bare: f.Bare}
	for _, column := range f.wanted() {
		name := f.Columns[column]
		exact := slices.ContainsFunc(f.Columns, func(other string) bool { return other != name && strings.EqualFold(other, name) })
		p.keys = addKey(p.keys, name, column, exact)
	}
	return p
}

func (p *objectParser) parse(b *Batch, record []byte) (err error) {
	if mayBePadded(record) {
		record = trim(record)
	}
	if len(record) == 0 {
		return errNoRecord
	}
	clear(b.cells)
	b.scratch = b.scratch[:0]
	var end int
	if record[0] == '{' && !p.bare {
		end, err = p.readObject(b, record)
	} else if end, err = jsonscan.Value(record, 0); err == nil {
		if p.bare {
			b.cells[0], err = b.jsonCell(record[:end])
		} else if record[0] != 'n' {
			err = errors.New("the record is not a JSON object, as the others are")
		}
	}
	if err == nil && end < len(record) {
		err = jsonscan.Unexpected(record, jsonscan.Space(record, end), "the end of the line")
	}
	return err
}

func (p *objectParser) readObject(b *Batch, object []byte) (end int, err error) {
	end, ok := p.layout.Match(object, 0)
	if ok {
		for _, w := range p.wanted {
			if err := b.readMember(w.key, w.same, object[w.member.Start:w.member.End]); err != nil {
				return end, err
			}
		}
		return end, nil
	}
	if end, err = b.readMembers(object, p.keys); err != nil || !p.layout.Learn(object[:end]) {
		return end, err
	}
	p.wanted = p.wanted[:0]
	for m := range p.layout.Members {
		name, _ := keyName(p.layout.Members[m].Key, &b.scratch) // it has just been read
		for k := range p.keys {
			if answers, same := p.keys[k].answersTo(name); answers {
				p.wanted = append(p.wanted, wantedMember{&p.layout.Members[m], &p.keys[k], same})
			}
		}
	}
	return end, nil
}

func (k *key) answersTo(name []byte) (answers, same bool) {
	same = bytes.Equal(name, k.name)
	return same || !k.exact && bytes.EqualFold(name, k.name), same
}

func (b *Batch) readMembers(object []byte, keys []key) (end int, err error) {
	return jsonscan.Object(object, 0, func(quoted, value []byte) error {
		name, err := keyName(quoted, &b.scratch)
		for i := 0; i < len(keys) && err == nil; i++ {
			if answers, same := keys[i].answersTo(name); answers {
				err = b.readMember(&keys[i], same, value)
			}
		}
		return err
	})
}

func (b *Batch) readMember(k *key, same bool, value []byte) (err error) {
	switch {
	case k.inner != nil && value[0] == '{':
		_, err = b.readMembers(value, k.inner)
	case k.column >= 0 && (same || b.cells[k.column].text == nil):
		b.cells[k.column], err = b.jsonCell(value)
	}
	return err
}

func keyName(quoted []byte, scratch *[]byte) ([]byte, error) {
	name, err := jsonscan.Unquote(quoted, scratch)
	if mayBePadded(name) {
		name = trim(name)
	}
	return name, err
}

func (b *Batch) jsonCell(value []byte) (cell, error) {
	switch value[0] {
	case '"':
		text, err := jsonscan.Unquote(value, &b.scratch)
		return cell{text, Text}, err
	case '[':
		return cell{value, List}, nil
	case '{':
		return cell{value, Map}, nil
	case 'n', 'N': // null, and NaN as pandas writes a missing value
		return cell{}, nil
	case 't', 'f':
		return cell{value, Text}, nil
	default:
		return cell{value, Number}, nil
	}
}
