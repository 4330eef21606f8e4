package query

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"accel/substrait/standard"
	"accel/transition/arrowio"
	"accel/vector"
)

const (
	suffix = ".parquet"
	// nullPartition is the folder name for a null partition value (Spark's
	// ExternalCatalogUtils.DEFAULT_PARTITION_NAME).
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
)

var errOutside = errors.New("it lies outside the data folder")

// Folder is a standard.Catalog over one folder. Each Parquet file in it is a table, and so is each subfolder of Parquet
// files. It never returns a path outside the folder, even through a symbolic link. The zero Folder has no tables.
type Folder struct {
	// root is the folder's path with all symbolic links resolved. given is its absolute path as the user wrote it.
	root, given string
}

// OpenFolder returns the catalog of dir, or an error if dir cannot be listed.
func OpenFolder(dir string) (f Folder, err error) {
	if f.given, err = filepath.Abs(dir); err != nil {
		return f, err
	}
	if f.root, err = filepath.EvalSymlinks(f.given); err == nil {
		_, err = os.ReadDir(f.root)
	}
	return f, err
}

// Names returns the sorted names of the possible tables. It does not check that they can be read.
func (f Folder) Names() (names []string, err error) {
	if f.root == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(f.root)
	for _, entry := range entries {
		name, isFile := strings.CutSuffix(entry.Name(), suffix)
		if !hidden(name) && (isFile || !entry.Type().IsRegular()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// hidden reports whether a file is not table data, by the same naming rule as Spark's HadoopFSUtils. Spark's writers
// use such names for checksums, _SUCCESS markers and unfinished output.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// Table implements standard.Catalog. It prefers an exact match of the name, and otherwise ignores case.
func (f Folder) Table(name string) (*standard.Table, error) {
	names, err := f.Names()
	if err != nil {
		return nil, err
	}
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	}
	if at < 0 {
		return nil, fmt.Errorf("%w %q in the data folder", standard.ErrNoTable, name)
	}
	if _, err := os.Lstat(filepath.Join(f.root, names[at]+suffix)); err == nil {
		return f.open(names[at] + suffix)
	}
	return f.open(names[at])
}

// Files implements standard.Catalog, for a file: URI or a path, which may be relative to the folder.
func (f Folder) Files(uri string) (*standard.Table, error) {
	path := uri
	if parsed, err := url.Parse(uri); err == nil && parsed.Scheme != "" {
		if path = parsed.Path; parsed.Scheme != "file" || parsed.Host != "" {
			return nil, fmt.Errorf("%q: %w", uri, errOutside)
		}
	}
	for _, root := range []string{f.root, f.given} {
		if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	if f.root == "" || !filepath.IsLocal(path) {
		return nil, fmt.Errorf("%q: %w", uri, errOutside)
	}
	return f.open(filepath.Clean(path))
}

// resolve follows the symbolic links in a path that is relative to the folder. It returns the same error for a missing
// file and for a file outside the folder, so that a client cannot probe for files elsewhere.
func (f Folder) resolve(name string) (string, fs.FileInfo, error) {
	if path, err := filepath.EvalSymlinks(filepath.Join(f.root, name)); err == nil {
		if relative, err := filepath.Rel(f.root, path); err == nil && filepath.IsLocal(relative) {
			info, err := os.Lstat(path)
			return path, info, err
		}
	}
	return "", nil, fmt.Errorf("%q does not exist, or %w", name, errOutside)
}

func (f Folder) open(name string) (*standard.Table, error) {
	table := &standard.Table{}
	if err := f.collect(table, name, map[string]string{}, nil); err != nil {
		return nil, err
	}
	if len(table.Files) == 0 {
		return nil, fmt.Errorf("%q has no Parquet file", name)
	}
	var err error
	if table.Row, err = columnsOf(table.Files[0].Path); err != nil {
		return nil, fmt.Errorf("reading %s: %w", table.Files[0].Name, err)
	}
	return table, nil
}

// collect adds to table the file called name, or all the files under the folder of that name. above lists the enclosing
// folders, to detect a cycle of symbolic links.
func (f Folder) collect(table *standard.Table, name string, partition map[string]string, above []string) error {
	path, info, err := f.resolve(name)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		table.Files = append(table.Files, standard.File{
			Name: name, Path: path, Size: info.Size(), Partition: partition,
		})
		return nil
	case !info.IsDir() || slices.Contains(above, path):
		return fmt.Errorf("%q is neither a file nor a folder of files", name)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !hidden(entry.Name()) {
			inner := partition
			if column, value, named := strings.Cut(entry.Name(), "="); named && !entry.Type().IsRegular() {
				inner = withPartition(table, partition, column, value)
			}
			err = f.collect(table, filepath.Join(name, entry.Name()), inner, append(above, path))
		}
	}
	return err
}

func withPartition(table *standard.Table, outer map[string]string, column, value string) map[string]string {
	if !slices.Contains(table.Partitions, column) {
		table.Partitions = append(table.Partitions, column)
	}
	inner := maps.Clone(outer)
	if unescaped, err := url.PathUnescape(value); err == nil {
		value = unescaped
	}
	if value != nullPartition {
		inner[column] = value
	}
	return inner
}

// columnsOf reads a Parquet file's schema. It recovers from panics, because arrow-go panics on some malformed footers.
func columnsOf(path string) (row vector.Type, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed footer: %v", cause)
		}
	}()
	opened, err := os.Open(path)
	if err != nil {
		return row, err
	}
	defer opened.Close()
	reader, err := file.NewParquetReader(opened)
	if err != nil {
		return row, err
	}
	stored := reader.MetaData().Schema
	converted, err := pqarrow.FromParquet(stored, nil, nil)
	if err != nil {
		return row, err
	}
	row = arrowio.RowOf(converted.Fields())
	for i, field := range converted.Fields() {
		// The scan supports nanosecond timestamps only when they are stored as INT96. The null type marks any other as
		// unreadable.
		if leaf, ok := stored.Root().Field(i).(*schema.PrimitiveNode); ok && leaf.PhysicalType() != format.Types.Int96 {
			if t, ok := field.Type.(*arrow.TimestampType); ok && t.Unit == arrow.Nanosecond {
				row.Children[i] = vector.Null.Type()
			}
		}
	}
	return row, nil
}
