package sidecar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"accel/fault"
	"accel/memory"
	"accel/proto/accelpb"
	"accel/server"
)

func dial(t *testing.T) accelpb.SidecarClient {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	sidecar := NewServer(zap.NewNop())
	go func() { _ = sidecar.Serve(listener) }()
	t.Cleanup(sidecar.Stop)
	conn, err := grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return accelpb.NewSidecarClient(conn)
}

func hello(t *testing.T, client accelpb.SidecarClient, protocol int32) (accelpb.Sidecar_AttendClient, error) {
	stream, err := client.Attend(t.Context())
	require.NoError(t, err)
	require.NoError(
		t,
		stream.Send(&accelpb.HostMessage{
			Kind: &accelpb.HostMessage_Hello{Hello: &accelpb.Hello{Protocol: protocol, RegionDir: t.TempDir()}},
		}),
	)
	_, err = stream.Recv()
	return stream, err
}

// fakeSpark plays the plugin's part for one fragment, which sorts a range of numbers.
type fakeSpark struct {
	t       *testing.T
	stream  accelpb.Sidecar_RunClient
	spills  string
	pool    *memory.Limit
	rows    int
	spilled int64
	grants  int
	stopped bool
}

func startSort(t *testing.T, rows, poolBytes int64) *fakeSpark {
	return startFaultySort(t, rows, poolBytes, nil)
}

func startFaultySort(t *testing.T, rows, poolBytes int64, injected *accelpb.InjectedFault) *fakeSpark {
	client := dial(t)
	attend, err := hello(t, client, 1)
	require.NoError(t, err)
	go func() { // Answers every reservation for the executor account with zero bytes.
		for message, err := attend.Recv(); err == nil; message, err = attend.Recv() {
			if message.GetRequest() != nil {
				_ = attend.Send(&accelpb.HostMessage{Kind: &accelpb.HostMessage_Reply{Reply: &accelpb.Reply{}}})
			}
		}
	}()
	var plan pb.Plan
	require.NoError(t, protojson.Unmarshal(fmt.Appendf(nil, `{"relations": [{"rel": {"sort": {
		"sorts": [{"expr": {"selection": {"directReference": {"structField": {}}}},
			"direction": "SORT_DIRECTION_DESC_NULLS_LAST"}],
		"input": {"read": {"extensionTable": {"detail": {
			"@type": "type.googleapis.com/accel.v1.Sequence", "step": 1, "count": %d}}}}}}}]}`, rows), &plan))
	data, err := proto.Marshal(&plan)
	require.NoError(t, err)
	h := &fakeSpark{t: t, spills: t.TempDir(), pool: memory.NewLimit(poolBytes)}
	h.stream, err = client.Run(t.Context())
	require.NoError(t, err)
	start := &accelpb.Start{Plan: data, Task: &accelpb.Task{SpillDirs: []string{h.spills}}, Fault: injected}
	h.send(&accelpb.HostMessage{Kind: &accelpb.HostMessage_Start{Start: start}})
	return h
}

var (
	next = &accelpb.HostMessage{Kind: &accelpb.HostMessage_Next{Next: &accelpb.Next{}}}
	stop = &accelpb.HostMessage{Kind: &accelpb.HostMessage_Stop{Stop: &accelpb.Stop{}}}
)

// send ignores the error for a run that has already ended, because the run's Done message can still be received.
func (h *fakeSpark) send(message *accelpb.HostMessage) {
	if err := h.stream.Send(message); !errors.Is(err, io.EOF) {
		require.NoError(h.t, err)
	}
}

// receive reads one message. It handles a message about memory or progress itself and returns nil, and it returns any
// other message.
func (h *fakeSpark) receive() *accelpb.EngineMessage {
	message, err := h.stream.Recv()
	require.NoError(h.t, err)
	h.pool.Release(message.GetRelease().GetBytes() + message.GetSpilled().GetBytes())
	for _, batch := range message.GetOutput().GetBatches() {
		h.rows += int(batch.Rows)
	}
	request := message.GetRequest()
	if request != nil && !h.stopped {
		granted, _ := h.pool.Acquire(request.GetReserve())
		h.grants++
		h.send(&accelpb.HostMessage{
			Kind: &accelpb.HostMessage_Reply{Reply: &accelpb.Reply{Id: request.Id, Bytes: granted}},
		})
	}
	if request != nil || message.GetRelease() != nil || message.GetProgress() != nil {
		return nil
	}
	return message
}

func (h *fakeSpark) ask(question *accelpb.HostMessage) (answer *accelpb.EngineMessage) {
	h.stopped = question == stop
	for h.send(question); answer == nil; {
		answer = h.receive()
	}
	return answer
}

// finish sends a message repeatedly until the run is done, and checks that no reservation or spill file is left.
func (h *fakeSpark) finish(message *accelpb.HostMessage) *accelpb.Failure {
	var done *accelpb.Done
	for done == nil {
		done = h.ask(message).GetDone()
	}
	for _, node := range done.Metrics {
		h.spilled += node.Values["spilled_bytes"]
	}
	if !h.stopped { // A grant may still be in flight when Stop arrives. Spark frees such memory itself.
		require.Zero(h.t, h.pool.Granted())
	}
	files, _ := os.ReadDir(h.spills)
	require.Empty(h.t, files)
	return done.Failure
}

