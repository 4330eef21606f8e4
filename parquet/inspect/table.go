package inspect

import (
	"fmt"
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
	// rows holds the row count of each row group, in the same order as each column's groups.
	rows    []int64
	columns map[string]*column
	// names lists the columns of the first file, for an error message.
	names []string
}

type column struct {
	// kind is empty until a file is found that has the column.
	kind      kind
	partition bool
	groups    []span
}

// partitions maps a partition column's name, in lower case, to its value in one file's path.
type partitions map[string]string

func load(path string, columns []string) (*table, error) {
	if strings.Contains(path, "://") {
		return nil, fmt.Errorf("%s: only a local path can be inspected", path)
	}
	t := &table{columns: map[string]*column{}}
	for _, name := range columns {
		t.columns[name] = &column{}
	}
	if err := t.walk(path, nil); err != nil {
		return nil, err
	}
	if len(t.fileSizes) == 0 {
		return nil, fmt.Errorf("%s holds no files", path)
	}
	for _, name := range columns {
		if t.columns[name].kind == "" {
			return nil, fmt.Errorf("there is no column %q; the first file has %s", name, strings.Join(t.names, ", "))
		}
		t.columns[name].inferPartitionType()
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
		if err := t.readFile(path, info.Size(), partitionsOf(folders)); err != nil {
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
		if name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") {
			continue
		}
		if err := t.walk(filepath.Join(path, name), append(slices.Clip(folders), filepath.Base(path))); err != nil {
			return err
		}
	}
	return nil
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

func (t *table) readFile(path string, size int64, folders partitions) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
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
	for name, c := range t.columns {
		if text, isPartition := folders[strings.ToLower(name)]; isPartition {
			err = c.addPartition(text, len(groups))
		} else {
			err = c.addStored(file, name, groups)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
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

func (c *column) addPartition(text string, groups int) error {
	null := text == nullPartition
	s := span{low: value{text: text}, high: value{text: text}, bounded: !null, noNulls: !null, onlyNulls: null}
	c.groups, c.partition = append(c.groups, slices.Repeat([]span{s}, groups)...), true
	return c.setKind(texts)
}

func (c *column) addStored(file *parquet.File, name string, groups []parquet.RowGroup) error {
	field, err := file.FlatField(name)
	if field == nil {
		c.groups = append(c.groups, slices.Repeat([]span{{onlyNulls: true}}, len(groups))...)
		return err
	}
	reader, err := file.Column(*field)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if err := reader.MoveTo(group); err != nil {
			return err
		}
		stats := reader.Stats()
		s := span{bounded: stats.Min != nil, noNulls: stats.NoNulls, onlyNulls: stats.OnlyNulls}
		if s.bounded {
			s.low, s.high = unbox(stats.Min, field.Type), unbox(stats.Max, field.Type)
		}
		c.groups = append(c.groups, s)
	}
	return c.setKind(kinds[field.Type.Kind])
}

func (c *column) setKind(k kind) error {
	if c.kind != "" && c.kind != k {
		return fmt.Errorf("it is a %s here, and a %s in an earlier file", k, c.kind)
	}
	c.kind = k
	return nil
}

// inferPartitionType makes numbers of a partition column's values if all are. Dates sort as text.
func (c *column) inferPartitionType() {
	if !c.partition || c.kind != texts {
		return
	}
	typed := slices.Clone(c.groups)
	for i := range typed {
		if s := &typed[i]; s.bounded {
			n, err := numbers.read(s.low.text)
			if err != nil {
				return
			}
			s.low, s.high = n, n
		}
	}
	c.kind, c.groups = numbers, typed
}
