// Package transition is the boundary between a fragment (the native part of a task) and Spark's JVM. It
// defines what a fragment may ask of the JVM, and moves batches in both directions through shared memory.
//
// A region is a piece of memory that both processes map. The gRPC messages carry only offsets into regions. A
// region is overwritten by the next request of the same kind, so its data is valid only until then.
package transition

import (
	"errors"

	"accel/vector"
)

// ErrUnreadable is the error of ReadRanges and Marks when the JVM could not read the bytes. The scan then hands the
// split to Spark's own reader, which fails, or skips the file, just as it would without Accel.
var ErrUnreadable = errors.New("the JVM could not read the requested bytes of the file")

// Host is what a fragment can ask of the JVM that runs its task. The methods block, and must be called from the
// fragment's goroutine. While a fragment waits for rows from Input, any of its operators may be asked to spill.
type Host interface {
	TextHost
	// Input returns rows that Spark produces. If split is WholeInput, they are the input of an adapter. Otherwise they
	// are that split of a scan, read by the source's own reader. No work is done before the first Next.
	Input(node int32, split int, schema []vector.Type) Batches
	// Frames returns a stream of serialized batches. For a broadcast it is the whole broadcast, from the start. For a
	// shuffle it is the blocks that Spark must fetch, as opposed to the local ones that the task lists.
	Frames(node int32) Chunks
	// ReadRanges reads byte ranges of a scan's file through Hadoop's file system, for a split with no local path.
	// Unless expected is nil, it replaces the list of pieces that the JVM fetches ahead; see accelpb.RangesRequest.
	ReadRanges(node int32, split int, ranges []Range, expected []Piece) error
	// Marks returns the serialized bitmap of a split that has one; see accelpb.MarksRequest. The bytes are valid until
	// the next call of Marks or ReadRanges.
	Marks(node int32, split int) ([]byte, error)
	// IndexEntry returns the size of the search index's entry for a split, or 0 if there is none, and the version of
	// the split's file; see accelpb.EntryRequest. ReadRanges reads the entry as the split ^split.
	IndexEntry(node int32, split int) (size int64, fileVersion string, err error)
	// Call has Spark evaluate a host expression on the active rows of args. site is the plugin's number for
	// the expression. The results are appended to out, in order.
	//
	// Call may return fewer results than rows, and then has not evaluated the remaining rows. It stops early if the
	// results are large, and before a row that fails. If it returns no result at all, the first row has failed.
	Call(site int32, args *vector.Batch, out *vector.Builder) error
}

// WholeInput is the split argument of Host.Input for an adapter, which has no splits.
const WholeInput = -1

// Batches is a stream of batches. Next returns nil at the end. A batch is valid until the next call.
type Batches interface {
	Next() (*vector.Batch, error)
}

// Chunks is a stream of bytes from the JVM. Next returns an empty chunk at the end. A chunk never spans two
// shuffle blocks, but may end in the middle of a frame. It is valid until the next call.
type Chunks interface {
	Next() (chunk []byte, block int64, err error)
}

// Piece is a range of the file of a split.
type Piece struct {
	Split          int
	Offset, Length int64
}

// Range asks for len(Into) bytes at Offset.
type Range struct {
	Offset int64
	Into   []byte
}

// TextHost is what a scan of text files can ask of the JVM.
type TextHost interface {
	// Resume is like Input for a split of a text file, but starts part of the way in; see accelpb.InputRequest.
	Resume(node int32, split int, from int64, schema []vector.Type) Batches
	// Lines returns the lines of a split of a text file, as one binary column. A null ends them if the JVM fails.
	Lines(node int32, split int) Batches
	// Parse is like Call, for Spark's parser of the records of a split of a text file; see accelpb.CallRequest.
	Parse(node int32, split int, args *vector.Batch, out *vector.Builder) error
}
