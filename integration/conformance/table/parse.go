package table

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
)

// Parse parses the text of a file. It gives every call the call site 1, because only a call with a call site can leave
// a row to Spark.
func Parse(text string) (*File, error) {
	lines := strings.Split(text, "\n")
	if want := fmt.Sprint("version ", Version); lines[0] != want {
		return nil, fmt.Errorf("line 1 is not %q", want)
	}
	p := parser{texts: map[string]string{}}
	for i, line := range lines[1:] {
		p.rest = line
		p.next()
		if p.line(); p.err != nil {
			return nil, fmt.Errorf("line %d: %w", i+2, p.err)
		}
	}
	return &p.file, nil
}

// parser parses one line at a time. At the first error it drops the rest of the line, so that all parsing loops end.
type parser struct {
	file  File
	texts map[string]string
	// token is the next token, or empty at the end of the line. rest is the text after it.
	token, rest string
	err         error
}

func (p *parser) require(ok bool, what, found string) {
	if !ok && p.err == nil {
		p.token, p.rest, p.err = "", "", fmt.Errorf("expected %s, not %q", what, found)
	}
}

func (p *parser) next() string {
	token := p.token
	rest := strings.TrimLeft(p.rest, " ,")
	n := strings.IndexAny(rest, " ,()<>[]{}=")
	if quoted, err := strconv.QuotedPrefix(rest); err == nil {
		n = len(quoted)
	} else if n < 0 {
		n = len(rest)
	} else {
		n = max(n, 1)
	}
	p.token, p.rest = rest[:n], rest[n:]
	return token
}

func (p *parser) expect(token string) {
	found := p.next()
	p.require(found == token, strconv.Quote(token), found)
}

// before reports whether a list has more items before its closing token, the parameter end. If not, it consumes that
// token.
func (p *parser) before(end string) bool {
	if p.token != end && p.token != "" {
		return true
	}
	p.expect(end)
	return false
}

func (p *parser) line() {
	switch word := p.next(); word {
	case "":
	case "spark":
		p.file.Spark = p.next()
	case "table":
		p.file.Tables = append(p.file.Tables, nil)
	case "text":
		name := p.next()
		p.texts[name] = p.quoted(p.next())
	default:
		isNext := len(p.file.Tables) > 0 && word == fmt.Sprint("#", len(p.table()))
		if p.require(isNext, "a table's next column", word); p.err == nil {
			p.file.Tables[len(p.file.Tables)-1] = append(p.table(), p.column())
		}
	}
	p.expect("")
}

func (p *parser) table() Table { return p.file.Tables[len(p.file.Tables)-1] }

func (p *parser) column() Column {
	c := Column{Type: p.typ()}
	if p.token != "=" {
		c.Call = p.call(c.Type)
	}
	for p.expect("="); p.token != ""; {
		if c.Call != nil && p.token[0] == '!' {
			c.Values = append(c.Values, Raises(p.next()[1:]))
		} else {
			c.Values = append(c.Values, p.value(c.Type))
		}
	}
	p.require(len(p.table()) == 0 || len(c.Values) == len(p.table()[0].Values), "as many rows as column #0 has",
		fmt.Sprint(len(c.Values)))
	return c
}

var kinds = func() map[string]vector.Kind {
	kinds := map[string]vector.Kind{}
	for kind := vector.Null; kind <= vector.Struct; kind++ {
		kinds[kindWords.Replace(kind.String())] = kind
	}
	return kinds
}()

func (p *parser) typ() vector.Type {
	word := p.next()
	kind, known := kinds[word]
	p.require(known, "a type", word)
	t := kind.Type()
	if kind == vector.Decimal {
		p.expect("(")
		t.Precision, t.Scale = int(p.integer(p.next(), 8)), int(p.integer(p.next(), 8))
		p.expect(")")
	} else if t.Nested() {
		for p.expect("<"); p.before(">"); {
			t.Children = append(t.Children, p.typ())
		}
		p.require(kind == vector.Struct || len(t.Children) == 1+vector.Bit(kind == vector.Map), "a whole type",
			t.String())
	}
	return t
}

