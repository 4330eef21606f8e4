package standard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// ErrNoTable is wrapped by the error of a Catalog that does not know a name.
var ErrNoTable = errors.New("there is no table")

// Catalog finds the Parquet files that a plan may read.
type Catalog interface {
	Table(name string) (*Table, error)
	// Files returns the file or the folder at a URI.
	Files(uri string) (*Table, error)
}

// Table is one or more Parquet files.
type Table struct {
	// Row is a struct of the first file's columns. A column that the engine cannot read has the null type.
	Row vector.Type
	// Partitions name the columns whose values are in the names of folders.
	Partitions []string
	Files      []File
}

// File is a Parquet file. Name is for messages, and Path is to open it.
type File struct {
	Name, Path string
	Size       int64
	// Partition has the file's partition values by column name. Null values are left out.
	Partition map[string]string
}

func (s *scope) read(rel *pb.ReadRel) (outputs []substrait.Expr, typed bool) {
	row, problems := s.baseSchema(rel.GetBaseSchema())
	if s.err != nil {
		return nil, false
	}
	s.columns = substrait.Fields(row.Children)
	names := rel.GetNamedTable().GetNames()
	switch s.node.Table = strings.Join(names, "."); {
	case len(names) > 1 && names[len(names)-2] == InputSchema:
		s.node.Adapter = &Adapter{Name: names[len(names)-1], Row: row}
		s.input = &substrait.HostInput{Node: s.over(row.Children)}
	case len(names) > 0:
		table, err := s.catalog.Table(names[len(names)-1])
		s.scan(row, table, err, problems)
	case rel.GetLocalFiles() != nil:
		table, err := s.localFiles(rel.GetLocalFiles())
		s.scan(row, table, err, problems)
	case rel.GetVirtualTable() != nil:
		s.virtualTable(row.Children, rel.GetVirtualTable())
	default:
		s.unsupported("table", rel)
	}
	_, scans := s.input.(*substrait.Scan)
	for i, problem := range problems {
		if problem != nil {
			s.columns[i] = unreadable{
				&substrait.Literal{Typ: row.Children[i]}, fmt.Errorf("column %q: %w", row.Names[i], problem),
			}
			if !scans {
				s.column(s.columns, i)
			}
		}
	}
	if rel.GetFilter() != nil && s.err == nil {
		s.filter(rel.GetFilter())
	}
	if rel.GetProjection().GetSelect() == nil {
		return s.columns, true
	}
	items := rel.GetProjection().GetSelect().GetStructItems()
	return mapped(items, func(item *pb.Expression_MaskExpression_StructItem) substrait.Expr {
		if item.GetChild() != nil {
			return s.fail("a projection of part of a column is not supported")
		}
		return s.column(s.columns, int(item.GetField()))
	}), true
}

// baseSchema returns a read's columns as a struct with names at every depth. problems has an entry for each column:
// nil, or the reason why the column cannot be read.
func (s *scope) baseSchema(schema *pb.NamedStruct) (row vector.Type, problems []error) {
	row, names := vector.StructOf(), schema.GetNames()
	for _, declared := range schema.GetStruct().GetTypes() {
		trial := scope{lowering: s.lowering}
		column := vector.StructOf(trial.storedType(declared))
		var ok bool
		if names, ok = substrait.AssignNames(&column, names); !ok {
			s.fail("the schema has too few names")
			break
		}
		if trial.err != nil {
			column.Children[0] = void
		}
		row.Names, row.Children = append(row.Names, column.Names[0]), append(row.Children, column.Children[0])
		problems = append(problems, trial.err)
	}
	if len(names) > 0 {
		s.fail("the schema has too many names")
	}
	return row, problems
}

func (s *scope) localFiles(files *pb.ReadRel_LocalFiles) (*Table, error) {
	all := &Table{}
	for i, item := range files.GetItems() {
		uri := cmp.Or(item.GetUriFile(), item.GetUriFolder(), item.GetUriPath())
		if uri == "" || item.GetParquet() == nil {
			return nil, fmt.Errorf("the only files supported are Parquet, named without a glob")
		}
		table, err := s.catalog.Files(uri)
		if err != nil {
			return nil, err
		}
		if item.GetStart() != 0 || item.GetLength() != 0 && item.GetLength() < uint64(table.Files[0].Size) {
			return nil, fmt.Errorf("reading part of the file %q is not supported", uri)
		}
		if i == 0 {
			s.node.Table, all.Row, all.Partitions = uri, table.Row, table.Partitions
		}
		if all.Files = append(all.Files, table.Files...); !s.spend(100 + len(table.Files)/10) {
			break
		}
	}
	return all, nil
}

