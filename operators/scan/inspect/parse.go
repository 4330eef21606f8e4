package inspect

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// maxNesting is the deepest nesting of parentheses that a condition may have.
const maxNesting = 100

// token matches one token of a condition.
var token = regexp.MustCompile(strings.Join([]string{
	`'(?:[^']|'')*'`, `"[^"]*"`, // A string.
	"`[^`]*`",                          // A quoted name.
	`[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?`, // A number.
	`[\pL_][\pL\pN_]*`,                 // A name or a keyword.
	`[<>!=]=`, `<>`, `\S`,              // An operator, or any other character.
}, "|"))

// comparisons maps each way to write a comparison to its usual spelling.
var comparisons = map[string]string{
	"=": "=", "==": "=", "<>": "<>", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">=",
}

// parser parses the subset of SQL conditions that statistics can rule out. The first error is kept in err,
// and discards the remaining tokens, so that parsing ends.
type parser struct {
	tokens []string
	err    error
}

func parse(text string) (*condition, error) {
	p := &parser{tokens: token.FindAllString(text, -1)}
	c := p.disjunction(0)
	if len(p.tokens) > 0 {
		p.fail("AND, OR or the end")
	}
	return c, p.err
}

func (p *parser) disjunction(depth int) *condition {
	return p.list(or, or, func() *condition {
		return p.list(and, and, func() *condition { return p.term(depth) })
	})
}

func (p *parser) list(operator, separator string, part func() *condition) *condition {
	c := &condition{operator: operator, parts: []*condition{part()}}
	for p.accept(separator) {
		c.parts = append(c.parts, part())
	}
	return c
}

func (p *parser) term(depth int) *condition {
	if depth == maxNesting && p.peek() == "(" {
		p.fail(fmt.Sprintf("at most %d levels of parentheses", maxNesting))
	}
	if p.accept("(") {
		defer p.expect(")")
		return p.disjunction(depth + 1)
	}
	column := p.column()
	compare := func(operator string) *condition {
		return &condition{operator: operator, column: column, literal: p.literal()}
	}
	switch {
	case comparisons[p.peek()] != "":
		return compare(comparisons[p.take()])
	case p.accept("BETWEEN"):
		from := compare(">=")
		p.expect(and)
		return &condition{operator: and, parts: []*condition{from, compare("<=")}}
	case p.accept("IN"):
		p.expect("(")
		defer p.expect(")")
		return p.list(or, ",", func() *condition { return compare("=") })
	case p.accept("IS"):
		defer p.expect("NULL")
		if p.accept("NOT") {
			return &condition{operator: notNull, column: column}
		}
		return &condition{operator: isNull, column: column}
	}
	p.fail("a comparison, BETWEEN, IN or IS after " + column)
	return nil
}

func (p *parser) column() string {
	first := []rune(p.peek() + " ")[0]
	if !unicode.IsLetter(first) && first != '_' && first != '`' {
		p.fail("a column")
	}
	return strings.Trim(p.take(), "`")
}

// literal returns the text of a constant. The constant gets its type later, from the column that it is compared with.
func (p *parser) literal() string {
	_ = p.accept("DATE") || p.accept("TIMESTAMP")
	switch text := p.peek(); {
	case len(text) > 1 && (text[0] == '\'' || text[0] == '"'):
		quote := p.take()[:1]
		return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
	case !number.MatchString(text) && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false"):
		p.fail("a constant")
	}
	return p.take()
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) take() string {
	next := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return next
}

func (p *parser) accept(word string) bool {
	return strings.EqualFold(p.peek(), word) && p.take() != ""
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.fail(word)
	}
}

func (p *parser) fail(wanted string) {
	found := "the end"
	if len(p.tokens) > 0 {
		found = p.peek()
	}
	if p.err == nil {
		p.err = fmt.Errorf("expected %s, but found %s", wanted, found)
	}
	p.tokens = nil
}
