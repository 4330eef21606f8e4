package scan

import (
	"accel/operators/op"
	"accel/parquet"
	"accel/proto/accelpb"
	"accel/transition"
)

// splitsAhead is the number of later splits whose first read, such as a footer, is fetched while a split is read. That
// is all of a small file.
const splitsAhead = 6

// remoteFile is a file with no local path. The JVM reads its bytes for us through Hadoop's file system.
type remoteFile struct {
	env   *op.Env
	split int
	// firstRead returns the span that the format reads first in a split.
	firstRead func(*accelpb.Split) parquet.Span
	// expected is the list of pieces to send with the next request, or nil if the JVM has the current list.
	expected []transition.Piece
}

func newRemoteFile(env *op.Env, split int, firstRead func(*accelpb.Split) parquet.Span) *remoteFile {
	f := &remoteFile{env: env, split: split, firstRead: firstRead}
	f.Expect([]parquet.Span{firstRead(env.Input().GetSplits()[split])})
	return f
}

func remoteTail(split *accelpb.Split) parquet.Span { return parquet.RemoteTail(split.GetFileSize()) }

// Expect implements parquet.Prefetcher.
func (f *remoteFile) Expect(spans []parquet.Span) {
	f.expected = []transition.Piece{}
	add := func(split int, span parquet.Span) {
		f.expected = append(f.expected, transition.Piece{Split: split, Offset: span.Offset, Length: span.Length})
	}
	for _, span := range spans {
		add(f.split, span)
	}
	splits := f.env.Input().GetSplits()
	for i := f.split + 1; i < len(splits) && i <= f.split+splitsAhead; i++ {
		if splits[i].GetLocalPath() == "" && !splits[i].GetHostLines() {
			add(i, f.firstRead(splits[i]))
		}
	}
}

func (f *remoteFile) ReadRanges(ranges []parquet.Range) error {
	request := make([]transition.Range, len(ranges))
	for i, r := range ranges {
		request[i] = transition.Range(r)
	}
	expected := f.expected
	f.expected = nil
	return fromHost(f.env.Host.ReadRanges(f.env.Node, f.split, request, expected))
}
