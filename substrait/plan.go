// Package substrait defines the engine's typed plan, and decodes it from the Substrait that the Spark plugin sends.
// proto/accel/v1/plan.proto describes how Spark's plans are written in Substrait.
//
// A decoded plan is immutable, because concurrent tasks share it. Its column references are in range and every
// expression has a type. A relation that cannot be decoded is not an error: it becomes an *Opaque with a fallback
// reason.
package substrait

import (
	"accel/proto/accelpb"
	"accel/vector"
)

// Rel is a relation: one of the pointer types in this package.
type Rel interface{ Common() *Node }

// Node holds the fields that every relation has.
type Node struct {
	// ID identifies the node of the producer's plan that the relation belongs to. One node may consist of several
	// relations. It is 0 in a plan without ids.
	ID     int32
	Schema []vector.Type
	Inputs []Rel
	// Pipelined says that Spark would run the node in whole-stage generated code; see accelpb.Pipelined.
	Pipelined bool
	// Divided says that the relation is below a Gather, and that each worker's copy of it yields a part of its rows.
	Divided bool
}

// Common implements Rel.
func (n *Node) Common() *Node { return n }

// Opaque is a node that the engine cannot run, either because the plugin could not translate it or because it could not
// be decoded.
type Opaque struct {
	Node
	Reason string
	// Typed says that Schema is known, so that an adapter can bring the node's rows into a fragment above it.
	Typed bool
	// Columnar says that Spark produces columnar batches for this node, which are cheaper to adapt than rows.
	Columnar bool
	// Slow says that the node is so expensive for each row, as a Python UDF is, that converting its rows adds little.
	Slow bool
}

// HostInput is an adapter: its rows come from a Spark operator, or from a Flight client.
type HostInput struct{ Node }

// HostOperator is a step that the plugin runs between two fragments; accelpb.HostOperator has the details.
type HostOperator struct{ Node }

// ShuffleInput reads what an Exchange wrote.
type ShuffleInput struct{ Node }

// BroadcastInput reads what an Exchange broadcast.
type BroadcastInput struct{ Node }

// Scan reads the splits of files that its task lists.
type Scan struct {
	Node
	// Names are the columns' names. Struct types in Schema have their fields' names.
	Names []string
	// Options is set for Parquet files, and Text for CSV, JSON and plain text.
	Options *accelpb.ParquetScan
	Text    *accelpb.TextScan
	// Defaults has, by column index, the boxed value to output for a file that lacks the column.
	Defaults map[int]any
	// Hint is nil, or a condition that a filter above applies. The scan may use it to skip data, but may also output
	// rows that fail it.
	Hint Expr
	// Filter is nil, or a condition that every output row satisfies. It must not be able to fail.
	Filter Expr
	// NextCondition is nil, or the condition that a filter directly above applies first. It can fail. The scan may skip
	// the rows for which it is certain to be false or null without failing.
	NextCondition Expr
	Needed        NeededColumns
	// VariantParts has an entry for each VARIANT of which only some paths are read, by its position among the names of
	// all the schema's columns and struct fields. The scan may leave the rest out of its values.
	VariantParts map[int32][]string
}

// IndexBuild makes the search index's entry for one file; accelpb.IndexBuild has the details.
type IndexBuild struct {
	Node
	Scan *Scan
	// Columns read the output of Scan.
	Columns []Expr
}

// ConstantColumns returns how many columns at the end of the schema take their values from the split.
func (s *Scan) ConstantColumns() int {
	return int(s.Options.GetConstantColumns() + s.Text.GetConstantColumns())
}

// NeededColumns has a flag for each output column of a relation, which is false if nothing reads the column. The
// operator may output nulls for such a column. A nil value means that every column is needed.
type NeededColumns = []bool

// Filter keeps the rows for which Condition is true. A nil Condition keeps every row: a rewrite leaves such a filter
// behind when it moves the whole condition into a scan, so that the filter's node still reports metrics.
type Filter struct {
	Node
	Condition Expr
}

// Project computes exactly the columns in Exprs.
type Project struct {
	Node
	Exprs []Expr
}

// Measure is one aggregate function.
type Measure struct {
	// Call.Typ is the type of the result. With ToBuffer, it is a struct of the fields of Spark's aggregation buffer.
	Call *Call
	// FromBuffer says that the arguments are the columns of Spark's aggregation buffer, which are to be merged.
	FromBuffer bool
	// ToBuffer says that the output is the columns of Spark's aggregation buffer, instead of the final result.
	ToBuffer bool
	// Filter is nil, or the condition of a FILTER (WHERE ...) clause. The arguments are not evaluated for the rows that
	// fail it.
	Filter Expr
}

