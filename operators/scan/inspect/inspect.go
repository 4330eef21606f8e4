// Package inspect implements `accel inspect`, which reports from a table's Parquet footers how well the table
// is laid out for pruning.
//
// It reads statistics with package parquet, and evaluates the user's condition with scan.NewStatsTest. The
// row groups that it reports as pruned are therefore those that a scan would skip by their statistics.
package inspect

import (
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strings"

	"accel/operators/scan"
	"accel/parquet"
	"accel/substrait"
)

const (
	// smallFile is the size below which a file counts as small: a quarter of Spark's default split of 128 MiB.
	smallFile = 32 << 20
	barWidth  = 40
)

// Report writes a report on the table at path, which is a folder or one file. It covers small files, the clustering
// depth of each of the columns and, unless where is empty, how many row groups that SQL condition would prune.
func Report(out io.Writer, path string, columns []string, where string) error {
	if strings.Contains(path, "://") {
		return fmt.Errorf("%s: only a local path can be inspected", path)
	}
	return reportOn(out, path, func(t *table) error { return t.walk(path, nil) }, columns, where)
}

// reportOn is Report for the files that read adds to a table.
func reportOn(out io.Writer, name string, read func(*table) error, columns []string, where string) error {
	var filter *condition
	if where != "" {
		var err error
		if filter, err = parse(where); err != nil {
			return fmt.Errorf("the condition: %w", err)
		}
	}
	t, err := load(name, read, append(filter.columns(), columns...))
	if err != nil {
		return err
	}
	sections := []string{t.describeFiles()}
	for _, name := range columns {
		sections = append(sections, describeDepth(t.columns[t.indexOf(name)]))
	}
	if filter != nil {
		bound, err := filter.bind(t)
		if err != nil {
			return fmt.Errorf("the condition: %w", err)
		}
		sections = append(sections, t.describePruning(where, bound))
	}
	_, err = io.WriteString(out, strings.Join(sections, "\n"))
	return err
}

func (t *table) describeFiles() string {
	sizes := slices.Sorted(slices.Values(t.fileSizes))
	small, _ := slices.BinarySearch(sizes, smallFile)
	text := fmt.Sprintf("Files: %d, of %s in all, with %d row groups and %d rows\n",
		len(sizes), size(sum(sizes)), len(t.rows), sum(t.rows))
	text += fmt.Sprintf("Small files (under %s): %d; the median file has %s\n",
		size(smallFile), small, size(sizes[len(sizes)/2]))
	if small > max(1, len(sizes)/2) {
		text += "Each file costs an open and a footer. Write fewer, larger ones.\n"
	}
	if t.hasLog {
		text += "This is a Delta or Iceberg table, and these may include files that it no longer uses. " +
			"accel_spark.inspect takes only its live files.\n"
	}
	return text
}

func describeDepth(c *column) string {
	depths := depthsOf(c.groups)
	if len(depths) == 0 {
		return c.name + ": only nulls\n"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: clustering depth %.1f (1 is best, %d is worst)\n",
		c.name, float64(sum(depths))/float64(len(depths)), len(depths))
	// Bucket b of the histogram counts the row groups whose clustering depth is above 2^(b-1) and at most 2^b.
	buckets := make([]int, bits.Len64(uint64(slices.Max(depths)-1))+1)
	for _, depth := range depths {
		buckets[bits.Len64(uint64(depth-1))]++
	}
	fmt.Fprintf(&text, "%13s  %10s\n", "depth", "row groups")
	for b, count := range buckets {
		label := fmt.Sprint(1 << b)
		if b > 1 {
			label = fmt.Sprint(1<<(b-1)+1, "-", label)
		}
		bar := strings.Repeat("#", (count*barWidth+len(depths)-1)/len(depths))
		fmt.Fprintln(&text, strings.TrimRight(fmt.Sprintf("%13s  %10d  %s", label, count, bar), " "))
	}
	usable := func(s parquet.Stats) bool { return s.Min != nil || s.OnlyNulls }
	if unknown := len(slices.DeleteFunc(slices.Clone(c.groups), usable)); unknown > 0 {
		fmt.Fprintf(&text, "%d row groups have no usable statistics, and count as overlapping all others.\n", unknown)
		if c.kind == timestamps {
			text.WriteString("Spark writes none for timestamps " +
				"unless spark.sql.parquet.outputTimestampType is TIMESTAMP_MICROS.\n")
		}
	}
	return text.String()
}

func (t *table) describePruning(where string, filter substrait.Expr) string {
	var groups, rows int64
	mayMatch := scan.NewStatsTest(filter)
	for group := range t.rows {
		stats := func(column int) parquet.Stats { return t.columns[column].groups[group] }
		if mayMatch != nil && !mayMatch(stats) {
			groups, rows = groups+1, rows+t.rows[group]
		}
	}
	return fmt.Sprintf("%s: prunes %d of %d row groups, %.1f%% of the rows\n",
		where, groups, len(t.rows), 100*float64(rows)/float64(max(sum(t.rows), 1)))
}

func sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}

func size(bytes int64) string {
	unit := min(max(bits.Len64(uint64(bytes))-1, 0)/10, 4)
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	return fmt.Sprintf("%.1f %s", float64(bytes)/float64(int64(1)<<(10*unit)), units[unit])
}
