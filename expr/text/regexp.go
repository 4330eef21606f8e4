package text

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"accel/expr"
	"accel/expr/regex"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(
		withRegex("rlike", "string, string -> boolean", func(_ *expr.Binding, re *regex.Regex) (expr.Kernel, error) {
			return searching(re, func([]byte) bool { return re.Find() }), nil
		}),
		withRegex("regexp_instr", "string, string, int -> int", bindRegexpInstr),
		withRegex("regexp_extract", "string, string, int -> string", bindRegexpExtract),
		withRegex("regexp_extract_all", "string, string, int -> array", bindRegexpExtractAll),
		withRegex("regexp_replace", "string, string, string, int -> string", bindRegexpReplace),
		withRegex("split", "string, string, int -> array", bindSplit),
		expr.Function{
			Name: "split_part", Signature: "string, string, int -> string",
			Bind: expr.Stateless(expr.CheckedTernary(splitPart)),
			Fails: func(call *substrait.Call) bool {
				n, _ := expr.LiteralOf[int32](call.Args[2])
				return n == 0
			},
		},
	)
	expr.DeclareOptions("positions", "regexp_instr")
	expr.DeclareOptions("truncate", "split")
}

// withRegex declares a function whose second argument is a regular expression, which must be a constant. A call is
// treated as able to fail only if the engine rejects it, since Spark then evaluates it and may raise an error.
func withRegex(name, signature string, bind func(*expr.Binding, *regex.Regex) (expr.Kernel, error)) expr.Function {
	body := func(b *expr.Binding) (expr.Body, error) {
		pattern, ok := expr.LiteralOf[string](b.Args[1])
		if !ok {
			return nil, errors.New("its regular expression is not a constant")
		}
		re, err := regex.Compile(pattern)
		if err != nil {
			return nil, err
		}
		kernel, err := bind(b, re)
		return limited(b, re, kernel), err
	}
	return expr.Function{Name: name, Signature: signature, Bind: body, Fails: whenUnsupported(body)}
}

// limited wraps a kernel so that canceling the task interrupts its searches. It also handles a string that is too long
// for the matcher: the row is left to Spark like any other Unsure row, or is an error if there is no Spark to ask.
func limited(b *expr.Binding, re *regex.Regex, kernel expr.Kernel) expr.Kernel {
	if b.Scope == nil {
		// The caller is whenUnsupported, which only asks whether the call can be bound.
		return kernel
	}
	if ctx := b.Context; ctx != nil {
		re.Interrupt = func() error { return context.Cause(ctx) }
	}
	hasHost := b.Host != nil && b.Site != 0
	return func(inv *expr.Invocation) error {
		defer re.Trim()
		if err := kernel(inv); err != nil {
			return err
		}
		if err := re.Err(); !hasHost || !errors.Is(err, regex.ErrTooLong) {
			return err
		}
		return nil
	}
}

func searching[R expr.Value](re *regex.Regex, search func(s []byte) R) expr.Kernel {
	return expr.CheckedUnary(func(s []byte) (R, expr.Outcome) {
		re.Reset(s)
		result := search(s)
		return result, expr.Unsure.Unless(!re.Unsure())
	})
}

func utf16Length(s []byte) (units int32) {
	for _, b := range s {
		units += int32(vector.Bit(utf8.RuneStart(b)) + vector.Bit(b >= 0xf0))
	}
	return units
}

func groupOf(b *expr.Binding, re *regex.Regex) (int, error) {
	group, ok := expr.LiteralOf[int32](b.Args[2])
	if !ok {
		return 0, errors.New("its group index is not a constant")
	}
	return int(group), re.CheckGroup(int(group))
}

func bindRegexpInstr(b *expr.Binding, re *regex.Regex) (expr.Kernel, error) {
	// Spark's RegExpInStr returns Java's match position, which counts UTF-16 code units. Newer releases convert it.
	count := utf16Length
	if b.Options["positions"] == "code_points" {
		count = length
	}
	return searching(re, func(s []byte) int32 {
		if !re.Find() {
			return 0
		}
		start, _ := re.Span(0)
		return 1 + count(s[:start])
	}), nil
}

func bindRegexpExtractAll(b *expr.Binding, re *regex.Regex) (expr.Kernel, error) {
	group, err := groupOf(b, re)
	return func(inv *expr.Invocation) error {
		return eachList(inv, func(s []byte, _ int32, out stringList) expr.Outcome {
			for re.Reset(s); re.Find(); {
				out.add(re.Group(group))
			}
			return expr.Unsure.Unless(!re.Unsure())
		})
	}, err
}

func bindRegexpReplace(b *expr.Binding, re *regex.Regex) (expr.Kernel, error) {
	text, ok := expr.LiteralOf[string](b.Args[2])
	if position, _ := expr.LiteralOf[int32](b.Args[3]); !ok || !utf8.ValidString(text) || position != 1 {
		return nil, errors.New("its replacement is not a constant, or its start position is not the constant 1")
	}
	references, tail, err := parseReplacement(text, re)
	var out []byte
	add := func(s []byte) {
		if len(out)+len(s) > cap(out) {
			out = memory.Grow(b.Memory, out, len(out)+len(s))[:len(out)]
		}
		out = append(out, s...)
	}
	return searching(re, func(s []byte) []byte {
		copied := 0
		for out = out[:0]; re.Find(); {
			start, end := re.Span(0)
			add(s[copied:start])
			for _, r := range references {
				add(r.before)
				add(re.Group(r.group))
			}
			add(tail)
			copied = end
		}
		add(s[copied:])
		return out
	}), err
}

// reference is a group reference such as $1 in a replacement string, together with the literal text before it.
type reference struct {
	before []byte
	group  int
}

// parseReplacement follows Java's Matcher.appendReplacement.
func parseReplacement(text string, re *regex.Regex) (references []reference, tail []byte, _ error) {
	startsWithDigit := func() bool { return text != "" && '0' <= text[0] && text[0] <= '9' }
	for text != "" {
		first, group := text[0], -1
		switch text = text[1:]; {
		case first != '\\' && first != '$':
			tail = append(tail, first)
			continue
		case first == '\\' && text != "":
			tail, text = append(tail, text[0]), text[1:]
			continue
		case strings.HasPrefix(text, "{") && strings.Contains(text, "}"):
			name, rest, _ := strings.Cut(text[1:], "}")
			group, text = re.Named(name), rest
		case startsWithDigit():
			group, text = int(text[0]-'0'), text[1:]
			for ; startsWithDigit() && 10*group+int(text[0]-'0') <= re.Groups(); text = text[1:] {
				group = 10*group + int(text[0]-'0')
			}
		}
		if group < 0 {
			return nil, nil, errors.New("its replacement has a $ that refers to no group, or ends in a backslash")
		}
		if err := re.CheckGroup(group); err != nil {
			return nil, nil, err
		}
		references, tail = append(references, reference{tail, group}), nil
	}
	return references, tail, nil
}
