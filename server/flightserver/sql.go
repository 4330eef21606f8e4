package flightserver

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var (
	errSQL     = errors.New("this server has no SQL parser: send a Substrait plan instead of SQL text")
	errUpdates = errors.New("this server only reads: send a Substrait plan as a query, not as an update")
)

// sqlService answers Flight SQL's calls that describe and prepare statements. The statements are run by
// flightService.DoGet.
type sqlService struct {
	flightsql.BaseServer
	server *Server
}

func newSQLService(f *Server) *sqlService {
	s := &sqlService{BaseServer: flightsql.BaseServer{Alloc: arrowmemory.DefaultAllocator}, server: f}
	for id, value := range map[flightsql.SqlInfo]any{
		flightsql.SqlInfoFlightSqlServerName: "Accel", flightsql.SqlInfoFlightSqlServerReadOnly: true,
		flightsql.SqlInfoFlightSqlServerVersion: "", flightsql.SqlInfoFlightSqlServerArrowVersion: arrow.PkgVersion,
		flightsql.SqlInfoFlightSqlServerSql: false, flightsql.SqlInfoFlightSqlServerSubstrait: true,
		flightsql.SqlInfoFlightSqlServerSubstraitMinVersion: "0.20.0",
		flightsql.SqlInfoFlightSqlServerSubstraitMaxVersion: "0.85.0",
		flightsql.SqlInfoFlightSqlServerTransaction:         int32(flightsql.SqlTransactionNone),
		flightsql.SqlInfoFlightSqlServerCancel:              true,
	} {
		_ = s.RegisterSqlInfo(id, value) // It fails only for types that are not used here.
	}
	return s
}

func serialize(schema *arrow.Schema) []byte {
	return flight.SerializeSchema(schema, arrowmemory.DefaultAllocator)
}

func infoOf(descriptor *flight.FlightDescriptor, schema *arrow.Schema, ticket *flight.Ticket) *flight.FlightInfo {
	return &flight.FlightInfo{
		FlightDescriptor: descriptor, Schema: serialize(schema), Endpoint: []*flight.FlightEndpoint{{Ticket: ticket}},
		TotalRecords: -1, TotalBytes: -1, Ordered: true,
	}
}

func (s *sqlService) describe(
	ctx context.Context, plan []byte, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	q, err := s.server.prepareWhole(ctx, plan)
	if err != nil {
		return nil, err
	}
	ticket, err := newTicket(plan)
	return infoOf(descriptor, q.Schema(), ticket), err
}

func schemaResult(info *flight.FlightInfo, err error) (*flight.SchemaResult, error) {
	return &flight.SchemaResult{Schema: info.GetSchema()}, err
}

func (s *sqlService) GetFlightInfoSubstraitPlan(
	ctx context.Context, cmd flightsql.StatementSubstraitPlan, d *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	return s.describe(ctx, cmd.GetPlan().Plan, d)
}

func (s *sqlService) GetSchemaSubstraitPlan(
	ctx context.Context, cmd flightsql.StatementSubstraitPlan, d *flight.FlightDescriptor,
) (*flight.SchemaResult, error) {
	return schemaResult(s.GetFlightInfoSubstraitPlan(ctx, cmd, d))
}

func (s *sqlService) CreatePreparedSubstraitPlan(
	ctx context.Context, request flightsql.ActionCreatePreparedSubstraitPlanRequest,
) (result flightsql.ActionCreatePreparedStatementResult, err error) {
	q, err := s.server.prepareWhole(ctx, request.GetPlan().Plan)
	if err == nil {
		result.Handle, result.DatasetSchema = slices.Concat([]byte{handleVersion}, request.GetPlan().Plan), q.Schema()
	}
	return result, err
}

func (s *sqlService) GetFlightInfoPreparedStatement(
	ctx context.Context, cmd flightsql.PreparedStatementQuery, d *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	plan, ok := bytes.CutPrefix(cmd.GetPreparedStatementHandle(), []byte{handleVersion})
	if !ok {
		return nil, errors.New("the prepared statement is not one of this server's")
	}
	return s.describe(ctx, plan, d)
}

func (s *sqlService) GetSchemaPreparedStatement(
	ctx context.Context, cmd flightsql.PreparedStatementQuery, d *flight.FlightDescriptor,
) (*flight.SchemaResult, error) {
	return schemaResult(s.GetFlightInfoPreparedStatement(ctx, cmd, d))
}

func (*sqlService) ClosePreparedStatement(context.Context, flightsql.ActionClosePreparedStatementRequest) error {
	return nil
}

func (s *sqlService) CancelFlightInfo(
	_ context.Context, request *flight.CancelFlightInfoRequest,
) (flight.CancelFlightInfoResult, error) {
	outcome := flight.CancelStatusNotCancellable
	for _, endpoint := range request.GetInfo().GetEndpoint() {
		if t, ok := ticketOf(endpoint.GetTicket()); ok {
			s.server.tickets.cancel(t.id)
			outcome = flight.CancelStatusCancelled
		}
	}
	return flight.CancelFlightInfoResult{Status: outcome}, nil
}

func (*sqlService) DoGetStatement(
	context.Context, flightsql.StatementQueryTicket,
) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return nil, nil, errors.New("the ticket is not one of this server's")
}

func (*sqlService) DoPutPreparedStatementQuery(
	context.Context, flightsql.PreparedStatementQuery, flight.MessageReader, flight.MetadataWriter,
) ([]byte, error) {
	return nil, status.Error(codes.Unimplemented,
		"parameters cannot be bound here: put them in the plan's parameter_bindings")
}

func (*sqlService) GetFlightInfoStatement(
	context.Context, flightsql.StatementQuery, *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	return nil, errSQL
}

func (*sqlService) GetSchemaStatement(
	context.Context, flightsql.StatementQuery, *flight.FlightDescriptor,
) (*flight.SchemaResult, error) {
	return nil, errSQL
}

func (*sqlService) CreatePreparedStatement(
	context.Context, flightsql.ActionCreatePreparedStatementRequest,
) (none flightsql.ActionCreatePreparedStatementResult, _ error) {
	return none, errSQL
}

func (*sqlService) DoPutCommandStatementUpdate(context.Context, flightsql.StatementUpdate) (int64, error) {
	return 0, errSQL
}

func (*sqlService) DoPutCommandSubstraitPlan(context.Context, flightsql.StatementSubstraitPlan) (int64, error) {
	return 0, errUpdates
}

func (*sqlService) DoPutPreparedStatementUpdate(
	context.Context, flightsql.PreparedStatementUpdate, flight.MessageReader,
) (int64, error) {
	return 0, errUpdates
}
