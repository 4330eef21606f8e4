package scan

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"accel/expr/regex"
	"accel/expr/text"
	"accel/parquet/search"
	"accel/substrait"
	"accel/vector"
)

// subject is what a search index can hold the values of: a column, a struct field, or a path in a VARIANT.
type subject struct {
	// path has the index of a column, and then the ordinal of each struct field to enter.
	path []int
	typ  vector.Type
	// extraction describes how the value is taken from a VARIANT, and is otherwise empty. If it is strict, a value that
	// cannot be cast is an error.
	extraction string
	strict     bool
}

// subjectOf returns the subject that an expression reads, if it does nothing else and the type can be indexed.
func subjectOf(rel *substrait.Scan, e substrait.Expr) (s subject, ok bool) {
	s.typ = e.Type()
	// There may be several steps, as in v:id::int. Only the last, which casts, can fail.
	addStep := func(how, path, zone string, strict bool) {
		s.strict = s.strict || s.extraction == "" && strict
		s.extraction = fmt.Sprintf(", %s %s in %s%s", how, path, zone, s.extraction)
	}
	for call, ok := e.(*substrait.Call); ok && isVariantGet(call); call, ok = e.(*substrait.Call) {
		addStep("get", call.Options["path"], call.Options["timezone"], call.Name == "variant_get")
		e = call.Args[0]
	}
	if s.path = pathOf(e); s.path == nil || !search.Supports(s.typ) {
		return s, false
	}
	types, position := rel.Schema, int32(-1)
	for _, i := range s.path {
		position += 1 + namesIn(vector.Type{Children: types[:i]}) + int32(i)
		if pushed := rel.Options.GetVariantPaths()[position]; pushed != nil {
			// Spark casts a shredded value directly if it pushes the path into the scan, so the two may differ.
			addStep("pushed", pushed.GetPath(), pushed.GetOptions()["timezone"], pushed.GetStrict())
			return s, types[i].Kind != vector.Struct
		}
		types = types[i].Children
	}
	return s, true
}

func isVariantGet(call *substrait.Call) bool {
	return call.Name == "variant_get" || call.Name == "try_variant_get"
}

// nameIn returns the subject's name in the entry of the reader's file, or "" if that file does not store it. The name
// tells all that decides the values, and not what the table calls the column.
func (s subject) nameIn(r *fileReader) string {
	reader := r.columns[s.path[0]].reader
	if reader == nil || reader.Origin(s.path[1:]) == "" {
		return ""
	}
	name := fmt.Sprintf("%s%s, as %s", reader.Origin(s.path[1:]), s.extraction, s.typ)
	if s.strict {
		return name + ", strict"
	}
	return name
}

// searchQuery is what a scan looks up in the search index of its table. Every row that the scan wants satisfies it.
type searchQuery struct {
	rel *substrait.Scan
	// indexed lists the scan's columns of which the index has some part.
	indexed []int32
	// subjects are the query's columns.
	subjects []subject
	query    *search.Query
}

// newSearchQuery returns the query for a scan's filter, which cannot fail, and so hides no error by skipping rows.
//
// A strict variant_get can fail, and so stays out of that filter. It is used if it comes next, because an entry
// has a strict path only if no row of the file fails on it.
func newSearchQuery(rel *substrait.Scan, filter substrait.Expr, indexed []int32) *searchQuery {
	q := &searchQuery{rel: rel, indexed: indexed}
	if len(indexed) == 0 {
		return q
	}
	conjuncts := substrait.Conjuncts(filter)
	if hasNoAnd(rel.NextCondition) {
		conjuncts = append(conjuncts, rel.NextCondition)
	}
	q.query = search.And(q.ofEach(conjuncts)...)
	return q
}

// hasNoAnd reports whether a condition is a single test, or an OR of such tests. The index rules out a row for that
// only by means of all its parts, so none of them could have failed.
func hasNoAnd(e substrait.Expr) bool {
	call, ok := e.(*substrait.Call)
	if ok && call.Name == "or" {
		return !slices.ContainsFunc(call.Args, func(arg substrait.Expr) bool { return !hasNoAnd(arg) })
	}
	return ok && call.Name != "and"
}

// addKeys narrows the query to the rows in which a column has one of the keys of a join.
func (q *searchQuery) addKeys(column int, keys []any) {
	if i, ok := q.columnOf(&substrait.Field{Index: column, Typ: q.rel.Schema[column]}); ok {
		q.query = search.And(q.query, search.Among(i, keys))
	}
}

