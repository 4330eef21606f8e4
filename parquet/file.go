// Package parquet reads Parquet files into vectors, with the same results as Spark's reader. It also exposes
// the metadata by which a scan skips row groups and pages.
//
// arrow-go parses the schema in the footer. This package parses a row group's metadata when that is needed, and decodes
// pages one at a time into pooled memory. A column only moves forward. A page that has no wanted row is not
// decompressed, unless the column lies in a list or a map, where only the page's levels tell where rows end.
//
// An "entry" is one position in a primitive column's levels: a value, a null or an empty list. "Rep" and
// "def" are Parquet's repetition and definition levels.
//
// Nothing in a file is trusted. Anything that is malformed, or that might not be read exactly as Spark would
// read it, gives a *RefusalError, so that the caller can use Spark's reader instead.
package parquet

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"accel/memory"
)

const (
	magic, encryptedMagic = "PAR1", "PARE"
	// trailerBytes is the size of the end of a file: the footer's length and the magic number.
	trailerBytes = 8
	// maxBytes is the largest page, page index or row group metadata that the reader accepts.
	maxBytes = 1 << 30
)

// ErrNotParquet reports a file that is too short, or does not end as a Parquet file must.
var ErrNotParquet = errors.New("not a Parquet file")

// RefusalError reports data that is corrupt, or that this package cannot read exactly as Spark does. A scan
// responds by handing the split to Spark's reader.
type RefusalError struct{ Reason string }

func (e *RefusalError) Error() string { return e.Reason }

func refuse(format string, args ...any) error {
	return &RefusalError{Reason: fmt.Sprintf(format, args...)}
}

// RebaseMode says which calendar a file uses for dates before 1582-10-15 and timestamps before 1900.
type RebaseMode uint8

// The modes are the values of spark.sql.parquet.datetimeRebaseModeInRead. CORRECTED reads old values as they
// are, LEGACY converts them from the hybrid Julian calendar of Spark 2, and EXCEPTION fails on them.
const (
	RebaseCorrected RebaseMode = iota
	RebaseLegacy
	RebaseException
)

// Options are the settings that affect how a file is read.
type Options struct {
	CaseSensitive bool
	// These modes apply only to files that Spark did not write. A file from Spark records its calendar in the footer.
	DatetimeRebase, Int96Rebase RebaseMode
	// Remote is set if each read is a slow round trip. The reader then makes fewer and larger reads.
	Remote bool
	// ReadAsSpark refuses the pages that we could decode, but that Spark reads only in some versions or under
	// some settings. Spark's reader then decides whether the query fails.
	ReadAsSpark bool

	// The remaining options describe where the reader of some Spark differs from this package. A file that meets such a
	// difference is refused. accelpb.ParquetScan explains each of them.
	ForbidsWidening, ConvertsByAnnotation                  bool
	NullsStructsWithoutFields, IgnoresTypesOfRenamedFields bool
	ForbidsShredding                                       bool
	LastLogicalType                                        int

	// Iceberg makes the reader follow Iceberg's rules in place of Spark's. NameMapping says that the table has one.
	Iceberg, NameMapping bool
}

// File is an open file. It is not safe for concurrent use.
type File struct {
	// BytesRead is the number of bytes that have been requested from the Source.
	BytesRead int64
	// PagesPruned counts the data pages that hold none of the rows given to PrepareRead. PagesSkipped counts
	// the other data pages that were not decoded, because no Read selected a row in them.
	PagesPruned, PagesSkipped int64

	source  Source
	size    int64
	mem     *memory.Consumer
	options Options
	// The field footer locates the metadata of each row group. The field group locates the metadata of each column
	// chunk in the row group that a column last moved to.
	footer footer
	group  groupIndex
	root   *element
	// columns is the number of primitive columns in the file's schema.
	columns int
	hasIDs  bool
	// The field tail caches the end of the file, which was read to find the footer. For a remote file, the field
	// fetched caches the start of each column chunk of the current row group.
	tail    extent
	fetched []extent
	scratch scratch
	small   smallBuffers
}

// Open reads the footer of a file that has the given size. All memory comes from mem, so the File, its
// columns and their vectors are valid until mem.FreeAll. An error from source is returned unchanged.
func Open(source Source, size int64, mem *memory.Consumer, options Options) (*File, error) {
	f := newFile(mem)
	f.source, f.size, f.options = source, size, options
	meta, err := f.readFooter()
	if err != nil {
		return nil, err
	}
	if meta.IsSetEncryptionAlgorithm() {
		return nil, refuse("the file is encrypted")
	}
	f.chooseRebaseModes(meta)
	return f, f.readSchema(meta)
}

func newFile(mem *memory.Consumer) *File {
	return &File{mem: mem, small: smallBuffers{arena: memory.NewArena(mem)}}
}

// chooseRebaseModes overrides the configured rebase modes if Spark wrote the file. It follows Spark's
// DataSourceUtils.getRebaseSpec, which compares version numbers as strings.
func (f *File) chooseRebaseModes(meta *metadata.FileMetaData) {
	entries := map[string]string{}
	for _, entry := range meta.GetKeyValueMetadata() {
		entries[entry.Key] = entry.GetValue()
	}
	version, bySpark := entries["org.apache.spark.version"]
	if !bySpark || f.options.Iceberg {
		return
	}
	mode := func(gregorianSince, legacyKey string) RebaseMode {
		if _, legacy := entries[legacyKey]; legacy || version < gregorianSince {
			return RebaseLegacy
		}
		return RebaseCorrected
	}
	f.options.DatetimeRebase = mode("3.0.0", "org.apache.spark.legacyDateTime")
	f.options.Int96Rebase = mode("3.1.0", "org.apache.spark.legacyINT96")
}
