package flightserver

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/zap"

	"accel/server"
	"accel/substrait/standard"
	"accel/transition/arrowio"
	"accel/vector"
)

// This file has Flight SQL's catalog calls. All tables appear in one schema of one catalog.
const catalogName, schemaName, tableType = "accel", "public", "TABLE"

// listing returns the FlightInfo for a catalog call. Its ticket is the command itself, which DoGet then executes.
func listing(d *flight.FlightDescriptor, schema *arrow.Schema) (*flight.FlightInfo, error) {
	return infoOf(d, schema, &flight.Ticket{Ticket: d.GetCmd()}), nil
}

// rowsOf returns the given rows as a result of one batch. Every column must be a string or a binary.
func rowsOf(schema *arrow.Schema, rows ...[]string) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	builder := array.NewRecordBuilder(arrowmemory.DefaultAllocator, schema)
	for _, row := range rows {
		for i, column := range builder.Fields() {
			column.(interface{ AppendString(string) }).AppendString(row[i])
		}
	}
	chunks := make(chan flight.StreamChunk, 1)
	chunks <- flight.StreamChunk{Data: builder.NewRecordBatch()}
	close(chunks)
	return schema, chunks, nil
}

// matcher returns a function that matches names against a LIKE pattern, in which a backslash escapes a wildcard. A nil
// pattern matches every name.
func matcher(pattern *string) func(name string) bool {
	if pattern == nil {
		return func(string) bool { return true }
	}
	wildcards := strings.NewReplacer(`\\%`, "%", `\\_`, "_", "%", ".*", "_", ".")
	compiled, err := regexp.Compile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(*pattern)) + "$")
	return func(name string) bool { return err == nil && compiled.MatchString(name) }
}

func inSchema(cmd flightsql.GetDBSchemas) bool {
	inCatalog := cmd.GetCatalog() == nil || *cmd.GetCatalog() == catalogName
	return inCatalog && matcher(cmd.GetDBSchemaFilterPattern())(schemaName)
}

func (*sqlService) GetFlightInfoCatalogs(_ context.Context, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.Catalogs)
}

func (*sqlService) DoGetCatalogs(context.Context) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return rowsOf(schema_ref.Catalogs, []string{catalogName})
}

func (*sqlService) GetFlightInfoSchemas(
	_ context.Context, _ flightsql.GetDBSchemas, d *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.DBSchemas)
}

func (*sqlService) DoGetDBSchemas(
	_ context.Context, cmd flightsql.GetDBSchemas,
) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	if !inSchema(cmd) {
		return rowsOf(schema_ref.DBSchemas)
	}
	return rowsOf(schema_ref.DBSchemas, []string{catalogName, schemaName})
}

func (*sqlService) GetFlightInfoTableTypes(_ context.Context, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.TableTypes)
}

func (*sqlService) DoGetTableTypes(context.Context) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return rowsOf(schema_ref.TableTypes, []string{tableType})
}

func tablesSchema(cmd flightsql.GetTables) *arrow.Schema {
	if cmd.GetIncludeSchema() {
		return schema_ref.TablesWithIncludedSchema
	}
	return schema_ref.Tables
}

func (*sqlService) GetFlightInfoTables(
	_ context.Context, cmd flightsql.GetTables, d *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	return listing(d, tablesSchema(cmd))
}

// DoGetTables omits the files and folders that cannot be read as tables. A plan that names one of them fails with the
// reason.
func (s *sqlService) DoGetTables(
	_ context.Context, cmd flightsql.GetTables,
) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	names, err := s.server.config.Tables.Names()
	if err != nil {
		return nil, nil, err
	}
	if types := cmd.GetTableTypes(); !inSchema(cmd) || len(types) > 0 && !slices.Contains(types, tableType) {
		names = nil
	}
	var rows [][]string
	wanted := matcher(cmd.GetTableNameFilterPattern())
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !wanted(name) }) {
		if table, err := s.server.config.Tables.Table(name); err != nil {
			s.server.config.Log.Debug("not a table", zap.Error(err))
		} else {
			rows = append(rows, []string{
				catalogName, schemaName, server.ValidUTF8(name), tableType, string(serialize(schemaOfTable(table))),
			})
		}
	}
	return rowsOf(tablesSchema(cmd), rows...)
}

// schemaOfTable returns a table's Arrow schema. Partition columns appear as strings, since folder names have no types.
func schemaOfTable(table *standard.Table) *arrow.Schema {
	row := table.Row
	for _, name := range table.Partitions {
		if !slices.Contains(row.Names, name) {
			row.Names, row.Children = append(row.Names, name), append(row.Children, vector.String.Type())
		}
	}
	return arrowio.Schema(row)
}
