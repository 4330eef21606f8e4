package inspect

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"accel/parquet"
)

// listing is what a table format's log says about a table. The plugin's FileListing writes it.
type listing struct {
	Columns []listedColumn
	Files   []struct {
		Path string
		// Partition holds the values of the columns that the file need not store, with nil for a null.
		Partition map[string]*string
	}
}

// listedColumn says how to find a column in a file: by its field id if both have one, or else by its stored name.
type listedColumn struct {
	Name, Stored string
	ID           *int32
}

// ReportListed is Report for a Delta or Iceberg table, whose live files are listed in JSON.
func ReportListed(out io.Writer, in io.Reader, columns []string, where string) error {
	var l listing
	if err := json.NewDecoder(in).Decode(&l); err != nil {
		return fmt.Errorf("the listing: %w", err)
	}
	return reportOn(out, "the table", l.read, columns, where)
}

func (l *listing) read(t *table) error {
	for _, c := range t.columns {
		i := slices.IndexFunc(l.Columns, func(own listedColumn) bool { return strings.EqualFold(own.Name, c.name) })
		if i < 0 {
			return fmt.Errorf("the table has no column %q", c.name)
		}
		c.listed = &l.Columns[i]
	}
	for _, file := range l.Files {
		values := partitions{}
		for name, value := range file.Partition {
			if values[strings.ToLower(name)] = nullPartition; value != nil {
				values[strings.ToLower(name)] = *value
			}
		}
		if err := t.readFile(file.Path, values); err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	return nil
}

// nameIn returns the column's name in a file. It reports false if the file's field ids show that it lacks the column.
func (c *column) nameIn(file *parquet.File) (string, bool) {
	switch {
	case c.listed == nil:
		return c.name, true
	case c.listed.ID != nil && file.HasIDs():
		return file.NameOf(*c.listed.ID)
	}
	return c.listed.Stored, true
}
