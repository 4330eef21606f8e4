package text

import (
	"math"
	"unicode/utf8"

	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(
		stateful("levenshtein", "string, string -> int", func() expr.Kernel {
			var e editDistance
			return expr.CheckedBinary(func(s, t []byte) (int32, expr.Outcome) {
				return e.distance(s, t, math.MaxInt32)
			})
		}),
		stateful("levenshtein", "string, string, int -> int", func() expr.Kernel {
			return expr.CheckedTernary(new(editDistance).distance)
		}),
		appending1("soundex", "string -> string", 1, soundex),
		stateless("luhn_check", "string -> boolean", expr.CheckedUnary(luhnCheck)),
	)
}

// editDistance holds the reusable buffers for computing Levenshtein distances.
type editDistance struct {
	chars []rune
	costs []int
}

// distance returns the Levenshtein distance, or -1 if that exceeds threshold (UTF8String.levenshteinDistance). It
// computes only the cells of the cost matrix that lie within threshold of the diagonal.
func (e *editDistance) distance(s, t []byte, threshold int32) (int32, expr.Outcome) {
	if !utf8.Valid(s) || !utf8.Valid(t) {
		return 0, expr.Unsure
	}
	chars, costs, band := e.chars[:0], append(e.costs[:0], 0), int(threshold)
	for _, r := range string(s) {
		chars, costs = append(chars, r), append(costs, len(costs))
	}
	e.chars, e.costs = chars, costs
	if longer := utf8.RuneCount(t) - len(chars); max(longer, -longer) > band {
		return -1, expr.OK
	}
	done := 0
	for _, r := range string(t) {
		done++
		first, last := max(done-band-1, 0), min(done+band, len(chars))
		// The cell to the left of the band was not computed. Any cost above the threshold can stand in for it.
		diagonal, left := costs[first], done
		costs[first] = left
		for i := first; i < last; i++ {
			left = min(left+1, costs[i+1]+1, diagonal+vector.Bit(chars[i] != r))
			diagonal, costs[i+1] = costs[i+1], left
		}
	}
	if costs[len(chars)] > band {
		return -1, expr.OK
	}
	return int32(costs[len(chars)]), expr.OK
}

// soundex follows Spark's UTF8String.soundex, which returns a string unchanged if it does not start with a letter.
func soundex(out, s []byte) ([]byte, expr.Outcome) {
	// sounds has the code of each letter from A to Z. Equal codes in a row count once, unless a vowel ('0') lies
	// between them. H and W ('-') do not separate them.
	const sounds = "0123012-02245501262301-202"
	var last byte
	for i, char := range s {
		letter, sound := char&^('a'-'A')-'A', byte('0')
		if int(letter) < len(sounds) {
			sound = sounds[letter]
		} else if i == 0 {
			break
		}
		if i == 0 {
			out = append(out, 'A'+letter)
		} else if sound > '0' && sound != last {
			out = append(out, sound)
		}
		if sound != '-' {
			last = sound
		}
	}
	if len(out) == 0 {
		return append(out, s...), expr.OK
	}
	return append(out, "000"...)[:4], expr.OK
}

func luhnCheck(s []byte) (bool, expr.Outcome) {
	sum := 0
	for i, char := range s {
		if char < '0' || char > '9' {
			// Spark's ExpressionImplUtils.isLuhnNumber also accepts non-ASCII digits, so a row that reaches a non-ASCII
			// character is left to Spark.
			return false, expr.Unsure.Unless(char < utf8.RuneSelf)
		}
		digit := int(char-'0') << ((len(s) - 1 - i) % 2)
		sum += digit/10 + digit%10
	}
	return len(s) > 0 && sum%10 == 0, expr.OK
}