// scan makes the Scan for a table, with the stored columns first and the partition columns last. If the table lacks the
// read's column i, or has it with an incompatible type, it records the reason in problems[i].
func (s *scope) scan(row vector.Type, table *Table, err error, problems []error) {
	if err != nil {
		s.fail("%w", err)
		return
	}
	var stored, constants []int
	names, partitions, columns := slices.Clone(row.Names), newNameIndex(table.Partitions), newNameIndex(table.Row.Names)
	for i, name := range row.Names {
		if at, found := partitions.find(name); found {
			names[i], constants = table.Partitions[at], append(constants, i)
			continue
		}
		stored = append(stored, i)
		if at, found := columns.find(name); !found {
			problems[i] = cmp.Or(problems[i], fmt.Errorf("the table %q has no such column", s.node.Table))
		} else if table.Row.Names[at] == "_tmp_metadata_row_index" {
			problems[i] = cmp.Or(problems[i], errors.New("that name is reserved for the scan's row index column"))
		} else if names[i] = table.Row.Names[at]; !readableAs(table.Row.Children[at], row.Children[i]) {
			problems[i] = cmp.Or(
				problems[i],
				fmt.Errorf("the plan reads it as %s, and the table has %s",
					row.Children[i], describe(table.Row.Children[at])),
			)
		}
	}
	scan := &substrait.Scan{Options: &accelpb.ParquetScan{ConstantColumns: int32(len(constants)), CaseSensitive: true}}
	var schema []vector.Type
	for at, i := range slices.Concat(stored, constants) {
		s.columns[i] = &substrait.Field{Index: at, Typ: row.Children[i]}
		schema, scan.Names = append(schema, row.Children[i]), append(scan.Names, names[i])
	}
	scan.Node, s.input = s.over(schema), scan
	s.spend(len(table.Files) * (1 + len(constants)) / 10)
	for _, file := range table.Files {
		split := &accelpb.Split{Uri: file.Name, LocalPath: file.Path, Length: file.Size, FileSize: file.Size}
		for _, i := range constants {
			value, err := partitionValue(file, names[i], row.Children[i])
			split.Constants = append(split.Constants, substrait.EncodeLiteral(row.Children[i], value))
			problems[i] = cmp.Or(problems[i], err)
		}
		s.node.Splits = append(s.node.Splits, split)
	}
}

// nameIndex looks names up. It prefers an exact match, and otherwise ignores case.
type nameIndex struct{ exact, folded map[string]int }

func newNameIndex(names []string) nameIndex {
	index := nameIndex{map[string]int{}, map[string]int{}}
	for i, name := range slices.Backward(names) {
		index.exact[name], index.folded[strings.ToLower(name)] = i, i
	}
	return index
}

func (n nameIndex) find(name string) (at int, found bool) {
	if at, found = n.exact[name]; !found {
		at, found = n.folded[strings.ToLower(name)]
	}
	return at, found
}

func describe(stored vector.Type) string {
	if stored.Kind == vector.Null {
		return "a type that is not supported"
	}
	return stored.String()
}

// readableAs reports whether every stored value can be read as the wanted type without loss. It rejects a struct field
// that the file lacks, which would silently read as null.
func readableAs(stored, wanted vector.Type) bool {
	switch {
	case isIntegral(stored) && isIntegral(wanted), isFloating(stored) && isFloating(wanted):
		return stored.Kind <= wanted.Kind
	case stored.Kind == vector.Timestamp || stored.Kind == vector.TimestampNTZ:
		return wanted.Kind == vector.Timestamp || wanted.Kind == vector.TimestampNTZ
	case stored.Layout() == vector.LayoutView:
		return wanted.Layout() == vector.LayoutView
	case stored.Kind == vector.Decimal && wanted.Kind == vector.Decimal:
		return wanted.Scale >= stored.Scale && wanted.Precision-wanted.Scale >= stored.Precision-stored.Scale
	case stored.Kind != wanted.Kind || stored.Kind == vector.Null:
		return false
	}
	for i, child := range wanted.Children {
		if wanted.Kind == vector.Struct {
			i = slices.Index(stored.Names, wanted.Names[i])
		}
		if i < 0 || !readableAs(stored.Children[i], child) {
			return false
		}
	}
	return true
}

func partitionValue(file File, column string, t vector.Type) (any, error) {
	word, present := file.Partition[column]
	if !present {
		return nil, nil
	}
	n, notNumber := strconv.ParseInt(word, 10, 64)
	day, notDate := time.Parse(time.DateOnly, word)
	switch {
	case t.Kind == vector.String:
		return word, nil
	case t.Kind == vector.Int64 && notNumber == nil:
		return n, nil
	case t.Kind == vector.Int32 && notNumber == nil && n == int64(int32(n)):
		return int32(n), nil
	case t.Kind == vector.Date && notDate == nil:
		return int32(day.Unix() / 86_400), nil
	}
	return nil, fmt.Errorf("the partition value %q cannot be read as %s", word, t)
}

func (s *scope) virtualTable(schema []vector.Type, table *pb.ReadRel_VirtualTable) {
	columns := s.columns
	s.columns = nil
	var rows [][]substrait.Expr
	for _, row := range table.GetValues() { //nolint:staticcheck // Old plans use this field.
		rows = append(rows, mapped(row.GetFields(), s.literal))
	}
	for _, row := range table.GetExpressions() {
		rows = append(rows, mapped(row.GetFields(), s.expr))
	}
	s.columns = columns
	computed := false
	for _, row := range rows {
		if len(row) != len(schema) {
			s.fail("a row of a virtual table has %d values for %d columns", len(row), len(schema))
			return
		}
		boxed := make([]any, len(row))
		for i := range row {
			row[i] = s.used(s.cast(row[i], schema[i]))[0]
			_, isCall := row[i].(*substrait.Call)
			boxed[i], _ = valueOf[any](row[i])
			computed = computed || isCall
		}
		s.node.Rows = append(s.node.Rows, boxed)
	}
	if s.spend(len(rows)); !computed {
		s.input = &substrait.HostInput{Node: s.over(schema)}
		return
	}
	s.node.Rows = [][]any{{}}
	s.input = &substrait.Expand{Node: s.over(schema, &substrait.HostInput{Node: s.over(nil)}), Projections: rows}
}
