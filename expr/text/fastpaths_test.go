package text

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"accel/expr/exprtest"
	"accel/vector"
)

func TestCaseOfASCII(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 9))
	var rows [][]any
	for range 200 {
		rows = append(rows, []any{randomText(r, 30, strings.Split("@AMZ[`amz{ 0\x00\x7f", "")...)})
	}
	for name, convert := range map[string]func(string) string{"upper": strings.ToUpper, "lower": strings.ToLower} {
		exprtest.Case{
			Name: name, Args: []vector.Type{text}, Result: text, Rows: rows,
			Want: func(row []any) any { return convert(row[0].(string)) },
		}.Check(t)
	}
}

// The letters include some whose other case is longer or shorter, which interrupt the loop over the flat table.
func TestCaseOfOtherScripts(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 11))
	var rows [][]any
	for range 200 {
		rows = append(rows, []any{randomText(r, 30, strings.Split("aZ éÉжЖßıİⱥȺᾳ語ｚＺ𐐀𐐨", "")...)})
	}
	for name, caser := range map[string]cases.Caser{
		"upper": cases.Upper(language.Und), "lower": cases.Lower(language.Und),
	} {
		exprtest.Case{
			Name: name, Args: []vector.Type{text}, Result: text, Rows: rows,
			Options: map[string]string{"icu_root": "true"},
			Want:    func(row []any) any { return caser.String(row[0].(string)) },
		}.Check(t)
	}
}

func TestLevenshteinThresholdAgreesWithTheFullDistance(t *testing.T) {
	r := rand.New(rand.NewPCG(10, 10))
	var e editDistance
	for range 50_000 {
		a := []byte(randomText(r, 9, "a", "b", "é"))
		b := []byte(randomText(r, 9, "a", "b", "é"))
		threshold := r.Int32N(8) - 1
		want, _ := e.distance(a, b, 100)
		if want > threshold {
			want = -1
		}
		if got, _ := e.distance(a, b, threshold); got != want {
			t.Fatalf("levenshtein(%q, %q, %d) = %d, want %d", a, b, threshold, got, want)
		}
	}
}

func TestCharWidthChecks(t *testing.T) {
	rows := [][]any{{"é", int32(3)}, {"éab", int32(3)}, {"éa   ", int32(3)}, {"éabc", int32(3)}, {"éab c", int32(3)}}
	tooLong := exprtest.Raises(exceedsLength)
	for name, want := range map[string]map[any]any{
		"char_type_write_side_check":    {"é": "é  ", "éab": "éab", "éa   ": "éa ", "éabc": tooLong, "éab c": tooLong},
		"varchar_type_write_side_check": {"é": "é", "éab": "éab", "éa   ": "éa ", "éabc": tooLong, "éab c": tooLong},
	} {
		exprtest.Case{
			Name: name, Args: []vector.Type{text, integer}, Result: text, Rows: rows,
			Want: func(row []any) any { return want[row[0]] },
		}.Check(t)
	}
}
