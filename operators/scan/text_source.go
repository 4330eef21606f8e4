package scan

import (
	"errors"

	"accel/expr/record"
	"accel/memory"
	"accel/operators/scan/lines"
	"accel/parquet"
	"accel/proto/accelpb"
	"accel/transition"
	"accel/vector"
)

// recordSource supplies the records of a split of a text file.
type recordSource interface {
	// Next returns up to n records, which are valid until the next call. It returns nil at the end.
	Next(n int) (*record.Block, error)
}

var errFileChanged = fileError{errors.New("the file's size has changed since it was listed")}

// openSource chooses who cuts the split into records.
func (r *textReader) openSource() error {
	split := lines.Split{
		Start: r.split.GetStart(), End: r.split.GetStart() + r.split.GetLength(), FileSize: r.split.GetFileSize(),
		Quoting: r.quoting,
	}
	switch path := r.split.GetLocalPath(); {
	case r.split.GetHostLines() && r.quoting != nil:
		return errLeftToSpark
	case r.split.GetHostLines():
		r.source = &hostLines{batches: r.env.Host.Lines(r.env.Node, r.index), mem: r.mem}
		return nil
	case path == "":
		split.ReadAt = (&remoteText{file: newRemoteFile(r.env, r.index, firstPiece), split: r.split}).readAt
	default:
		var err error
		if r.local, err = openLocal(path, split.FileSize); err != nil {
			return err
		}
		if info, err := r.local.file.Stat(); err != nil || info.Size() != split.FileSize {
			return errFileChanged
		}
		split.ReadAt = r.local.read
	}
	r.lines = lines.NewReader(split, r.mem)
	r.source = r.lines
	return nil
}

// hostLines has the JVM read the lines of a split, as it must if the file is compressed.
type hostLines struct {
	batches transition.Batches
	mem     *memory.Consumer
	// views has the JVM's latest lines, of which those from done on are still to be returned.
	views *vector.Vector
	done  int
	block record.Block
}

func (h *hostLines) Next(n int) (*record.Block, error) {
	if h.views == nil || h.done == h.views.Len {
		batch, err := h.batches.Next()
		if batch == nil || err != nil {
			return nil, err
		}
		h.views, h.done = batch.Columns[0], 0
	}
	views, spans, size := vector.Values[vector.View](h.views)[h.done:], memory.Resize(h.mem, h.block.Spans, n)[:0], 0
	var err error
	for _, line := range views[:min(len(views), n)] {
		if h.views.IsNull(h.done) {
			err = fileError{transition.ErrUnreadable}
			break
		}
		if line.Len() > record.MaxBytes {
			err = lines.ErrTooLong
			break
		}
		spans = append(spans, vector.Span{Offset: int32(size), Len: int32(line.Len())})
		size, h.done = size+line.Len()+1, h.done+1
	}
	if len(spans) == 0 {
		return nil, err
	}
	h.block = record.Block{Text: memory.Resize(h.mem, h.block.Text, size), Spans: spans}
	for row, span := range spans {
		copy(h.block.At(row), views[row].Bytes())
		h.block.Text[span.Offset+span.Len] = '\n'
	}
	return &h.block, nil
}

const (
	// The JVM fetches a remote text file in pieces of textPiece bytes, up to piecesAhead of them at a time. It keeps to
	// the split and lastLineBytes after it.
	textPiece, piecesAhead, lastLineBytes = 2<<20 - 1<<10, 6, 64 << 10
)

// remoteText reads a split of a remote file from start to end.
type remoteText struct {
	file  *remoteFile
	split *accelpb.Split
}

func (t *remoteText) readAt(into []byte, offset int64) error {
	var pieces []parquet.Span
	for i := range int64(piecesAhead) {
		if piece := textPieceOf(t.split, (offset-t.split.GetStart())/textPiece+i); piece.Length > 0 {
			pieces = append(pieces, piece)
		}
	}
	t.file.Expect(pieces)
	return t.file.ReadRanges([]parquet.Range{{Offset: offset, Into: into}})
}

func textPieceOf(split *accelpb.Split, i int64) parquet.Span {
	offset := split.GetStart() + i*textPiece
	end := min(offset+textPiece, split.GetStart()+split.GetLength()+lastLineBytes, split.GetFileSize())
	return parquet.Span{Offset: offset, Length: end - offset}
}

func firstPiece(split *accelpb.Split) parquet.Span { return textPieceOf(split, 0) }
