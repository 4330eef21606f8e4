package regex

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// Required returns literal texts that a string needs in order to match a pattern, if the case of ASCII letters is
// ignored. The string must contain a text from each of the lists: `disk (full|error) \d+` gives ["disk "],
// ["full", "error"] and [" "]. The result is empty for a pattern that cannot be parsed.
func Required(pattern string) [][]string {
	root, err := (&Regex{names: map[string]int{}, unreliable: []bool{false}}).parse(pattern)
	if err != nil {
		return nil
	}
	return root.required()
}

func (n *node) required() (lists [][]string) {
	switch {
	case n.kind == choice && len(n.parts) > 1:
		var texts []string
		for _, branch := range n.parts {
			needs := branch.required()
			if len(needs) == 0 {
				return nil
			}
			best := slices.MaxFunc(needs, func(a, b []string) int { return shortest(a) - shortest(b) })
			texts = append(texts, best...)
		}
		return [][]string{texts}
	case n.kind == lookahead, n.kind == lookbehind, n.kind == repetition && n.min == 0:
		return nil
	}
	var run []rune
	endRun := func() {
		if len(run) > 0 {
			lists, run = append(lists, []string{string(run)}), nil
		}
	}
	for _, part := range n.parts {
		r, isLiteral := part.literal()
		if isLiteral {
			run = append(run, r)
		}
		if !isLiteral || part.max > 1 {
			endRun()
			lists = append(lists, part.required()...)
		}
	}
	endRun()
	return lists
}

// literal returns the character that a node matches at least once, if there is only one, in either case of ASCII. The
// replacement character does not count, since it also matches invalid UTF-8.
func (n *node) literal() (r rune, ok bool) {
	if n.kind != chars || n.min == 0 || len(n.set) == 0 {
		return 0, false
	}
	r = n.set[len(n.set)-1].last
	if upper := unicode.ToUpper(r); r >= 'a' && r <= 'z' && slices.Equal(n.set, charSet{{upper, upper}, {r, r}}) {
		return r, true
	}
	return r, slices.Equal(n.set, charSet{{r, r}}) && utf8.ValidRune(r) && r != utf8.RuneError
}

func shortest(texts []string) int {
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}
