package cli

import (
	"errors"
	"flag"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const listSeparator = "\x00"

// A list is the value of a flag that may be repeated, and perhaps also list several items with commas between them.
type list struct {
	items  *[]string
	commas bool
}

// ListVar defines a flag that may be repeated.
func ListVar(items *[]string, name, usage string) { flag.Var(list{items: items}, name, usage) }

func (l list) String() string {
	if l.items == nil {
		return ""
	}
	return strings.Join(*l.items, listSeparator)
}

func (l list) Set(value string) error {
	items := []string{value}
	if l.commas {
		items = strings.Split(value, ",")
	}
	for _, item := range items {
		if strings.TrimSpace(item) == "" {
			return errors.New("it is empty")
		}
	}
	*l.items = append(*l.items, items...)
	return nil
}

// CountVar defines a flag for a whole number of at least 1. Unlike [flag.IntVar], it does not read 010 as eight.
func CountVar[T int | int64](count *T, name, usage string) { wholeVar(count, 1, name, usage) }

// WholeVar is CountVar for a number that may be 0.
func WholeVar[T int | int64](count *T, name, usage string) { wholeVar(count, 0, name, usage) }

func wholeVar[T int | int64](count *T, least int64, name, usage string) {
	flag.Func(name, usage, func(value string) error {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < least {
			return errors.New("want a whole number from " + strconv.FormatInt(least, 10))
		}
		*count = T(n)
		return nil
	})
}

// SizeVar defines a flag for a number of bytes, such as 500MB or 4GiB.
func SizeVar[T int | int64](size *T, name, usage string) {
	flag.Func(name, usage, func(value string) error {
		n, err := humanize.ParseBytes(value)
		if err != nil || n < 1 || n > math.MaxInt64 {
			return errors.New("want a size such as 500MB or 4GiB")
		}
		*size = T(n)
		return nil
	})
}
