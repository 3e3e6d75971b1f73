package state

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/minhash"
	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/algorithms/text"
)

// Settings are all that a state's keys depend on.
type Settings struct {
	Method    string      `json:"method"`
	Tokens    string      `json:"tokens"`
	Threshold ratio.Ratio `json:"threshold"`
	Recall    float64     `json:"recall"`
	BlockBy   []string    `json:"block_by"`
	// The bands are stored, so that a release which would choose others still uses these.
	Bands       int `json:"bands"`
	BandRows    int `json:"band_rows"`
	BandsNeeded int `json:"bands_needed"`
	// Fingerprint is a digest of the keys of some fixed texts. It shows whether a program hashes as the state's writer did.
	Fingerprint string `json:"fingerprint"`
}

// NewSettings returns the settings of a plan, whose method must have keys.
func NewSettings(plan dedup.Plan, blockBy []string) Settings {
	return Settings{
		Method: plan.Method, Tokens: plan.Tokens.String(), Threshold: plan.Threshold,
		Recall: plan.Settings.Recall, BlockBy: blockBy, Bands: plan.Bands.Count, BandRows: plan.Bands.Rows, BandsNeeded: plan.Bands.Needed,
		Fingerprint: fingerprint(plan),
	}
}

// Plan returns the plan that made the state's keys, or an error if this program cannot make the same ones.
func (s *Snapshot) Plan() (plan dedup.Plan, err error) {
	stored := s.Settings
	plan.Settings = dedup.Settings{Method: stored.Method, Threshold: stored.Threshold, Recall: stored.Recall}
	plan.Bands = minhash.Bands{Count: stored.Bands, Rows: stored.BandRows, Needed: stored.BandsNeeded}
	if stored.Tokens != "" {
		plan.Tokens, err = text.ParseTokens(stored.Tokens)
	}
	if err != nil || !slices.Contains(dedup.Methods, stored.Method) || fingerprint(plan) != stored.Fingerprint {
		return plan, fmt.Errorf("the state %s has keys that this program does not compute, so nothing would match: use the release that wrote it", s.Dir)
	}
	return plan, nil
}

// A Flag is a setting as the user gives it. Its value is empty if the setting is not in use.
type Flag struct{ Name, Value string }

// Flags returns the settings that users choose, always in the same order.
func (s Settings) Flags() []Flag {
	var recall string
	if s.Recall > 0 {
		recall = strconv.FormatFloat(s.Recall, 'g', -1, 64)
	}
	return []Flag{{"method", s.Method}, {"tokens", s.Tokens}, {"threshold", s.Threshold.String()}, {"recall", recall}, {"block_by", strings.Join(s.BlockBy, ",")}}
}

// Equal ignores case, as the names of columns do.
func (f Flag) Equal(other Flag) bool { return strings.EqualFold(f.Value, other.Value) }

func (f Flag) String() string {
	if f.Value == "" {
		return "no --" + f.Name
	}
	return "--" + f.Name + " " + f.Value
}

func (s Settings) String() string {
	var words []string
	for _, f := range s.Flags() {
		if f.Value != "" {
			words = append(words, f.String())
		}
	}
	return strings.Join(words, " ")
}

// fingerprint is part of the format. Its texts reach the tokenizer's rules, and both ways of filling a sketch.
func fingerprint(plan dedup.Plan) string {
	var long strings.Builder
	for i := range 700 {
		fmt.Fprintf(&long, "w%d ", i*i%491)
	}
	sketcher, sum := plan.NewSketcher(), []byte(nil)
	for i, document := range []string{
		long.String(), "Too short!", "The quick brown fox, 007, jumps over the LAZY dog's back.",
		"Stra\u00dfe \ufb01n r\u00edo ri\u0301o \uff21\uff22 \u039f\u0394\u039f\u03a3 \u6f22\u5b57\u304b\u306a \u0e44\u0e17\u0e22 snake_case",
	} {
		for _, key := range sketcher.KeysInBlock(sketcher.Sketch([]byte(document)), []byte("block")[:i%2*5]) {
			sum = binary.LittleEndian.AppendUint64(sum, key)
		}
	}
	digest := sha256.Sum256(sum)
	return hex.EncodeToString(digest[:8])
}
