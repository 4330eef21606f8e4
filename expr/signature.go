package expr

import (
	"fmt"
	"slices"
	"strings"

	"accel/substrait"
	"accel/vector"
)

// TypeNames gives the kinds that each name in a signature stands for.
var TypeNames = func() map[string][]vector.Kind {
	integral := []vector.Kind{vector.Int8, vector.Int16, vector.Int32, vector.Int64}
	floating := []vector.Kind{vector.Float32, vector.Float64}
	names := map[string][]vector.Kind{
		"integral": integral,
		"floating": floating,
		"numeric":  slices.Concat(integral, floating, []vector.Kind{vector.Decimal}),
	}
	for kind := vector.Null; kind <= vector.Variant; kind++ {
		names[strings.ReplaceAll(kind.String(), " ", "_")] = []vector.Kind{kind}
		names["any"] = append(names["any"], kind)
	}
	return names
}()

// signature is a parsed Function.Signature.
type signature struct {
	args     []parameter
	variadic bool
	result   parameter
}

type parameter struct {
	// kinds is nil where a type variable is used again after its declaration.
	kinds    []vector.Kind
	variable string
}

// parseSignature panics on a malformed signature. Signatures are parsed during initialization, so any test of the
// declaring package finds such a bug.
func parseSignature(text string) signature {
	args, result, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "->")
	var s signature
	args, s.variadic = strings.CutSuffix(args, "...")
	declared := map[string]bool{}
	parse := func(word string) (p parameter) {
		if declared[word] {
			return parameter{variable: word}
		}
		if variable, names, found := strings.Cut(word, ":"); found {
			p.variable, word, declared[variable] = variable, names, true
		}
		for name := range strings.SplitSeq(word, "|") {
			if TypeNames[name] == nil {
				panic(fmt.Sprintf("expr: the signature %q has the unknown type %q", text, name))
			}
			p.kinds = append(p.kinds, TypeNames[name]...)
		}
		return p
	}
	for word := range strings.FieldsFuncSeq(args, func(r rune) bool { return r == ',' }) {
		s.args = append(s.args, parse(word))
	}
	s.result = parse(result)
	return s
}

func (s *signature) matches(call *substrait.Call) bool {
	if n := len(call.Args); n != len(s.args) && (!s.variadic || n < len(s.args)-1) {
		return false
	}
	bound := map[string]vector.Type{}
	accepts := func(p parameter, t vector.Type) bool {
		if earlier, ok := bound[p.variable]; ok {
			return earlier.Equal(t)
		}
		if p.variable != "" {
			bound[p.variable] = t
		}
		return slices.Contains(p.kinds, t.Kind)
	}
	for i, arg := range call.Args {
		if !accepts(s.args[min(i, len(s.args)-1)], arg.Type()) {
			return false
		}
	}
	return accepts(s.result, call.Typ)
}
