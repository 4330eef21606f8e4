package scan

import (
	"cmp"

	"accel/parquet"
)

// Looking up one value in a dictionary or a Bloom filter costs about as much as filtering rowsPerCandidate
// rows. A list of values is therefore looked up only if the row group is large enough to repay that, or if
// the list has at most fewCandidates values.
const rowsPerCandidate, fewCandidates = 16, 64

var errSignedZero error = &parquet.RefusalError{
	Reason: "the filter compares with a floating-point zero, and Spark's pruning treats -0.0 and 0.0 as different",
}

// ruledOutBy checks each condition against the columns' current statistics. For the first condition that no row can
// satisfy, it returns the name under which the metrics count the skip (condition.cause). It returns "" if there is no
// such condition.
func (r *fileReader) ruledOutBy() string {
	stats := func(i int) parquet.Stats { return r.columns[i].stats }
	for i := range r.conditions {
		if c := &r.conditions[i]; !c.mayMatch(stats) {
			return c.cause
		}
	}
	return ""
}

// prune returns the rows of the current row group that its metadata does not rule out. It adds the skipped
// rows to the metrics.
func (r *fileReader) prune() (parquet.RowRanges, error) {
	wanted, cause, err := r.applyMetadata()
	if err != nil {
		return nil, err
	}
	if skipped := r.group.Rows - wanted.Count(); skipped > 0 {
		r.env.Metrics["rows_skipped_by_"+cause] += skipped
	}
	if len(wanted) == 0 {
		r.env.Metrics["row_groups_skipped_by_"+cause]++
		r.skippedBy = cause
	}
	return wanted, nil
}

// applyMetadata prunes the current row group, trying the cheapest metadata first: statistics, Bloom filters, the page
// index and then dictionaries. It returns the rows that remain, and the name of the kind of metadata that ruled out the
// others.
func (r *fileReader) applyMetadata() (wanted parquet.RowRanges, cause string, err error) {
	if cause := r.ruledOutBy(); cause != "" {
		return nil, cause, nil
	}
	if err := r.checkZeros(); err != nil {
		return nil, "", err
	}
	if excluded, err := r.excludedBy((*parquet.Column).BloomExcludes); excluded || err != nil {
		return nil, "bloom_filters", err
	}
	if wanted, err = r.prunePages(); len(wanted) > 0 {
		if excluded, err := r.excludedBy((*parquet.Column).DictionaryExcludes); excluded || err != nil {
			return nil, "dictionaries", err
		}
	}
	return wanted, "page_index", err
}

// checkZeros leaves the split to Spark if the filter compares a column with a floating-point zero, and Spark's reader
// might skip the row group because of that zero's sign. In SQL, -0.0 = 0.0 is true, but parquet-mr's DictionaryFilter
// and BloomFilterImpl treat them as different values. Spark then loses rows that we would return.
func (r *fileReader) checkZeros() error {
	for _, c := range r.conditions {
		for _, negative := range c.zeros {
			for _, i := range c.columns {
				if reader := r.columns[i].reader; reader != nil && r.env.ReadAsSpark {
					if hidden, err := reader.MaySkipOtherZero(negative); hidden || err != nil {
						return cmp.Or(err, errSignedZero)
					}
				}
			}
		}
	}
	return nil
}

// storedColumn returns the reader of the condition's column. It returns nil if the condition reads several
// columns, or if its column is not read from the file.
func (r *fileReader) storedColumn(c *condition) *parquet.Column {
	if len(c.columns) != 1 {
		return nil
	}
	return r.columns[c.columns[0]].reader
}

func (r *fileReader) excludedBy(excludes func(*parquet.Column, []any) (bool, error)) (bool, error) {
	most := int(max(r.group.Rows/rowsPerCandidate, fewCandidates))
	for i := range r.conditions {
		c := &r.conditions[i]
		if reader, values := r.storedColumn(c), c.candidates(); reader != nil && values != nil && len(values) <= most {
			if excluded, err := excludes(reader, values); excluded || err != nil {
				return excluded, err
			}
		}
	}
	return false, nil
}

// prunePages returns the rows of the row group that the page index does not rule out. It reads a column's
// index only if some page might fail a condition on that column.
func (r *fileReader) prunePages() (parquet.RowRanges, error) {
	wanted := parquet.RowRanges{{First: 0, End: r.group.Rows}}
	for i := range r.columns {
		column := &r.columns[i]
		var tests []StatsTest
		for j := range r.conditions {
			c := &r.conditions[j]
			if column.reader != nil && r.storedColumn(c) == column.reader && !matchesWholeRange(c, column.stats) {
				tests = append(tests, c.mayMatch)
			}
		}
		if tests == nil {
			continue
		}
		rows, err := column.reader.PagesWhere(func(page parquet.Stats) bool {
			for _, mayMatch := range tests {
				if !mayMatch(func(int) parquet.Stats { return page }) {
					return false
				}
			}
			return true
		})
		if err != nil {
			return nil, err
		}
		wanted = wanted.Intersect(rows)
	}
	return wanted, nil
}

// matchesWholeRange guesses that reading the page index would skip nothing. It is true if the row group has
// no nulls, and the condition accepts both the column's minimum and its maximum.
func matchesWholeRange(c *condition, stats parquet.Stats) bool {
	only := func(value any) ColumnStats {
		return func(int) parquet.Stats { return parquet.Stats{Min: value, Max: value, NoNulls: true} }
	}
	return stats.NoNulls && c.candidates() == nil && c.mayMatch(only(stats.Min)) && c.mayMatch(only(stats.Max))
}
