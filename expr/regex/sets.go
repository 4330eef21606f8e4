package regex

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// charSet is a set of characters, stored as ascending ranges that neither overlap nor touch.
type charSet []charRange

type charRange struct{ first, last rune }

// ranges makes a set from pairs of first and last characters: "09az" is [0-9a-z].
func ranges(pairs string) (set charSet) {
	for pair := range slices.Chunk([]rune(pairs), 2) {
		set = set.union(charSet{{pair[0], pair[1]}})
	}
	return set
}

var (
	lineTerminators = ranges("\n\n\r\r\u0085\u0085\u2028\u2029")
	word            = ranges("09AZ__az")
	shorthands      = map[rune]charSet{
		'd': posix["Digit"], 's': posix["Space"], 'w': word,
		'D': posix["Digit"].negate(), 'S': posix["Space"].negate(), 'W': word.negate(),
	}
	posix = map[string]charSet{
		"Lower": ranges("az"), "Upper": ranges("AZ"), "Alpha": ranges("AZaz"), "Alnum": ranges("09AZaz"),
		"Digit": ranges("09"), "XDigit": ranges("09AFaf"),
		"Punct": ranges("!/:@[`{~"), "Graph": ranges("!~"), "Print": ranges(" ~"),
		"Blank": ranges("\t\t  "), "Space": ranges("\t\r  "),
		"Cntrl": ranges("\x00\x1f\x7f\x7f"), "ASCII": ranges("\x00\x7f"),
	}
	controls = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f', 'a': '\a', 'e': 0x1b}
)

func (s charSet) union(other charSet) (merged charSet) {
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b charRange) int { return cmp.Compare(a.first, b.first) })
	for _, r := range all {
		if n := len(merged) - 1; n >= 0 && r.first <= merged[n].last+1 {
			merged[n].last = max(merged[n].last, r.last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s charSet) negate() (others charSet) {
	first := rune(0)
	for _, r := range s {
		if r.first > first {
			others = append(others, charRange{first, r.first - 1})
		}
		first = r.last + 1
	}
	if first <= unicode.MaxRune {
		others = append(others, charRange{first, unicode.MaxRune})
	}
	return others
}

func (s charSet) has(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(in charRange, r rune) int { return cmp.Compare(in.last, r) })
	return i < len(s) && s[i].first <= r
}

// fold adds the other case of each ASCII letter in the set, if the flag (?i) is on.
func (p *parser) fold(set charSet) charSet {
	for upper := 'A'; p.ignoreCase && upper <= 'Z'; upper++ {
		if lower := unicode.ToLower(upper); set.has(upper) != set.has(lower) {
			set = set.union(charSet{{upper, upper}, {lower, lower}})
		}
	}
	return set
}

// class parses a character class, after its opening [.
func (p *parser) class() (set charSet) {
	negated := p.take("^")
	// A ] at the very start of a class is an ordinary character.
	for first := true; p.err == nil && (first || !p.take("]")); first = false {
		if p.take("[") || p.take("&&") {
			p.refuse("a nested character class or a class intersection (&&)")
		}
		member, single := p.member()
		if single && !strings.HasPrefix(p.rest, "-]") && !strings.HasPrefix(p.rest, "-[") && p.take("-") {
			if last, single := p.member(); single && last[0].last >= member[0].first {
				member[0].last = last[0].last
			} else {
				p.refuse("a malformed range in a character class")
			}
		}
		set = set.union(member)
	}
	if set = p.fold(set); negated {
		return set.negate()
	}
	return set
}

// member reads a single character, or an escape that stands for a set.
func (p *parser) member() (set charSet, single bool) {
	r := p.next()
	if r != '\\' {
		return charSet{{r, r}}, true
	}
	switch r = p.next(); {
	case shorthands[r] != nil:
		return shorthands[r], false
	case r == 'p':
		return p.property(), false
	case r == 'P':
		return p.property().negate(), false
	case controls[r] != 0:
		r = controls[r]
	case r == 'x' && p.take("{"):
		r = rune(p.number(p.until("}"), 16))
	case r == 'x':
		r = rune(p.number(string([]rune{p.next(), p.next()}), 16))
	case r == 'u':
		r = rune(p.number(string([]rune{p.next(), p.next(), p.next(), p.next()}), 16))
	case posix["Alnum"].has(r):
		p.refuse(`the escape \%c, which Accel does not implement`, r)
	}
	if !utf8.ValidRune(r) {
		p.refuse("the code point %U, which is a surrogate or out of range", r)
	}
	return charSet{{r, r}}, true
}

func (p *parser) property() (set charSet) {
	var name string
	if p.take("{") {
		name = p.until("}")
	} else {
		name = string(p.next())
	}
	category := unicode.Categories[name]
	switch {
	case p.ignoreCase && slices.Contains([]string{"Lower", "Upper", "Ll", "Lu", "Lt"}, name):
		p.refuse(`the class \p{%s} in case-insensitive mode, which Accel does not implement`, name)
	case posix[name] != nil:
		return posix[name]
	case category == nil || slices.Contains([]string{"C", "Cn", "Cs"}, name):
		p.refuse(`the class \p{%s}, which Accel does not implement`, name)
	default:
		p.usesCategories = true
		for _, r := range category.R16 {
			set = appendStrided(set, rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range category.R32 {
			set = appendStrided(set, rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return set.union(nil)
}

func appendStrided(set charSet, first, last, stride rune) charSet {
	if stride == 1 {
		return append(set, charRange{first, last})
	}
	for r := first; r <= last; r += stride {
		set = append(set, charRange{r, r})
	}
	return set
}

// byteSet has an entry for each byte, and one for the end of the text.
type byteSet [257]bool

const endOfText = 256

// firstBytes returns a superset of the bytes with which the set's characters start in UTF-8.
func (s charSet) firstBytes() (bytes byteSet) {
	for _, in := range s {
		for r := in.first; r <= min(in.last, unicode.MaxASCII); r++ {
			bytes[r] = true
		}
		for b := 0xc2; in.last > unicode.MaxASCII && b <= 0xf4; b++ {
			bytes[b] = true
		}
	}
	return bytes
}

func (s *byteSet) add(other byteSet) {
	for b, in := range other {
		s[b] = s[b] || in
	}
}

func (s *byteSet) overlaps(other *byteSet) bool {
	for b, in := range other {
		if in && s[b] {
			return true
		}
	}
	return false
}

// admits reports whether the set has the byte at a position of text, or endOfText if the position is past the end.
func (s *byteSet) admits(text []byte, at int) bool {
	if at < len(text) {
		return s[text[at]]
	}
	return s[endOfText]
}