// Aggregate outputs its keys and then its measures, which are its calls of aggregate functions. With no keys it outputs
// one row, or at least one if it is Partial.
type Aggregate struct {
	Node
	Keys     []Expr
	Measures []Measure
	// Partial says that a later aggregate merges the output, so a group may be emitted more than once.
	Partial bool
	// ObjectBuffers says that Spark keeps the buffers as JVM objects, not in an UnsafeRow, and so notices the overflow
	// of a decimal sum only when it outputs the sum.
	ObjectBuffers bool
	// Copies is the number of times that an Expand above this aggregate repeats each of its output rows, or 0 if there
	// is no such Expand. A partial aggregate gives up if it merges too few rows. With more copies each merged row saves
	// more work, so it gives up less readily.
	Copies int
	// Coarser, in a partial aggregate that merges buffers, lists further grouping sets. The input then has the columns
	// of the output, and is output as it is, along with the groups of each of these sets.
	Coarser []GroupingSet
}

// GroupingSet is a grouping of the groups of a finer set.
type GroupingSet struct {
	// From is the finer set: 0 for the aggregate's input, or else a position in Aggregate.Coarser, counted from 1.
	From int
	Keys []Expr
}

// JoinType says which rows and columns a join outputs.
type JoinType uint8

// The join types. Semi and anti joins output only the left columns. Existence adds to the left columns a non-null
// boolean, which says whether the row has a match.
const (
	Inner JoinType = iota
	LeftOuter
	RightOuter
	FullOuter
	LeftSemi
	LeftAnti
	Existence
)

// Side is an input of a join; it indexes Inputs.
type Side int

// The sides. A join whose Build is EitherSide picks the smaller input as its build side at run time.
const (
	Left Side = iota
	Right
	EitherSide
)

// Join matches rows whose keys are equal and not null, and for which Residual is true. With no keys
// it is a nested-loop join.
type Join struct {
	Node
	Type JoinType
	// Keys has the key expressions of each Side, over that side's own columns. Corresponding keys have the same type.
	Keys [2][]Expr
	// Residual is nil, or the rest of the join condition. It reads the left columns followed by the right columns.
	Residual Expr
	Build    Side
	// NullAware gives a LeftAnti join on one key the meaning of NOT IN.
	NullAware bool
	Needed    NeededColumns
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr                   Expr
	Descending, NullsFirst bool
}

// NoLimit is the count of a Fetch or a Sort that keeps all rows.
const NoLimit = -1

// Sort orders rows stably and keeps the first Limit.
type Sort struct {
	Node
	Keys  []SortKey
	Limit int64
	// GroupLimit is nil, or the only reader of the sort. The sort may then leave out rows which that would drop.
	GroupLimit *GroupLimit
}

// Fetch skips Offset rows and keeps the next Count.
type Fetch struct {
	Node
	Offset, Count int64
}

// Union outputs its inputs one after another.
type Union struct{ Node }

// Sequence is Spark's range(): Count numbers that begin at Start and increase by Step. They are divided into Slices
// parts, and each task outputs one part.
type Sequence struct {
	Node
	Start, Step, Count int64
	Slices             int32
}

// Expand outputs each row once for each projection.
type Expand struct {
	Node
	Projections [][]Expr
	// Unordered allows the copies of different rows to be mixed. Otherwise all the copies of a row come together.
	Unordered bool
}

// Generate repeats each row for every element of a list or a map; accelpb.Generate has the details.
type Generate struct {
	Node
	Collection              Expr
	Position, Inline, Outer bool
	Needed                  NeededColumns
}

// Ordering is how the input of a window is grouped and sorted.
type Ordering struct {
	Partition []Expr
	Order     []SortKey
}

// FrameBound is one end of a window frame. The zero value is CURRENT ROW, which in a RANGE frame includes the rows that
// tie with the current row.
type FrameBound struct {
	Unbounded bool
	// Offset is the distance in a ROWS frame, negative for preceding.
	Offset int64
	// Value is nil, or computes from the current row the value of the order key at this bound of a RANGE frame. For `5
	// PRECEDING` in ascending order, it is `key - 5`.
	Value Expr
}

// WindowCall is a ranking, offset or aggregate function over a frame.
type WindowCall struct {
	Call         *Call
	Range        bool
	Lower, Upper FrameBound
}

// Window appends a column for each call to its sorted input.
type Window struct {
	Node
	Ordering
	Calls []WindowCall
}

// GroupLimit keeps the rows of its sorted input for which a ranking function is at most Limit.
type GroupLimit struct {
	Node
	Ordering
	Function string
	Limit    int64
}

// Partitioning says where an Exchange sends a row.
type Partitioning uint8

// The partitionings, as Spark defines them.
const (
	Single Partitioning = iota
	Hash
	Range
	RoundRobin
	Broadcast
)

// Exchange is the root of a fragment that writes a shuffle or a broadcast.
type Exchange struct {
	Node
	Partitioning Partitioning
	Partitions   int
	// Columns are the input's columns to write; Schema has their types.
	Columns []int
	// Keys are the expressions that Hash partitioning hashes.
	Keys []Expr
	// Order and Bounds define Range partitioning. Each bound is a row of boxed values, one for each key of Order, and
	// the bounds are sorted.
	Order  []SortKey
	Bounds [][]any
}
