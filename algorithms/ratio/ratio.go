// Package ratio holds thresholds as exact fractions. In floating point, ceil(0.55*100) is 56 and 1-7/10 exceeds 0.3,
// which loses the pairs that lie exactly on a threshold.
package ratio

import (
	"fmt"
	"math/big"
	"math/bits"
	"regexp"
	"strings"
)

// MaxDen is the largest denominator of a threshold: nine decimal places. A count below 2^32 times either part of a
// threshold therefore fits in an int64, with room to add two such products.
const MaxDen = 1_000_000_000

// A Ratio is the fraction Num/Den. The zero value stands for a threshold that was not given.
// A *Ratio can be passed to flag.TextVar, and is text in JSON.
type Ratio struct{ Num, Den int64 }

var number = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+|[1-9]\d*/[1-9]\d*)$`)

// Parse reads a threshold above 0 and at most 1, written as a decimal ("0.8") or a fraction ("2/3").
// The result is in lowest terms.
func Parse(text string) (Ratio, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if !number.MatchString(digits) {
		return Ratio{}, fmt.Errorf("threshold %q is not a number such as 0.8 or 2/3", text)
	}
	r, _ := new(big.Rat).SetString(digits)
	hundredth := new(big.Rat).Quo(r, big.NewRat(100, 1))
	switch {
	case r.Sign() == 0:
		return Ratio{}, fmt.Errorf("threshold %s would match every pair: give one above 0 and at most 1", text)
	case inRange(r) && !percent:
		if r.Denom().Cmp(big.NewInt(MaxDen)) > 0 {
			return Ratio{}, fmt.Errorf("threshold %s is too fine: give at most 9 decimal places, or a fraction such as 2/3", text)
		}
		return Ratio{r.Num().Int64(), r.Denom().Int64()}, nil
	case inRange(hundredth):
		return Ratio{}, fmt.Errorf("threshold %s must be a share of at most 1, not a percentage: did you mean %s?", text, format(hundredth))
	default:
		return Ratio{}, fmt.Errorf("threshold %s must be above 0 and at most 1", text)
	}
}

// MustParse is like [Parse] but panics on an error. It is for constants.
func MustParse(text string) Ratio {
	r, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return r
}

func inRange(r *big.Rat) bool { return r.Sign() > 0 && r.Num().Cmp(r.Denom()) <= 0 }

// Check returns an error unless r is a threshold that [Parse] accepts.
func (r Ratio) Check() error {
	if r.Den <= 0 || r.Den > MaxDen {
		return fmt.Errorf("threshold %d/%d needs a denominator from 1 to %d", r.Num, r.Den, MaxDen)
	}
	_, err := Parse(r.String())
	return err
}

// IsZero reports whether r is the zero value.
func (r Ratio) IsZero() bool { return r == Ratio{} }

// Float returns the nearest float64, for estimates and for display.
func (r Ratio) Float() float64 { return float64(r.Num) / float64(r.Den) }

// Floor returns r*n rounded down, for n from 0 to 2^32.
func (r Ratio) Floor(n int) int { return int(r.Num * int64(n) / r.Den) }

// Ceil returns r*n rounded up, for n from 0 to 2^32.
func (r Ratio) Ceil(n int) int { return int((r.Num*int64(n) + r.Den - 1) / r.Den) }

// Reached reports whether part/whole is at least r. Neither may be negative.
func (r Ratio) Reached(part, whole int) bool {
	haveHi, haveLo := bits.Mul64(uint64(part), uint64(r.Den))
	needHi, needLo := bits.Mul64(uint64(whole), uint64(r.Num))
	return haveHi > needHi || haveHi == needHi && haveLo >= needLo
}

// String returns r as a decimal if it has one, and else as a fraction. The zero value gives "".
func (r Ratio) String() string {
	if r.Den == 0 {
		return ""
	}
	return format(big.NewRat(r.Num, r.Den))
}

func format(r *big.Rat) string {
	if places, exact := r.FloatPrec(); exact {
		return r.FloatString(places)
	}
	return r.String()
}

// MarshalText implements [encoding.TextMarshaler].
func (r Ratio) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. Empty text gives the zero value.
func (r *Ratio) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*r = Ratio{}
		return nil
	}
	*r, err = Parse(string(text))
	return err
}
