// Package regex matches a subset of Java's regular expressions against UTF-8 text, with the results of
// java.util.regex.Pattern.
//
// Compile rejects malformed patterns, and any construct that is not known to behave the same on every supported JVM:
// backreferences, nested character classes, Unicode case folding, and repeated groups that can match the empty string.
//
// A pattern is parsed into a tree of nodes (parse.go), compiled to instructions (compile.go), and run by a matcher that
// backtracks in the same order as Java's (match.go). For a text on which Java might give another result, Regex.Unsure
// reports true, and the caller leaves the row to Spark.
package regex

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	unbounded = math.MaxInt32
	maxDepth  = 100
)

type kind uint8

const (
	chars kind = iota
	sequence
	choice
	repetition
	capture
	anchor
	atomic
	lookahead
	lookbehind
)

type greed uint8

const (
	greedy greed = iota
	reluctant
	possessive
)

// node is an element of a parsed pattern. A chars or repetition node matches between min and max times.
type node struct {
	kind     kind
	parts    []*node
	set      charSet
	min, max int
	greed    greed
	group    int
	holds    assertion
	negated  bool
}

type flags struct{ ignoreCase, dotAll, multiline bool }

// parser records only its first error. It then drops the rest of the pattern, so that all parsing loops end.
type parser struct {
	*Regex
	flags
	rest  string
	depth int
	err   error
}

func (p *parser) refuse(format string, args ...any) {
	if p.rest = ""; p.err == nil {
		p.err = fmt.Errorf("its regular expression has "+format, args...)
	}
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	if p.rest = p.rest[size:]; size == 0 {
		p.refuse("an unfinished escape, character class or group at its end")
	}
	return r
}

// until consumes the pattern up to and including mark, and returns the text before mark.
func (p *parser) until(mark string) string {
	text, rest, found := strings.Cut(p.rest, mark)
	if p.rest = rest; !found {
		p.refuse("no closing %s", mark)
	}
	return text
}

func (re *Regex) parse(pattern string) (*node, error) {
	if !utf8.ValidString(pattern) {
		return nil, errors.New("its regular expression is not valid UTF-8")
	}
	p := &parser{Regex: re, rest: unquote(pattern)}
	root := p.choice()
	if p.rest != "" {
		p.refuse("an unmatched )")
	}
	return root, p.err
}

