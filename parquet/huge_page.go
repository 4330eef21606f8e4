package parquet

import (
	"cmp"
	"encoding/binary"

	format "github.com/apache/arrow-go/v18/parquet"

	"accel/vector"
)

// A page of PLAIN byte arrays counts as huge if it decompresses to at least hugePageBytes, and its values and nulls
// average at least hugeEntryBytes.
const hugePageBytes, hugeEntryBytes = 8 << 20, 1 << 10

// hugePage is the unread rest of a page that is too large to decompress at once. The column's reader (leaf) reads such
// a page in parts of about vector.TargetBytes, and treats each part as a page.
//
// Such pages exist because writers check a page's size only now and then: parquet-mr as seldom as every 10,000 rows.
// Long strings that follow short ones can therefore make a page that is larger than the task's memory.
type hugePage struct {
	stream *pageStream
	// The field entries counts the page's values and nulls that follow the part being read. defs and reps decode their
	// definition and repetition levels.
	entries    int
	defs, reps hybrid
	// length is the length of the next value, if its length prefix has already been read. Otherwise it is -1.
	length int
}

// left returns how many of the page's entries (values and nulls) follow the part that is being read. p may be nil,
// which gives 0.
func (p *hugePage) left() int {
	if p == nil {
		return 0
	}
	return p.entries
}

func (l *leaf) isHuge(h *header) bool {
	return l.element.physical == format.Types.ByteArray && h.encoding == format.Encodings.Plain &&
		h.decodedSize >= hugePageBytes && h.decodedSize/h.entries >= hugeEntryBytes
}

// loadHuge starts reading a page that is too large to decompress at once. It loads all of the page's repetition and
// definition levels, and the first part of its values.
func (l *leaf) loadHuge(h *header) error {
	stream := l.pages.stream(h)
	l.huge = &hugePage{stream: stream, entries: h.entries, length: -1}
	l.spare = l.spare[:0]
	read := func(n int) error {
		at := len(l.spare)
		if err := l.file.reserve(int64(n)); err != nil || n > h.decodedSize {
			return cmp.Or(err, l.malformed())
		}
		l.file.grow(&l.spare, at+n)
		return stream.fill(l.spare[at:])
	}
	err := read(h.repBytes + h.defBytes)
	for _, highest := range []int32{l.element.rep, l.element.def} {
		if err == nil && h.kind == dataPage && highest > 0 {
			if err = read(4); err == nil {
				err = read(int(binary.LittleEndian.Uint32(l.spare[len(l.spare)-4:])))
			}
		}
	}
	if err != nil {
		return err
	}
	levels := thrift{data: l.spare}
	l.huge.reps = levelsOf(&levels, h, l.element.rep, h.repEncoding, h.repBytes)
	if l.huge.defs = levelsOf(&levels, h, l.element.def, h.defEncoding, h.defBytes); levels.failed {
		return l.malformed()
	}
	return l.nextPart()
}

// nextPart decompresses the next part of a page that is too large to decompress at once, and treats that part as the
// current page. A part has as many values and nulls as fit in vector.TargetBytes, and at least one.
func (l *leaf) nextPart() error {
	l.setAsidePinned()
	p := l.huge
	l.defs, l.reps, l.left = p.defs, p.reps, 0
	if err := l.file.resize(&l.buffer, vector.TargetBytes); err != nil {
		return err
	}
	l.buffer = l.buffer[:0]
	for level := []int32{0}; l.left < p.entries; l.left++ {
		defs := p.defs
		if l.element.def > 0 && !defs.read(level) {
			return l.malformed()
		}
		if level[0] == l.element.def {
			if fits, err := l.addValue(); err != nil {
				return err
			} else if !fits {
				break
			}
		}
		p.defs = defs
	}
	if l.element.rep > 0 && !p.reps.skip(l.left) {
		return l.malformed()
	}
	l.plain, l.pageCost = l.buffer, pageCost{entryBytes: float64(len(l.buffer)) / float64(l.left), alone: true}
	if p.entries -= l.left; p.entries == 0 {
		l.closeHugePage()
	}
	return nil
}

// addValue appends the huge page's next value to the part of that page that is being decompressed. It returns false,
// and leaves the value for the next part, if the part already has values and this one does not fit.
func (l *leaf) addValue() (fits bool, err error) {
	p, at := l.huge, len(l.buffer)
	if p.length < 0 {
		var prefix [4]byte
		if err := p.stream.fill(prefix[:]); err != nil {
			return false, err
		}
		if p.length = int(binary.LittleEndian.Uint32(prefix[:])); p.length > p.stream.header.decodedSize {
			return false, l.malformed()
		}
	}
	if end := at + 4 + p.length; at == 0 && end > cap(l.buffer) {
		err = l.file.resize(&l.buffer, int64(end))
	} else if at > 0 && end > vector.TargetBytes {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	l.buffer = binary.LittleEndian.AppendUint32(l.buffer[:at], uint32(p.length))[:at+4+p.length]
	p.length = -1
	return true, p.stream.fill(l.buffer[at+4:])
}

// closeHugePage discards the rest of the current huge page, if there is one.
func (l *leaf) closeHugePage() {
	if l.huge != nil {
		l.huge.stream.close()
		l.huge = nil
	}
}
