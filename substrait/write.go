package substrait

import (
	"fmt"
	"slices"

	"accel/proto/accelpb"
	"accel/vector"
)

// Write encodes its input as Parquet or as text, and outputs the bytes of the files in chunks; accelpb.ParquetWrite has
// the details.
type Write struct {
	Node
	// Options is nil for a write of text, which has Text instead.
	Options *accelpb.ParquetWrite
	Text    *accelpb.TextWrite
	// Partition lists the input columns that determine a file's folder. Data lists the input columns that are stored in
	// the file. Deletes lists those that name a row to delete.
	Partition, Data, Deletes []int
	// Statistics are computed over the rows of each file.
	Statistics []Measure
}

func (s scope) write(node Node, options *accelpb.ParquetWrite) (Rel, error) {
	return s.writeColumns(&Write{Node: node, Options: options}, options.GetPartitionColumns())
}

func (s scope) textWrite(node Node, options *accelpb.TextWrite) (Rel, error) {
	return s.writeColumns(&Write{Node: node, Text: options}, options.GetPartitionColumns())
}

// writeColumns fills in what a write does with each column of its input, and its schema.
func (s scope) writeColumns(write *Write, partition []int32) (Rel, error) {
	column := func(i int32) (int, error) {
		if i < 0 || int(i) >= len(s.schema) {
			return 0, fmt.Errorf("a write refers to column %d of %d", i, len(s.schema))
		}
		return int(i), nil
	}
	var err error
	if write.Partition, err = each(partition, column); err != nil {
		return nil, err
	}
	if write.Deletes, err = each(write.Options.GetDeleteColumns(), column); err != nil {
		return nil, err
	}
	if write.Statistics, err = each(write.Options.GetStatistics(), s.measure); err != nil {
		return nil, err
	}
	for i := range s.schema {
		if !slices.Contains(write.Partition, i) && !slices.Contains(write.Deletes, i) {
			write.Data = append(write.Data, i)
		}
	}
	write.Schema = nil
	for _, i := range write.Partition {
		write.Schema = append(write.Schema, s.schema[i])
	}
	write.Schema = append(write.Schema, vector.Binary.Type(), vector.Int64.Type())
	for _, statistic := range write.Statistics {
		write.Schema = append(write.Schema, statistic.Call.Typ)
	}
	for _, i := range write.Deletes {
		write.Schema = append(write.Schema, s.schema[i])
	}
	return write, nil
}
