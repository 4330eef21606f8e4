package text

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"accel/expr/exprtest"
	"accel/substrait"
	"accel/vector"
)

var text, blob, integer, truth = vector.String.Type(), vector.Binary.Type(), vector.Int32.Type(), vector.Bool.Type()

func randomText(r *rand.Rand, most int, alphabet ...string) string {
	var s strings.Builder
	for range r.IntN(most + 1) {
		s.WriteString(alphabet[r.IntN(len(alphabet))])
	}
	return s.String()
}

func TestSubstringAndLength(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	var ascii [][]any
	for range 80 {
		ascii = append(ascii, []any{randomText(r, 30, "a", "b", "c"), int32(r.IntN(60) - 30), int32(r.IntN(30) - 3)})
	}
	for _, typ := range []vector.Type{text, blob} {
		units := func(s any) []string {
			if typ.Kind == vector.String {
				return strings.Split(s.(string), "")
			}
			units := make([]string, len(s.(string)))
			for i := range units {
				units[i] = s.(string)[i : i+1]
			}
			return units
		}
		exprtest.Case{
			Name: "length", Args: []vector.Type{typ}, Result: integer,
			Want: exprtest.Strict(func(row []any) any {
				return int32(len(units(row[0])))
			}),
		}.Check(t)
		for _, rows := range [][][]any{nil, ascii} {
			exprtest.Case{
				Name: "substring", Args: []vector.Type{typ, integer, integer}, Result: typ, Rows: rows,
				Want: exprtest.Strict(func(row []any) any {
					all, first, taken := units(row[0]), int(row[1].(int32)), ""
					if first < 0 {
						first += len(all)
					} else {
						first = max(first-1, 0)
					}
					count := row[2].(int32)
					end := first + int(count)
					if typ.Kind == vector.Binary { // Spark computes these bounds in 32 bits.
						if end = int(int32(end)); int32(len(all)-first) < count {
							end = len(all)
						}
					}
					for i, unit := range all {
						if first <= i && i < end {
							taken += unit
						}
					}
					return taken
				}),
			}.Check(t)
		}
	}
}

func TestInvalidUTF8(t *testing.T) {
	for s, want := range map[string]int32{"\x80\xc0\xff": 3, "\xe2ab": 1, "a\xf0": 2} {
		if got := length([]byte(s)); got != want || string(substring([]byte(s), 1, want)) != s {
			t.Errorf("%q has %d characters, want %d", s, got, want)
		}
	}
}

func TestSearchAndConcat(t *testing.T) {
	pair := []vector.Type{text, text}
	for name, test := range map[string]func(s, part string) bool{
		"startswith": strings.HasPrefix, "endswith": strings.HasSuffix, "contains": strings.Contains,
	} {
		exprtest.Case{Name: name, Args: pair, Result: truth, Want: exprtest.Strict(func(row []any) any {
			return test(row[0].(string), row[1].(string))
		})}.Check(t)
	}
	exprtest.Case{Name: "concat", Args: append(pair, text), Result: text, Want: exprtest.Strict(func(row []any) any {
		return row[0].(string) + row[1].(string) + row[2].(string)
	})}.Check(t)
}

func TestIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for range 100_000 {
		s, part := []byte(randomText(r, 40, "b", "c", "\xe2")), []byte(randomText(r, 5, "b", "c", "\xe2"))
		if got, want := index(s, part), bytes.Index(s, part); got != want {
			t.Fatalf("index(%q, %q) = %d, want %d", s, part, got, want)
		}
	}
}

// like is the reference for LIKE. It translates the pattern to a regular expression, as Spark's Like does.
func like(s, pattern, escape string) any {
	source := "(?s)^"
	for chars := strings.Split(pattern, ""); len(chars) > 0; chars = chars[1:] {
		switch {
		case chars[0] == escape && len(chars) == 1:
			return exprtest.Raises("INVALID_FORMAT.ESC_AT_THE_END")
		case chars[0] == escape && !strings.Contains("_%"+escape, chars[1]):
			return exprtest.Raises("INVALID_FORMAT.ESC_IN_THE_MIDDLE")
		case chars[0] == escape:
			chars = chars[1:]
			source += regexp.QuoteMeta(chars[0])
		default:
			source += strings.NewReplacer("_", ".", "%", ".*").Replace(regexp.QuoteMeta(chars[0]))
		}
	}
	return regexp.MustCompile(source + "$").MatchString(s)
}

func TestLike(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	pair := []vector.Type{text, text}
	for round := range 500 {
		escape := []string{`\`, "é", "%"}[round%5%3]
		call := exprtest.Call("like", truth, substrait.Fields(pair)...)
		call.Options = map[string]string{"escape": escape}
		patterns := make([]string, 1+round%2)
		for i := range patterns {
			patterns[i] = randomText(r, 5, "a", "ab", "é", "%", "%", "%", "_", `\`, `\%`)
		}
		if len(patterns) == 1 {
			call.Args[1] = &substrait.Literal{Value: patterns[0], Typ: text}
		}
		rows := make([][]any, 12)
		for i := range rows {
			rows[i] = []any{randomText(r, 2+i*i/8, "a", "a", "b", "é", "%", "\n"), patterns[i%len(patterns)]}
		}
		exprtest.Check(t, r, call, pair, rows, func(row []any) any {
			return like(row[0].(string), row[1].(string), escape)
		})
	}
}