// unquote replaces each character between \Q and \E with a \x{...} escape, so that the parser need not know about
// quoting.
func unquote(pattern string) string {
	var out []byte
	for {
		plain, escaped, found := strings.Cut(pattern, `\`)
		if out = append(out, plain...); !found {
			return string(out)
		}
		if !strings.HasPrefix(escaped, "Q") {
			n := min(len(escaped), 1)
			out, pattern = append(append(out, '\\'), escaped[:n]...), escaped[n:]
			continue
		}
		var quoted string
		quoted, pattern, _ = strings.Cut(escaped[1:], `\E`)
		for _, r := range quoted {
			out = fmt.Appendf(out, `\x{%x}`, r)
		}
	}
}

func (p *parser) choice() *node {
	n := &node{kind: choice}
	for more := true; more; more = p.take("|") {
		branch := &node{kind: sequence}
		for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
			if atom := p.atom(); atom != nil {
				branch.parts = append(branch.parts, p.quantified(atom))
			}
		}
		n.parts = append(n.parts, branch)
	}
	return n
}

func one(set charSet) *node { return &node{kind: chars, set: set, min: 1, max: 1} }

// atom parses one item that a quantifier may follow. It returns nil for a group that only sets flags, such as (?i).
func (p *parser) atom() *node {
	switch {
	case p.take("("):
		return p.group()
	case p.take("["):
		return one(p.class())
	case p.take("."):
		if p.dotAll {
			return one(charSet{}.negate())
		}
		return one(lineTerminators.negate())
	case strings.ContainsAny(p.rest[:1], "*+?{"):
		p.refuse("a %c with nothing before it to repeat", p.rest[0])
		return nil
	}
	if holds := p.anchor(); holds != nil {
		return &node{kind: anchor, holds: holds}
	}
	set, _ := p.member()
	return one(p.fold(set))
}

func (p *parser) anchor() assertion {
	switch {
	case p.multiline && p.take("^"):
		return atLineStart
	case p.multiline && p.take("$"):
		return atLineEnd
	case p.take("^") || p.take(`\A`):
		return atStart{}
	case p.take("$") || p.take(`\Z`):
		return atLastLineEnd
	case p.take(`\z`):
		return atEnd
	case p.take(`\b`):
		return atBoundary
	case p.take(`\B`):
		p.seesSurrogates = true
		return notAtBoundary
	}
	return nil
}

func (p *parser) group() *node {
	outer, n := p.flags, &node{kind: sequence}
	switch {
	case p.take("?>"):
		n.kind = atomic
	case p.take("?="):
		n.kind = lookahead
	case p.take("?!"):
		n.kind, n.negated = lookahead, true
	case p.take("?<="):
		n.kind = lookbehind
	case p.take("?<!"):
		n.kind, n.negated = lookbehind, true
	case p.take("?<"):
		n = p.capture()
		p.name(p.until(">"), n.group)
	case !p.take("?"):
		n = p.capture()
	case !p.setFlags():
		return nil
	}
	p.seesSurrogates = p.seesSurrogates || n.kind == lookahead || n.kind == lookbehind
	if p.depth++; p.depth > maxDepth {
		p.refuse("groups nested more than %d deep", maxDepth)
	}
	n.parts = []*node{p.choice()}
	if !p.take(")") {
		p.refuse("an unclosed group")
	}
	p.depth--
	p.flags = outer
	return n
}

func (p *parser) capture() *node {
	p.unreliable = append(p.unreliable, false)
	return &node{kind: capture, group: p.Groups()}
}

func (p *parser) name(name string, group int) {
	malformed := strings.ContainsFunc(name, func(r rune) bool { return !posix["Alnum"].has(r) })
	if name == "" || malformed || name[0] <= '9' || p.names[name] != 0 {
		p.refuse("the invalid or duplicate group name %q", name)
	}
	p.names[name] = group
}

// setFlags parses inline flags. It reports whether a group body follows them, as in (?i:a), rather than a ), as in
// (?i).
func (p *parser) setFlags() bool {
	for on := true; p.err == nil; {
		switch r := p.next(); {
		case r == ':' || r == ')':
			return r == ':'
		case r == '-' && on:
			on = false
		case r == 'i':
			p.ignoreCase = on
		case r == 's':
			p.dotAll = on
		case r == 'm':
			p.multiline = on
		default:
			p.refuse("the inline flag %c, and Accel implements only i, m and s", r)
		}
	}
	return false
}

func (p *parser) quantified(atom *node) *node {
	n := &node{kind: repetition, parts: []*node{atom}, max: unbounded}
	switch {
	case p.take("*"):
	case p.take("+"):
		n.min = 1
	case p.take("?"):
		n.max = 1
	case p.take("{"):
		least, most, isRange := strings.Cut(p.until("}"), ",")
		if n.min = p.number(least, 10); !isRange {
			n.max = n.min
		} else if most != "" {
			n.max = p.number(most, 10)
		}
	default:
		return atom
	}
	if p.take("?") {
		n.greed = reluctant
	} else if p.take("+") {
		n.greed = possessive
	}
	switch least, _ := atom.width(); {
	case n.max < n.min:
		p.refuse("a repetition {n,m} in which n is greater than m")
	case atom.kind == chars:
		n.kind, n.set, n.parts = chars, atom.set, nil
	case least == 0 && (n.min != 0 || n.max != 1):
		p.refuse("a repeated part that can match the empty string, as in (a*)*")
	case n.greed == possessive:
		// In a possessive repetition Java never backtracks into a finished iteration, even to reach the minimum count.
		n.greed, n.parts[0] = greedy, &node{kind: atomic, parts: []*node{atom}}
		return &node{kind: atomic, parts: []*node{n}}
	}
	return n
}

func (p *parser) number(digits string, base int) int {
	n, err := strconv.ParseUint(digits, base, 21)
	if err != nil {
		p.refuse("%q where a repetition count or a character code should be", digits)
	}
	return int(n)
}

// width returns the least and the most characters that n can match.
func (n *node) width() (least, most int) {
	switch n.kind {
	case chars:
		return n.min, n.max
	case lookahead, lookbehind:
		return 0, 0
	}
	for i, part := range n.parts {
		switch low, high := part.width(); {
		case n.kind == repetition:
			least, most = low*n.min, high*n.max
		case n.kind == choice && i > 0:
			least, most = min(least, low), max(most, high)
		default:
			least, most = least+low, most+high
		}
	}
	return min(least, unbounded), min(most, unbounded)
}