func (p *parser) call(t vector.Type) *substrait.Call {
	call := &substrait.Call{Name: p.next(), Typ: t, Site: 1, Options: map[string]string{}}
	for p.expect("("); p.before(")"); {
		if strings.HasPrefix(p.rest, "=") {
			p.option(call)
		} else {
			call.Args = append(call.Args, p.argument())
		}
	}
	return call
}

func (p *parser) option(call *substrait.Call) {
	name, _, token := p.next(), p.next(), p.next()
	value, named := p.texts[token]
	if !named {
		value = p.quoted(token)
	}
	if name != "mode" {
		call.Options[name] = value
		return
	}
	modes := []substrait.Mode{substrait.Legacy, substrait.ANSI, substrait.Try}
	i := slices.IndexFunc(modes, func(mode substrait.Mode) bool { return mode.String() == value })
	p.require(i >= 0, "a mode", value)
	call.Mode = modes[max(i, 0)]
}

func (p *parser) argument() substrait.Expr {
	if token := p.token; token[0] == '#' {
		i := int(p.integer(p.next()[1:], 32))
		if p.require(0 <= i && i < len(p.table()), "an earlier column", token); p.err != nil {
			return nil
		}
		return &substrait.Field{Index: i, Typ: p.table()[i].Type}
	}
	t := p.typ()
	switch {
	case strings.HasPrefix(p.token, "$"):
		steps, index, _ := strings.Cut(p.next()[1:], ".")
		return &substrait.Parameter{StepsOut: int(p.integer(steps, 32)), Index: int(p.integer(index, 32)), Typ: t}
	case strings.HasPrefix(p.rest, "("):
		return p.call(t)
	}
	return &substrait.Literal{Value: p.value(t), Typ: t}
}

func (p *parser) value(t vector.Type) any {
	if p.token == "null" {
		p.next()
		return nil
	}
	values := []any{}
	switch t.Kind {
	case vector.List:
		for p.expect("["); p.before("]"); {
			values = append(values, p.value(t.Children[0]))
		}
	case vector.Struct:
		p.expect("[")
		for _, field := range t.Children {
			values = append(values, p.value(field))
		}
		p.expect("]")
	case vector.Map:
		var entries vector.Entries
		for p.expect("{"); p.before("}"); {
			entries.Keys = append(entries.Keys, p.value(t.Children[0]))
			entries.Values = append(entries.Values, p.value(t.Children[1]))
		}
		return entries
	case vector.Decimal:
		return p.decimal(p.next(), t)
	default:
		return p.plain(p.next(), t.Layout())
	}
	return values
}

func (p *parser) plain(token string, layout vector.Layout) any {
	switch layout {
	case vector.LayoutBool:
		p.require(token == "true" || token == "false", "a boolean", token)
		return token == "true"
	case vector.LayoutInt8:
		return int8(p.integer(token, 8))
	case vector.LayoutInt16:
		return int16(p.integer(token, 16))
	case vector.LayoutInt32:
		return int32(p.integer(token, 32))
	case vector.LayoutInt64:
		return p.integer(token, 64)
	case vector.LayoutFloat32:
		return float32(p.float(token, 32))
	case vector.LayoutFloat64:
		return p.float(token, 64)
	case vector.LayoutView:
		return p.quoted(token)
	}
	p.require(false, "null", token)
	return nil
}

func (p *parser) decimal(token string, t vector.Type) any {
	whole, fraction, _ := strings.Cut(token, ".")
	var x vector.Int128
	digits, ok := new(big.Int).SetString(whole+fraction+strings.Repeat("0", max(0, t.Scale-len(fraction))), 10)
	if ok {
		x, ok = vector.Int128FromBig(digits)
	}
	if p.require(ok && len(fraction) <= t.Scale, "a "+t.String(), token); t.Layout() == vector.LayoutInt64 {
		return int64(x.Lo)
	}
	return x
}

func (p *parser) integer(token string, bits int) int64 {
	n, err := strconv.ParseInt(token, 10, bits)
	p.require(err == nil, "an integer in range", token)
	return n
}

func (p *parser) float(token string, bits int) float64 {
	if token == "NaN" {
		return order.JavaNaN
	}
	x, err := strconv.ParseFloat(token, bits)
	p.require(err == nil, "a floating-point number", token)
	return x
}

func (p *parser) quoted(token string) string {
	text, err := strconv.Unquote(token)
	p.require(err == nil, "a quoted string", token)
	return text
}
