package hamming

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/join"
	"example.com/simjoin/pipelines/records"
)

func TestEveryNotationGivesTheSameWords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{1, 4, 7, 8, 32, 63, 64, 65, 128, 256, 4096} {
		for range 50 {
			n := new(big.Int)
			for bit := range width {
				n.SetBit(n, bit, random.UintN(2))
			}
			want := n.FillBytes(make([]byte, (width+63)/64*8))
			slices.Reverse(want)
			signed := new(big.Int).Sub(n, new(big.Int).Lsh(big.NewInt(int64(n.Bit(width-1))), uint(width)))
			for _, c := range []struct {
				notation, text string
				padded         bool
			}{
				{Binary, fmt.Sprintf("%0*b", width, n), false},
				{Binary, fmt.Sprintf("%#b", n), true},
				{Hex, fmt.Sprintf("%0*x", width/4, n), width%4 != 0},
				{Hex, fmt.Sprintf("0X%0*X", width/4, n), width%4 != 0},
				{Hex, fmt.Sprintf("%#x", n), true},
				{Decimal, n.String(), false},
				{Decimal, signed.String(), false},
				{rawBytes, string(n.FillBytes(make([]byte, (width+7)/8))), width%8 != 0},
			} {
				kind := records.Text
				if c.notation == rawBytes {
					kind = records.Binary
				}
				got, err := reading{Notation: c.notation, Bits: width, Padded: c.padded}.encoder()([]byte("kept"), []byte(c.text), kind)
				if err != nil || !bytes.Equal(got, append([]byte("kept"), want...)) {
					t.Fatalf("%d-bit %s %q: got %x, %v; want %x", width, c.notation, c.text, got, err, want)
				}
			}
		}
	}
}

func TestUnhexAcceptsOnlyDigits(t *testing.T) {
	for position := range 8 {
		for c := range 256 {
			text := []byte("9aF0f3Ac")
			text[position] = byte(c)
			if _, bad := unhex(binary.BigEndian.Uint64(text)); (bad == 0) != strings.ContainsRune("0123456789abcdefABCDEF", rune(c)) {
				t.Errorf("%q: bad = %x", text, bad)
			}
		}
	}
}

func TestBadValuesNameTheCause(t *testing.T) {
	hex, decimal := reading{Notation: Hex, Bits: 64}, reading{Notation: Decimal, Bits: 64}
	for _, c := range []struct {
		reading    reading
		text, want string
	}{
		{hex, "ff00ff00ff00ff0", "60 bits wide"},
		{hex, "00ff00ff00ff00ff00", "72 bits wide"},
		{hex, "00ff00ff00ff00fg", "not a hex value"},
		{hex, "1.23457E+18", "spreadsheets"},
		{decimal, "1,23457E+18", "spreadsheets"},
		{decimal, "123.0", "floating-point"},
		{decimal, "18446744073709551616", "does not fit in 64 bits"},
		{decimal, "-9223372036854775809", "does not fit in 64 bits"},
		{decimal, "-18446744073709551616", "does not fit in 64 bits"},
		{decimal, "-", "not a decimal value"},
		{decimal, "1_000", "not a decimal value"},
		{reading{Notation: Binary, Bits: 4}, "0120", "not a binary value"},
		{reading{Notation: Hex, Bits: 7, Padded: true}, "80", "does not fit in --bits 7"},
	} {
		if _, err := c.reading.encoder()(nil, []byte(c.text), records.Text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got error %v, want one that says %q", c.text, err, c.want)
		}
	}
}

