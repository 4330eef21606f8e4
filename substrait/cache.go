package substrait

import (
	"errors"
	"slices"

	"accel/proto/accelpb"
	"accel/vector"
)

// CacheWrite encodes its input as the batches of a cached table; accelpb.CacheWrite describes its output.
type CacheWrite struct {
	Node
	// BatchRows is the number of rows in a batch of Spark's own cache.
	BatchRows int
}

// CacheRead decodes the batches of a cached table; accelpb.CacheRead describes its input.
type CacheRead struct{ Node }

// CacheWriteSchema returns the output types of a CacheWrite of the given columns.
func CacheWriteSchema(columns []vector.Type) []vector.Type {
	schema := []vector.Type{vector.Int32.Type()}
	for _, t := range columns {
		schema = append(schema, vector.Binary.Type(), t, t, vector.Int32.Type(), vector.Int64.Type())
	}
	return schema
}

func cacheWrite(node Node, detail *accelpb.CacheWrite) (Rel, error) {
	if detail.GetBatchRows() <= 0 {
		return nil, errors.New("a cached batch must have at least one row")
	}
	node.Schema = CacheWriteSchema(node.Schema)
	return &CacheWrite{Node: node, BatchRows: int(detail.GetBatchRows())}, nil
}

func cacheRead(node Node, detail *accelpb.CacheRead) (Rel, error) {
	schema, err := each(detail.GetSchema().GetTypes(), DecodeType)
	if err != nil {
		return nil, err
	}
	frames := slices.Repeat([]vector.Type{vector.Binary.Type()}, len(schema))
	if !sameTypes(node.Schema, slices.Insert(frames, 0, vector.Int32.Type())) {
		return nil, errors.New("a read of a cache needs a number of rows, and a frame for each column")
	}
	node.Schema = schema
	return &CacheRead{node}, nil
}
