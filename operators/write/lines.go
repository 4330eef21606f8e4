package write

import (
	"errors"

	"accel/memory"
	"accel/vector"
)

// lines is the encoder of text files. Its one column already has each row's text, with the line separator, so it only
// joins those values. It holds about one piece of the file at a time.
type lines struct {
	mem         *memory.Consumer
	flat        *vector.Builder
	rows, limit int64
	// text has the bytes that have been written. Those before the index read have been output.
	text []byte
	read int
	// ended is set from EndFile until the file's last piece has been read. That piece may be empty.
	ended bool
}

func newLines(fileRows int64, types []vector.Type, mem *memory.Consumer) (*lines, error) {
	if fileRows <= 0 || len(types) != 1 || types[0].Layout() != vector.LayoutView {
		return nil, errors.New("a write of text needs one column of lines, and a positive limit on a file's rows")
	}
	return &lines{mem: mem, flat: vector.NewBuilder(mem, types[0]), limit: fileRows}, nil
}

func (l *lines) RowsLeft() int64 { return l.limit - l.rows }

func (l *lines) Write(columns []*vector.Vector, rows []int32) (int, error) {
	l.text, l.read = l.text[:copy(l.text, l.text[l.read:])], 0
	rows = rows[:min(int64(len(rows)), l.RowsLeft())]
	column := l.flat.Compact(columns[0], rows)
	views, size, n := vector.Values[vector.View](column), len(l.text), 0
	for ; n < len(rows) && size < pieceBytes; n++ {
		if column.IsNull(n) {
			return 0, errors.New("a line of a text file is null")
		}
		size += views[n].Len()
	}
	if size > cap(l.text) {
		room := max(size, 2*pieceBytes)
		if err := l.mem.Reserve(memory.Footprint(room)); err != nil {
			return 0, err
		}
		l.text = memory.Grow(l.mem, l.text, room)[:len(l.text)]
	}
	for i := range n {
		l.text = append(l.text, views[i].Bytes()...)
	}
	l.rows += int64(n)
	return n, nil
}

func (l *lines) EndFile() (rows int64, err error) {
	rows, l.rows, l.ended = l.rows, 0, true
	return rows, nil
}

func (l *lines) Ready() bool { return l.ended || len(l.text)-l.read >= pieceBytes }

func (l *lines) Read(buffer []byte) (int, error) {
	n := copy(buffer, l.text[l.read:])
	l.read += n
	l.ended = l.ended && l.read < len(l.text)
	return n, nil
}

func (l *lines) Spill() (int64, error) { return 0, nil }
func (l *lines) Close()                {}
