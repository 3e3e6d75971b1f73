package sets

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a family of measures. Below, I counts the tokens in both sets, D those in exactly one, and O those of the
// universe that are in neither.
type Kind uint8

// The kinds of measure.
const (
	Jaccard        Kind = iota // I / (I + D)
	Dice                       // 2I / (2I + D)
	Anderberg                  // I / (I + 2D)
	Hamming                    // (I + O) / (I + O + D)
	RogersTanimoto             // (I + O) / (I + O + 2D)
	Cosine                     // I / the geometric mean of the sizes
	Overlap                    // I / the smaller size
	Containment                // I / the size of the set that is not an [Encoder.Container]; else as Overlap
	Weighted                   // the sum of the smaller weights / the sum of the larger weights
	General                    // see [Coefficients]
)

var kindNames = []string{
	"jaccard", "dice", "anderberg", "hamming", "rogers_tanimoto", "cosine", "overlap", "containment", "weighted",
}

// Coefficients give Phillips' general measure S(x,y,z,z') = (xI + yO + zD) / (xI + yO + z'D).
// Each is at most 1,000; X is at least 1, and Z is less than ZPrime.
type Coefficients struct{ X, Y, Z, ZPrime int }

// A Measure says how similar two sets are, from 0 to 1. The zero value is Jaccard's.
type Measure struct {
	Kind Kind
	// S is used only if Kind is General.
	S Coefficients
}

const generalFormat = "s:%d,%d,%d,%d"

// ParseMeasure reads the name of a measure, or Phillips' coefficients in the form "s:2,0,0,1".
func ParseMeasure(name string) (Measure, error) {
	if kind := slices.Index(kindNames, name); kind >= 0 {
		return Measure{Kind: Kind(kind)}, nil
	}
	m := Measure{Kind: General}
	if _, err := fmt.Sscanf(name, generalFormat, &m.S.X, &m.S.Y, &m.S.Z, &m.S.ZPrime); err != nil || m.String() != name {
		return Measure{}, fmt.Errorf("unknown measure %q: choose one of %s, or s:X,Y,Z,Z' with whole numbers", name, strings.Join(kindNames, ", "))
	}
	return m, m.check()
}

// String returns the form that [ParseMeasure] reads.
func (m Measure) String() string {
	if m.Kind < General {
		return kindNames[m.Kind]
	}
	return fmt.Sprintf(generalFormat, m.S.X, m.S.Y, m.S.Z, m.S.ZPrime)
}

func (m Measure) check() error {
	const largest = 1000
	s := m.coefficients()
	switch {
	case m.Kind > General:
		return fmt.Errorf("unknown kind of measure %d", m.Kind)
	case s.X < 1 || s.Y < 0 || s.Z < 0 || s.Z >= s.ZPrime || max(s.X, s.Y, s.ZPrime) > largest:
		return fmt.Errorf("the measure %s needs coefficients from 0 to %d, with X above 0 and Z below Z'", m, largest)
	}
	return nil
}

// coefficients returns those of Jaccard for the measures outside Phillips' family.
func (m Measure) coefficients() Coefficients {
	switch m.Kind {
	case Dice:
		return Coefficients{2, 0, 0, 1}
	case Anderberg:
		return Coefficients{1, 0, 0, 2}
	case Hamming:
		return Coefficients{1, 1, 0, 1}
	case RogersTanimoto:
		return Coefficients{1, 1, 0, 2}
	case General:
		return m.S
	default:
		return Coefficients{1, 0, 0, 1}
	}
}
