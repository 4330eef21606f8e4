// Package flightserver serves standard Substrait plans over Arrow Flight and Flight SQL, for clients other than Spark.
// Package query plans and runs them.
//
// Clients are not trusted: plans, messages, queues and waits all have limits, and the sidecar's calls, which can reach
// any file, are not served here. Tickets and prepared statements contain their plans, so the server keeps nothing for a
// client between calls.
package flightserver

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"accel/fault"
	"accel/memory"
	"accel/server"
	"accel/server/query"
	"accel/spill"
	"accel/substrait/standard"
	"accel/transition/arrowio"
)

const (
	// maxFlightMessageBytes is the size of the largest message, and so of the largest batch, that a client may send.
	maxFlightMessageBytes = 64 << 20
	maxStreams            = 256
	// keepalivePeriod is the interval between pings. A dead connection is noticed within about twice this time.
	keepalivePeriod = 20 * time.Second
)

// Config is how a Flight server is set up.
type Config struct {
	Tables query.Folder
	// Memory is the limit in bytes for all queries together. It must be at least MinQueryMemory.
	Memory     int64
	MaxQueries int
	// Cores is the most cores that one query uses.
	Cores int
	// TLS is nil for a plaintext server. If Token is not empty, every call except a health check must present it.
	TLS   *tls.Config
	Token string
	Log   *zap.Logger
}

// Server is an Arrow Flight and Flight SQL server.
type Server struct {
	config    Config
	grpc      *grpc.Server
	health    *health.Server
	admission *admission
	// planning is a semaphore that limits how many plans are prepared at once, since each takes a core and heap memory.
	planning chan struct{}
	tickets  tickets
	counts   counts
}

// New returns a server that is not yet listening.
func New(config Config) *Server {
	f := &Server{
		config: config, health: health.NewServer(), admission: newAdmission(config.Memory, config.MaxQueries),
		planning: make(chan struct{}, min(runtime.GOMAXPROCS(0), config.MaxQueries)),
		tickets:  tickets{running: map[*clientStream]ticketID{}},
	}
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxFlightMessageBytes), grpc.MaxConcurrentStreams(maxStreams), grpc.WaitForHandlers(true),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: keepalivePeriod, Timeout: keepalivePeriod}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.InTapHandle(f.authenticate),
		grpc.UnaryInterceptor(f.interceptUnary), grpc.StreamInterceptor(f.interceptStream),
	}
	if config.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config.TLS)))
	}
	f.grpc = grpc.NewServer(options...)
	flight.RegisterFlightServiceServer(f.grpc, &flightService{
		FlightServer: flightsql.NewFlightServer(newSQLService(f)), server: f,
	})
	grpc_health_v1.RegisterHealthServer(f.grpc, f.health)
	reflection.Register(f.grpc)
	return f
}

// interceptUnary converts the error or the panic of a call into a gRPC status.
func (f *Server) interceptUnary(
	ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler,
) (reply any, err error) {
	err = server.CatchPanic(func() (err error) {
		reply, err = handle(ctx, request)
		return err
	})
	return reply, f.statusOf(err)
}

// interceptStream is interceptUnary for streaming calls.
func (f *Server) interceptStream(
	service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler,
) error {
	return f.statusOf(server.CatchPanic(func() error { return handle(service, stream) }))
}

// Serve returns when the server is stopped.
func (f *Server) Serve(listener net.Listener) error { return f.grpc.Serve(listener) }

// Stop refuses new calls, lets the running calls go on until ctx ends, and then cancels them.
func (f *Server) Stop(ctx context.Context) {
	f.health.Shutdown()
	defer context.AfterFunc(ctx, f.grpc.Stop)()
	f.grpc.GracefulStop()
}

// authenticate checks the bearer token before any message of the call is read. Health checks need no token.
func (f *Server) authenticate(ctx context.Context, call *tap.Info) (context.Context, error) {
	if !strings.HasPrefix(call.FullMethodName, "/grpc.health.") && !f.authorized(call.Header.Get("authorization")) {
		return ctx, status.Error(codes.Unauthenticated,
			`the call needs the header "authorization: Bearer TOKEN", with the server's token`)
	}
	return ctx, nil
}

func (f *Server) authorized(headers []string) bool {
	want := sha256.Sum256([]byte("Bearer " + f.config.Token))
	return f.config.Token == "" || slices.ContainsFunc(headers, func(header string) bool {
		got := sha256.Sum256([]byte(header))
		return subtle.ConstantTimeCompare(got[:], want[:]) == 1
	})
}

// statusOf converts an error into a gRPC status. The stack of a panic is logged, and is not sent to the client.
func (f *Server) statusOf(err error) error {
	if _, coded := status.FromError(err); coded {
		return err
	}
	code, message := codes.InvalidArgument, err.Error()
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	case errors.Is(err, server.ErrPanic):
		f.config.Log.Error("a call failed", zap.Error(err))
		code, message = codes.Internal, "a bug in Accel, which the server has logged"
	case errors.As(err, new(*memory.ExhaustedError)):
		code = codes.ResourceExhausted
	case errors.Is(err, standard.ErrNoTable):
		code = codes.NotFound
	case errors.As(err, new(*fault.File)):
		code = codes.FailedPrecondition
	case errors.As(err, new(*fs.PathError)):
		code = codes.Internal
	}
	// gRPC sends the message in a header, where escaping can triple its size, and clients accept only 8 KiB of headers.
	return status.Error(code, server.ValidUTF8(message[:min(len(message), 2000)]))
}

func (f *Server) prepare(ctx context.Context, plan []byte) (*query.Query, error) {
	select {
	case f.planning <- struct{}{}:
		defer func() { <-f.planning }()
		return query.Prepare(plan, f.config.Tables)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// prepareWhole is like prepare, but returns an error unless every node of the plan can run.
func (f *Server) prepareWhole(ctx context.Context, plan []byte) (*query.Query, error) {
	q, err := f.prepare(ctx, plan)
	if err == nil {
		err = q.Refusal()
	}
	if err != nil {
		f.counts.refused.Add(1)
	}
	return q, err
}

// run waits until the query is admitted, runs it, and sends its result to the client.
func (f *Server) run(q *query.Query, l *clientStream) (err error) {
	outcome := &f.counts.failed
	defer func() { outcome.Add(1) }()
	share, err := f.admission.admit(l.ctx)
	if err != nil {
		outcome = &f.counts.refused
		return err
	}
	defer share.close()
	with := query.Resources{Memory: share, Spill: spill.NewStore(nil), Parallelism: query.OnCores(f.config.Cores)}
	defer with.Spill.Close()
	if l.inbox != nil {
		l.backlog.store, with.Input = with.Spill, arrowio.NewReader(l.message)
	}
	out := flight.NewRecordWriter(l, ipc.WithSchema(q.Schema()))
	err = q.Stream(l.ctx, with, func(record arrow.RecordBatch) error {
		f.counts.rows.Add(record.NumRows())
		return out.Write(record)
	})
	if err == nil {
		err = out.Close()
	}
	switch {
	case err == nil:
		outcome = &f.counts.succeeded
	case l.ctx.Err() != nil:
		outcome, err = &f.counts.cancelled, context.Cause(l.ctx)
	}
	return err
}
