package substrait

import (
	"fmt"
	"slices"

	"accel/proto/accelpb"
	"accel/vector"
)

// Write encodes its input as Parquet, and outputs the bytes of the files in chunks; accelpb.ParquetWrite has the
// details.
type Write struct {
	Node
	Options *accelpb.ParquetWrite
	// Partition lists the input columns that determine a file's folder. Data lists the input columns that are stored in
	// the file.
	Partition, Data []int
	// Statistics are computed over the rows of each file.
	Statistics []Measure
}

func (s scope) write(node Node, options *accelpb.ParquetWrite) (Rel, error) {
	write := &Write{Node: node, Options: options}
	write.Schema = nil
	for _, i := range options.GetPartitionColumns() {
		if i < 0 || int(i) >= len(s.schema) {
			return nil, fmt.Errorf("a write is partitioned by column %d of %d", i, len(s.schema))
		}
		write.Partition, write.Schema = append(write.Partition, int(i)), append(write.Schema, s.schema[i])
	}
	for i := range s.schema {
		if !slices.Contains(write.Partition, i) {
			write.Data = append(write.Data, i)
		}
	}
	write.Schema = append(write.Schema, vector.Binary.Type(), vector.Int64.Type())
	var err error
	if write.Statistics, err = each(options.GetStatistics(), s.measure); err != nil {
		return nil, err
	}
	for _, statistic := range write.Statistics {
		write.Schema = append(write.Schema, statistic.Call.Typ)
	}
	return write, nil
}
