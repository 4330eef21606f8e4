package flightserver

import (
	"context"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"accel/memory"
	"accel/proto/accelpb"
	"accel/server/query/querytest"
)

func startFlight(t *testing.T, token string) (*Server, *grpc.ClientConn, *flightsql.Client) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	f := New(Config{Memory: 512 << 20, MaxQueries: 1, Token: token, Log: zap.NewNop()})
	go func() { _ = f.Serve(listener) }()
	t.Cleanup(func() { f.Stop(t.Context()) })
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return f, conn, &flightsql.Client{Client: flight.NewClientFromConn(conn, nil)}
}

func (f *Server) awaitLoad(t *testing.T, running, waiting int) {
	require.Eventually(t, func() bool {
		r, w, _ := f.admission.load()
		return r == running && w == waiting
	}, time.Minute, time.Millisecond)
}

func TestCancellingEndsARunningAQueuedAndAnUnstartedQuery(t *testing.T) {
	f, _, client := startFlight(t, "")
	thousand := querytest.Values(1, slices.Repeat([]any{1}, 1000)...)
	vast := querytest.Plan(querytest.Cross(querytest.Cross(thousand, thousand),
		querytest.Cross(thousand, querytest.Values(1, 1, 2))))
	var infos []*flight.FlightInfo
	var streams []flight.FlightService_DoGetClient
	get := func(info *flight.FlightInfo) {
		stream, err := client.Client.DoGet(t.Context(), info.Endpoint[0].Ticket)
		require.NoError(t, err)
		streams = append(streams, stream)
	}
	for i := range 3 {
		info, err := client.ExecuteSubstrait(t.Context(), flightsql.SubstraitPlan{Plan: vast})
		require.NoError(t, err)
		if infos = append(infos, info); i < 2 {
			get(info)
			f.awaitLoad(t, 1, i)
		}
	}
	for _, info := range slices.Backward(infos) {
		result, err := client.CancelFlightInfo(t.Context(), &flight.CancelFlightInfoRequest{Info: info})
		require.NoError(t, err)
		require.Equal(t, flight.CancelStatusCancelled, result.GetStatus())
	}
	f.awaitLoad(t, 0, 0)
	require.Less(t, f.counts.rows.Load(), int64(10_000_000), "a client that does not read holds the query back")
	get(infos[2])
	for _, stream := range streams {
		var err error
		for err == nil {
			_, err = stream.Recv()
		}
		require.Equal(t, codes.Canceled, status.Code(err))
	}
}

func TestThePortHasOnlyItsOwnServicesBehindTheToken(t *testing.T) {
	_, conn, client := startFlight(t, "sesame")
	plan := flightsql.SubstraitPlan{Plan: querytest.Plan(querytest.Values(1, 1))}
	as := func(header string) context.Context {
		return metadata.AppendToOutgoingContext(t.Context(), "authorization", header)
	}
	for ctx, want := range map[context.Context]codes.Code{
		t.Context(): codes.Unauthenticated, as("Bearer sesam"): codes.Unauthenticated, as("Bearer sesame"): codes.OK,
	} {
		_, err := client.GetExecuteSubstraitSchema(ctx, plan)
		require.Equal(t, want, status.Code(err))
		stream, err := client.Client.ListActions(ctx, &flight.Empty{})
		require.NoError(t, err)
		_, err = stream.Recv()
		require.Equal(t, want, status.Code(err))
	}
	health, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)
	require.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.GetStatus())

	_, err = accelpb.NewSidecarClient(conn).Plan(as("Bearer sesame"), &accelpb.PlanRequest{})
	require.Equal(t, codes.Unimplemented, status.Code(err))
	reflection, err := grpc_reflection_v1.NewServerReflectionClient(conn).ServerReflectionInfo(as("Bearer sesame"))
	require.NoError(t, err)
	require.NoError(
		t,
		reflection.Send(&grpc_reflection_v1.ServerReflectionRequest{
			MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{},
		}),
	)
	listed, err := reflection.Recv()
	require.NoError(t, err)
	for _, service := range listed.GetListServicesResponse().GetService() {
		require.Regexp(t, `^(arrow\.flight\.protocol|grpc\.health|grpc\.reflection)\.`, service.GetName())
	}
	require.Len(t, listed.GetListServicesResponse().GetService(), 4)
}

func TestAdmissionSharesMemoryAndBoundsItsQueue(t *testing.T) {
	f := &Server{admission: newAdmission(3*MinQueryMemory, 8)}
	admit := func() *share {
		s, err := f.admission.admit(t.Context())
		require.NoError(t, err)
		return s
	}
	greedy := admit()
	got, _ := greedy.Acquire(1 << 40)
	require.EqualValues(t, 2*MinQueryMemory-memory.DefaultGrace, got)
	modest := admit()
	least, _ := modest.Acquire(1 << 40)
	require.EqualValues(t, MinQueryMemory-memory.DefaultGrace, least)

	ctx, leave := context.WithCancel(t.Context())
	for range maxWaiting {
		go func() {
			if s, err := f.admission.admit(ctx); err == nil {
				<-ctx.Done()
				s.close()
			}
		}()
	}
	f.awaitLoad(t, 2, maxWaiting)
	_, err := f.admission.admit(t.Context())
	require.ErrorContains(t, err, "the server is busy")
	greedy.Release(got)
	f.awaitLoad(t, 3, maxWaiting-1)
	leave()
	greedy.close()
	modest.close()
	f.awaitLoad(t, 0, 0)
	_, _, reserved := f.admission.load()
	require.Zero(t, reserved)
}

func TestAnUnknownTableIsNotFound(t *testing.T) {
	_, _, client := startFlight(t, "")
	for rel, want := range map[string]codes.Code{
		querytest.Sort(querytest.Table("absent")):                           codes.NotFound,
		querytest.Filter(querytest.Values(1, 1), querytest.Call("no_such")): codes.InvalidArgument,
	} {
		_, err := client.ExecuteSubstrait(t.Context(), flightsql.SubstraitPlan{Plan: querytest.Plan(rel)})
		require.Equal(t, want, status.Code(err), err)
	}
}
