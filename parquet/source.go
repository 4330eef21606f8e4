package parquet

import (
	"cmp"
	"slices"
	"sort"
)

const (
	// The first read of a file fetches this much from its end. That covers a small footer, or all of a small file.
	localTailBytes, remoteTailBytes = 32 << 10, 256 << 10
	// A remote file of up to this size is fetched whole. At 80 MB/s that takes 13 ms, less than a second request.
	remoteWholeBytes = 1 << 20
	// localAhead is how far to read past a page of a local file. It covers the next header, and perhaps small pages.
	localAhead = 1<<maxSmallBits - headerBytes
	// The columns of a remote file share remoteBudget bytes for reading ahead. Each column's share lies
	// between minRemoteAhead and maxRemoteAhead.
	remoteBudget, minRemoteAhead, maxRemoteAhead = 16 << 20, 2 << 10, pieceBytes
	// mergeGap is the largest gap between two ranges that is cheaper to read than to make a second request.
	mergeGap = 64 << 10
)

// Source holds the bytes of a file.
type Source interface {
	// ReadRanges fills every range, or fails.
	ReadRanges(ranges []Range) error
}

// Range asks for len(Into) bytes at Offset.
type Range struct {
	Offset int64
	Into   []byte
}

// extent is a range of the file's bytes that is held in memory.
type extent struct {
	offset int64
	data   []byte
}

func (e *extent) end() int64 { return e.offset + int64(len(e.data)) }

// slice returns the n bytes at a file offset, or nil if the extent does not hold them all.
func (e *extent) slice(offset, n int64) []byte {
	if at := offset - e.offset; at >= 0 && n >= 0 && at+n <= int64(len(e.data)) {
		return e.data[at : at+n]
	}
	return nil
}

// scratch is working memory that the columns of a file share.
type scratch struct {
	indices, relative, present []int32
	nulls                      nullBits
	raw                        []byte
	index, page                extent
	request                    [1]Range
}

func (f *File) holds(offset, n int64) bool { return offset >= 0 && n >= 0 && n <= f.size-offset }

// view returns the n bytes at a file offset. If they are not in memory, it reads them into readBuffer, along
// with up to ahead further bytes. The result is valid until readBuffer is next used.
func (f *File) view(readBuffer *extent, offset, n, ahead int64) ([]byte, error) {
	if !f.holds(offset, n) {
		return nil, refuse("%d bytes at offset %d lie outside the file", n, offset)
	}
	if data := f.cached(readBuffer, offset, n); data != nil || n == 0 {
		return data, nil
	}
	if err := f.fill(readBuffer, offset, min(n+max(ahead, 0), f.size-offset)); err != nil {
		return nil, err
	}
	return readBuffer.data[:n], nil
}

func (f *File) cached(readBuffer *extent, offset, n int64) []byte {
	if data := readBuffer.slice(offset, n); data != nil {
		return data
	}
	if i := sort.Search(len(f.fetched), func(i int) bool { return f.fetched[i].offset > offset }); i > 0 {
		if data := f.fetched[i-1].slice(offset, n); data != nil {
			return data
		}
	}
	return f.tail.slice(offset, n)
}

func (f *File) fill(readBuffer *extent, offset, n int64) error {
	if err := f.resize(&readBuffer.data, n); err != nil {
		return err
	}
	readBuffer.offset = offset
	f.scratch.request[0] = Range{Offset: offset, Into: readBuffer.data}
	return f.read(f.scratch.request[:])
}

func (f *File) read(ranges []Range) error {
	for _, r := range ranges {
		f.BytesRead += int64(len(r.Into))
	}
	return f.source.ReadRanges(ranges)
}

// PrepareRead announces that only the wanted rows of these columns will be read. The columns must all have
// been moved to the same row group. It loads the offset indexes that are needed to skip pages, and for a
// remote file it sets up reading ahead. The row groups in later may be read after this one.
func (f *File) PrepareRead(columns []*Column, wanted RowRanges, later []RowGroup) error {
	var leaves []*leaf
	for _, column := range columns {
		leaves = append(leaves, column.leaves...)
	}
	for i := range f.fetched {
		f.freeBuffer(&f.fetched[i].data)
	}
	f.fetched = f.fetched[:0]
	if len(leaves) == 0 {
		return nil
	}
	whole := wanted.Count() == leaves[0].chunk.rows
	budget, err := f.aheadBudget()
	if err != nil {
		return err
	}
	for _, l := range leaves {
		if f.options.Remote {
			l.pages.ahead = min(max(budget/int64(len(leaves)), minRemoteAhead), maxRemoteAhead)
		}
		if !whole {
			if err := l.pages.restrictTo(l.chunk, wanted); err != nil {
				return err
			}
		}
	}
	if source, ok := f.source.(Prefetcher); ok {
		if !whole {
			later = nil // The filter has pruned this row group, and may well prune the next ones.
		}
		source.Expect(f.expected(leaves, later))
	}
	if whole && f.options.Remote {
		return f.prefetchChunks(leaves)
	}
	return nil
}

// aheadBudget returns how many bytes the columns of a remote file may read ahead in all. Starting from remoteBudget, it
// halves the amount until twice that much can be reserved, or the amount is down to largeBytes. The factor of two is
// needed because the bytes also pass through the memory shared with the JVM.
func (f *File) aheadBudget() (int64, error) {
	budget := int64(remoteBudget)
	for ; f.options.Remote && budget > largeBytes; budget /= 2 {
		if fits, err := f.mem.TryReserve(2 * budget); fits || err != nil {
			return budget, err
		}
	}
	return budget, nil
}

// prefetchChunks reads the start of every column chunk in one request. It merges ranges that lie close together.
func (f *File) prefetchChunks(leaves []*leaf) error {
	slices.SortFunc(leaves, func(a, b *leaf) int { return cmp.Compare(a.pages.offset, b.pages.offset) })
	var spans [][2]int64
	for _, l := range leaves {
		start, end := l.pages.offset, min(l.pages.offset+l.pages.ahead, l.pages.end)
		switch last := len(spans) - 1; {
		case start >= end || f.cached(&l.pages.readBuffer, start, end-start) != nil:
		case last >= 0 && start <= spans[last][1]+min(mergeGap, l.pages.ahead):
			spans[last][1] = max(spans[last][1], end)
		default:
			spans = append(spans, [2]int64{start, end})
		}
	}
	if len(spans) == 0 {
		return nil
	}
	ranges := make([]Range, len(spans))
	for i, span := range spans {
		ranges[i].Offset = span[0]
		if err := f.resize(&ranges[i].Into, span[1]-span[0]); err != nil {
			return err
		}
		f.fetched = append(f.fetched, extent{offset: span[0], data: ranges[i].Into})
	}
	return f.read(ranges)
}
