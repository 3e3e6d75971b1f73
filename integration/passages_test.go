package integration

import (
	"encoding/xml"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A plagiarism is a passage as the PAN corpus describes it.
type plagiarism struct {
	Name         string `xml:"name,attr"`
	Offset       int    `xml:"this_offset,attr"`
	Length       int    `xml:"this_length,attr"`
	SourceOffset int    `xml:"source_offset,attr"`
	SourceLength int    `xml:"source_length,attr"`
}

// findPassages runs the command, and returns the passages by their two ids.
func findPassages(t *testing.T, args ...string) map[[2]string][]plagiarism {
	t.Helper()
	table, summary := succeed(t, boundedCommand(t, binary(t, "passages"), args...))
	t.Log(strings.SplitN(summary, "\n", 2)[0])
	found := map[[2]string][]plagiarism{}
	for _, row := range parseCSV(t, table)[1:] {
		number := func(column int) int {
			n, err := strconv.Atoi(row[column])
			if err != nil {
				t.Fatal(err)
			}
			return n
		}
		pair := [2]string{row[0], row[3]}
		found[pair] = append(found[pair], plagiarism{"plagiarism", number(1), number(2) - number(1), number(4), number(5) - number(4)})
	}
	return found
}

// characters returns what some passages cover in both texts. Those of the source are numbered downwards from -1.
func characters(all []plagiarism) map[int]bool {
	covered := map[int]bool{}
	for _, p := range all {
		if p.Name != "plagiarism" {
			continue
		}
		for i := range p.Length {
			covered[p.Offset+i] = true
		}
		for i := range p.SourceLength {
			covered[-1-p.SourceOffset-i] = true
		}
	}
	return covered
}

// A panScore counts characters, and then pairs.
type panScore struct{ right, claimed, copied, pairs, flagged float64 }

func (s panScore) f1() float64 { return 2 * s.right / (s.claimed + s.copied) }

// scorePAN judges the even-numbered pairs of a class. The others were used for tuning.
func scorePAN(t *testing.T, class string, found map[[2]string][]plagiarism) (s panScore) {
	t.Helper()
	names := strings.Fields(string(readOrFail(t, filepath.Join(class, "pairs"))))
	for i := 2; i < len(names); i += 4 {
		pair := [2]string(names[i:])
		var truth struct {
			Features []plagiarism `xml:"feature"`
		}
		file := strings.ReplaceAll(pair[0]+"-"+pair[1], ".txt", "") + ".xml"
		if err := xml.Unmarshal(readOrFail(t, filepath.Join(class, file)), &truth); err != nil {
			t.Fatal(err)
		}
		copied, claimed := characters(truth.Features), characters(found[pair])
		for c := range claimed {
			if copied[c] {
				s.right++
			}
		}
		s.claimed, s.copied = s.claimed+float64(len(claimed)), s.copied+float64(len(copied))
		s.pairs, s.flagged = s.pairs+1, s.flagged+float64(min(len(claimed), 1))
	}
	return s
}

func TestPassagesOnPAN(t *testing.T) {
	corpus := dataFolder(t, "passages/pan13-text-alignment")
	for flag, leastF1 := range map[string]map[string]float64{
		"--sensitive=false": {"02-no-obfuscation": 0.95},
		"--sensitive":       {"03-random-obfuscation": 0.80},
	} {
		found := findPassages(t, "--input", filepath.Join(corpus, "susp"), "--against", filepath.Join(corpus, "src"), flag)
		for _, class := range []string{"02-no-obfuscation", "03-random-obfuscation", "04-translation-obfuscation", "05-summary-obfuscation"} {
			s := scorePAN(t, filepath.Join(corpus, class), found)
			t.Logf("%s %s: precision %.3f, recall %.3f, F1 %.3f; %g of %g pairs flagged", flag, class, s.right/s.claimed, s.right/s.copied, s.f1(), s.flagged, s.pairs)
			if !(s.f1() >= leastF1[class]) {
				t.Errorf("%s %s: F1 is %.3f, and should be at least %g", flag, class, s.f1(), leastF1[class])
			}
		}
		s := scorePAN(t, filepath.Join(corpus, "01-no-plagiarism"), found)
		if t.Logf("%s: %g false alarms in %g pairs", flag, s.flagged, s.pairs); s.flagged > 0.02*s.pairs {
			t.Errorf("%s: too many false alarms", flag)
		}
	}
}

// People wrote these answers, by copying a source, by revising it lightly or heavily, or without seeing it.
func TestPassagesOnShortAnswers(t *testing.T) {
	corpus := dataFolder(t, "passages/short-answers")
	labels := parseCSV(t, string(readOrFail(t, filepath.Join(corpus, "file_information.csv"))))
	for flag, revised := range map[string]string{"--sensitive=false": "cut", "--sensitive": "heavy"} {
		found := findPassages(t, "--input", filepath.Join(corpus, "g*.txt"), "--against", filepath.Join(corpus, "orig*.txt"), "--encoding", "windows-1252", flag)
		flagged, all := map[string]int{}, map[string]int{}
		for _, row := range labels[1:] {
			if row[2] != "orig" {
				all[row[2]]++
				flagged[row[2]] += min(len(found[[2]string{row[0], "orig_task" + row[1] + ".txt"}]), 1)
			}
		}
		if t.Logf("%s: flagged %v of %v", flag, flagged, all); 4*flagged[revised] < 3*all[revised] || all[revised] == 0 || 10*flagged["non"] > all["non"] {
			t.Errorf("%s: too few %s answers were flagged, or too many honest ones", flag, revised)
		}
	}
}