func TestAShortGrantMakesTheFragmentSpill(t *testing.T) {
	h := startSort(t, 500_000, 8<<20)
	require.Nil(t, h.finish(next))
	require.Equal(t, 500_000, h.rows)
	require.Positive(t, h.spilled)
}

func TestAGrantWithTheFirstNextSavesTheRequest(t *testing.T) {
	h := startSort(t, 10, 1<<30)
	granted, _ := h.pool.Acquire(8 << 20)
	h.ask(&accelpb.HostMessage{Kind: &accelpb.HostMessage_Next{Next: &accelpb.Next{GrantedBytes: granted}}})
	require.Nil(t, h.finish(next))
	require.Equal(t, 10, h.rows)
	require.Zero(t, h.grants)
}

func TestSparkCanTakeMemoryBackBetweenOutputs(t *testing.T) {
	h := startSort(t, 500_000, 1<<30)
	h.ask(next)
	before := h.pool.Granted()
	spilled := h.ask(&accelpb.HostMessage{
		Kind: &accelpb.HostMessage_Spill{Spill: &accelpb.Spill{Bytes: before}},
	}).GetSpilled()
	require.Greater(t, spilled.GetBytes(), before/2)
	require.Nil(t, h.finish(next))
	require.Equal(t, 500_000, h.rows)
}

func TestStopEndsEndlessWork(t *testing.T) {
	h := startSort(t, 1<<60, 8<<20)
	h.send(next)
	for h.grants < 3 { // The third request comes after a spill.
		h.receive()
	}
	require.Nil(t, h.finish(stop))
}

func TestAMissingSpillFolderIsNamed(t *testing.T) {
	h := startSort(t, 500_000, 8<<20)
	require.NoError(t, os.Remove(h.spills))
	failure := h.finish(next)
	require.Equal(t, accelpb.Failure_KIND_IO, failure.Kind)
	require.Contains(t, failure.Message, h.spills)
}

func TestAFaultAtAnyStepIsReportedAndLeavesNothing(t *testing.T) {
	for injected, reported := range map[accelpb.InjectedFault_Kind]accelpb.Failure_Kind{
		accelpb.InjectedFault_KIND_ERROR:  accelpb.Failure_KIND_QUERY,
		accelpb.InjectedFault_KIND_MEMORY: accelpb.Failure_KIND_OUT_OF_MEMORY,
		accelpb.InjectedFault_KIND_PANIC:  accelpb.Failure_KIND_INTERNAL,
	} {
		for step := int64(1); ; step++ {
			h := startFaultySort(t, 10_000, 1<<30, &accelpb.InjectedFault{Kind: injected, Step: step})
			failure := h.finish(next)
			if failure == nil {
				require.Greater(t, step, int64(10))
				require.Equal(t, 10_000, h.rows)
				break
			}
			require.Equal(t, reported, failure.Kind, "step %d: %s", step, failure.Message)
		}
	}
}

func TestASidecarServesOneJVMOfTheSameProtocol(t *testing.T) {
	client := dial(t)
	_, err := hello(t, client, 99)
	require.ErrorContains(t, err, "the plugin speaks protocol 99")
	_, err = hello(t, client, 1)
	require.NoError(t, err)
	_, err = hello(t, client, 1)
	require.ErrorContains(t, err, "serving another JVM")
}

func TestAPanicBecomesAFailureWithAStack(t *testing.T) {
	failure := describe(server.CatchPanic(func() error { panic("a bug") }))
	require.Equal(t, accelpb.Failure_KIND_INTERNAL, failure.Kind)
	require.Contains(t, failure.Message, "panic: a bug")
	require.Contains(t, failure.Message, "sidecar_test.go")
}

func TestEachErrorHasItsKind(t *testing.T) {
	for kind, err := range map[accelpb.Failure_Kind]error{
		accelpb.Failure_KIND_QUERY: &fault.Query{
			Condition: "X", Parameters: map[string]string{"value": "\xff"},
		},
		accelpb.Failure_KIND_OUT_OF_MEMORY:  &fault.File{Err: &memory.ExhaustedError{}},
		accelpb.Failure_KIND_FETCH:          &fault.Fetch{Err: fs.ErrNotExist},
		accelpb.Failure_KIND_FILE_NOT_FOUND: &fault.File{Err: fs.ErrNotExist},
		accelpb.Failure_KIND_READ_FILE:      &fault.File{Err: errors.New("bad footer")},
		accelpb.Failure_KIND_IO:             fmt.Errorf("writing: %w", syscall.ENOSPC),
	} {
		failure := describe(err)
		require.Equal(t, kind, failure.Kind)
		_, err := proto.Marshal(failure)
		require.NoError(t, err)
	}
}
