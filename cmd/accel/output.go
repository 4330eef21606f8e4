package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// recordWriter writes the batches of a result. It must not keep a batch after Write returns, and Close does not close
// the underlying writer.
type recordWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

var formats = map[string]func(io.Writer, *arrow.Schema) (recordWriter, error){
	".arrow": func(out io.Writer, schema *arrow.Schema) (recordWriter, error) {
		return ipc.NewFileWriter(out, ipc.WithSchema(schema))
	},
	".parquet": func(out io.Writer, schema *arrow.Schema) (recordWriter, error) {
		properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy),
			parquet.WithMaxRowGroupLength(1<<18))
		writer, err := pqarrow.NewFileWriter(schema, out, properties, pqarrow.DefaultWriterProps())
		return parquetWriter{writer}, err
	},
	//nolint:unparam // The signature is shared with the formats that can return an error.
	".csv": func(out io.Writer, schema *arrow.Schema) (recordWriter, error) {
		return &textWriter{
			out: out, schema: schema, separator: ",", quote: quoteForCSV, flush: func() error { return nil },
		}, nil
	},
}

// writeFile writes a result to a temporary file, and renames that to path at the end. A failed query therefore leaves
// an existing file as it was.
func writeFile(path string, schema *arrow.Schema, write func(recordWriter) error) error {
	format, known := formats[strings.ToLower(filepath.Ext(path))]
	if !known {
		return fmt.Errorf("--output must end in .arrow, .parquet or .csv, unlike %q", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := os.FileMode(0o666)
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".accel-"+rand.Text()),
		os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	defer os.Remove(file.Name())
	buffered := bufio.NewWriter(file)
	out, err := format(buffered, schema)
	if err == nil {
		err = write(out)
	}
	if err := errors.Join(err, buffered.Flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// parquetWriter buffers batches, so that each batch does not become a row group of its own.
type parquetWriter struct{ *pqarrow.FileWriter }

func (w parquetWriter) Write(record arrow.RecordBatch) error { return w.WriteBuffered(record) }

// textWriter writes a line of names, and then a line for each row.
type textWriter struct {
	out             io.Writer
	schema          *arrow.Schema
	separator, null string
	quote           func(string) string
	flush           func() error
	rows            int
	named           bool
}

// quoteForCSV quotes a field that has special characters. It also quotes an empty string, to distinguish it from a
// null.
func quoteForCSV(text string) string {
	if text == "" || strings.ContainsAny(text, ",\"\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// quoteForTerminal escapes control characters and invalid UTF-8, which could break the table's layout or act as
// terminal commands.
func quoteForTerminal(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}

// alignedRows is how many rows of a printed table are buffered in order to align their columns.
const alignedRows = 10_000

func newTablePrinter(out io.Writer, schema *arrow.Schema) recordWriter {
	buffered := bufio.NewWriter(out)
	columns := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	return &textWriter{
		out: columns, schema: schema, separator: "\t", null: "NULL", quote: quoteForTerminal,
		flush: func() error { return errors.Join(columns.Flush(), buffered.Flush()) },
	}
}

func (w *textWriter) line(cells []string) error {
	_, err := fmt.Fprintln(w.out, strings.Join(cells, w.separator))
	return err
}

func (w *textWriter) header() error {
	if w.named {
		return nil
	}
	w.named = true
	var names []string
	for _, field := range w.schema.Fields() {
		names = append(names, w.quote(field.Name))
	}
	return w.line(names)
}

func (w *textWriter) Write(record arrow.RecordBatch) error {
	err, cells := w.header(), make([]string, record.NumCols())
	for row := 0; row < int(record.NumRows()) && err == nil; row++ {
		for i, column := range record.Columns() {
			cells[i] = w.cell(column, row)
		}
		err = w.line(cells)
		if w.rows++; w.rows%alignedRows == 0 && err == nil {
			err = w.flush()
		}
	}
	return err
}

func (w *textWriter) cell(column arrow.Array, row int) string {
	if column.DataType().ID() == arrow.NULL || column.IsNull(row) {
		return w.null
	}
	if decimals, ok := column.(*array.Decimal128); ok {
		return decimals.Value(row).ToString(decimals.DataType().(*arrow.Decimal128Type).Scale)
	}
	return w.quote(column.ValueStr(row))
}

func (w *textWriter) Close() error { return errors.Join(w.header(), w.flush()) }
