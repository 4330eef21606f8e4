package inspect

import (
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"accel/memory"
	"accel/parquet"
)

const (
	// nullPartition is the value in the folder name of a null partition (Spark's
	// ExternalCatalogUtils.DEFAULT_PARTITION_NAME).
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
	// maxFolders limits how deeply folders may nest, since symbolic links can form a cycle.
	maxFolders = 32
)

// table holds what the footers of a table's files say: their sizes, and the statistics of the requested columns.
type table struct {
	fileSizes []int64
	// rows holds the row count of each row group, in the same order as the statistics in column.groups.
	rows    []int64
	columns []*column
	// names lists the columns of the first file, for an error message.
	names []string
	// hasLog is whether the folder holds a table format's log.
	hasLog bool
}

// indexOf returns the position in t.columns of the column with the given name, or -1.
func (t *table) indexOf(name string) int {
	return slices.IndexFunc(t.columns, func(c *column) bool { return c.name == name })
}

// partitions maps a partition column's name, in lower case, to its value in one file's path.
type partitions map[string]string

func load(title string, read func(*table) error, columns []string) (*table, error) {
	t := &table{}
	for _, name := range columns {
		if t.indexOf(name) < 0 {
			t.columns = append(t.columns, &column{name: name})
		}
	}
	if err := read(t); err != nil {
		return nil, err
	}
	if len(t.fileSizes) == 0 {
		return nil, fmt.Errorf("%s holds no files", title)
	}
	for _, c := range t.columns {
		if c.kind == "" {
			return nil, fmt.Errorf("there is no column %q; the first file has %s", c.name, strings.Join(t.names, ", "))
		}
		c.finish()
	}
	return t, nil
}

// walk reads the footers of all the files under path. Like Spark (HadoopFSUtils.shouldFilterOutPathName), it
// ignores names that start with a dot or an underscore, unless the name is that of a partition, such as _a=1.
func (t *table) walk(path string, folders []string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		if err := t.readFile(path, partitionsOf(folders)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	case len(folders) > maxFolders:
		return fmt.Errorf("%s: folders nest deeper than %d", path, maxFolders)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder", path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name == "_delta_log" || name == "metadata" && entry.IsDir() && holdsIcebergLog(filepath.Join(path, name)) {
			t.hasLog = true
			continue
		}
		if name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") {
			continue
		}
		if err := t.walk(filepath.Join(path, name), append(slices.Clip(folders), filepath.Base(path))); err != nil {
			return err
		}
	}
	return nil
}

func holdsIcebergLog(folder string) bool {
	versions, _ := fs.Glob(os.DirFS(folder), "*.metadata.json")
	return len(versions) > 0
}

func partitionsOf(folders []string) partitions {
	values := partitions{}
	for _, folder := range folders {
		if name, text, ok := strings.Cut(folder, "="); ok {
			if unescaped, err := url.PathUnescape(text); err == nil {
				text = unescaped
			}
			values[strings.ToLower(name)] = text
		}
	}
	return values
}

func (t *table) readFile(path string, folders partitions) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	size, err := source.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	account := memory.NewAccount(memory.NewLimit(math.MaxInt64))
	defer account.Close()
	file, err := parquet.Open(footerSource{source}, size, account.NewConsumer("footer", nil), parquet.Options{})
	if err != nil {
		return err
	}
	groups, err := file.RowGroups(0, size)
	if err != nil {
		return err
	}
	if t.fileSizes = append(t.fileSizes, size); t.names == nil {
		t.names = file.Names()
	}
	for _, group := range groups {
		t.rows = append(t.rows, group.Rows)
	}
	for _, c := range t.columns {
		if text, isPartition := folders[strings.ToLower(c.name)]; isPartition {
			err = c.addPartition(text, len(groups))
		} else {
			err = c.addStored(file, groups)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

type footerSource struct{ *os.File }

func (s footerSource) ReadRanges(ranges []parquet.Range) (err error) {
	for i := 0; i < len(ranges) && err == nil; i++ {
		_, err = s.ReadAt(ranges[i].Into, ranges[i].Offset)
	}
	return err
}
