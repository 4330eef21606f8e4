package parquet

import (
	"fmt"

	"github.com/cespare/xxhash/v2"
)

// This file has what a search index needs to know about a file and its columns.

// FooterHash returns a hash of the file's footer.
func (f *File) FooterHash() (uint64, error) {
	digest, footer := xxhash.New(), &f.footer
	for at := footer.start; at < footer.end; at += footer.readBufferBytes() {
		data, err := footer.view(at, min(footer.readBufferBytes(), footer.end-at))
		if err != nil {
			return 0, err
		}
		_, _ = digest.Write(data) // A hash never fails.
	}
	return digest.Sum64(), nil
}

// Origin names what the file stores for the column, or for the struct field to which a path of ordinals leads. The name
// is the same whether the column was matched by name or by id. Two reads of the same file, with the same origin and as
// the same type, give the same values. The origin is empty if the file lacks the field.
//
// A path may lead into a struct that is read from a VARIANT. The origin is then that of the whole VARIANT.
func (c *Column) Origin(path []int) string {
	n := c.root.follow(path)
	switch options := &c.file.options; {
	case n.element == nil:
		return ""
	case n.builder == nil && !n.leaf.exact:
		return fmt.Sprintf("field %d, calendars %d %d", n.element.position, options.DatetimeRebase, options.Int96Rebase)
	}
	return fmt.Sprintf("field %d", n.element.position)
}

// PageStarts returns the first row of each page of the current row group, for a path that has an Origin. It returns nil
// if the file does not tell.
func (c *Column) PageStarts(path []int) (starts []int64, err error) {
	n := c.root.follow(path)
	pages, err := c.file.offsetIndex(n.leaf.chunk)
	for _, page := range pages {
		starts = append(starts, page.firstRow)
	}
	return starts, err
}
