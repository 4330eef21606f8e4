package scan

import (
	"context"
	"errors"
	"slices"

	"accel/expr/record"
	"accel/memory"
	"accel/operators/scan/lines"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// errLeftToSpark hands the rest of a split to Spark's reader, which raises or ignores any error as it normally would.
var errLeftToSpark = errors.New("only Spark's reader can read the rest of the split")

// Once Spark has parsed more than half of a split's records, and at least this many, it reads the rest by itself.
const fewestToGiveUp = 20_000

// textReader reads one split of a text file. For each block of records it decodes the ordinary ones, has Spark parse
// the others, and outputs the rows in the order of the file.
//
// Spark may make any number of rows from a record. They are appended to the decoded rows, and the field order then
// lists the rows to output:
//
//	record      {"a":1}   [{"a":2},{"a":3}]   (blank)   {"a":4}
//	verdict     Decoded   Unusual             Skipped   Decoded
//	rows        1         ?                   ?         4         2   3
//	order       0, 4, 5, 3
type textReader struct {
	*scan
	*textFormat
	index int
	split *accelpb.Split
	local *localFile
	// lines is the source, unless the JVM cuts the lines.
	source  recordSource
	lines   *lines.Reader
	decoder record.Decoder

	verdicts []record.Verdict
	rows     *vector.Builder
	// order is nil if the rows are exactly the block's records. It shrinks as its rows are output through gathered.
	order, orderBuffer []int32
	gathered           *vector.Builder
	parser             hostParser
	constants          []*vector.Vector
	batch              vector.Batch

	// done counts the records whose rows have been or are about to be output. Spark has parsed byHost of them.
	done, byHost int64
	// resume is where Spark's reader would continue after those records; see accelpb.InputRequest.
	resume int64
	// begun is set after the first record that is not skipped, which may be a header.
	begun bool
	// failure ends the reading, once the rows before it have been output.
	failure error
}

func (r *textReader) next() (*vector.Batch, error) {
	if r.source == nil {
		if err := r.open(); err != nil {
			return nil, err
		}
	}
	for {
		if err := context.Cause(r.env.Context); err != nil {
			return nil, err
		}
		rows := &r.rows.Vector
		if len(r.order) == 0 {
			if more, err := r.readBlock(); !more {
				return nil, err
			}
		}
		if r.order != nil {
			n := min(len(r.order), r.env.BatchRows)
			rows, r.order = r.gathered.Gather(rows, r.order[:n]), r.order[n:]
		}
		r.env.Metrics["scanned_rows"] += int64(rows.Len)
		for _, constant := range r.constants {
			constant.Len = rows.Len
		}
		r.batch.Columns = append(append(r.batch.Columns[:0], rows.Children...), r.constants...)
		r.batch.Rows = vector.All(rows.Len)
		if err := r.filters.apply(&r.batch, nil); err != nil {
			return nil, err
		}
		if r.batch.Count() > 0 {
			return &r.batch, nil
		}
	}
}

func (r *textReader) open() (err error) {
	for i, constant := range r.split.GetConstants() {
		literal, err := substrait.DecodeLiteral(constant)
		if err != nil {
			return err
		}
		builder := vector.NewBuilder(r.mem, r.rel.Schema[r.fileColumns+i])
		r.constants = append(r.constants, builder.Constant(literal.Value, 0))
	}
	r.rows, r.gathered = vector.NewBuilder(r.mem, r.call.Typ), vector.NewBuilder(r.mem, r.call.Typ)
	r.parser = newHostParser(r.env, r.mem, r.index, r.call.Typ)
	if r.decoder, err = r.newDecoder(r.mem); err != nil {
		return err
	}
	return r.openSource()
}

// readBlock decodes the next records into the fields rows and order. It returns false at the end, and on an error.
func (r *textReader) readBlock() (more bool, err error) {
	if r.failure != nil {
		return false, r.failure
	}
	if r.byHost >= fewestToGiveUp && 2*r.byHost > r.done {
		return false, errLeftToSpark
	}
	// A struct with thousands of fields takes space for each of them, however short its record is.
	limit := min(max(2*vector.TargetBytes/flatWidth(r.call.Typ), 1), r.env.BatchRows)
	block, err := r.source.Next(limit)
	if block == nil {
		return false, err
	}
	r.verdicts = memory.Resize(r.mem, r.verdicts, len(block.Spans))
	_, err = r.mem.Attempt(r.mem.Reserve, func() error {
		r.decoder.Decode(block, r.rows, r.verdicts)
		return nil
	})
	if err != nil {
		return false, err
	}
	done, first := len(r.verdicts), r.findFirst()
	if r.order = nil; slices.Max(r.verdicts) != record.Decoded {
		if done, err = r.arrange(block, first); err != nil {
			return false, err
		}
	}
	r.done += int64(done)
	// While there have been only blank lines, Spark's reader must start afresh, since a header may follow.
	if r.begun = r.begun || 0 <= first && first < done; r.begun && r.quoting != nil {
		r.resume = r.lines.ResumeOffset(done)
	} else if r.begun {
		r.resume = r.done
	}
	return true, nil
}

// flatWidth is the bytes that a row of a type takes, without the elements of its lists and maps.
func flatWidth(t vector.Type) int {
	width := t.Layout().Width() + 1
	if t.Kind == vector.Struct {
		for _, field := range t.Children {
			width += flatWidth(field)
		}
	}
	return width
}

// findFirst returns the index in the block of the split's first record that is not skipped, or -1. If that is a
// header, it leaves the record to Spark.
func (r *textReader) findFirst() int {
	if r.begun {
		return -1
	}
	first := slices.IndexFunc(r.verdicts, func(v record.Verdict) bool { return v != record.Skipped })
	if first >= 0 && r.hasHeader() {
		r.verdicts[first] = max(r.verdicts[first], record.Unusual)
	}
	return first
}

func (r *textReader) hasHeader() bool { return r.options.GetHeader() && r.split.GetStart() == 0 }

// arrange has Spark parse the block's unusual records, and sets the field order. It returns the number of records that
// it has dealt with. If that is not all, Spark's reader must continue from there.
func (r *textReader) arrange(block *record.Block, first int) (done int, err error) {
	verdicts := r.verdicts
	if r.quoting != nil {
		// Apart from a header, Spark can parse a multi-line record only as part of its file.
		for row, verdict := range verdicts {
			if verdict == record.Unclear || verdict == record.Unusual && (row != first || !r.hasHeader()) {
				verdicts = verdicts[:row]
				break
			}
		}
	}
	parsed, err := r.parser.parse(block, verdicts, first)
	if err != nil {
		return 0, err
	}
	lists, elements, appended := vector.Values[vector.Span](parsed), parsed.Children[0], r.rows.Len
	r.orderBuffer = memory.Resize(r.mem, r.orderBuffer, len(verdicts)+elements.Len+1)
	for i := range elements.Len {
		r.orderBuffer[i] = int32(i)
	}
	r.rows.Append(elements, r.orderBuffer[:elements.Len])
	r.order = r.orderBuffer[:0]
	for ; done < len(verdicts) && (verdicts[done] < record.Unusual || len(lists) > 0); done++ {
		if verdicts[done] == record.Decoded {
			r.order = append(r.order, int32(done))
		} else if verdicts[done] != record.Skipped {
			for i := range lists[0].Len {
				r.order = append(r.order, int32(appended)+lists[0].Offset+i)
			}
			lists = lists[1:]
			r.countHostRecord(done == first && r.hasHeader())
		}
	}
	if done < len(r.verdicts) {
		r.failure = errLeftToSpark
	}
	return done, nil
}

func (r *textReader) countHostRecord(isHeader bool) {
	if !isHeader {
		r.byHost++
		r.env.Metrics["host_records"]++
	}
}

func (r *textReader) handOver() (reader, error) {
	return &resumedText{scan: r.scan, batches: r.env.Host.Resume(r.env.Node, r.index, r.resume, r.rel.Schema)}, nil
}

func (r *textReader) close() {
	if r.lines != nil {
		r.env.Metrics["bytes_read"] += r.lines.BytesRead
	} else if r.source != nil {
		r.env.Metrics["bytes_read"] += r.split.GetLength()
	}
	if r.local != nil {
		r.local.close()
	}
}