func TestInference(t *testing.T) {
	const doubt = ""
	for _, c := range []struct {
		values, notation string
		bits             int
	}{
		{"00ff00ff00ff00ff 1234567812345678", Hex, 64},
		{"0000000000000000 0000000000000003", Hex, 64},
		{"0x10 0x11", Hex, 8},
		{"0b01 0bff 0c00", Hex, 16},
		{"0b0101 0b0011", Binary, 4},
		{"0101 1100", Binary, 4},
		{"01010101 11001100 01210101", Binary, 8}, // the typing error is then reported
		{"0000002000000400000000000100000800 0000000000000400000000000100000800", Hex, 136},
		{"-1 18446744073709551615", Decimal, 64},
		{"-1 -2", Decimal, 64},
		{"5 17 123", Decimal, 64},
		{"1 10 100", Decimal, 64},
		{"9223372036854775807 1223372036854775807", Decimal, 64},
		{"9223372036854775807 922337203685477580 1223372036854775807 bad", Decimal, 64},
		{"1.23457E+18", Decimal, 64},
		{"12345678 87654321", doubt, 0},
		{"0012 0345", doubt, 0},
		{"0 1 10 11 100 101 110 111 1000", Binary, 3}, // the other widths are then reported
		{"0160217750247973 0226077171430537 0017764107950471", doubt, 0},
		{"01602177502479731234 02260771714305371234 00177641079504711234", Decimal, 64},
	} {
		var column records.Column
		for value := range strings.FieldsSeq(c.values) {
			column.Append([]byte(value), records.Text)
		}
		got := infer(&column, "")
		if got.Notation != c.notation || (got.doubt != "") != (c.notation == doubt) || c.notation != doubt && got.Bits != c.bits {
			t.Errorf("%s: got %+v, want %q of %d bits", c.values, got, c.notation, c.bits)
		}
	}
}

func sampled(values string, kind records.Kind) []join.Sampled {
	s := join.Sampled{Source: &records.Source{Files: []records.File{{Name: "hashes"}}}}
	for value := range strings.FieldsSeq(values) {
		s.Sample.Values.Append([]byte(value), kind)
	}
	return []join.Sampled{s}
}

func TestDecimalsThatAreNotWholeAreRefused(t *testing.T) {
	for values, want := range map[string]string{
		"-1702961153 444522495 -5":                                       "--bits 32",
		"10499958131665500000 -7799763819819320000 14089154938208800000": "spreadsheet",
		"10499958131665500000 -7799763819819320000 14089154938208800001": "",
		"-1702961153 444522495 9223372036854775807":                      "",
		"-1 -2 1": "",
	} {
		_, err := Comparison{}.Settle(sampled(values, records.Text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", values, err, want)
		}
		if _, err := (Comparison{Bits: 64}).Settle(sampled(values, records.Text)); err != nil {
			t.Errorf("%s, with the width given: %v", values, err)
		}
	}
}

func TestBytesThatSpellDigitsAreText(t *testing.T) {
	for _, value := range []string{"91b7584a2265b1f5", "10499958131665514997", "\x91\xb7\x58\x4a\x22\x65\xb1\xf5"} {
		setup, err := Comparison{}.Settle(sampled(value, records.Binary))
		if err != nil {
			t.Fatal(err)
		}
		got, err := setup.Codec.NewEncoder(0)(nil, []byte(value), records.Binary)
		if want := binary.LittleEndian.AppendUint64(nil, 0x91b7584a2265b1f5); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%q: got %x, %v; want %x", value, got, err, want)
		}
	}
}

// A value that is accepted must be the number that math/big reads.
func FuzzNotation(f *testing.F) {
	for _, seed := range []string{"c3a5f00d12345678", "0XFF", "0b0110", "-1", "18446744073709551616", "1.2E+18", "0x", "-0", "+1"} {
		for notation := range uint8(3) {
			f.Add(seed, notation, uint16(63), false)
			f.Add(seed, notation, uint16(69), true)
		}
	}
	f.Fuzz(func(t *testing.T, text string, notation uint8, width uint16, padded bool) {
		if text == "" {
			return // the job counts it as empty
		}
		r := reading{Notation: []string{Hex, Binary, Decimal}[notation%3], Bits: 1 + int(width)%300, Padded: padded}
		var column records.Column
		column.Append([]byte(text), records.Text)
		infer(&column, "")
		got, err := r.encoder()(nil, []byte(text), records.Text)
		if err != nil {
			return
		}
		digits := strings.TrimPrefix(strings.ToLower(text), []string{"0x", "0b", ""}[notation%3])
		want, ok := new(big.Int).SetString(digits, []int{16, 2, 10}[notation%3])
		if !ok || want.BitLen() > r.Bits {
			t.Fatalf("%+v accepts %q", r, text)
		}
		want.Mod(want, new(big.Int).Lsh(big.NewInt(1), uint(r.Bits)))
		if slices.Reverse(got); len(got) != (r.Bits+63)/64*8 || new(big.Int).SetBytes(got).Cmp(want) != 0 {
			t.Errorf("%+v reads %q as %x, want %x", r, text, got, want)
		}
	})
}
