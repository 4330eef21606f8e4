package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// A footer is read in pieces of these sizes, because with many row groups it can be larger than a task's memory.
const localFooterBytes, remoteFooterBytes = 256 << 10, 4 << 20

// RowGroup identifies a row group of a file.
type RowGroup struct {
	Index int
	// FirstRow is the index in the file of the group's first row, and Rows is the group's row count.
	FirstRow, Rows int64

	// offset and length locate the group's metadata within the file.
	offset, length int64
	// midpoint is the file offset of the middle of the group's data. columns is the number of its column chunks.
	midpoint int64
	columns  int
}

// footer parses the Thrift struct FileMetaData in one pass. The row groups make up nearly all of a large
// footer, so it only notes where each one's metadata lies. A chunk's metadata is parsed later, when a column
// moves to it (see chunk.go).
type footer struct {
	file       *File
	readBuffer extent
	// The footer lies in the file from start to end. offset is where the next unread byte lies.
	start, offset, end int64
	groups             []RowGroup
}

// readFooter locates the row groups, and returns the remaining metadata, such as the schema.
func (f *File) readFooter() (*metadata.FileMetaData, error) {
	start, length, err := f.findFooter()
	if err != nil {
		return nil, err
	}
	f.footer = footer{file: f, start: start, offset: start, end: start + length}
	rest, err := f.footer.read()
	if err != nil {
		return nil, err
	}
	return parseMetadata(rest)
}

func (f *File) findFooter() (start, length int64, err error) {
	if f.size < int64(len(magic)+trailerBytes) {
		return 0, 0, fmt.Errorf("%w: it has only %d bytes", ErrNotParquet, f.size)
	}
	guess := min(f.size, localTailBytes)
	if f.options.Remote {
		guess = RemoteTail(f.size).Length
	}
	if err := f.fill(&f.tail, f.size-guess, guess); err != nil {
		return 0, 0, err
	}
	trailer := f.tail.data[guess-trailerBytes:]
	switch string(trailer[4:]) {
	case magic:
	case encryptedMagic:
		return 0, 0, refuse("the footer is encrypted")
	default:
		return 0, 0, fmt.Errorf("%w: it ends in %q instead of PAR1", ErrNotParquet, trailer[4:])
	}
	length = int64(binary.LittleEndian.Uint32(trailer))
	if start = f.size - trailerBytes - length; start < int64(len(magic)) {
		return 0, 0, fmt.Errorf("%w: its footer length of %d bytes is more than the file holds", ErrNotParquet, length)
	}
	return start, length, nil
}

// read fills r.groups. It returns the footer's bytes with the list of row groups made empty, for arrow-go to parse.
func (r *footer) read() (rest []byte, err error) {
	const rowGroupsField = 4
	for last := int64(0); ; {
		var id int64
		var kind byte
		header, err := r.next(func(t *thrift) { id, kind = t.field(last) })
		if rest, last = append(rest, header...), id; err != nil || kind == thriftStop {
			return rest, err
		}
		value := []byte{thriftStruct} // This one byte is the Thrift encoding of an empty list of structs.
		if id == rowGroupsField && kind == thriftList {
			err = r.readGroups()
		} else {
			value, err = r.next(func(t *thrift) { t.skip(kind) })
		}
		if err != nil {
			return nil, err
		}
		rest = append(rest, value...)
	}
}

func (r *footer) readGroups() error {
	var n uint64
	_, err := r.next(func(t *thrift) { n = t.structs() })
	r.groups = nil
	for firstRow := int64(0); n > 0 && err == nil; n-- {
		var group RowGroup
		offset := r.offset
		_, err = r.next(func(t *thrift) { group = parseGroup(t) })
		group.Index, group.FirstRow, group.offset, group.length = len(r.groups), firstRow, offset, r.offset-offset
		r.groups, firstRow = append(r.groups, group), firstRow+group.Rows
	}
	return err
}

// next calls parse to consume one Thrift value, and returns that value's bytes. If the value runs past the
// bytes in memory, next reads more of the footer and calls parse again.
func (r *footer) next(parse func(t *thrift)) ([]byte, error) {
	left := r.end - r.offset
	data := r.file.tail.slice(r.offset, left)
	if data == nil {
		data = r.readBuffer.slice(r.offset, max(r.readBuffer.end()-r.offset, 0))
	}
	for {
		t := thrift{data: data}
		if parse(&t); !t.failed {
			data = data[:len(data)-len(t.data)]
			r.offset += int64(len(data))
			return data, nil
		}
		if int64(len(data)) >= left {
			return nil, refuse("malformed footer")
		}
		var err error
		if data, err = r.view(r.offset, min(max(2*int64(len(data)), r.readBufferBytes()), left)); err != nil {
			return nil, err
		}
	}
}

func (r *footer) readBufferBytes() int64 {
	if r.file.options.Remote {
		return remoteFooterBytes
	}
	return localFooterBytes
}

// view returns n bytes of the footer at a file offset. They are valid until the next call.
func (r *footer) view(offset, n int64) ([]byte, error) {
	return r.file.view(&r.readBuffer, offset, n, min(r.readBufferBytes(), r.end-offset)-n)
}

// parseGroup parses just enough of a row group's metadata to know its row count and which split it belongs to.
func parseGroup(t *thrift) RowGroup {
	group, size, sized := RowGroup{Rows: -1}, int64(0), false
	var chunks thrift
	t.fields(func(id int64, kind byte) bool {
		switch {
		case id == 1 && kind == thriftList:
			chunks = *t
			return false
		case id == 3 && kind == thriftInt64:
			group.Rows = t.int()
		case id == 6 && kind == thriftInt64:
			size, sized = t.int(), true
		default:
			return false
		}
		return true
	})
	if t.failed {
		return group
	}
	group.columns = int(chunks.structs())
	for i := 0; i < group.columns && (i == 0 || !sized); i++ {
		meta := parseChunk(&chunks)
		if i == 0 {
			group.midpoint = meta.dataOffset
			if meta.hasDictionaryOffset {
				group.midpoint = min(meta.dataOffset, meta.dictionaryOffset)
			}
		}
		if !sized {
			size += meta.size
		}
	}
	if group.midpoint += size / 2; chunks.failed {
		group.columns = 0
	}
	return group
}

// parseMetadata has arrow-go parse the footer, and turns its panics on malformed schemas into errors. Its
// Thrift decoder allocates by the list lengths in the data. That is safe here, because footer.read has
// already walked through every list, and so has checked those lengths.
func parseMetadata(data []byte) (meta *metadata.FileMetaData, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = refuse("malformed footer: %v", cause)
		}
	}()
	if meta, err = metadata.NewFileMetaData(data, nil); err != nil {
		return nil, refuse("malformed footer: %v", err)
	}
	return meta, nil
}

// RowGroups returns the row groups of the split [start, start+length). As in Spark, a row group belongs to
// the split that contains its midpoint (parquet-mr's ParquetMetadataConverter.filterFileMetaDataByMidpoint).
func (f *File) RowGroups(start, length int64) ([]RowGroup, error) {
	var owned []RowGroup
	for i, group := range f.footer.groups {
		if group.columns == 0 || group.columns != f.columns || group.Rows < 0 {
			return nil, refuse("row group %d is malformed, or has other columns than the file's schema", i)
		}
		if group.midpoint >= start && group.midpoint-start < length && group.Rows > 0 {
			owned = append(owned, group)
		}
	}
	return owned, nil
}
