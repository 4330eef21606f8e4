package search

import "slices"

const (
	// MaxValues is the longest list of values that is looked up. With more, few zones would be ruled out.
	MaxValues = 1024
	// maxGrams limits the grams that are looked up for one text, since each costs a read in every segment.
	maxGrams = 32
)

// Query is a condition that an entry can test. The nil Query rules out nothing.
type Query struct {
	// either says that one of the parts or terms is enough. Otherwise a row needs all of them.
	either bool
	parts  []*Query

	// A query without parts looks for terms of one kind in one column.
	column int
	kind   kind
	terms  []uint64
}

// And returns the query for rows that satisfy all the parts.
func And(parts ...*Query) *Query {
	if parts = slices.DeleteFunc(slices.Clone(parts), func(q *Query) bool { return q == nil }); len(parts) == 0 {
		return nil
	}
	return &Query{parts: parts}
}

// Or returns the query for rows that satisfy any of the parts.
func Or(parts ...*Query) *Query {
	if len(parts) == 0 || slices.Contains(parts, nil) {
		return nil
	}
	return &Query{either: true, parts: parts}
}

// Among returns the query for rows in which a column has one of the values. They are boxed, are not null, and have the
// column's type. The number of a column is its position in the list that is given to Entry.Rows.
func Among(column int, wanted []any) *Query {
	if len(wanted) == 0 || len(wanted) > MaxValues {
		return nil
	}
	q := &Query{either: true, column: column, kind: values}
	for _, value := range wanted {
		q.terms = append(q.terms, valueTerm(value))
	}
	return q
}

// Containing returns the query for rows in which a string column contains a text, with its ASCII letters in any case.
// The text may start or end with Edge. If it is all ASCII, the query also keeps the rows that contain it once they have
// been converted to lower case.
func Containing(column int, text string) *Query {
	padded := make([]byte, (len(text)+15)&^7)
	copy(padded, text)
	foldCase(padded)
	grams := func(of kind) *Query {
		count := len(text) - gramBytes[of] + 1
		if count <= 0 {
			return nil
		}
		q := &Query{column: column, kind: of, terms: make([]uint64, min(count, maxGrams))}
		for i := range q.terms {
			q.terms[i] = gramTerm(padded[i*(count-1)/max(len(q.terms)-1, 1):], gramShift(of))
		}
		return q
	}
	return And(grams(longGrams), grams(shortGrams))
}
