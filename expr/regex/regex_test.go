package regex

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func compile(t testing.TB, pattern string) *Regex {
	t.Helper()
	re, err := Compile(pattern)
	if err != nil {
		t.Fatalf("%q: %v", pattern, err)
	}
	return re
}

func pick(r *rand.Rand, options ...string) string { return options[r.IntN(len(options))] }

func randomPattern(r *rand.Rand, depth int) (pattern string) {
	for range 1 + r.IntN(3) {
		if depth > 0 && r.IntN(3) == 0 {
			pattern += "(" + randomPattern(r, depth-1) + ")"
		} else {
			pattern += pick(r, "a", "b", "ab", "é", ".", `\w`, `\S`, "[^a]", "[bé]", " ")
		}
		pattern += pick(r, "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{2,}", "{0,2}?") +
			pick(r, "", "", "", "", "", "|", "^", "$")
	}
	return pattern
}

// TestAgainstGo uses Go's regexp as the reference. For the syntax that both share, it finds the same match as Java.
func TestAgainstGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for compared := 0; compared < 3000; {
		pattern := randomPattern(r, 2)
		re, err := Compile(pattern)
		if err != nil {
			continue
		}
		compared++
		plain := regexp.MustCompile(pattern)
		for length := range 12 {
			var text []byte
			for range length {
				text = append(text, pick(r, "a", "a", "b", "b", " ", "é", "🌵")...)
			}
			re.Reset(text)
			want := plain.FindSubmatchIndex(text)
			if found := re.Find(); found != (want != nil) || found && !slices.Equal(re.slots, want) {
				t.Fatalf("%q in %q: got %t at %v, want %v", pattern, text, found, re.slots, want)
			}
		}
	}
}

func TestCatastrophicBacktrackingIsAvoided(t *testing.T) {
	re := compile(t, `^(\w+\s?)+$`)
	for suffix, want := range map[string]bool{"!": false, "": true} {
		if re.Reset([]byte(strings.Repeat("a", 200) + suffix)); re.Find() != want {
			t.Errorf("with %q at the end, want %t", suffix, want)
		}
	}
}

func TestAnInterruptEndsAnySearch(t *testing.T) {
	stop := errors.New("stop")
	for _, pattern := range []string{
		`.*.*.*.*.*.*[bc]`, `(?=(?:a|aa)+b)`, `(?:(?=a*+)a)*b`, `a(?=a*+)`, `(?<!a{1,999}b)c?$`,
	} {
		re, calls := compile(t, pattern), 0
		re.Interrupt = func() error {
			if calls++; calls < 3 {
				return nil
			}
			return stop
		}
		for re.Reset(bytes.Repeat([]byte("a"), 50_000)); re.Find(); {
			re.Group(0)
		}
		if !errors.Is(re.Err(), stop) || calls != 3 {
			t.Errorf("%q ended with %v after %d calls", pattern, re.Err(), calls)
		}
	}
}

func TestMemoryDoesNotGrowWithTheText(t *testing.T) {
	text := bytes.Repeat([]byte("ab"), 2<<20)
	for pattern, tooLong := range map[string]bool{
		`(a|b)*`: true, `(ab)*c`: true, `(?:ab)*`: true, `(?:ab)*$`: false, `(.*)b`: false,
	} {
		re := compile(t, pattern)
		re.Reset(text)
		if found := re.Find(); found == tooLong || re.Unsure() != tooLong ||
			errors.Is(re.Err(), ErrTooLong) != tooLong {
			t.Errorf("%q: found is %t, and the error is %v", pattern, found, re.Err())
		}
		if cap(re.stack) > 2*maxBacktrackPoints {
			t.Errorf("%q took %d retries", pattern, cap(re.stack))
		}
		re.Trim()
		if re.Reset([]byte("ab")); re.Find() == (pattern == `(ab)*c`) || re.Unsure() || cap(re.stack) > keptEntries {
			t.Errorf("%q does not recover", pattern)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, pattern := range []string{
		`(a)\1`, `[a[b]]`, `[a&&b]`, `(?u)a`, `(?x)a`, `(a*)*`, `(?<=a+)b`, `\R`, `\ud83c`,
		`\p{IsGreek}`, `(?i)\p{Lu}`, `a{2}{3}`, `(ab){9999}`,
		`(`, `)`, `[`, `[]`, `[b-a]`, `[a-\d]`, `*`, `a{`, `a{2,1}`, `\`,
		`\x{110000}`, `(?<1>a)`, `(?<n>a)(?<n>b)`, "\xff",
		strings.Repeat("(", 101) + strings.Repeat(")", 101),
	} {
		if _, err := Compile(pattern); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
	for pattern, reliable := range map[string]bool{
		`(a)+`: true, `(?:(a)b)?`: true, `(?:(a)b)+`: false, `(?=(a))`: false, `(a)++`: false, `a`: false,
	} {
		if err := compile(t, pattern).CheckGroup(1); (err == nil) != reliable {
			t.Errorf("group 1 of %q: %v", pattern, err)
		}
	}
}

func TestUnsure(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		unsure        bool
	}{
		{"a", "a\xff", true}, {`\bé`, "é", true}, {"x*", "🌵", true}, {"(?<=.)a", "🌵a", true},
		{`\p{L}`, "\U0001e4d0", true},
		{`\ba\b`, "é a é", false}, {".+", "🌵", false}, {`\p{L}`, "山", false},
	} {
		re := compile(t, c.pattern)
		matches := 0
		for re.Reset([]byte(c.text)); re.Find(); {
			matches++
		}
		if re.Unsure() != c.unsure || !c.unsure && matches != 1 {
			t.Errorf("%q in %q: %d matches, unsure is %t", c.pattern, c.text, matches, re.Unsure())
		}
	}
}

func BenchmarkLogLine(b *testing.B) {
	line := []byte(`203.0.113.71 - frank [10/Oct/2025:13:55:36 -0700] ` +
		`"GET /shop/items/4711?user=frank&ref=mail HTTP/1.1" 200 2326 "Mozilla/5.0 (X11; Linux)"`)
	for name, pattern := range map[string]string{
		"fields":  `^(\S+) (\S+) (\S+) \[([^\]]+)\] "(\S+) (\S+) (\S+)" (\d{3}) (\d+)`,
		"lazy":    `"(GET|POST) (.*?) HTTP`,
		"key":     `user=(\w+)`,
		"address": `(\d{1,3}\.){3}\d{1,3}`,
		"words":   `(?i)error|fatal|timeout`,
		"spaces":  `\s+`,
		"greedy":  `.*\[(.*)\].* (\d+) .*`,
	} {
		re, plain := compile(b, pattern), regexp.MustCompile(pattern)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for re.Reset(line); re.Find(); {
					re.Group(0)
				}
			}
		})
		b.Run(name+"/go", func(b *testing.B) {
			for b.Loop() {
				plain.FindAllSubmatchIndex(line, -1)
			}
		})
	}
}
