package text

import (
	"errors"
	"slices"
	"unicode/utf8"

	"accel/expr"
	"accel/substrait"
)

func init() {
	expr.Register(
		likeMany("like_any", true, true),
		likeMany("like_all", false, false),
		likeMany("not_like_any", false, true),
		likeMany("not_like_all", true, false),
	)
	expr.DeclareOptions("has_null", "like_any", "like_all", "not_like_any", "not_like_all")
}

// likeMany declares one of Spark's LikeAny, LikeAll, NotLikeAny and NotLikeAll, for constant patterns. As soon as the
// outcome of one match equals the parameter decisive (true for LikeAny, for example), the function returns the
// parameter result. If no outcome does, it returns !result, or null if the option "has_null" says that the list also
// had a null pattern.
func likeMany(name string, decisive, result bool) expr.Function {
	bind := func(b *expr.Binding) (expr.Body, error) {
		var matchers []func([]byte) bool
		for _, arg := range b.Args[1:] {
			p := literalPattern(&substrait.Call{Args: []substrait.Expr{b.Args[0], arg}})
			switch {
			case p == nil:
				return nil, errors.New("one of its patterns is not a constant or has an invalid escape")
			case slices.Contains(p, anyChar):
				matchers = append(matchers, p.match)
			default:
				matchers = append(matchers, p.pieces().match)
			}
		}
		undecided := expr.Null.Unless(b.Options["has_null"] != "true")
		return expr.CheckedUnary(func(s []byte) (bool, expr.Outcome) {
			if !utf8.Valid(s) {
				return false, expr.Unsure
			}
			for _, match := range matchers {
				if match(s) == decisive {
					return result, expr.OK
				}
			}
			return !result, undecided
		}), nil
	}
	return expr.Function{
		Name: name, Signature: "string, string... -> boolean", Bind: bind, Fails: whenUnsupported(bind),
	}
}