// columnOf returns the number by which the query refers to an expression, if the index may have its values.
func (q *searchQuery) columnOf(e substrait.Expr) (int, bool) {
	s, ok := subjectOf(q.rel, e)
	if !ok || !slices.Contains(q.indexed, int32(s.path[0])) {
		return 0, false
	}
	q.subjects = append(q.subjects, s)
	return len(q.subjects) - 1, true
}

func (q *searchQuery) ofEach(conditions []substrait.Expr) (parts []*search.Query) {
	for _, condition := range conditions {
		parts = append(parts, q.of(condition))
	}
	return parts
}

// of returns a query that every row satisfies for which a condition is true. It is nil for NOT, among others, because
// an index cannot tell that a text is in all the rows of a zone.
func (q *searchQuery) of(condition substrait.Expr) *search.Query {
	call, ok := condition.(*substrait.Call)
	switch {
	case !ok || len(call.Args) < 2:
		return nil
	case call.Name == "and":
		return search.And(q.ofEach(call.Args)...)
	case call.Name == "or":
		return search.Or(q.ofEach(call.Args)...)
	}
	isEquality := call.Name == "equal" || call.Name == "equal_null_safe"
	tested, operands := call.Args[0], call.Args[1:]
	if _, swapped := tested.(*substrait.Literal); swapped && isEquality {
		tested, operands = operands[0], call.Args[:1]
	}
	constants := constantsOf(operands, tested.Type())
	if constants == nil {
		return nil
	}
	lower, isLowered := tested.(*substrait.Call)
	if isLowered = isLowered && lower.Name == "lower"; isLowered {
		tested = lower.Args[0]
	}
	column, ok := q.columnOf(tested)
	switch {
	case !ok:
		return nil
	case !isLowered && (isEquality || call.Name == substrait.In):
		return search.Among(column, constants)
	case tested.Type().Kind != vector.String || len(constants) > search.MaxValues:
		return nil
	}
	var parts []*search.Query
	for _, constant := range constants {
		parts = append(parts, containing(column, requiredTexts(call, constant.(string)), isLowered))
	}
	if call.Name == "like_all" {
		return search.And(parts...)
	}
	return search.Or(parts...)
}

// constantsOf returns the values of the operands, or nil unless they are all constants of the type and are not null.
func constantsOf(operands []substrait.Expr, t vector.Type) (constants []any) {
	for _, operand := range operands {
		switch operand := operand.(type) {
		case *substrait.Set:
			if len(operands) == 1 {
				return operand.Values
			}
		case *substrait.Literal:
			if operand.Value != nil && operand.Typ.Equal(t) {
				constants = append(constants, operand.Value)
				continue
			}
		}
		return nil
	}
	return constants
}

// requiredTexts returns lists of texts. A string that passes a call's test against the operand has a text of each list.
func requiredTexts(call *substrait.Call, operand string) (lists [][]string) {
	switch call.Name {
	case "equal", "equal_null_safe", substrait.In:
		return [][]string{{search.Edge + operand + search.Edge}}
	case "contains":
		return [][]string{{operand}}
	case "startswith":
		return [][]string{{search.Edge + operand}}
	case "endswith":
		return [][]string{{operand + search.Edge}}
	case "rlike":
		return regex.Required(operand)
	case "like", "like_any", "like_all":
		parts := text.LiteralParts(call, operand)
		for i, part := range parts {
			edgeIf := func(is bool) string { return search.Edge[:vector.Bit(is)] }
			lists = append(lists, []string{edgeIf(i == 0) + part + edgeIf(i == len(parts)-1)})
		}
	}
	return lists
}

// containing returns the query for a column that has a text of each list. If the texts are those of the column in lower
// case, only their ASCII parts are looked up.
func containing(column int, lists [][]string, isLowered bool) (all *search.Query) {
	isUnknown := func(r rune) bool { return isLowered && r >= utf8.RuneSelf }
	for _, list := range lists {
		var alternatives []*search.Query
		for _, required := range list {
			var parts []*search.Query
			for _, part := range strings.FieldsFunc(required, isUnknown) {
				parts = append(parts, search.Containing(column, part))
			}
			alternatives = append(alternatives, search.And(parts...))
		}
		all = search.And(all, search.Or(alternatives...))
	}
	return all
}
