// Package sidecar is the gRPC service through which the Spark plugin plans and runs fragments.
// proto/accel/v1/sidecar.proto is the contract.
//
// A sidecar serves one JVM at a time, for as long as that JVM's Attend stream is open. Each fragment is one Run stream
// and runs on that stream's goroutine. All memory is reserved from Spark: a fragment reserves from its task, and
// whatever outlives a task is reserved through Attend.
package sidecar

import (
	"context"
	"sync/atomic"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"accel/fallback"
	"accel/proto/accelpb"
	"accel/rewrite"
	"accel/server"
	"accel/substrait"
)

// maxMessageBytes leaves room for the largest plan together with a long list of splits or shuffle blocks.
const maxMessageBytes = 2 * substrait.MaxPlanBytes

// service implements accelpb.SidecarServer. executor is nil while no JVM is attached.
type service struct {
	accelpb.UnimplementedSidecarServer
	log      *zap.Logger
	executor atomic.Pointer[executor]
}

// NewServer returns a gRPC server with the sidecar's service. A client of the service can read and write any file that
// this process can, so the server must listen only on a private Unix socket.
func NewServer(log *zap.Logger) *grpc.Server {
	s := grpc.NewServer(grpc.MaxRecvMsgSize(maxMessageBytes), grpc.WaitForHandlers(true),
		// Fixed flow-control windows turn off the pings by which gRPC tunes them. Those pings double the wake-ups for
		// each message.
		grpc.StaticStreamWindowSize(1<<20), grpc.StaticConnWindowSize(4<<20))
	accelpb.RegisterSidecarServer(s, &service{log: log})
	return s
}

// Plan implements accelpb.SidecarServer.
func (s *service) Plan(_ context.Context, request *accelpb.PlanRequest) (*accelpb.PlanResponse, error) {
	response := &accelpb.PlanResponse{}
	err := server.CatchPanic(func() error {
		root, err := substrait.Decode(request.GetPlan())
		if err != nil {
			return status.Error(codes.InvalidArgument, err.Error())
		}
		response.Verdicts = fallback.Choose(root, rewrite.Spark, request.GetSettings())
		return nil
	})
	return response, err
}
