package parquet

import (
	"cmp"
	"slices"
)

const (
	// pieceBytes is the most that one request to a remote store fetches ahead. A large chunk is cut into several
	// pieces, so that its first pages are decoded while the rest arrive.
	// A piece stays under half of a 4 MiB region of the JVM's G1 collector, which would give it a whole region.
	pieceBytes = 2<<20 - 1<<10
	// At most this many bytes, and this many row groups, are fetched ahead of the current row group.
	laterBytes, laterGroups = 16 << 20, 8
)

// Span is a range of a file's bytes.
type Span struct{ Offset, Length int64 }

func (s Span) end() int64 { return s.Offset + s.Length }

// Prefetcher is a Source that can fetch bytes while the reader decodes others.
type Prefetcher interface {
	Source
	// Expect lists the spans that are likely to be read next, the most urgent first. It replaces the previous list.
	Expect(spans []Span)
}

// RemoteTail returns the span that Open reads first from a remote file of this size.
func RemoteTail(size int64) Span {
	if size <= remoteWholeBytes {
		return Span{Length: size}
	}
	return Span{Offset: size - remoteTailBytes, Length: remoteTailBytes}
}

// expected returns the spans that hold the wanted pages of the current row group, and the start of later groups.
//
// A later group has not been pruned yet, so all its rows are taken to be wanted. When it becomes the current group
// and that is so, it gives the same spans again, and the Prefetcher keeps them.
func (f *File) expected(leaves []*leaf, later []RowGroup) []Span {
	var runs []Span
	for _, l := range leaves {
		runs = l.pages.appendWanted(runs)
	}
	spans := f.cut(runs)
	var ahead int64
	for _, group := range later[:min(len(later), laterGroups)] {
		for _, span := range f.cut(f.chunksIn(group, leaves)) {
			if ahead += span.Length; ahead > laterBytes {
				return spans
			}
			spans = append(spans, span)
		}
	}
	return spans
}

// appendWanted appends each run of adjacent pages that is still to be read. The dictionary is always wanted.
func (p *pages) appendWanted(runs []Span) []Span {
	start := p.offset
	for i, page := range p.locations {
		if p.wanted.Overlaps(page.firstRow, page.endRow) {
			continue
		}
		runs = append(runs, Span{Offset: start, Length: page.offset - start})
		if start = p.end; i+1 < len(p.locations) {
			start = p.locations[i+1].offset
		}
	}
	return append(runs, Span{Offset: start, Length: p.end - start})
}

// chunksIn locates the chunks of the leaves in a row group. It reads nothing, and so returns nothing if that part of
// the footer is not in memory.
func (f *File) chunksIn(group RowGroup, leaves []*leaf) (chunks []Span) {
	data := f.cached(&f.footer.readBuffer, group.offset, group.length)
	starts := new(groupIndex).locate(group, data)
	for _, l := range leaves {
		if column := l.element.column; column < len(starts) {
			c := parseChunk(&thrift{data: data[starts[column]:]})
			chunks = append(chunks, Span{Offset: c.firstPage(), Length: c.size})
		}
	}
	return chunks
}

// cut turns runs of pages into pieces. It merges small runs that lie close together, and splits large ones. All the
// columns are decoded side by side, so the pieces are ordered by how far into their runs they start.
func (f *File) cut(runs []Span) []Span {
	runs = slices.DeleteFunc(runs, func(run Span) bool {
		return run.Length == 0 || !f.holds(run.Offset, run.Length) || run.Offset >= f.tail.offset
	})
	slices.SortFunc(runs, func(a, b Span) int { return cmp.Compare(a.Offset, b.Offset) })
	type piece struct {
		Span
		due float64
	}
	var pieces []piece
	for len(runs) > 0 {
		run := runs[0]
		for runs = runs[1:]; len(runs) > 0 && run.absorb(runs[0]); {
			runs = runs[1:]
		}
		for done := int64(0); done < run.Length; done += pieceBytes {
			span := Span{Offset: run.Offset + done, Length: min(pieceBytes, run.Length-done)}
			pieces = append(pieces, piece{span, float64(done) / float64(run.Length)})
		}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.due, b.due) })
	spans := make([]Span, len(pieces))
	for i, p := range pieces {
		spans[i] = p.Span
	}
	return spans
}

// absorb extends the span over a later one, if that is close by and the two fit in one piece.
func (s *Span) absorb(next Span) bool {
	length := max(s.end(), next.end()) - s.Offset
	fits := next.Offset <= s.end()+mergeGap && length <= pieceBytes
	if fits {
		s.Length = length
	}
	return fits
}
