package records

import (
	"errors"
	"fmt"
	"strconv"

	"example.com/simjoin/pipelines/records/internal/jsonscan"
)

// Elements takes [List] and [Map] values apart, on one goroutine. The items that it yields are valid until its next call.
type Elements struct{ unescaped []byte }

// List visits the items of a list: its strings, and its other scalars as they are written. Nulls are left out.
func (e *Elements) List(list []byte, visit func(item []byte) error) error {
	e.unescaped = e.unescaped[:0]
	for i := jsonscan.Space(list, 1); i < len(list) && list[i] != ']'; {
		end, err := jsonscan.Value(list, i)
		if err != nil {
			return err
		}
		item, err := e.scalar(list[i:end])
		if err == nil && item != nil {
			err = visit(item)
		}
		if err != nil {
			return err
		}
		i = jsonscan.Space(list, jsonscan.Space(list, end)+1)
	}
	return nil
}

// Weights visits the keys of a map with their values, which must be numbers. Nulls are left out.
func (e *Elements) Weights(object []byte, visit func(item []byte, weight float64) error) error {
	e.unescaped = e.unescaped[:0]
	end, err := jsonscan.Object(object, 0, func(key, value []byte) error {
		item, badKey := e.scalar(key)
		number, badValue := e.scalar(value)
		if badKey != nil || badValue == nil && number == nil {
			return badKey
		}
		weight, err := strconv.ParseFloat(string(number), 64)
		if err != nil {
			return fmt.Errorf("the weight of %q is %.40s, but must be a finite number", item, value)
		}
		return visit(item, weight)
	})
	if err == nil && end < len(object) {
		return jsonscan.Unexpected(object, end, "the end of the value")
	}
	return err
}

// scalar returns the text of a JSON scalar, or nil for null.
func (e *Elements) scalar(value []byte) ([]byte, error) {
	switch value[0] {
	case '"':
		return jsonscan.Unquote(value, &e.unescaped)
	case 'n':
		return nil, nil
	case '[', '{':
		return nil, errors.New("a list may hold strings and numbers, but not lists or objects")
	default:
		return value, nil
	}
}
